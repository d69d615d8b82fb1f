"""Simulated futures, a block of papers at a time so that memory stays flat."""

from collections.abc import Callable

import numpy as np

from citecurve.forecast.interface import Prediction, blocks

DRAWS = 200
BLOCK = 512
# Turns yearly means into yearly counts.
Sampler = Callable[[np.ndarray], np.ndarray]


def in_blocks(
    part: Callable[[slice, np.random.Generator], Prediction], papers: int, seed: int
) -> Prediction:
    """Join the predictions that `part` makes for each block, from a random stream of its own."""
    return Prediction.join(
        part(rows, np.random.default_rng([seed, rows.start])) for rows in blocks(papers, BLOCK)
    )
