"""Whether counts could be running totals, or one total repeated. If so, the reader asks.

A *step* goes from one of a paper's known counts to its next. Yearly counts often fall in a step.
A total falls only by a *slip*: a database drops a few citations, or a cell is mistyped.
`benchmarks/questions.py` measures both functions on real counts.
"""

from typing import NamedTuple

import numpy as np


class Steps(NamedTuple):
    """(steps,) each: the two counts, and whether the step is its paper's first, or its last."""

    before: np.ndarray
    after: np.ndarray
    is_first: np.ndarray
    is_last: np.ndarray


def could_be_totals(counts: np.ndarray) -> bool:
    """Whether a few slips would explain every fall in (papers, years) counts.

    A fall of a quarter or more is one slip, and a fall of a tenth is 0.4 of one. One slip is
    allowed, and another for every ten steps, but never more than one in four steps.
    """
    before, after, _, _ = _steps(counts)
    # The yearly reading has this many more citations than the other. Two are worth no question.
    if before.sum() <= 2:
        return False
    can_fall = before > 0
    share_lost = 1 - after[can_fall] / before[can_fall]
    slips, steps = np.clip(4 * share_lost, 0, 1).sum(), can_fall.sum()
    return bool(slips <= min(1 + steps / 10, steps / 4))


def must_be_marked_yearly(counts: np.ndarray, beside_date_or_total: bool) -> bool:
    """Whether citecurve prints the column `counts_are` beside these counts.

    A table in citecurve's format that should have that column, and lacks it, was typed, and gets
    the question. Stored tables must open, so these numbers are part of the format, and are frozen.
    """
    before, after, is_first, is_last = _steps(counts)
    falls = (after < before - np.minimum(before / 20, 2)).sum()
    holds = (after >= before).sum()
    # A paper's first step and the leaps of a booming field rise in yearly counts too.
    telling_steps = (~is_first & (after - before <= 10)).sum()
    if beside_date_or_total and telling_steps < 30 and len(before) < 100:
        return False
    # A low last year is a partial one, and no slip.
    ends_low = after[is_last].sum() < 0.8 * before[is_last].sum()
    forgiven = (0 if ends_low else 1) + telling_steps / 10
    # The two readings of 1, 2, 4 or of 5, 12 differ by little.
    is_trifle = before.sum() <= (3 if holds > 1 else 20)
    return bool(falls <= forgiven and holds > 2 * falls and not is_trifle)


def _steps(counts: np.ndarray) -> Steps:
    """The steps in which anything is cited. One may span unknown years."""
    known = counts >= 0
    # All known counts in a row, paper after paper.
    values, (papers, _) = counts[known], np.nonzero(known)
    starts_paper = np.diff(papers, prepend=-1) > 0
    ends_paper = np.roll(starts_paper, -1)
    before, after = values[:-1], values[1:]
    is_step = ~ends_paper[:-1] & (before + after > 0)
    return Steps(
        before[is_step], after[is_step], starts_paper[:-1][is_step], ends_paper[1:][is_step]
    )
