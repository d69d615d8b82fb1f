"""Public data sets, OpenAlex and the simulator, each giving a Corpus."""
