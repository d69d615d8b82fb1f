"""A research compendium on how papers gather citations."""
