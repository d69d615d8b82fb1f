# ---
# jupyter:
#   citecurve:
#     seconds: 55
#     sources: [mag-sample, flora, vispubdata]
#     tiny: {corpora: [vispubdata]}
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # citecurve on young and little-cited papers
#
# Xiao's protocol keeps old papers that were cited early. Most people ask about papers that are
# young and hardly cited, where a model trained on successes would promise too much. Here every
# paper is scored, the never cited too, from its first complete year on.
#
# Three forms of the forecaster are scored, in two folds by paper. `citecurve` is pretrained on the
# other two corpora and then adapted. `citecurve-unadapted` stops before adapting.
# `citecurve-pooled` is the shipped recipe, pretrained on all three corpora and not adapted.

# %% tags=["parameters"]
data: str = "published"  # or "simulated"
quick: bool = False  # a sample of the last corpus, and fewer ages
corpora: list[str] = ["mag-sample", "flora", "vispubdata"]
windows: list[int] = [1, 2, 3, 4, 5, 6, 10, 20, 28]  # years observed
horizon: int = 5  # years forecast
seed: int = 0

# %%
from dataclasses import replace

import numpy as np

from citecurve import notebook
from citecurve.cache import cached
from citecurve.figures import backtests, forecasts
from citecurve.forecast import baselines, evaluation, scoring, tasks
from citecurve.forecast.recent import RecentRate
from citecurve.forecast.regression import model, trials
from citecurve.notebook import say
from citecurve.sources import histories

run = notebook.start("33_forecaster_young_papers", data, quick)
answer = notebook.placeholder()
evaluate = cached(evaluation.evaluate)
loaded = [
    replace(histories.load(name, run.simulated, quick, seed), graph=None)
    for name in histories.NAMES
]
parts, distant = [], []
for name in corpora[-1:] if quick else corpora:
    corpus = replace(histories.load(name, run.simulated, quick, seed), graph=None)
    base = cached(trials.pretrain_without)(loaded, corpus.name)
    models = {"recent-rate": RecentRate(), "citecurve-unadapted": model.Unadapted(base)}
    models |= baselines.truth(corpus) | {"citecurve": base}
    others = [other for other in loaded if other.name != corpus.name]
    for age in windows[:: 4 if quick else 1]:
        if tasks.scorable(corpus, np.full(len(corpus), age), horizon).sum() >= 30:
            task = tasks.by_age(corpus, age, horizon)
            parts.append(evaluate(task, models, 2, seed).assign(panel=corpus.name))
            for half in evaluation.split(task, 2, seed):
                pooled = model.Unadapted(cached(model.pretrain)([*others, half.past]))
                part = evaluation.evaluate(half, {"citecurve-pooled": pooled})
                parts.append(part.assign(panel=corpus.name))
    distant.append(evaluate(tasks.by_age(corpus, 5, 20), models, 2, seed).assign(panel=corpus.name))
outcomes = scoring.stacked(parts)
scores = scoring.scores(outcomes, by=["panel", "age"])
saved = scores[["panel", "age", *scoring.COLUMNS, "crps", "bias", "above", "below"]]
run.save(
    "forecaster_young", saved.rename(columns={"panel": "corpus"}), scoring.simulation_errors(saved)
)

# %%
ours, rate = (
    scores[scores["model"] == name].reset_index() for name in ("citecurve", "recent-rate")
)
answer(
    "citecurve has a lower MAPE than the recent rate in "
    f"{(ours['mape'] < rate['mape']).sum()} of {len(ours)} combinations of corpus, age and "
    f"horizon. Its 80% intervals hold {ours['coverage80'].min():.0%} to "
    f"{ours['coverage80'].max():.0%} of the outcomes. They hold most where no new citation is the "
    "likely result, since no interval is narrower than one count."
)
last = scores[scores["horizon"] == horizon]
caption = f"The error of the whole forecast {horizon} years ahead, by the paper's age."
run.figure("forecaster_by_age", backtests.lines(last, "crps", "age"), caption)

# %% [markdown]
# ## Does it promise too much?
#
# An unbiased median is too high as often as too low. Counts cannot fall, so for a paper that will
# probably stay uncited the median can only be right or too low.

# %%
final = outcomes.query("horizon == @horizon and age <= 6 and model.str.startswith('citecurve')")
level = np.select([final["to_date"] == 0, final["to_date"] <= 5], ["0", "1 to 5"], "over 5")
by_level = scoring.scores(final.assign(citations_so_far=level), by=["panel", "citations_so_far"])
shown = ["papers", "above", "below", "coverage80", "coverage95"]
by_level = by_level[["panel", "citations_so_far", "model", *shown]].rename(
    columns={"panel": "corpus"}
)
run.save("forecaster_bias", by_level, scoring.simulation_errors(by_level))
notebook.show(by_level[by_level["model"] == "citecurve"])
if len(final):
    lean = (by_level["above"] - by_level["below"]).groupby(by_level["model"], observed=True).max()
    say(
        "`above` and `below` are the shares of medians that were too high and too low, at ages up "
        f"to 6. The largest lean upwards is {100 * lean['citecurve']:.0f} points with adaptation. "
        f"Without, it is {100 * lean['citecurve-pooled']:.0f} points as shipped, and "
        f"{100 * lean['citecurve-unadapted']:.0f} when pretraining saw no such corpus."
    )
    caption = "Calibration at ages up to 6. Above the diagonal, forecasts were too high."
    run.figure("forecaster_young_calibration", forecasts.calibration(final), caption)

# %% [markdown]
# ## The longest horizon
#
# Twenty years ahead from five years of history, for the papers old enough to tell.

# %%
far = scoring.scores(scoring.stacked(distant).query("horizon == 20"), by=["panel"])
far = far[["panel", *scoring.COLUMNS, "crps"]].rename(columns={"panel": "corpus"})
run.table("forecaster_twenty_years", far, scoring.simulation_errors(far))

# %% [markdown]
# ## What this does not show
#
# Only `vispubdata` is a complete set of papers. Every paper of `mag-sample` has five citations by
# its sixth year, so there an uncited young paper is sure to be cited soon. Adaptation learns that
# quirk, and pretraining skips those ages. `flora` lacks most of its never-cited papers.

# %%
run.finish()
