# ---
# jupyter:
#   citecurve:
#     seconds: 4
#     sources: [raff2022]
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The data behind Raff 2022
#
# Which papers were replicated, how often were they cited, and where can the records mislead?

# %% tags=["parameters"]
data: str = "published"  # or "simulated"
quick: bool = False  # short fits that are no result
dataset: str = "SC+M"  # the histories to draw: GS, SC, SC+M or ML
years: int = 10  # of each history, from the year of publication

# %%
import numpy as np
import pandas as pd

from citecurve import notebook
from citecurve.figures import raff as figures
from citecurve.notebook import listing, say, show
from citecurve.sources import download, raff2022, studies

run = notebook.start("01_data", data, quick)
answer = notebook.placeholder()

# %% [markdown]
# ## Sources
#
# The compendium holds no data of others. It downloads each source once from a pinned commit,
# and checks every file against a hash. This part of the book uses `raff2022`.

# %%
sources = pd.DataFrame(download.sources()).T.rename_axis("source").reset_index()
show(sources[["source", "repository", "terms", "credit"]])

# %% [markdown]
# ## Four data sets
#
# `GS` and `SC` are the same papers in economics, psychology and social science, with citations
# from Google Scholar and from Semantic Scholar. `SC+M` adds medicine. `ML` holds the machine
# learning papers that Raff (2019) tried to reproduce.

# %%
corpora = {name: studies.load(name, data).first_years(years) for name in raff2022.DATASETS}
sizes = pd.DataFrame(
    {
        "dataset": name,
        "papers": len(corpus),
        "replicated": corpus.papers["replicated"].sum(),
        "first_published": str(corpus.published.min()),
        "last_published": str(corpus.published.max()),
        "known_years": corpus.known.sum(),
        "citations": int(np.nansum(corpus.citations)),
    }
    for name, corpus in corpora.items()
)
run.table("raff_datasets", sizes)

# %%
science = corpora["SC+M"]
fields = science.papers.assign(rate=np.ma.masked_invalid(science.citations).mean(axis=1))
fields = fields.groupby("field", sort=False).agg(
    papers=("replicated", "size"), replicated=("replicated", "sum"), median_rate=("rate", "median")
)
run.table("raff_fields", fields.reset_index())
most, least = fields["median_rate"].idxmax(), fields["median_rate"].idxmin()
answer(
    f"There are {len(science)} science papers and {len(corpora['ML'])} machine learning papers "
    f"with a known outcome. A typical paper in {most} is cited "
    f"{fields['median_rate'][most] / fields['median_rate'][least]:.0f} times as often as one in "
    f"{least}, so any comparison has to stay within fields."
)

# %%
chosen = studies.load(dataset, data).first_years(years)
table = chosen.to_long().assign(field=lambda table: table.get("field", dataset))
suspects = () if run.simulated else raff2022.ARTEFACTS
caption = "Each line is one paper. Black lines, if any, are suspected database artefacts."
run.figure("raff_histories", figures.histories(table, "field", suspects), caption)

# %% [markdown]
# ## Quirks, and what we do about them
#
# The reproduction keeps the authors' choices, so that its numbers can be compared with theirs.
# Notebook 21 varies them.

# %%
if run.simulated:
    say("The simulated studies have no quirks.")
else:
    recorded = raff2022.as_recorded().iloc[:, :years]
    calendar = science.published[:, None] + recorded.columns.to_numpy()
    scholar, ml = corpora["GS"], corpora["ML"].papers
    parts = ml[["Tables", "Graphs", "Other figures", "Conceptualization figures"]].sum(axis=1)
    last = raff2022.LAST_YEAR
    say(f"""
| Quirk | What we do |
|---|---|
| {listing(recorded.index[(recorded < 0).any(axis=1)])} has −1 in every year. | The years are \
unknown. Table 1 is given as printed, with the −1s summed, and corrected. |
| {(calendar > last).sum()} Semantic Scholar counts fall after {last}, in a partial year or in \
the future. | They are unknown, not zero. |
| Google Scholar was read in March {last}, so {(scholar.years == last).sum()} counts are partial. \
| The reproduction keeps those that the authors kept. The calibrated model leaves them out. |
| Google Scholar: {" ".join(scholar.notes)} | As the authors did. |
| Semantic Scholar's age 0 includes citations from before publication. | Kept. The calibrated \
model gives age 0 its own level and noise. |
| {listing(raff2022.REPEATS)} each repeat the paper listed before them. | Kept, and left out in \
the specification curve. |
| {listing(raff2022.ARTEFACTS)} look like database artefacts: one seems matched to another \
paper, and one is almost uncited until a sudden jump. | Kept, and left out in the specification \
curve. |
| In `ML`, "Tables and figures" is the sum of four other columns in \
{np.isclose(parts, ml["Tables and figures"]).sum()} of {len(ml)} rows. | Kept. Only the prior \
separates these coefficients. |
| Only {(ml["venue_type"] == "Workshop").sum()} `ML` papers are workshop papers. | Kept. That \
coefficient describes those papers and little else. |
| The author added noise to the `ML` counts to keep titles secret. | We make no attempt to \
identify the papers. |
""")

# %% [markdown]
# ## What this does not show
#
# These papers were chosen for replication, most because they were prominent. They are no random
# sample of their fields, and one failed attempt does not make a finding false.

# %%
run.finish()
