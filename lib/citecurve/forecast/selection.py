"""Which covariates Xiao's model picks, and how firmly."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from citecurve.forecast.history import COVARIATE, History
from citecurve.forecast.processes.xiao import Xiao


def coefficients(model: Xiao, history: History) -> pd.DataFrame:
    """`covariate`, `beta` and `rank`, largest first. A zero and the constant have no rank."""
    beta = model.fit(history).beta.rename(lambda name: name.removeprefix(COVARIATE))
    rank = beta.drop("constant").loc[lambda b: b > 0].rank(ascending=False, method="first")
    table = pd.DataFrame({"beta": beta, "rank": rank}).rename_axis("covariate").reset_index()
    return table.sort_values(["rank", "covariate"], ignore_index=True)


def path(model: Xiao, history: History, penalties: Sequence[float]) -> pd.DataFrame:
    """The coefficients at each penalty."""
    fits = {
        penalty: coefficients(replace(model, penalty=penalty), history) for penalty in penalties
    }
    return pd.concat(fits, names=["penalty"]).reset_index(level=0).reset_index(drop=True)


def stability(
    model: Xiao, history: History, penalties: Sequence[float], resamples: int, seed: int = 0
) -> pd.DataFrame:
    """The share of bootstrap samples of papers that keep a covariate, and rank it in the top 3."""
    random = np.random.default_rng(seed)
    samples = random.integers(len(history), size=(resamples, len(history)))
    paths = pd.concat(path(model, history.select(rows), penalties) for rows in samples)
    paths = paths[paths["covariate"] != "constant"]
    paths = paths.assign(kept=paths["beta"] > 0, top_three=paths["rank"] <= 3)
    return paths.groupby(["penalty", "covariate"], as_index=False)[["kept", "top_three"]].mean()
