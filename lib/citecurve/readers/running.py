"""Telling running totals from yearly counts."""

import numpy as np
import pandas as pd

from citecurve.errors import InputError
from citecurve.readers.options import Options

# With no total to compare, yearly counts are this unlikely to rise so often and never fall.
RISES, PAPERS = 40, 8


def check(counts: np.ndarray, papers: pd.DataFrame, name: str, options: Options) -> None:
    """Refuse (papers, years) counts, with NaN where the file has none, that only ever rise."""
    # One fall settles it, and the first papers nearly always have one.
    for some in (counts[:1000], counts):
        highest = np.fmax.accumulate(some, axis=1)
        if options.yearly or (some < highest).any():
            return
    last, sums = np.nan_to_num(highest[:, -1]), np.nansum(counts, axis=1)
    totals = pd.to_numeric(papers.get("total_citations", np.nan), errors="coerce")
    totals = np.broadcast_to(pd.array(np.ravel(totals), float), len(counts))
    given = ~np.isnan(totals)
    rises = np.diff(highest, axis=1) > 0
    if given.any() and (sums[given] <= totals[given]).all():
        return
    if given.any() and (last == totals)[given].all():
        evidence = "every history rises, and ends at the file's own total"
    elif rises.sum() >= RISES and len(np.unique(last[rises.any(axis=1)])) >= PAPERS:
        evidence = "no paper's count ever falls from one year to the next"
    else:
        return
    raise InputError(
        f"{name} seems to hold running (cumulative) totals, not yearly counts: {evidence}. "
        "Subtract each year's total from the next. If the counts are yearly, add --yearly."
    )
