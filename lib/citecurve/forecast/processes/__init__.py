"""Point processes, fitted to the papers that they forecast."""
