"""The hierarchical model of Raff 2022."""
