# ---
# jupyter:
#   citecurve:
#     seconds: 12
#     sources: [mag-sample, flora, vispubdata]
#     tiny: {corpora: [mag-sample]}
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Xiao: sleeping beauties
#
# Some papers are ignored for years and then taken up. The paper found 249 of them, and reports that
# Hawkes and its own model forecast them better than RPP does, because both respond to recent
# citations. Such papers are rare in public data, so we add a simulated study.

# %% tags=["parameters"]
data: str = "published"  # or "simulated"
quick: bool = False  # a sample of each corpus
corpora: list[str] = ["mag-sample", "flora", "vispubdata"]
window: int = 10  # years observed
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
from citecurve.figures import backtests, processes
from citecurve.forecast import baselines, beauty, evaluation, scoring, tasks
from citecurve.notebook import say
from citecurve.sources import histories, simulated_histories

run = notebook.start("13_xiao_sleeping_beauties", data, quick)
answer = notebook.placeholder()
loaded = [histories.load(name, run.simulated, quick, seed) for name in corpora]
# The models get their default limits. Tuning would teach them that the other papers fade.
models = baselines.bounded(penalty)

# %% [markdown]
# ## How few there are
#
# The paper's rule is fewer than 20 citations in the first ten years, and more than 70 in the next
# ten. Ke et al. (2015) measure the same thing by degree: their beauty coefficient $B$ adds up how
# far a history lies below the straight line from its first year to its peak.

# %%
rows, sizes = [], []
for corpus in loaded:
    old = corpus.first_years(20)
    old = old.select(old.known.all(axis=1))
    found, size = beauty.sleeping(old), beauty.coefficient(old)
    sizes.append(pd.DataFrame({"corpus": corpus.name, "coefficient": size}))
    rows.append(
        {
            "corpus": corpus.name,
            "papers": len(old),
            "beauties": found.sum(),
            "with_early_filter": (found & (old.citations[:, :5].sum(axis=1) > 5)).sum(),
            "median_B": np.median(size),
            "median_B_of_beauties": pd.Series(size[found]).median(),
        }
    )
census = pd.DataFrame(rows)
answer(
    f"Of {census['papers'].sum():,} papers with 20 complete years, {census['beauties'].sum()} "
    f"are sleeping beauties. We drop the paper's filter of more than 5 early citations, which "
    f"would leave {census['with_early_filter'].sum()}."
)
run.table("xiao_beauties", census)
caption = "Beauty coefficients over the first 20 years. Delay comes in all degrees."
run.figure("xiao_beauty_coefficient", processes.beauty(pd.concat(sizes)), caption)

# %% [markdown]
# ## Figure 6: forecasting them
#
# The models are fitted to all of a corpus's papers, and scored on its beauties and on the rest.

# %%
parts = []
for corpus in loaded:
    if beauty.sleeping(corpus).any():
        task = cached(tasks.by_age)(corpus, window, horizon)
        part = cached(evaluation.evaluate)(task, models, seed=seed)
        awoke = part["paper_id"].isin(corpus.papers.index[beauty.sleeping(corpus)])
        parts.append(part.assign(panel=np.where(awoke, "Sleeping beauties", "Other papers")))
real = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame({"panel": []})
beauties = real[real["panel"] == "Sleeping beauties"]
if len(beauties):
    scores = scoring.scores(real, tolerance, by=["panel"])
    run.save("xiao_beauty_scores", scores, scoring.simulation_errors(scores))
    caption = f"Figure 6. MAPE on the {beauties['paper_id'].nunique()} beauties, and on the rest."
    run.figure("xiao_figure6", backtests.lines(scores, "mape"), caption)
else:
    say("This run's corpora have no sleeping beauty to score.")

# %%
if len(beauties):
    ends = beauties.query("horizon == @horizon").drop_duplicates("paper_id")
    chosen = ends.nlargest(3, "actual")["paper_id"]
    counts = pd.concat(pd.DataFrame(c.citations, c.papers.index) for c in loaded).loc[chosen]
    totals = counts.iloc[:, : window + horizon].cumsum(axis=1).stack().rename("total")
    actual = totals.rename_axis(["panel", "years"]).reset_index().eval("years = years + 1")
    lines = beauties.assign(panel=beauties["paper_id"], years=beauties["horizon"] + window)
    titles = {paper: f"Sleeping beauty {k}" for k, paper in enumerate(chosen, 1)}
    actual, lines = (t.assign(panel=t["panel"].map(titles)) for t in (actual, lines))
    caption = "The most-cited sleeping beauties, and what each model foresaw."
    run.figure("xiao_beauty_examples", processes.totals(actual, lines), caption)

# %% [markdown]
# ## A simulated study
#
# Each simulated paper sleeps, and then rises to a plateau over six years. What a model can know
# depends on whether that rise starts inside the window.

# %%
study = simulated_histories.sleeping_beauties(200 if quick else 1400, window + horizon, seed)
simulated = cached(evaluation.evaluate)(tasks.by_age(study, window, horizon), models, seed=seed)
simulated = simulated.query("horizon == @horizon").join(study.papers["awakening"], "paper_id")
by_start = scoring.scores(simulated, tolerance, by=["awakening"])
run.save("xiao_beauty_simulation", by_start, scoring.simulation_errors(by_start))
figure = backtests.lines(by_start.assign(panel=""), "mape", "awakening")
caption = f"MAPE {horizon} years ahead. The window ends after age {window - 1}."
run.figure("xiao_beauty_simulation", figure, caption)
unseen = by_start[by_start["awakening"] >= window]
if len(unseen):
    say(
        "When the rise starts after the window, no model's MAPE is below "
        f"{unseen['mape'].min():.2f}: nothing in the counts announces it."
    )

# %% [markdown]
# ## The paper's claims

# %%
first = census.iloc[0]
claims = [
    Claim(
        "Xiao 2016",
        "Sleeping beauties per 1,000 papers",
        round(1000 * 249 / 47_293, 1),
        1000 * first["beauties"] / first["papers"],
        None,
        f"{first['beauties']} of {first['papers']:,} in {first['corpus']}, which leaves out papers "
        "with few early citations.",
    )
]
if len(beauties):
    mape = scores.query("horizon == @horizon").pivot(index="model", columns="panel", values="mape")
    ratio = mape.loc["xiao", "Sleeping beauties"] / mape.loc["xiao", "Other papers"]
    claim = "MAPE is worse on sleeping beauties than on other papers"
    note = "Their MAPE as a multiple of the others'."
    claims.append(Claim("Xiao 2016", claim, "above 1", ratio, bool(ratio > 1), note, error=0.03))
    for model, label in (("xiao", "Its model"), ("hawkes", "Plain Hawkes")):
        gap = scoring.differences(beauties, model, seed)
        gap = gap.query("against == 'rpp-prior' and horizon == @horizon").iloc[0]
        holds = None if gap["lower"] < 0 < gap["upper"] else bool(gap["difference"] < 0)
        note = (
            f"Difference in MAPE on {gap['papers']} papers, 95% interval {gap['lower']:.2f} to "
            f"{gap['upper']:.2f}."
        )
        claim = f"{label} forecasts sleeping beauties better than RPP with its prior"
        claims.append(Claim("Xiao 2016", claim, "below 0", gap["difference"], holds, note, 0.005))
run.claims(claims)

# %% [markdown]
# ## What this does not show
#
# Beauties are picked by their outcome, so whichever model forecasts the most growth for everyone
# looks best on them. That is no skill at telling them apart beforehand. The real ones are also few,
# and the simulated ones follow one shape that we chose.

# %%
run.finish()
