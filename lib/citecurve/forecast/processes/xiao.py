"""Xiao et al. 2016: a Hawkes process whose quality is a sparse regression on covariates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from citecurve.errors import ConvergenceError, InputError
from citecurve.forecast.history import COVARIATE, History
from citecurve.forecast.interface import blocks
from citecurve.forecast.processes import ascent, hawkes

# EM cannot leave zero, so it never quite goes there.
FLOOR = 1e-9
PATIENCE = 10
# A block of this many papers stays in the processor's cache.
BLOCK = 2500


@dataclass(frozen=True, eq=False)
class XiaoFit(hawkes.HawkesFit):
    """Fitted processes, with the coefficients they share.

    beta: by covariate, in citations a year at the covariate's largest value.
    """

    beta: pd.Series


@dataclass(frozen=True)
class Xiao:
    """Xiao's model, learned by ADMM, with EM for β and α and gradient steps for the decays.

    covariates: attributes of the papers, by default those named `covariate_…`. Where there
        is no such attribute, the paper's own citation rate so far stands in.
    penalty: λ, the weight of the L1 penalty on β.
    tolerance: the gain in log-likelihood per paper and iteration at which learning stops.
    """

    covariates: tuple[str, ...] | None = None
    penalty: float = 2.0
    limits: hawkes.Limits = hawkes.Limits()  # noqa: RUF009 (it is frozen)
    tolerance: float = 1e-8
    most_iterations: int = 20_000

    def design(self, history: History) -> pd.DataFrame:
        """The constant and the covariates, each scaled to [0, 1]. A missing value counts as 0."""
        if self.covariates is None:
            table = history.papers.filter(regex=f"^{COVARIATE}")
            if table.columns.empty:
                table = table.assign(own_rate=hawkes.first_guess(history)[0])
        elif missing := [name for name in self.covariates if name not in history.papers]:
            raise InputError(f"The papers have no covariate {missing[0]!r}.")
        else:
            table = history.papers[list(self.covariates)]
        if len(text := table.select_dtypes(exclude=["number", "bool"]).columns):
            raise InputError(f"The covariate {text[0]!r} must be a number.")
        table = table.astype(float).replace([np.inf, -np.inf], np.nan)
        table = ((table - table.min()) / (table.max() - table.min())).fillna(0)
        return pd.concat([pd.Series(1.0, table.index, name="constant"), table], axis=1)

    def fit(self, history: History) -> XiaoFit:
        """Minimise −log-likelihood + penalty · |z|₁ subject to β = z."""
        if not self.penalty >= 0:
            raise InputError(f"The penalty must be zero or more, not {self.penalty}.")
        design = self.design(history)
        covariates = design.to_numpy()
        papers = [
            _Papers(history.select(rows), covariates[rows], self.limits)
            for rows in blocks(len(history), BLOCK)
        ]
        rate = hawkes.first_guess(history)[0].mean()
        # The β at which one covariate alone would give every citation sets that β's scale.
        scale = max(rate, 0.1) / covariates.mean(axis=0).clip(1 / len(history))
        beta, negligible = scale / len(scale), 1e-4 * scale
        # The dual settles in about penalty / (rho · β) iterations. Where it lags, rho doubles.
        rho = max(1.0, self.penalty) / scale
        z, u = beta, np.zeros_like(beta)
        previous, speed, trace = beta, 0, [np.inf]
        # A few papers count as a thousand, and a much-cited one as many: its loss is larger.
        worth = max(1000, len(history), np.nansum(history.counts) / 30)
        tolerance = self.tolerance * worth / len(history)
        for _ in range(self.most_iterations):
            # Nesterov's momentum on log β: plain EM crawls when covariates are correlated.
            ahead = beta * np.clip(beta / previous, 0.5, 2) ** (speed / (speed + 3))
            credit, exposure = np.sum([part.expect(ahead) for part in papers], axis=0)
            b = exposure + rho * (u - z)
            previous, beta = beta, np.maximum(_positive_root(rho, b, credit), FLOOR)
            z = np.maximum(beta + u - self.penalty / rho, 0)
            u = u + beta - z
            height = sum(part.step_decays(beta) for part in papers)
            trace.append((self.penalty * beta.sum() - height) / len(history))
            speed = speed + 1 if trace[-1] <= trace[-2] else 0
            settled = np.ptp(trace[-PATIENCE:]) < PATIENCE * tolerance
            lagging = np.abs(beta - z) >= negligible
            if settled and lagging.any():
                rho, u = rho * (1 + lagging), u / (1 + lagging)
            elif settled:
                sparse = pd.Series(np.where(z > negligible, z, 0), design.columns)
                own = np.concatenate([part.own for part in papers], axis=1)
                return XiaoFit(history, own, sparse, trace=np.array(trace[1:]))
        raise ConvergenceError(
            f"Xiao's model had not converged after {self.most_iterations:,} iterations."
        )


def _positive_root(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """The x ≥ 0 with a·x² + b·x = c, in the form that loses no digits."""
    spread = np.sqrt(b**2 + 4 * a * c) + np.abs(b) + ascent.TINY
    return np.where(b > 0, 2 * c / spread, spread / (2 * a))


class _Papers:
    """The parameters that each paper has to itself, while they are being learned."""

    def __init__(self, history: History, covariates: np.ndarray, limits: hawkes.Limits) -> None:
        self.covariates = covariates
        self.counts, self.filled, self.known = hawkes.by_age(history)
        self.bounds = limits.array
        self.own = np.clip(hawkes.first_guess(history), *self.bounds.T[..., None])
        self.damping = np.ones(len(history))
        self.kernels = self._kernels(self.own[2:])

    def expect(self, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """EM's E step, and its M step for α.

        Returns, for each covariate, the citations credited to it and the sum of s · G(w1, T).
        """
        mass, level = self.kernels[:2]
        quality, branching = self.covariates @ beta, self.own[1]
        ratio = self.counts / (quality * mass + branching * level + ascent.TINY)
        echoed = branching * np.einsum("tn,tn->n", ratio, level)
        self.own[1] = np.clip(echoed / (level.sum(axis=0) + ascent.TINY), 1e-4, self.bounds[1, 1])
        credit = np.einsum("tn,tn->n", ratio, mass) @ self.covariates
        return beta * credit, mass.sum(axis=0) @ self.covariates

    def step_decays(self, beta: np.ndarray) -> float:
        """One gradient step in w1 and w2, kept where it helps. Returns the log-likelihood."""
        self.own[0] = self.covariates @ beta
        weights, decays = self.own[:2], self.own[2:]
        mean = np.einsum("kn,ktn->tn", weights, self.kernels[:2])
        slopes = weights[:, None] * self.kernels[2:]
        trial, promise = ascent.propose(
            decays, self.counts, (mean, slopes), self.bounds[2:], self.damping
        )
        kernels = self._kernels(trial)
        height = ascent.log_likelihood(self.counts, mean)
        new_mean = np.einsum("kn,ktn->tn", weights, kernels[:2])
        gain = ascent.log_likelihood(self.counts, new_mean) - height
        worse = np.flatnonzero(gain < -1e-9)
        trial[:, worse], kernels[..., worse] = decays[:, worse], self.kernels[..., worse]
        gain[worse] = 0
        self.own[2:], self.kernels = trial, kernels
        self.damping = ascent.redamp(self.damping, gain + 1e-9, promise)
        return float((height + gain).sum())

    def _kernels(self, decays: np.ndarray) -> np.ndarray:
        # The curve's slopes at unit weights are the two kernels, then the kernels' own slopes.
        unit = np.concatenate([np.ones_like(decays), decays])
        return hawkes.curve(unit, self.counts, self.filled, self.known)[1]
