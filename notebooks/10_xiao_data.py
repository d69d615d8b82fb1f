# ---
# jupyter:
#   citecurve:
#     seconds: 7
#     sources: [mag-sample, flora, vispubdata]
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The data behind Xiao et al. 2016
#
# Can a paper's first years tell how often it will be cited in the next ten? Xiao et al. ("On
# modeling and predicting individual paper citation count over time", IJCAI 2016) answer with a
# point process, which this notebook and the next four rebuild and test.
#
# **Their corpus is not public.** It held 47,293 computer science papers of 1969–89 from the
# Microsoft Academic Graph. Three public corpora stand in for it, so we can check the paper's
# conclusions but not its numbers.
#
# | Corpus | What it is | What it stands in for |
# |---|---|---|
# | `mag-sample` | Papers of 1970–88 from the same graph (Sinha et al. 2015) | The main results |
# | `flora` | Replicated studies and their replications (FORRT, OpenCitations) | Other fields |
# | `vispubdata` | IEEE VIS, with authors (Isenberg et al. 2017) | Covariates, and venue types |

# %% tags=["parameters"]
data: str = "published"  # or "simulated"
quick: bool = False  # a sample of each corpus
corpora: list[str] = ["mag-sample", "flora", "vispubdata"]  # the first gives Figure 1
window: int = 10  # years observed
horizon: int = 10  # years forecast
seed: int = 0

# %%
import numpy as np
import pandas as pd

from citecurve import notebook
from citecurve.figures import processes
from citecurve.forecast import tasks
from citecurve.notebook import listing, say
from citecurve.sources import histories

run = notebook.start("10_xiao_data", data, quick)
answer = notebook.placeholder()
loaded = [histories.load(name, run.simulated, quick, seed) for name in corpora]
say("\n".join(f"- `{c.name}`: {note}" for c in loaded for note in c.notes))

# %% [markdown]
# ## Which papers are scored
#
# The paper keeps those with more than 5 citations in their first five years. `vispubdata` counts
# only citations from other VIS papers, so its bar is lower. A paper also needs the whole window
# and horizon behind it.

# %%
rows = []
for corpus in loaded:
    bar = histories.early_threshold(corpus)
    task = tasks.by_age(corpus, window, horizon, bar)
    rows.append(
        {
            "corpus": corpus.name,
            "papers": len(corpus),
            "citations": np.nansum(corpus.citations),
            "never_cited": (np.nansum(corpus.citations, axis=1) == 0).sum(),
            "early_bar": bar,
            "scored": len(task.history),
            "median_in_window": np.median(task.history.to_date),
            "median_after_it": np.median(task.actual[:, -1] - task.history.to_date),
        }
    )
sizes = pd.DataFrame(rows)
run.table("xiao_corpora", sizes)

# %% [markdown]
# ## Figure 1: the variety of citation curves
#
# Of the first corpus's best-cited tenth, we order the papers by the mean age of their citations
# and show six evenly spaced ones, the two extremes included.

# %%
main = loaded[0].first_years(25)
main = main.select(main.known.all(axis=1))
total = main.citations.sum(axis=1)
best = main.select(total >= max(np.quantile(total, 0.9), 1))
mean_age = best.citations @ np.arange(25) / best.citations.sum(axis=1)
order = np.argsort(mean_age, kind="stable")[np.unique(np.linspace(0, len(best) - 1, 6, dtype=int))]
examples = pd.concat(
    pd.DataFrame({"age": range(25), "citations": best.citations[row]}).assign(
        panel=f"Mean age {mean_age[row]:.1f} years"
    )
    for row in order
)
caption = f"Figure 1. Six well-cited papers of {main.name}, from the quickest to the slowest."
run.figure("xiao_figure1", processes.curves(examples), caption)

# %% [markdown]
# ## Corpora age differently
#
# A forecaster has to guess whether citations will fade. On average that depends on the corpus.

# %%
profiles = []
for corpus in loaded:
    counts = corpus.first_years(window + horizon).citations
    mean = counts[~np.isnan(counts).any(axis=1)].mean(axis=0)
    profiles.append(
        pd.DataFrame({"panel": corpus.name, "age": range(len(mean)), "citations": mean})
    )
caption = f"Mean citations by age, over the papers with {window + horizon} complete years."
run.figure("xiao_ageing", processes.curves(pd.concat(profiles)), caption)
left = [f"{p.citations.iloc[-1] / p.citations.max():.0%} in {p.panel[0]}" for p in profiles]
answer(
    f"Of {sizes['papers'].sum():,} papers, {sizes['scored'].sum():,} can be scored as in the "
    f"paper. They age very differently: at age {window + horizon - 1}, mean citations as a share "
    f"of their peak are {listing(left)}."
)

# %% [markdown]
# ## What this does not show
#
# None is a random sample of science. `mag-sample` holds only papers that were cited early,
# `flora` holds papers that someone chose to replicate, and `vispubdata` misses every citation from
# outside one conference. A rise with age also mixes lasting interest with the growth of the
# literature, and of the database.

# %%
run.finish()
