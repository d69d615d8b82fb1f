# ---
# jupyter:
#   citecurve:
#     extras: [lightgbm]
#     seconds: 135
#     sources: [mag-sample, flora, vispubdata]
#     tiny: {corpora: [flora], windows: [7]}
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # citecurve beside the other forecasters
#
# Is it better, and are its intervals honest? We use Xiao's protocol, as in notebook 12, with
# five folds by paper.
#
# **Two of the methods learn from other papers' futures:** citecurve and LightGBM. They never see
# the paper that they are scored on, or its calendar year. The other methods see only the windows.
# citecurve is pretrained on the other two corpora. LightGBM gets the same training examples from
# this one, minimises MAPE directly, and is tuned by cross-validation inside each fold.
#
# `mape` scores the point that minimises a method's expected MAPE. That lies below the median, since
# a percentage error punishes too much more than too little. `mape_median` scores the median.

# %% tags=["parameters"]
data: str = "published"  # or "simulated"
quick: bool = False  # a sample of the first corpus, the first window, and two folds
corpora: list[str] = ["mag-sample", "flora", "vispubdata"]
windows: list[int] = [10, 7]  # years observed
horizon: int = 10  # years forecast
penalty: float = 2.0  # λ, the weight of the L1 penalty
tolerance: float = 0.3  # ε, the relative error that still counts as accurate
seed: int = 0

# %%
from importlib.util import find_spec

import pandas as pd

from citecurve import notebook
from citecurve.cache import cached
from citecurve.figures import backtests, forecasts
from citecurve.forecast import baselines, beauty, boosting, evaluation, scoring, tasks
from citecurve.forecast.regression import trials
from citecurve.notebook import say
from citecurve.sources import histories

run = notebook.start("31_forecaster_comparison", data, quick)
answer = notebook.placeholder()
evaluate, folds = cached(evaluation.evaluate), 2 if quick else 5
loaded = [histories.load(name, run.simulated, quick, seed) for name in histories.NAMES]
chosen = [
    histories.load(name, run.simulated, quick, seed) for name in corpora[: 1 if quick else None]
]
rivals = {"lightgbm": boosting.LightGBM()} if find_spec("lightgbm") else {}
if not rivals:
    say("LightGBM is not installed, so it is left out.")

# %%
parts, bases = [], {}
for corpus in chosen:
    bases[corpus.name] = base = cached(trials.pretrain_without)(loaded, corpus.name)
    for window in windows[: 1 if quick else None]:
        task = cached(tasks.by_age)(corpus, window, horizon, histories.early_threshold(corpus))
        labels = {"corpus": corpus.name, "window": window, "panel": f"{corpus.name}, {window} y"}
        published = baselines.tuned(penalty) | baselines.truth(corpus)
        parts.append(evaluate(task, published, seed=seed).assign(**labels))
        for name, learner in ({"citecurve": base} | rivals).items():
            parts.append(evaluate(task, {name: learner}, folds, seed).assign(**labels))
outcomes = scoring.stacked(parts)
final = outcomes[outcomes["horizon"] == horizon]
scores = scoring.scores(outcomes, tolerance, by=["panel", "corpus", "window"])
listed = scores.loc[
    scores["model"].isin(["citecurve", *rivals]), ["corpus", "window", *scoring.COLUMNS]
]
run.part("forecast_scores", listed, scoring.simulation_errors(listed))

# %%
last = scores[scores["horizon"] == horizon]
mape = last.pivot(index="panel", columns="model", values="mape").drop(
    columns="truth", errors="ignore"
)
ours = last[last["model"] == "citecurve"]
answer(
    f"{horizon} years ahead, citecurve has the lowest MAPE in "
    f"{(mape.idxmin(axis=1) == 'citecurve').sum()} of {len(mape)} cases. Its 80% intervals hold "
    f"{ours['coverage80'].min():.0%} to {ours['coverage80'].max():.0%} of the outcomes, and its "
    f"95% intervals {ours['coverage95'].min():.0%} to {ours['coverage95'].max():.0%}."
)
table = last[["corpus", "window", *scoring.COLUMNS, "crps", "pinball"]].drop(columns="horizon")
table.insert(3, "learns_from_futures", table["model"].isin(["citecurve", "lightgbm"]))
run.save("forecaster_comparison", table, scoring.simulation_errors(table))
for score in ("mape", "mape_median", "pinball", "coverage80"):
    wide = last.pivot(index="panel", columns="model", values=score).dropna(axis=1, how="all")
    notebook.show(wide.rename_axis(index=score, columns=None).reset_index())

# %% [markdown]
# `pinball`, and `crps` below, are proper scores of the whole forecast, on the scale of log(1 +
# citations). Lower is better. `pinball` uses only the median and the four bounds, which is all that
# LightGBM gives. With simulated data, `truth` knows each paper's parameters, so it is a floor.
#
# ## Errors

# %%
columns = 2 if len(mape) == 2 * len(chosen) else 3
caption = "MAPE by corpus and years observed. LightGBM is trained for the last horizon only."
run.figure("forecaster_mape", backtests.lines(scores, "mape", columns=columns), caption)
caption = "The continuous ranked probability score, which judges the whole distribution."
run.figure(
    "forecaster_crps",
    backtests.lines(scores.dropna(subset="crps"), "crps", columns=columns),
    caption,
)

# %%
gaps = pd.concat(
    scoring.differences(rows, "citecurve", seed).assign(panel=name)
    for name, rows in final.groupby("panel", observed=True)
)
run.save("forecaster_differences", gaps, scoring.difference_errors(gaps))
caption = f"Differences in MAPE {horizon} years ahead, with 95% bootstrap intervals."
run.figure("forecaster_differences", backtests.gaps(gaps, "citecurve"), caption)
clear = gaps.assign(clear=gaps["upper"] < 0).groupby("against", observed=True)["clear"].sum()
say(
    f"Of {len(mape)} cases, citecurve's lead is more than chance in "
    + ", ".join(f"{count} against `{name}`" for name, count in clear.items())
    + "."
)

# %% [markdown]
# ## Calibration
#
# On the diagonal, a forecast's quantiles mean what they say. A flatter line is overconfident.

# %%
figure = forecasts.calibration(final[final["model"] != "rpp"], columns)
run.figure("forecaster_calibration", figure, f"Calibration {horizon} years ahead.")

# %% [markdown]
# ## By citation level
#
# Coverage can be right overall and wrong for every kind of paper, so we split each case into thirds
# by citations to date. `within` allows 6 points, or two binomial standard errors if that is more.

# %%
own = final[final["model"] == "citecurve"]
level = own.groupby("panel", observed=True, group_keys=False)["to_date"].apply(scoring.thirds)
thirds = scoring.scores(own.assign(level=level), tolerance, by=["panel", "level"])
thirds = thirds[["panel", "level", "papers", "mape", "crps", "bias", "coverage80", "coverage95"]]
thirds = thirds.rename(columns={"panel": "case"}).assign(within=scoring.covered(thirds, 6))
run.table("forecaster_levels", thirds, scoring.simulation_errors(thirds))
say(
    f"Coverage is within 6 points in {thirds['within'].sum()} of {len(thirds)} thirds, and "
    f"within 3 points overall in {scoring.covered(ours, 3).sum()} of {len(ours)} cases."
)

# %% [markdown]
# ## Where it fails: sleeping beauties
#
# A paper that will wake looks like the many that will not. We score every paper with 20 complete
# years, little-cited ones too.

# %%
parts = []
for corpus in (corpus for corpus in chosen if beauty.sleeping(corpus).any()):
    task = cached(tasks.by_age)(corpus, beauty.YEARS, beauty.YEARS)
    part = evaluate(task, {"citecurve": bases[corpus.name]}, folds, seed)
    parts.append(part[part["paper_id"].isin(corpus.papers.index[beauty.sleeping(corpus)])])
if parts:
    awoke = pd.concat(parts).query("horizon == @beauty.YEARS")
    say(
        f"Of the {len(awoke)} sleeping beauties, {(awoke['actual'] > awoke['upper95']).sum()} end "
        "above their 95% interval. For the typical one, the median forecast is "
        f"{(awoke['median'] / awoke['actual']).median():.0%} of the truth. Their MAPE is "
        f"{scoring.error(awoke).mean():.2f}."
    )
else:
    say("This run's corpora have no sleeping beauty.")

# %% [markdown]
# ## What this does not show
#
# Folds by paper let a learner see how the same calendar years turned out for other papers, which no
# real forecast can. The next notebook takes that away. citecurve's weights never saw a scored
# paper, but its features and a few constants were chosen while looking at these three corpora, so a
# lead of a thousandth means little.

# %%
run.finish()
