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
seed: int = 0  # for sampling and simulation
corpora: list[str] = ["mag-sample", "flora", "vispubdata"]
windows: list[int] = [10, 7]  # years observed; a cut scores every age between them
horizon: int = 10  # years forecast
tolerance: float = 0.3  # ε, the relative error that still counts as accurate

# %%
from dataclasses import replace

from citecurve import notebook
from citecurve.cache import cached
from citecurve.figures import backtests, forecasts
from citecurve.forecast import backtest, baselines, evaluation, scoring, tasks
from citecurve.forecast.regression import model, trials
from citecurve.sources import histories, raff2022

run = notebook.start("32_forecaster_transfer", data, quick)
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
        f"no worse than either rival in {table['best'].sum()} of {len(table)}, with both intervals "
        f"within 8 points in {table['covered'].sum()}"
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
notebook.say(
    f"**Corpus by corpus, over all cuts, citecurve is {verdict(pooled)}.** Cut by cut it is "
    f"{verdict(by_cut)}."
)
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
run.table("forecaster_left_out", table, scoring.simulation_errors(table))
ways = {
    "citecurve": "Adapted",
    "citecurve-windows": "From the windows",
    "citecurve-unadapted": "Not adapted",
}
notebook.say(
    "\n".join(
        f"- {label}, it is {verdict(beside_rivals(left_out, name, ['panel']))}."
        for name, label in ways.items()
    )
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
notebook.say(" ".join(result.notes))
table = result.scores[result.scores["horizon"] == result.horizon]
run.table("forecaster_fresh", table, scoring.simulation_errors(table))

# %% [markdown]
# ## What this does not show
#
# Three corpora and a few dates are a small sample of the ways in which citation habits differ.
# Pretraining on two corpora is a harder test than the shipped parameters face, which pool all
# three. Raff added noise to the machine learning counts, which makes every method look worse there.

# %%
run.finish()
