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
# # Xiao et al. 2016: the data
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
seed: int = 0  # for sampling and simulation
corpora: list[str] = ["mag-sample", "flora", "vispubdata"]  # the first gives Figure 1
window: int = 10  # years observed
horizon: int = 10  # years forecast

# %%
import numpy as np
import pandas as pd

from citecurve import notebook
from citecurve.figures import processes
from citecurve.forecast import tasks
from citecurve.sources import histories

run = notebook.start("10_xiao_data", data, quick)
loaded = [histories.load(name, run.simulated, quick, seed) for name in corpora]
notebook.say("\n".join(f"- `{c.name}`: {note}" for c in loaded for note in c.notes))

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
run.table("xiao_corpora", pd.DataFrame(rows))

# %% [markdown]
# ## The variety of citation curves (the paper's Figure 1)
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
caption = f"Six well-cited papers of {main.name}, from the quickest to the slowest."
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
notebook.say(
    "In the last of these years, the mean is this share of its peak: "
    + ", ".join(
        f"{p['citations'].iloc[-1] / p['citations'].max():.0%} in `{p['panel'][0]}`"
        for p in profiles
    )
    + "."
)

# %% [markdown]
# ## What these corpora do not show
#
# None is a random sample of science. `mag-sample` holds only papers that were cited early,
# `flora` holds papers that someone chose to replicate, and `vispubdata` misses every citation from
# outside one conference. A rise with age also mixes lasting interest with the growth of the
# literature, and of the database.

# %%
run.finish()
