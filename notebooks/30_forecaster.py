# ---
# jupyter:
#   citecurve:
#     seconds: 55
#     sources: [mag-sample, flora, vispubdata]
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The citecurve forecaster
#
# The point processes fit each paper to its own few years, and their intervals are far too narrow.
# Yet thousands of older papers show what usually follows a history like this one. `citecurve`
# learns that directly, as a whole distribution, and then adapts to the corpus at hand.

# %% tags=["parameters"]
data: str = "published"  # or "simulated"
quick: bool = False  # a sample of each corpus, and one past date
corpus: str = "mag-sample"  # for the fan charts; or "flora", "vispubdata"
window: int = 10  # years observed
horizon: int = 10  # years forecast
seed: int = 0

# %%
import numpy as np
import pandas as pd

from citecurve import notebook
from citecurve.cache import cached, cached_each
from citecurve.corpus import Corpus
from citecurve.figures import forecasts
from citecurve.forecast import evaluation, outlook, portfolios, tasks
from citecurve.forecast.regression import shipped, trials
from citecurve.notebook import say
from citecurve.sources import histories

run = notebook.start("30_forecaster", data, quick)
answer = notebook.placeholder()
papers = histories.load(corpus, run.simulated, quick, seed)
loaded = [histories.load(name, run.simulated, quick, seed) for name in histories.NAMES]

# %% [markdown]
# ## The method
#
# **The distribution.** The citations that a paper gains in $h$ more years are
#
# $$Y_h = \operatorname{round}\left[ m\, (1 + p\, s\, Z)_+^{1/p} \right], \qquad
# Z \sim \text{logistic}.$$
#
# The median is $m$ and the spread $s$. The power $p$ sets how long the right tail is, and where the
# bracket is negative the paper is never cited again.
#
# **The regression.** $\log m$, $\log s$ and the logit of $p$ are each linear in features of the
# history, with weights that are quadratic in $\log h$. The features are the paper's age, its recent
# rate, trends over several spans, and how rough or incomplete its counts are. Trends count for more
# where counts are large. No feature is a calendar year.
#
# **Pretraining and adaptation.** Every paper, at every age, is a training example. The shipped
# weights pool the three public corpora. They are the centre of a normal prior when the same
# likelihood is fitted to the history in your own corpus: three papers move them a little, and
# thousands decide them. Habits change, so what a corpus taught fades slowly beyond its last year.

# %% [markdown]
# ## Fan charts
#
# These papers are held out of all training. We take five at set ranks of citations so far, and the
# one that most outgrew its forecast.

# %%
task = evaluation.split(tasks.by_age(papers, window, horizon), seed=seed)[0]
base = cached(trials.pretrain_without)(loaded, papers.name)
model = base.train(task.past, task.history.ages)
outcomes = evaluation.outcomes(task, model.fit(task.history).forecast(horizon))
ends = (
    outcomes.query("horizon == @horizon")
    .sort_values("to_date", kind="stable")
    .set_index("paper_id")
)
chosen = {
    ends.index[int(q * len(ends))]: f"Percentile {100 * q:.0f}" for q in (0.1, 0.3, 0.6, 0.9, 0.99)
}
chosen[((ends["actual"] + 5) / (ends["upper95"] + 5)).idxmax()] = "The worst miss"

shown = papers.select(papers.papers.index.get_indexer(list(chosen))).first_years(window + horizon)
actual = shown.to_long().dropna(subset="citations")
actual = actual.assign(
    panel=actual["paper_id"].map(chosen), total=actual.groupby("paper_id")["citations"].cumsum()
)
fan = outcomes.set_index("paper_id").loc[list(chosen)]
fan = fan.assign(
    panel=fan.index.map(chosen),
    year=shown.papers["published"].loc[fan.index] + window - 1 + fan["horizon"],
)
caption = f"Forecasts from the first {window} years of six papers of {papers.name}."
run.figure("forecaster_fans", forecasts.fans(fan, actual), caption)

# %% [markdown]
# Counts are whole numbers, so plain quantiles would hold more than they say. Each interval
# starts at the usual quantile, and ends where its probability is nearest to 80% or 95%.
#
# ## Your own papers, however odd
#
# `outlook.forecast` takes any `Corpus`. Here are four awkward histories, from the shipped
# parameters alone. No paper is dropped, and the notes say which ones to distrust.

# %%
awkward = {
    "Doubling": 2.0 ** np.arange(10),
    "Never cited": [0] * 8,
    "No complete year": [],
    "With a gap": [1, 4, np.nan, 6, 5],
}
mine = Corpus(
    pd.DataFrame({"published": [2025 - len(counts) for counts in awkward.values()]}, list(awkward)),
    [[*counts, *[np.nan] * (10 - len(counts))] for counts in awkward.values()],
)
result = outlook.forecast(mine, horizon, adapt=False)
notebook.show(result.table[result.table["year"] == result.through + horizon])
say("\n".join(f"- {note}" for note in result.notes))

# %% [markdown]
# ## Totals for a set of papers
#
# Papers do not miss their forecasts independently: when a field grows, all of them gain. So
# `result.totals()` draws one shock for all papers, with a size measured on past forecasts.
#
# To test that, we stand at past dates, and add up random sets and real authors' papers, up to 25
# years old. Each corpus is left out of pretraining, and of the estimate of the shock. The
# forecaster then adapts to the rest of the corpus, as for a large institution, or to the set's own
# papers alone, as for one author's export. For comparison, it also does without the shock, and
# without adapting.

# %%
past = cached(trials.run)(loaded, 1 if quick else 3)
jobs = {}
for own in loaded:
    others = [trial for trial in past if trial.corpus != own.name]
    for year in sorted({trial.year for trial in past if trial.corpus == own.name}):
        start = cached(trials.pretrain_without)(loaded, own.name, year)
        parameters = shipped.Parameters.measured(start, others)
        jobs[own.name, year] = (own, year, 10, parameters, 1 if quick else 15, seed)
sets = [cached(portfolios.in_corpus)(past, loaded, seed=seed)]
sets += cached_each(portfolios.alone, jobs).values()
table = portfolios.coverage(pd.concat(sets), ["adapted_to", "draws", "horizon", "kind"])
run.save("forecaster_totals", table, {"coverage80": 0.01, "coverage95": 0.01})

# %%
ways = {
    "corpus shared": "Adapted to the corpus",
    "own papers shared": "Adapted to the set alone",
    "corpus independent": "Adapted to the corpus, with no shock",
    "nothing shared": "Not adapted",
}
long = table.query("horizon == 10")
way = long["adapted_to"] + " " + long["draws"]
long = pd.concat(long[way == key].assign(panel=title) for key, title in ways.items())
figure = forecasts.coverage(long, "kind", columns=2)
run.figure("forecaster_totals", figure, "Coverage of totals ten years ahead, by kind of set.")
held = long.groupby("panel", sort=False)["coverage80"]
whole, alone, independent, unadapted = held.agg(lambda c: f"{c.min():.0%} to {c.max():.0%}")
say(f"With no shock, 80% intervals hold {independent} of totals. Not adapted, {unadapted}.")
answer(
    "A regression on the history gives each paper a whole distribution, and sets of papers a joint "
    f"one. Ten years ahead, 80% intervals hold {whole} of sets' totals when a whole corpus is at "
    f"hand, and {alone} when only the set's own papers are."
)

# %% [markdown]
# ## What this does not show
#
# The sets of one corpus and date share one shock, so the test of large sets rests on a handful of
# independent outcomes. A total covers the listed papers only, and none that are still to be
# written. The intervals are too wide to judge a person by.

# %%
run.finish()
