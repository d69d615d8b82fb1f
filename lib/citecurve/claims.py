"""A paper's checkable claims, each set beside our value."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Claim:
    """One row of claims.csv.

    holds: computed from `ours`, or None where our data cannot decide.
    error: the Monte Carlo standard error of `ours`, which `make verify` allows for.
    """

    paper: str
    claim: str
    published: float | str
    ours: float | str
    holds: bool | None
    note: str = ""
    error: float = 0.0

    @property
    def verdict(self) -> str:
        """`agrees`, `differs` or `undecided`."""
        return "undecided" if self.holds is None else "agrees" if self.holds else "differs"
