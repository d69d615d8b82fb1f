# ---
# jupyter:
#   citecurve:
#     seconds: 7
#     sources: [raff2022]
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Raff §3: regressions on total citations
#
# Does a regression of a paper's total citations on its outcome give a stable answer?

# %% tags=["parameters"]
data: str = "published"  # or "simulated"
quick: bool = False  # short fits that are no result
years: int = 10  # of each history, from the year of publication

# %%
import numpy as np
import pandas as pd

from citecurve import notebook
from citecurve.effects import regressions
from citecurve.effects.raff import claims, design, published
from citecurve.figures import effects
from citecurve.figures import raff as figures
from citecurve.notebook import listing, say
from citecurve.sources import raff2022, simulated, studies

run = notebook.start("02_raff_regressions", data, quick)
answer = notebook.placeholder()
corpora = {name: studies.load(name, data) for name in ("GS", "SC", "SC+M")}
science = corpora["SC+M"].first_years(years)

# %% [markdown]
# ## Are the counts Poisson?
#
# A Poisson count has a variance equal to its mean. Cameron and Trivedi (1990) test this against
# $\operatorname{Var}(y) = \mu + a\mu^2$ by regressing $((y-\mu)^2 - y)/\mu$ on $\mu$. To match
# the paper, the totals here are sums of the counts as recorded, codes for missing included.

# %%
known_totals = science.assign(total=np.nansum(science.citations, axis=1)).papers
totals = known_totals["total"]
if not run.simulated:
    totals = raff2022.as_recorded().iloc[:, :years].sum(axis=1)
test = regressions.overdispersion(totals, science.papers["replicated"])
say(
    f"The totals have mean {totals.mean():,.2f} and variance {totals.var(ddof=0):,.2f}. The test "
    f"gives $a$ = {test.coef:.2f} ± {test.se:.2f} and p = {test.p:.1g}, so the Poisson model is "
    f"{'rejected' if test.p < 0.05 else 'not rejected'}."
)

# %% [markdown]
# ## Table 1
#
# Each model regresses a total on the outcome. `SC` totals are a paper's first six years, and
# `GS` totals are all its dated citing works. A plain name is the model on the totals as recorded.
# `-corrected` leaves out a paper whose missing years were summed as −1 each, and `-no-intercept`
# drops the constant.

# %%
table1 = regressions.table1(corpora)
run.save("raff_table1", table1[["model", "coef", "se", "p"]])
printed = {} if run.simulated else published.TABLE1
beside = table1.drop(columns="pseudo_r2").assign(
    printed_coef=table1["model"].map({model: f"{c:.4f}" for model, (c, _) in printed.items()}),
    printed_p=table1["model"].map(
        {model: f"{p:.3f}" if p else claims.TINY for model, (_, p) in printed.items()}
    ),
)
notebook.show(beside, digits=5)

# %%
sound = table1[~table1["model"].str.endswith("no-intercept")]
intervals = [regressions.Estimate(*row).ratio() for row in sound[["coef", "se", "p"]].to_numpy()]
ratios = pd.DataFrame(intervals, index=sound["model"]).reset_index()
caption = "Table 1 as ratios. Poisson intervals are narrow because they ignore overdispersion."
label = "Citations of replicated ÷ failed papers (95% interval)"
run.figure("raff_table1", effects.forest(ratios, "model", label), caption)
clear = sound[(sound["p"] < 0.05) & ~sound["model"].str.endswith("corrected")]
answer(
    f"The estimated ratio runs from {np.exp(sound['coef'].min()):.2f}× to "
    f"{np.exp(sound['coef'].max()):.2f}× with the choice of model and data. It differs from one at "
    f"the 5% level in {len(clear)} of the six regressions: {listing(clear['model'])}."
)
if run.simulated:
    truth = [f"{field} {np.exp(beta):.2f}×" for field, beta in simulated.effects("SC+M").items()]
    say(f"The true ratios are {listing(truth)}. A pooled regression estimates none of them.")

# %% [markdown]
# ## Figure 1: do the databases agree?

# %%
ages = min(years, design.SCHOLAR_YEARS)
agreement = regressions.agreement(corpora["GS"], corpora["SC"], ages)
run.table("raff_databases", agreement)
figure = figures.databases(corpora["GS"].citations, corpora["SC"].citations, agreement)
caption = "Figure 1. Each point is one paper. Unknown years are left out, and the line is equality."
run.figure("raff_figure1", figure, caption)

# %% [markdown]
# ## Figure 2: fields and journals differ
#
# When fields differ both in their citations and in their share of successes, a pooled regression
# credits the difference between fields to the outcome.

# %%
caption = f"Figure 2. Citations in the known years among each paper's first {years}."
run.figure("raff_figure2", figures.totals(known_totals[science.known.any(axis=1)]), caption)

# %% [markdown]
# ## The paper's claims

# %%
run.claims(
    [
        *claims.of_totals(totals, len(corpora["SC"]), test),
        *claims.of_regressions(table1, agreement),
    ]
)

# %% [markdown]
# ## What this does not show
#
# None of these regressions adjusts for field, so none measures the effect of replicating. They
# are here because the paper uses them to motivate its model, and slips in single cells of the
# table do not touch that argument.

# %%
run.finish()
