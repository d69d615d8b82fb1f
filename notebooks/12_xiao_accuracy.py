# ---
# jupyter:
#   citecurve:
#     seconds: 50
#     sources: [mag-sample, flora, vispubdata]
#     tiny: {corpora: [mag-sample], windows: [7]}
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Xiao: how good are the forecasts?
#
# The paper reports that its model beats RPP and plain Hawkes in every corpus, for both windows and
# at any tolerance. We repeat the comparison, and add a rule with no model at all: the citation rate
# of the last three years goes on.
#
# MAPE is the mean of |forecast − actual| / actual for a paper's cumulative citations. Accuracy is
# the share of papers for which that error is at most the tolerance ε.

# %% tags=["parameters"]
data: str = "published"  # or "simulated"
quick: bool = False  # a sample of the first corpus only
corpora: list[str] = ["mag-sample", "flora", "vispubdata"]
windows: list[int] = [10, 7]  # years observed
horizon: int = 10  # years forecast
penalty: float = 2.0  # λ, the weight of the L1 penalty
tolerance: float = 0.3  # ε, the relative error that still counts as accurate
seed: int = 0

# %%
import numpy as np
import pandas as pd

from citecurve import notebook
from citecurve.cache import cached
from citecurve.claims import Claim
from citecurve.figures import backtests
from citecurve.forecast import baselines, evaluation, scoring, tasks
from citecurve.notebook import say
from citecurve.sources import histories

run = notebook.start("12_xiao_accuracy", data, quick)
answer = notebook.placeholder()
evaluate = cached(evaluation.evaluate)
problems, parts = {}, []
for name in corpora[: 1 if quick else None]:
    corpus = histories.load(name, run.simulated, quick, seed)
    for window in windows:
        task = cached(tasks.by_age)(corpus, window, horizon, histories.early_threshold(corpus))
        models = baselines.tuned(penalty) | baselines.truth(corpus)
        part = evaluate(task, models, seed=seed).join(corpus.papers.filter(["group"]), "paper_id")
        problems[corpus.name, window] = task
        parts.append(
            part.assign(corpus=corpus.name, window=window, panel=f"{corpus.name}, {window} y")
        )
outcomes = scoring.stacked(parts)
final = outcomes[outcomes["horizon"] == horizon]

# %%
scores = scoring.scores(outcomes, tolerance, by=["panel", "corpus", "window"])
listed = scores[["corpus", "window", *scoring.COLUMNS]]
run.part("forecast_scores", listed, scoring.simulation_errors(listed))
mape = scores[scores["horizon"] == horizon].pivot(index="panel", columns="model", values="mape")
winners = mape.drop(columns="truth", errors="ignore").idxmin(axis=1)
answer(
    f"{horizon} years ahead, Xiao's model has the lowest MAPE in {(winners == 'xiao').sum()} of "
    f"{len(winners)} cases. It is below plain Hawkes in {(mape['xiao'] < mape['hawkes']).sum()}, "
    f"below RPP with its prior in {(mape['xiao'] < mape['rpp-prior']).sum()}, and below the recent "
    f"rate in {(mape['xiao'] < mape['recent-rate']).sum()}."
)
notebook.show(mape.rename_axis(index="case", columns=None).reset_index())

# %% [markdown]
# ## A fair comparison
#
# Every process is tuned alike, and without the future. Five limits on its longevity are tried (the
# largest branching ratio, or RPP's largest μ), and the one that best forecasts the last 30% of the
# windows from the years before is kept. Each process then gives the point that minimises its own
# expected MAPE. With simulated data, `truth` is the process that made the histories.
#
# ## Figure 3: error by horizon

# %%
columns = len(windows) if len(windows) > 1 else 3
caption = "Figure 3. MAPE by corpus and years observed. Lower is better."
run.figure("xiao_figure3_mape", backtests.lines(scores, "mape", columns=columns), caption)
caption = f"The share of forecasts within {tolerance:.0%} of the truth. Higher is better."
run.figure("xiao_figure3_accuracy", backtests.lines(scores, "accuracy", columns=columns), caption)

# %% [markdown]
# ## By discipline and kind of venue
#
# The paper splits its papers into journals and conferences, and tries three other fields. We score
# the same fits within every group of at least 30 papers.

# %%
groups = outcomes.reindex(columns=outcomes.columns.union(["group"])).dropna(subset="group")
short = groups["group"].astype(str).str.split(",| &").str[0]
groups = groups.assign(panel=groups["panel"].astype(str) + ": " + short)
groups = groups[groups.groupby("panel")["paper_id"].transform("nunique") >= 30]
if len(groups):
    by_group = scoring.scores(groups, tolerance, by=["panel"])
    run.save("xiao_groups", by_group, scoring.simulation_errors(by_group))
    run.figure("xiao_figure3_groups", backtests.lines(by_group, "mape"), "MAPE within groups.")
else:
    say("These corpora have no group that large.")

# %% [markdown]
# ## Are the differences more than chance?
#
# We resample papers, keeping each paper's errors under all models together.

# %%
cases = [case for table in (outcomes, groups) for case in table.groupby("panel", observed=True)]
gaps = pd.concat(scoring.differences(rows, "xiao", seed).assign(panel=name) for name, rows in cases)
run.save("xiao_differences", gaps, scoring.difference_errors(gaps))
last = gaps[gaps["horizon"] == horizon]
caption = f"Differences in MAPE {horizon} years ahead, with 95% bootstrap intervals."
run.figure("xiao_differences", backtests.gaps(last, "xiao"), caption)

# %% [markdown]
# ## Does the tolerance matter?

# %%
by_tolerance = pd.concat(
    scoring.scores(final, epsilon, by=["panel"]).assign(tolerance=epsilon)
    for epsilon in (0.05, 0.1, 0.2, 0.3, 0.4, 0.5)
)[["panel", "model", "tolerance", "papers", "accuracy"]]
run.save("xiao_tolerance", by_tolerance, scoring.simulation_errors(by_tolerance))
figure = backtests.lines(by_tolerance, "accuracy", "tolerance", columns)
run.figure("xiao_tolerance", figure, f"Accuracy {horizon} years ahead, by tolerance.")

# %% [markdown]
# ## How much is owed to limits and tuning?
#
# The table gives the MAPE of each model's *mean* forecast, which is what the paper scores.
# `unbounded` lets the branching ratio pass 1, and μ reach 10. `bounded` holds them to 1 and 5.
# `tuned` is as above, and here tunes the number of recent years too.

# %%
settings = {"unbounded": baselines.unbounded, "bounded": baselines.bounded}
rows = []
for (name, window), task in problems.items():
    variants = {label: evaluate(task, make(penalty), seed=seed) for label, make in settings.items()}
    recent = evaluate(task, {"recent-rate": baselines.searches()["recent-rate"]})
    own = final[(final["corpus"] == name) & (final["window"] == window)]
    variants["tuned"] = pd.concat([recent, own[~own["model"].isin(["recent-rate", "truth"])]])
    rows += [
        table[table["horizon"] == horizon].assign(corpus=name, window=window, setting=label)
        for label, table in variants.items()
    ]
variants = pd.concat(rows, ignore_index=True).assign(error=lambda t: scoring.error(t, "mean"))
limits = variants.pivot_table("error", ["corpus", "window", "model"], "setting", sort=False)
limits = limits[["unbounded", "bounded", "tuned"]].rename_axis(columns=None).reset_index()
run.table(
    "xiao_limits",
    limits,
    {"unbounded": limits["unbounded"] / 50, "bounded": limits["bounded"] / 100},
)

# %% [markdown]
# ## Training times
#
# CPU seconds for one fit to all of a corpus's scored papers. The paper needed 17 to 43 minutes for
# 47,293 papers.

# %%
single = variants[variants["setting"] == "bounded"]
times = single.pivot_table("seconds", ["corpus", "window"], "model", "sum", sort=False)
run.table("xiao_times", times.rename_axis(columns=None).reset_index(), dict.fromkeys(times, np.inf))

# %% [markdown]
# ## The paper's claims


# %%
def everywhere(claim, wins, losses, note):
    """`wins` and `losses` mark the cases that are clear. One clear loss is enough to differ."""
    holds = False if losses.any() else True if wins.all() else None
    ours = f"better in {wins.sum()}, worse in {losses.sum()} of {len(wins)}"
    return Claim("Xiao 2016", claim, "better in all", ours, holds, note, error=1)


claims = []
whole = last["panel"].isin(mape.index)
subsets = {
    "for every corpus and window": whole,
    "for journals and conferences": last["panel"].str.contains("journal|conference"),
    "across fields": last["panel"].str.contains("flora.*:"),
}
for rival, label in (("rpp-prior", "RPP with its prior"), ("hawkes", "plain Hawkes")):
    for where, chosen in subsets.items():
        if len(case := last[chosen & (last["against"] == rival)]):
            note = f"By 95% bootstrap intervals, {horizon} years ahead, on stand-in corpora."
            claim = f"Lower MAPE than {label}, {where}"
            claims.append(everywhere(claim, case["upper"] < 0, case["lower"] > 0, note))
    accuracy = by_tolerance.pivot(index=["panel", "tolerance"], columns="model", values="accuracy")
    lead = accuracy["xiao"] - accuracy[rival]
    claim = f"Higher accuracy than {label}, whatever the tolerance"
    note = "Over corpora, windows and six tolerances. A gap within 2 points counts as neither."
    claims.append(everywhere(claim, lead > 0.02, lead < -0.02, note))
run.claims(claims)

# %% [markdown]
# ## What this does not show
#
# The corpora are not the paper's, so a different ranking here does not mean that theirs was wrong.
# It does show how far the ranking depends on the corpus and on tuning. `flora` has no authors, so
# there the only covariate is a paper's own citation rate.

# %%
cover = scores.query("horizon == @horizon and model in ('hawkes', 'rpp-prior', 'xiao')")
say(
    "The processes also say little about their own error: the 80% intervals of Hawkes, Xiao "
    f"and RPP with its prior hold {cover['coverage80'].min():.0%} to "
    f"{cover['coverage80'].max():.0%} of the outcomes."
)

# %%
run.finish()
