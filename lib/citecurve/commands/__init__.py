"""The subcommands. Each module adds its parsers, and imports heavy libraries only to run."""
