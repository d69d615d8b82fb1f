"""LightGBM, as the general-purpose learner to beat. It gets the same examples as citecurve."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from citecurve.corpus import Corpus
from citecurve.errors import CitecurveError, InputError
from citecurve.forecast.history import History
from citecurve.forecast.interface import BOUNDS, Prediction
from citecurve.forecast.regression import examples, features

FIXED = {"learning_rate": 0.07, "max_bin": 63, "num_threads": 1, "verbose": -1, "seed": 0}
GRID = [
    {"num_leaves": leaves, "min_data_in_leaf": least}
    for leaves, least in ((4, 40), (8, 100), (16, 250))
]


def _inputs(history: History) -> np.ndarray:
    """Our own summaries of the history, its last ten counts, its total and its age."""
    level, trends, recent = features.summaries(history)
    pace = np.exp(level) / (history.to_date + 1)
    return np.column_stack([level, trends, recent[:, :10], pace, history.to_date, history.ages])


@dataclass(frozen=True, eq=False)
class BoostedFit:
    """totals: (papers, 6) the best point and then BOUNDS, at the one horizon that was trained."""

    totals: np.ndarray
    horizon: int

    def forecast(self, horizon: int, seed: int = 0) -> Prediction:
        """Cumulative citations, NaN at every other horizon."""
        totals = np.full((len(self.totals), horizon, 1 + len(BOUNDS)), np.nan)
        totals[:, self.horizon - 1 : self.horizon] = self.totals[:, None]
        nothing = np.full_like(totals[..., :1], np.nan)
        return Prediction(totals[..., 0], nothing[..., 0], totals[..., 1:], nothing)


@dataclass(frozen=True, eq=False)
class Trees:
    """Trained boosters for the gain relative to 1 + the count so far."""

    boosters: list[Any]
    horizon: int

    def fit(self, history: History) -> BoostedFit:
        """Apply them to these papers, and put their quantiles in order."""
        inputs, to_date = _inputs(history), history.to_date[:, None]
        growth = np.column_stack([booster.predict(inputs) for booster in self.boosters])
        order = 1 + np.argsort([*BOUNDS.values()])
        growth[:, order] = np.sort(growth[:, order], axis=1)
        return BoostedFit(to_date + np.rint(growth.clip(0) * (to_date + 1)), self.horizon)


@dataclass(frozen=True)
class LightGBM:
    """One model that minimises MAPE and five for quantiles, for the last horizon only.

    The trees' size and number are chosen by three-fold cross-validation among the training papers.
    """

    def train(self, past: Corpus, ages: np.ndarray, horizon: int) -> Trees:
        """Tune and train on `past`."""
        try:
            import lightgbm
        except ImportError:
            raise CitecurveError(
                "LightGBM is not installed. Add it with `pip install 'citecurve[lightgbm]'`."
            ) from None
        found = examples.draw(past, ages, np.array([horizon]))
        if found is None or len(np.unique(found.paper[found.weights[:, 0] > 0])) < 20:
            raise InputError(f"LightGBM needs 20 papers with {horizon} years after the window.")
        seen = found.weights[:, 0] > 0
        history, weight, gain = (
            found.history.select(seen),
            found.weights[seen, 0],
            found.gains[seen, 0],
        )
        inputs, scale, actual = _inputs(history), history.to_date + 1, history.to_date + gain

        def dataset(weights: np.ndarray) -> Any:
            options = FIXED | {"feature_pre_filter": False}
            return lightgbm.Dataset(inputs, gain / scale, weight=weights, params=options)

        # With these weights the absolute error is the percentage error.
        for_mape, plain = dataset(weight * scale * (actual > 0) / actual.clip(1)), dataset(weight)
        fold = np.unique(found.paper[seen], return_inverse=True)[1] % 3
        folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(3)]
        settings = [FIXED | choice | {"objective": "l1"} for choice in GRID]
        stop = lightgbm.early_stopping
        curves = [
            lightgbm.cv(s, for_mape, 400, folds, callbacks=[stop(15, verbose=False)])[
                "valid l1-mean"
            ]
            for s in settings
        ]
        best, curve = min(zip(settings, curves, strict=True), key=lambda pair: pair[1][-1])  # type: ignore[index]
        rounds = len(curve)  # type: ignore[arg-type]
        quantiles = [
            lightgbm.train(
                best | {"objective": "quantile", "alpha": level}, plain, max(rounds, 100)
            )
            for level in BOUNDS.values()
        ]
        return Trees([lightgbm.train(best, for_mape, rounds), *quantiles], horizon)
