"""Regressions with one row per paper, in statsmodels."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import statsmodels.api as sm
from numpy.typing import ArrayLike
from scipy import linalg, stats

from citecurve.corpus import Corpus
from citecurve.errors import ConvergenceError


class Estimate(NamedTuple):
    """A coefficient on the log scale."""

    coef: float
    se: float
    p: float
    pseudo_r2: float = np.nan

    def ratio(self) -> dict[str, float]:
        """The `ratio`, with the `lower` and `upper` ends of its 95% interval."""
        logs = self.coef + stats.norm.ppf([0.5, 0.025, 0.975]) * self.se
        return dict(zip(("ratio", "lower", "upper"), np.exp(logs), strict=True))


def overdispersion(totals: ArrayLike, trait: ArrayLike) -> Estimate:
    """Cameron and Trivedi's one-sided test of variance = μ against μ + coef · μ²."""
    y = np.asarray(totals, dtype=float)
    mean = pd.Series(y).groupby(np.asarray(trait)).transform("mean").to_numpy()
    result = sm.OLS(((y - mean) ** 2 - y) / mean, mean).fit()
    return Estimate(result.params[0], result.bse[0], stats.t.sf(result.tvalues[0], result.df_resid))


def count_regression(
    family: str, totals: ArrayLike, trait: ArrayLike, *factors: ArrayLike, intercept: bool = True
) -> Estimate:
    """The trait's coefficient in a `Poisson` or `NB` regression, by maximum likelihood."""
    y, x = np.asarray(totals, dtype=float), _columns(trait, factors)[:, : None if intercept else 1]
    with warnings.catch_warnings():
        # A negative total, as in the printed table, has estimates but no log likelihood.
        warnings.simplefilter("ignore", RuntimeWarning)
        result = sm.GLM(y, x, sm.families.Poisson()).fit(tol_criterion="params")
        converged, r2 = result.converged, np.nan
        if family == "NB":
            model = sm.NegativeBinomial(y, x)
            rough = model.fit(
                [*result.params, 1.0], maxiter=500, disp=False, warn_convergence=False
            )
            result = model.fit(rough.params, method="newton", disp=False)
            converged, r2 = result.mle_retvals["converged"], result.prsquared
    if not converged:
        raise ConvergenceError(f"The {family} regression did not converge.")
    return Estimate(result.params[0], result.bse[0], result.pvalues[0], r2)


def table1(corpora: Mapping[str, Corpus]) -> pd.DataFrame:
    """The paper's six regressions of `recorded_total`, and variants named by a suffix.

    `-corrected` leaves out papers whose total is negative, a sum of codes for missing.
    `-no-intercept` is the fit behind the printed NB-SC.
    """
    rows = {}
    for family in ("Poisson", "NB"):
        for name, corpus in corpora.items():
            recorded, trait = corpus.papers["recorded_total"], corpus.papers["replicated"]
            totals = recorded.clip(lower=0) if family == "NB" else recorded
            model = f"{family}-{name}"
            rows[model] = count_regression(family, totals, trait)
            if model == "NB-SC":
                rows[f"{model}-no-intercept"] = count_regression(
                    family, totals, trait, intercept=False
                )
            if not (real := recorded >= 0).all():
                rows[f"{model}-corrected"] = count_regression(family, totals[real], trait[real])
    return pd.DataFrame(rows.values(), index=pd.Index(rows, name="model")).reset_index()


def log_total_regression(totals: ArrayLike, trait: ArrayLike, *factors: ArrayLike) -> Estimate:
    """The trait's coefficient for log(1 + total), with a dummy for each level of each factor."""
    result = sm.OLS(np.log1p(np.asarray(totals, dtype=float)), _columns(trait, factors)).fit()
    return Estimate(result.params[0], result.bse[0], result.pvalues[0])


def agreement(first: Corpus, second: Corpus, years: int) -> pd.DataFrame:
    """Pearson's `r` between two databases at each `age`, with Bonferroni's correction of `p`."""
    a, b = (corpus.first_years(years).citations for corpus in (first, second))
    rows = []
    for age in range(years):
        both = ~np.isnan(a[:, age] + b[:, age])
        if both.sum() > 2:
            r, p = stats.pearsonr(a[both, age], b[both, age])
            rows.append({"age": age, "papers": both.sum(), "r": r, "p": min(p * years, 1)})
    return pd.DataFrame(rows)


def _columns(trait: ArrayLike, factors: Sequence[ArrayLike]) -> np.ndarray:
    """The trait, then a basis for the constant and the factors' dummies, which may be nested."""
    x = np.asarray(trait, dtype=float)
    dummies = [pd.get_dummies(np.asarray(factor), dtype=float) for factor in factors]
    held = linalg.orth(np.column_stack([np.ones(len(x)), *dummies]))
    return np.column_stack([x, held * np.sqrt(len(x))])


def paper_level(corpus: Corpus, trait: str, factors: Sequence[str]) -> dict[str, Estimate]:
    """Two plain regressions of total citations on a yes/no trait, within the factors."""
    corpus = corpus.select(corpus.known.any(axis=1))
    columns = [np.nansum(corpus.citations, axis=1), *(corpus.papers[c] for c in (trait, *factors))]
    return {
        "Log totals": log_total_regression(*columns),
        "NB totals": count_regression("NB", *columns),
    }
