"""Run the notebooks. This is `citecurve run`: see `python run_all.py --help`."""

import sys

from citecurve.cli import main

if __name__ == "__main__":
    sys.exit(main(["run", *sys.argv[1:]]))
