"""The yardstick: the citation rate of the last few years goes on."""

from dataclasses import dataclass

import numpy as np

from citecurve.errors import InputError
from citecurve.forecast.history import History
from citecurve.forecast.interface import Prediction, check_horizon


@dataclass(frozen=True, eq=False)
class RecentFit:
    """to_date, rate: (papers,) citations so far, and a year."""

    to_date: np.ndarray
    rate: np.ndarray

    def expected(self, horizon: int) -> np.ndarray:
        """(papers, horizon) cumulative citations, on a straight line."""
        return self.to_date[:, None] + self.rate[:, None] * np.arange(1, horizon + 1)

    def forecast(self, horizon: int, seed: int = 0) -> Prediction:
        """That line, with no interval."""
        check_horizon(horizon)
        return Prediction.certain(self.expected(horizon))


@dataclass(frozen=True)
class RecentRate:
    """The mean of the last `years` years, or of as many as the paper has."""

    years: int = 3

    def fit(self, history: History) -> RecentFit:
        """Measure each paper's rate."""
        if self.years < 1:
            raise InputError(f"The recent rate needs at least one year, not {self.years}.")
        recent = np.arange(history.counts.shape[1]) >= history.ages[:, None] - self.years
        rate = (history.filled * recent).sum(axis=1) / history.ages.clip(1, self.years)
        return RecentFit(history.to_date, rate)
