"""The citecurve forecaster: a distributional regression that learns from older papers."""
