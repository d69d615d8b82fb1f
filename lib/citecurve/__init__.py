"""A research compendium on how papers gather citations."""

import warnings

# NumPyro imports a progress bar that is never shown, and its warning holds a local path.
warnings.filterwarnings("ignore", "IProgress not found")
