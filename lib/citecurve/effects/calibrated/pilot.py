"""A rough fit that tells the sampler where to look. It cannot change the posterior."""

from typing import NamedTuple

import numpy as np

ROUNDS = 30
# The rough sd of papers' levels and trends within a group.
SPREAD = np.array([0.9, 0.4])


class Pilot(NamedTuple):
    """A quadratic stand-in for the log likelihood: Σ pull · log μ − weight · (log μ)² / 2."""

    weight: np.ndarray  # (papers, years)
    pull: np.ndarray  # (papers, years)
    lines: np.ndarray  # (papers, 2) level and trend
    shapes: np.ndarray  # (groups, bends)
    concentration: float


def age_basis(years: int) -> tuple[np.ndarray, np.ndarray]:
    """(2, years) for level and trend, and (bends, years) orthonormal to both."""
    line = np.stack([np.ones(years), np.linspace(-1, 1, years) * (years > 1)])
    return line, np.linalg.qr(np.column_stack([line.T, np.eye(years)]))[0].T[2:]


def by_group(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """(groups, ...) sums of (papers, ...) values."""
    sums = np.zeros((group.max() + 1, *values.shape[1:]))
    np.add.at(sums, group, values)
    return sums


def fit(counts: np.ndarray, group: np.ndarray) -> Pilot:
    """Alternate damped Newton steps on the papers' lines and on the groups' shapes."""
    known, y = ~np.isnan(counts), np.nan_to_num(counts)
    line, bends = age_basis(counts.shape[1])
    lines = np.column_stack([np.log((y.sum(1) + 0.5) / (known.sum(1) + 0.5)), np.zeros(len(y))])
    shapes = np.zeros((group.max() + 1, len(bends)))
    seen = known.any(axis=1, keepdims=True) * 1.0
    r = 5.0

    def expand() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        mean = np.exp(lines @ line + shapes[group] @ bends)
        slope = known * r * (y - mean) / (mean + r)
        return mean, slope, known * r * mean * (y + r) / (mean + r) ** 2

    for _ in range(ROUNDS):
        mean, slope, weight = expand()
        centre = (by_group(seen * lines, group) / (by_group(seen, group) + 0.1))[group]
        curvature = np.einsum("it,at,bt->iab", weight, line, line, optimize=True) + np.diag(
            SPREAD**-2
        )
        gradient = slope @ line.T - (lines - centre) / SPREAD**2
        lines += np.linalg.solve(curvature, gradient[..., None])[..., 0].clip(-0.5, 0.5)

        mean, slope, weight = expand()
        gradient = by_group(slope @ bends.T, group) - shapes
        shapes += (gradient / (by_group(weight, group).max(axis=1, keepdims=True) + 1)).clip(
            -0.5, 0.5
        )
        # Two of a paper's years go into its line, which shrinks its residuals.
        inflation = known.sum(1, keepdims=True) / np.maximum(known.sum(1, keepdims=True) - 2, 1)
        excess = np.minimum((inflation * (y - mean) ** 2 - mean) / (mean + 5) ** 2, 3)
        r = np.clip(
            (np.sum(known * (mean / (mean + 5)) ** 2) + 1) / (max(np.sum(known * excess), 0) + 0.1),
            0.3,
            100,
        )
    mean, slope, weight = expand()
    # So far the first column held each line's height at the middle age.
    lines[:, 0] = np.log(mean.mean(axis=1))
    return Pilot(weight, weight * np.log(mean) + slope, lines, shapes, float(r))
