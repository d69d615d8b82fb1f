"""Totals for sets of papers, from joint draws.

Papers do not miss their forecasts independently: a field grows or a database changes for all of
them at once. Each draw therefore ranks a paper by a normal score that it partly shares with all
the others: the shock, a log factor on everyone's gain, as a share of the paper's own spread.
That widens the totals' intervals, and leaves each paper's own distribution as it is.
"""

import numpy as np
from scipy import special

from citecurve.forecast.interface import blocks, midpoints
from citecurve.forecast.regression.distribution import Gain, Sample, bounds, paths

BLOCK_DRAWS = 50_000
# The horizon at which shocks are measured, and set against a paper's spread.
REFERENCE_YEARS = 10


def log_sd(gain: Gain) -> np.ndarray:
    """(papers,) roughly the standard deviation of the log of the gain, in its last year."""
    return gain.spread[:, -1] * (np.pi / 3**0.5)


def loading(gain: Gain, shock: float) -> np.ndarray:
    """(papers,) how far each paper follows the shared score, from a shock of this size."""
    return np.minimum(shock / log_sd(gain), 0.9).astype(np.float32)


def draw(gain: Gain, loadings: np.ndarray, draws: int, random: np.random.Generator) -> np.ndarray:
    """(papers, horizon, draws) gains. The shared score is the same in every call, draw for draw."""
    shared = special.ndtri(midpoints(draws)).astype(np.float32)
    own = random.standard_normal((len(gain.spread), 1, draws), np.float32)
    follows = loadings[:, None, None]
    score = follows * shared + np.sqrt(1 - follows**2) * own
    return paths(gain, special.logit(special.ndtr(score).clip(1e-5, 1 - 1e-5)))


def set_bounds(
    gain: Gain,
    papers: np.ndarray,
    sets: np.ndarray,
    loadings: np.ndarray,
    draws: int,
    seed: int = 0,
) -> np.ndarray:
    """(sets, horizon, 5) summed gains in the order of BOUNDS.

    papers, sets: (memberships,) a row of `gain`, and the number from 0 of a set that holds it.
    """
    order = np.argsort(sets, kind="stable")
    papers, sets = papers[order], sets[order]
    random, parts = np.random.default_rng(seed), []
    unfinished: np.ndarray | float = 0.0
    for rows in blocks(len(papers), max(1, BLOCK_DRAWS // draws)):
        gains = draw(gain[papers[rows]], loadings[papers[rows]], draws, random)
        starts = np.flatnonzero(np.diff(sets[rows], prepend=-1))
        sums = np.add.reduceat(gains, starts, axis=0, dtype=float)
        sums[0] += unfinished
        goes_on = rows.stop < len(sets) and sets[rows.stop] == sets[rows.stop - 1]
        unfinished, sums = (sums[-1], sums[:-1]) if goes_on else (0.0, sums)
        if len(sums):
            parts.append(bounds(Sample(np.sort(sums, axis=-1))))
    return np.concatenate(parts)
