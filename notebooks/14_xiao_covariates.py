# ---
# jupyter:
#   citecurve:
#     seconds: 15
#     sources: [vispubdata]
#     tiny: {resamples: 2}
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Xiao: which covariates matter?
#
# The paper ranks covariates by their coefficients under an L1 penalty of λ = 2. It finds the
# authors' h-index, the authors' rank and the venue's rank at the top. We compute such covariates on
# a real citation graph, and ask how firm the ranking is.
#
# Every covariate uses only the papers and citations that existed at the end of that paper's window.
# A paper takes the best value among its authors and institutions. Ranks are percentiles of
# citations, diversities are entropies over venues, and centralities are PageRank.

# %% tags=["parameters"]
data: str = "published"  # or "simulated"
quick: bool = False  # a sample of the corpus, and few resamples
corpus: str = "vispubdata"  # the only one with named covariates
window: int = 10  # years observed
horizon: int = 10  # years forecast
penalty: float = 2.0  # λ, the weight of the L1 penalty
resamples: int = 25  # bootstrap samples of papers
seed: int = 0

# %%
import numpy as np
import pandas as pd

from citecurve import notebook
from citecurve.cache import cached
from citecurve.claims import Claim
from citecurve.figures import processes
from citecurve.forecast import covariates, selection, tasks
from citecurve.forecast.history import COVARIATE
from citecurve.forecast.processes.xiao import Xiao
from citecurve.notebook import listing, say
from citecurve.sources import histories, simulated_histories

run = notebook.start("14_xiao_covariates", data, quick)
answer = notebook.placeholder()
papers = histories.load(corpus, run.simulated, quick, seed)
papers = papers.select(papers.first_years(window + horizon + 1).known[:, -1])
task = cached(tasks.by_age)(papers, window, horizon, histories.early_threshold(papers))
model = Xiao(penalty=penalty)
values = task.history.papers.filter(like=COVARIATE).rename(
    columns=lambda n: n.removeprefix(COVARIATE)
)
ranking = cached(selection.coefficients)(model, task.history).set_index("covariate")
top = list(ranking.dropna().index[:3])
answer(
    f"On {len(task.history):,} papers of `{papers.name}`, the largest coefficients belong to "
    f"{listing((name.replace('_', ' ') for name in top), 'none')}. These are the papers with "
    f"{window + horizon} years of follow-up and "
    f"{histories.early_threshold(papers) + 1} or more early "
    f"citations. The fit keeps {ranking['rank'].count()} of {len(ranking) - 1} covariates."
)

# %% [markdown]
# ## Figure 2: covariates and citations

# %%
NAMED = ["h_index", "author_rank", "venue_rank"]
total = pd.Series(task.actual[:, -1], values.index)
correlation = values.rank().corrwith(total.rank())
shown = list(dict.fromkeys(name for name in [*NAMED, *top, *values] if name in values))[:6]
points = [
    pd.DataFrame({"value": values[name], "citations": total}).assign(
        panel=f"{name.replace('_', ' ')} (ρ = {correlation[name]:.2f})"
    )
    for name in shown
]
if points:
    caption = f"Figure 2. Citations after {window + horizon} years, with Spearman's correlation."
    run.figure("xiao_figure2", processes.scatters(pd.concat(points)), caption)

# %% [markdown]
# ## Table 1: the ranking
#
# A coefficient is the yearly citations that a covariate adds, from its smallest value to its
# largest. `kept` and `top_three` are shares of bootstrap samples.
#
# By the end of the window, an author's h-index and rank already count the paper's own citations. So
# `beta_at_publication` repeats the fit with the graph as it was in the paper's first year.

# %%
penalties = sorted(
    {penalty or 0.01, *([2.0, 100.0, 1e4] if quick else 10 ** np.arange(0, 4.1, 0.5))}
)
resamples = min(resamples, 3) if quick else resamples
path = cached(selection.path)(model, task.history, penalties)
coarse = sorted({penalty or 0.01, 10.0, 100.0, 1000.0})
stability = cached(selection.stability)(Xiao(), task.history, coarse, resamples, seed)
table = ranking.join(stability[stability["penalty"] == (penalty or 0.01)].set_index("covariate"))
table = table.drop(columns="penalty").assign(spearman=correlation)
if papers.graph is not None:
    early = cached(covariates.known_by)(papers.graph, task.history.papers["published"])
    history = task.history.assign(**early.add_prefix(COVARIATE))
    table["beta_at_publication"] = selection.coefficients(model, history).set_index("covariate")[
        "beta"
    ]
if run.simulated:
    level = simulated_histories.STUDIES[histories.NAMES[corpus]].level
    table["true_beta"] = pd.Series(simulated_histories.BETA * level, ["constant", *values])
errors = {"beta": 0.01, "beta_at_publication": 0.01, "kept": 0.03, "top_three": 0.03}
run.table("xiao_table1", table.reset_index(), errors)

# %% [markdown]
# ## The path and its stability
#
# The penalty competes with a likelihood that grows with the number of papers, so the same λ does
# less in a larger corpus.

# %%
run.save("xiao_path", path.drop(columns="rank"), {"beta": 0.01})
run.save("xiao_stability", stability, errors)
caption = f"Coefficients as the penalty grows, and how many of {resamples} resamples keep them."
run.figure("xiao_path", processes.penalty_path(path, stability), caption)
kept = path.groupby("penalty")["rank"].count()
say("Covariates kept: " + ", ".join(f"{n} at λ = {at:,.0f}" for at, n in kept.items()) + ".")

# %% [markdown]
# ## The paper's claims

# %%
unpenalised = selection.coefficients(Xiao(penalty=0), task.history)["rank"].count()
claims = [
    Claim(
        "Xiao 2016",
        "The penalty λ = 2 selects the important covariates",
        "a sparse selection",
        f"{ranking['rank'].count()} kept at λ = {penalty:g}, {unpenalised} with no penalty",
        bool(ranking["rank"].count() < unpenalised),
        "Coefficients cannot be negative, which alone sets many to zero.",
        error=1,
    )
]
for name in (name for name in NAMED if name in values):
    row, label = table.loc[name], name.replace("h_", "h-").replace("_", " ")
    claims.append(
        Claim(
            "Xiao 2016",
            f"The {label} is among the three strongest covariates",
            "rank 1 to 3",
            "dropped" if np.isnan(row["rank"]) else f"rank {row['rank']:.0f}",
            True if row["top_three"] >= 0.8 else False if row["top_three"] <= 0.2 else None,
            f"In the top three in {row['top_three']:.0%} of resamples of {papers.name}; Spearman's "
            f"correlation with citations is {row['spearman']:.2f}.",
        )
    )
run.claims(claims)

# %% [markdown]
# ## What this does not show
#
# A coefficient's size depends on how its covariate is scaled: a skewed one needs a large
# coefficient to move most papers at all. Correlated covariates stand in for each other, and none of
# this is cause. `vispubdata` is one community with a handful of venues, so it is a weak test of
# venue rank, and its institutions are unmerged lines of text.

# %%
run.finish()
