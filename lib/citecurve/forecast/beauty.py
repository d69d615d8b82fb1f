"""Sleeping beauties: papers that are cited late."""

import numpy as np

from citecurve.corpus import Corpus

YEARS, ASLEEP, AWAKE = 10, 20, 70


def sleeping(corpus: Corpus) -> np.ndarray:
    """(papers,) Xiao et al.'s rule: under 20 citations in ten years, over 70 in the next ten."""
    counts = corpus.first_years(2 * YEARS).citations
    return (counts[:, :YEARS].sum(axis=1) < ASLEEP) & (counts[:, YEARS:].sum(axis=1) > AWAKE)


def coefficient(corpus: Corpus) -> np.ndarray:
    """(papers,) Ke et al. 2015's B, over the known years.

    It sums how far each year up to the peak lies under the straight line from the first year
    to the peak, relative to that year's count. A linear rise, or a peak at age 0, gives 0.
    """
    counts = np.nan_to_num(corpus.citations)
    age, peak = np.arange(counts.shape[1]), counts.argmax(axis=1, keepdims=True)
    first = counts[:, :1]
    line = first + (counts.max(axis=1, keepdims=True) - first) * age / np.maximum(peak, 1)
    return ((line - counts) / np.maximum(counts, 1) * ((age <= peak) & corpus.known)).sum(axis=1)
