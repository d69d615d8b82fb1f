"""A history as a few numbers, made from its own counts alone. No calendar year is among them."""

import numpy as np

from citecurve.forecast.history import History

COUNT = 57
LAGS = np.arange(16)
# How much of its weight a year keeps with each further year. The first defines the recent rate.
WEIGHTS = np.array([0.6, 0.0, 0.3, 0.8, 0.95]) ** LAGS[:, None]
AGES = np.array([0, 1, 2, 3, 4, 6, 9, 14, 25])
RATES = np.array([0.15, 0.45, 1.5, 5, 20, 100])


def summaries(history: History) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log of the recent rate, five other rates' log ratios to it, and the latest counts."""
    recent, lived = (_latest_first(a, history.ages) for a in (history.filled, history.elapsed))
    rates = recent @ WEIGHTS / np.maximum(lived @ WEIGHTS, 1)
    lifetime = history.filled.sum(axis=1) / np.maximum(history.ages, 1)
    logs = np.log(np.column_stack([rates, lifetime]) + RATES[0])
    return logs[:, 0], np.clip(logs[:, 1:] - logs[:, :1], -2, 2), recent


def describe(history: History) -> tuple[np.ndarray, np.ndarray]:
    """(papers,) the log of the recent yearly rate, and (papers, COUNT) all that corrects it.

    Every feature is bounded, so that a history unlike any in training still gets a sane forecast.
    """
    level, trends, recent = summaries(history)
    known, lived = (_latest_first(a, history.ages) for a in (history.known, history.elapsed))
    rate, youth = np.exp(level)[:, None] - RATES[0], np.exp(-history.ages[:, None] / 4)
    # A trend in large counts is real. In small ones it is mostly chance.
    trust = (rate - 3) / (rate + 3)
    # Square roots give Poisson noise a variance of 1/4, so this is 0 for a steady paper.
    steps = np.diff(np.sqrt(recent[:, :9] + 3 / 8)) * known[:, 1:9]
    roughness = np.log((2 * (steps**2).sum(axis=1) + 2) / (known[:, 1:9].sum(axis=1) + 2))
    uncited = ~history.filled.any(axis=1)
    shape = np.column_stack(
        [
            trends,
            roughness.clip(max=2) / 2,
            np.abs(trends[:, 3]).clip(max=1),
            uncited & known.any(axis=1),
        ]
    )
    by_year = np.clip(np.log((recent + 0.7) / (rate + 0.7)), -3, 3) * lived / 2
    by_rate = _hats(level, np.log(RATES))
    unknown = (lived & ~known) @ WEIGHTS[:, :1] / np.maximum(lived @ WEIGHTS[:, :1], 1)
    columns = [
        np.ones(len(level)),
        _hats(np.log1p(history.ages), np.log1p(AGES)),
        *(by_rate, by_rate * youth),
        *(shape, shape[:, :-1] * trust, shape * youth),
        by_year[:, :10],
        *(unknown, uncited & (history.ages > 0) & ~known.any(axis=1)),
    ]
    return level, np.column_stack(columns)


def _latest_first(values: np.ndarray, ages: np.ndarray) -> np.ndarray:
    position = ages[:, None] - 1 - LAGS
    return np.take_along_axis(values, position.clip(0), axis=1) * (position >= 0)


def _hats(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """The basis of broken lines through `knots` that are flat beyond them."""
    return np.column_stack([np.interp(values, knots, unit) for unit in np.eye(len(knots))])
