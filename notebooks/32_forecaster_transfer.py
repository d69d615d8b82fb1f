# ---
# jupyter:
#   citecurve:
#     seconds: 60
#     sources: [mag-sample, flora, vispubdata, raff2022]
#     tiny: {corpora: [flora], windows: [7]}
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # citecurve in another time, and another corpus
#
# A real forecast is made on a date, often for papers unlike any in training. We test both: first a
# strict cut in time, then a corpus that is left out of pretraining. The rivals are the recent rate
# and RPP with its prior, tuned as before.

# %% tags=["parameters"]
data: str = "published"  # or "simulated"
quick: bool = False  # a sample of the first corpus, one cut, one window, and two folds
corpora: list[str] = ["mag-sample", "flora", "vispubdata"]
windows: list[int] = [10, 7]  # years observed; a cut scores every age between them
horizon: int = 10  # years forecast
tolerance: float = 0.3  # ε, the relative error that still counts as accurate
seed: int = 0

# %%
from dataclasses import replace

import pandas as pd

from citecurve import notebook
from citecurve.cache import cached
from citecurve.figures import backtests, forecasts
from citecurve.forecast import backtest, baselines, evaluation, portfolios, scoring, tasks
from citecurve.forecast.regression import model, shipped, trials
from citecurve.notebook import say
from citecurve.sources import histories, raff2022

run = notebook.start("32_forecaster_transfer", data, quick)
answer = notebook.placeholder()
evaluate, folds = cached(evaluation.evaluate), 2 if quick else 5
loaded = [histories.load(name, run.simulated, quick, seed) for name in histories.NAMES]
chosen = [
    histories.load(name, run.simulated, quick, seed) for name in corpora[: 1 if quick else None]
]
rivals = {name: baselines.tuned()[name] for name in ("recent-rate", "rpp-prior")}


def beside_rivals(outcomes, ours, by):
    """One model's scores at the horizon, with the rivals' MAPE and both targets."""
    scores = scoring.scores(outcomes[outcomes["horizon"] == horizon], tolerance, by)
    others = scores.pivot(index=by, columns="model", values="mape")[list(rivals)]
    table = scores[scores["model"] == ours].join(others.add_prefix("mape_"), by)
    table["best"] = table["mape"] <= table[[f"mape_{name}" for name in rivals]].min(axis=1)
    table["covered"] = scoring.covered(table, 8)
    rest = ["mape", "mape_median", "mape_recent-rate", "mape_rpp-prior", "coverage80", "coverage95"]
    return table[[*by, "papers", *rest, "best", "covered"]]


def verdict(table):
    return (
        f"no worse than either rival in {table['best'].sum()} of {len(table)} cases, and its "
        f"coverage is within 8 points of the stated level in {table['covered'].sum()}"
    )


# %% [markdown]
# ## A strict cut in time
#
# We stand at the end of a year. Pretraining and adaptation see nothing later, of any corpus, and
# the scored papers are held out of both. The cuts are the last year that a corpus allows and two
# earlier ones, four years apart.

# %%
ages, parts = range(min(windows), max(windows) + 1), []
for corpus in chosen:
    for year in trials.cut_years(corpus, max(windows), horizon, 1 if quick else 3):
        task = tasks.by_year(
            replace(corpus, graph=None), year, horizon, ages, histories.early_threshold(corpus)
        )
        base = cached(trials.pretrain_without)(loaded, corpus.name, year)
        models = rivals | baselines.truth(corpus) | {"citecurve": base}
        parts.append(evaluate(task, models, folds, seed).assign(panel=corpus.name, year=year))
in_time = scoring.stacked(parts)
pooled, by_cut = (beside_rivals(in_time, "citecurve", by) for by in (["panel"], ["panel", "year"]))
say(f"Cut by cut, citecurve is {verdict(by_cut)}.")
for name, table in (("forecaster_time_cut", pooled), ("forecaster_time_cuts", by_cut)):
    run.table(name, table.rename(columns={"panel": "corpus"}), scoring.simulation_errors(table))

# %%
figure = backtests.lines(scoring.scores(in_time, tolerance, ["panel"]), "mape")
run.figure("forecaster_time_cut", figure, "MAPE under a strict cut in time, over all cuts.")
final = in_time.query("horizon == @horizon and model == 'citecurve'")
final = final.assign(panel=final["panel"].astype(str) + ", " + final["year"].astype(str))
caption = "Calibration at each cut. A line above the diagonal means forecasts that were too high."
run.figure("forecaster_time_calibration", forecasts.calibration(final), caption)

# %% [markdown]
# At any one date the forecasts lean one way together, because nobody knows yet how the literature
# will grow. This is the shared error that the totals allow for.
#
# ## A corpus left out
#
# The forecaster is pretrained on the other two corpora, and meets this one in three ways:
#
# - **not adapted**, as for a user with a few new papers;
# - **from the windows**: it adapts to other papers' first years only, and must extrapolate;
# - **adapted** to other papers' whole histories, as for a user whose corpus has old papers too.

# %%
parts = []
for corpus in chosen:
    base = cached(trials.pretrain_without)(loaded, corpus.name)
    for window in windows[: 1 if quick else None]:
        task = cached(tasks.by_age)(corpus, window, horizon, histories.early_threshold(corpus))
        found = [
            evaluate(task, rivals | {"citecurve-unadapted": model.Unadapted(base)}, seed=seed),
            evaluate(task, {"citecurve": base}, folds, seed),
            evaluate(tasks.windows_only(task), {"citecurve-windows": base}, folds, seed),
        ]
        parts += [part.assign(panel=f"{corpus.name}, {window} y") for part in found]
left_out = scoring.stacked(parts)
scores = scoring.scores(left_out, tolerance, ["panel"])
table = scores.loc[scores["horizon"] == horizon, ["panel", *scoring.COLUMNS, "bias"]]
table = table.rename(columns={"panel": "case"})
run.save("forecaster_left_out", table, scoring.simulation_errors(table))
for score in ("mape", "coverage80"):
    wide = table.pivot(index="case", columns="model", values=score).dropna(axis=1, how="all")
    notebook.show(wide.rename_axis(index=score, columns=None).reset_index())
ways = {
    "citecurve": "Adapted",
    "citecurve-windows": "From the windows",
    "citecurve-unadapted": "Not adapted",
}
verdicts = {name: verdict(beside_rivals(left_out, name, ["panel"])) for name in ways}
say("\n".join(f"- {label}, it is {verdicts[name]}." for name, label in ways.items()))
answer(
    f"Under a cut in time, corpus by corpus, citecurve is {verdict(pooled)}. On a corpus left out "
    f"of pretraining, once adapted, it is {verdicts['citecurve']}."
)
figure = backtests.lines(scores, "mape", columns=3 if quick else min(len(windows), 3))
run.figure("forecaster_left_out", figure, "MAPE on a corpus that pretraining did not see.")

# %% [markdown]
# ## A corpus that played no part in the design
#
# The forecaster's features and constants were chosen while looking at the three corpora above.
# Raff's machine learning papers were not used for anything. This is the backtest that any user
# gets, with the shipped parameters. With simulated data, a new simulated corpus takes their place.

# %%
fresh = histories.load("flora", True, quick, seed + 1) if run.simulated else raff2022.load("ML")
result = backtest.backtest(fresh, tolerance=tolerance, seed=seed)
say(" ".join(result.notes))
table = result.scores[result.scores["horizon"] == result.horizon]
run.table("forecaster_fresh", table, scoring.simulation_errors(table))

# %% [markdown]
# That backtest lets the forecaster see how the same years went for other papers. An author has no
# such help. So we also stand at past dates, adapt to a few papers' own past alone, and forecast
# their total five years ahead. This is no strict cut in time: the shipped parameters never saw
# this corpus, but they learned from later years of the other three.

# %%
years = trials.cut_years(fresh, 5, 5, 1 if quick else 2)
repeats, parameters = 2 if quick else 20, shipped.load()
sets = pd.concat(
    cached(portfolios.alone)(fresh, year, 5, parameters, repeats, seed).assign(year=year)
    for year in years
)
table = portfolios.coverage(sets, ["year", "kind"])
run.table("forecaster_fresh_totals", table, {"coverage80": 0.02, "coverage95": 0.02})
say(
    f"Of these {len(sets)} totals, {(sets['actual'] > sets['upper80']).mean():.0%} end above their "
    f"80% interval and {(sets['actual'] < sets['lower80']).mean():.0%} below it, where 10% each "
    "should. A field that takes off or collapses carries all its papers with it."
)

# %% [markdown]
# ## What this does not show
#
# Three corpora and a few dates are a small sample of the ways in which citation habits differ.
# Pretraining on two corpora is a harder test than the shipped parameters face, which pool all
# three. Raff added noise to the machine learning counts, which makes every method look worse there.

# %%
run.finish()
