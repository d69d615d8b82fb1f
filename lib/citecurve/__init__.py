"""A research compendium on how papers gather citations. Start at `citecurve.api`."""

__version__ = "0.5.0"
