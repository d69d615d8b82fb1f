# ---
# jupyter:
#   citecurve:
#     seconds: 20
#     sources: [raff2022]
#     tiny: {styles: 5, prior_draws: 20}
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Raff §4: the model
#
# What does the paper's model assume, and what citation counts does it expect before it sees any?

# %% tags=["parameters"]
data: str = "published"  # or "simulated"
quick: bool = False  # short fits that are no result
dataset: str = "SC+M"  # whose papers to simulate: GS, SC, SC+M or ML
years: int = 10  # of each history, from the year of publication
styles: int = 50  # the size of the pool of citation styles
sparsity: float = 10.0  # larger values favour fewer styles in use
base_precision: float = 100.0  # larger values keep a style's yearly multiplier nearer to one
gate_rate: float = 20.0  # larger values push each paper's gate nearer to zero or one
prior_draws: int = 400
seed: int = 0

# %%
import inspect

from citecurve import notebook
from citecurve.effects import predictive
from citecurve.effects.raff import checks, design, model
from citecurve.figures import effects
from citecurve.figures import raff as figures
from citecurve.notebook import say
from citecurve.sources import studies

run = notebook.start("03_raff_model", data, quick)
answer = notebook.placeholder()
priors = design.Priors(styles, sparsity, base_precision, gate_rate)
papers = design.as_published(studies.load(dataset, data), years)

# %% [markdown]
# ## Algorithm 1
#
# Paper $i$ has a *level*, set by its field and outcome, and one of $K$ shared citation *styles*.
# From age $\text{shift}_k$ on, style $k$ multiplies the rate by $\text{base}_k$ each year:
#
# $$\log \mu_{it} = b_{f_i} + \beta_{f_i} r_i
#   + \max(t - \text{shift}_{z_i}, 0) \log \text{base}_{z_i}.$$
#
# Replicated papers ($r_i = 1$) and failed ones draw their style $z_i$ with separate weights
# $\omega$. The count is negative binomial around $\mu_{it}$, unless the paper's *gate* forces it
# to zero. This is the code that runs:

# %%
parts = (model.algorithm1, model.field_levels, model.style_pool, model.gate_population)
say("```python\n" + "\n\n".join(inspect.getsource(part) for part in parts) + "```")

# %% [markdown]
# Two details follow the authors' public analysis where the text reads differently. The negative
# binomial's concentration is $1/\varphi$ in the science model, and `GS` uses eight years.
#
# ## Figure 3: the plate diagram
#
# The arrows are read from the function above.

# %%
from numpyro.infer.inspect import get_model_relations

science = design.as_published(studies.load("SC+M", data), years)
relations = get_model_relations(lambda: model.algorithm1(science, priors))
caption = "Figure 3. The science model. The shaded node is observed, and the dashed one is derived."
run.figure("raff_figure3", figures.plate_diagram(relations["sample_sample"]), caption)

# %% [markdown]
# ## Prior predictive check

# %%
replicas = checks.prior_replicas(papers, priors, prior_draws, seed)
figure = effects.predictive_bands({dataset: predictive.by_age(papers.counts, replicas)})
caption = "Observed percentiles over papers (lines), and their 95% ranges under the prior (bands)."
run.figure("raff_prior_predictive", figure, caption)

# %%
statistics = predictive.statistics(papers.counts, replicas)
notebook.show(statistics)
answer(
    f"The model explains {len(papers.counts)} histories by {len(papers.terms)} effects and a pool "
    f"of {styles} styles, with no level of a paper's own. The prior's 95% range "
    f"holds {statistics['inside'].sum()} of {len(statistics)} observed statistics."
)

# %% [markdown]
# ## The same posterior, with nothing discrete
#
# The paper samples each $z_i$ and each gate, which mixes slowly. Both can be summed out exactly.
#
# - **Styles.** A paper's likelihood is $\sum_k \omega_k \, p(y_i \mid k)$.
# - **Gates.** Take a paper with $n$ known years, $m$ of them zero, and let $p_t$ be the negative
#   binomial's chance of zero in those. A $\text{Beta}(a, b)$ gate integrates to
#   $\sum_{j=0}^{m} e_j(p) \, B(a+m-j,\, b+n-m+j) / B(a, b)$, where $e_j$ is the $j$-th elementary
#   symmetric polynomial. This multiplies the probabilities of the other years.
# - **Weights.** A Dirichlet with a small $\alpha$ spreads $\log\omega$ over hundreds of units. We
#   sample normalised Gamma variables in a coordinate that compresses that tail by $\alpha$.
#
# Plain NUTS then samples the rest. The tests compare this likelihood with enumeration and
# quadrature of the function above.
#
# ## What this does not show
#
# A prior that covers the data does not make a model right. Papers of one field and outcome share
# a level here, so a style has to absorb whatever else makes one paper more cited
# than another.

# %%
run.finish()
