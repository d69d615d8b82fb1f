"""The calibrated model: every paper has its own level and trend."""
