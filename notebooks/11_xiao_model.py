# ---
# jupyter:
#   citecurve:
#     seconds: 6
#     sources: [mag-sample, flora, vispubdata]
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Xiao: the model and its learning
#
# What does the paper's model assume, and can its parameters be learned from yearly counts?

# %% tags=["parameters"]
data: str = "published"  # or "simulated"
quick: bool = False  # a sample of the corpus
corpus: str = "mag-sample"  # or "flora", "vispubdata"
window: int = 10  # years observed
horizon: int = 10  # years forecast
penalty: float = 2.0  # λ, the weight of the L1 penalty
seed: int = 0

# %%
import time

import numpy as np
import pandas as pd

from citecurve import notebook
from citecurve.claims import Claim
from citecurve.figures import processes
from citecurve.forecast import baselines, tasks
from citecurve.forecast.history import History
from citecurve.forecast.processes import continuous, hawkes
from citecurve.forecast.processes.xiao import Xiao
from citecurve.notebook import say
from citecurve.sources import histories, simulated_histories

run = notebook.start("11_xiao_model", data, quick)
answer = notebook.placeholder()
papers = histories.load(corpus, run.simulated, quick, seed)
task = tasks.by_age(papers, window, horizon, histories.early_threshold(papers))

# %% [markdown]
# ## The model
#
# The model explains a citation in one of two ways: by the paper's own quality, which fades, or by
# an earlier citation, whose pull fades too. We fit it as the paper does, and check the fit on
# histories whose true parameters are known.
#
# Paper $d$, with covariates $s_d$ in $[0, 1]$ and citations at ages $t_j$, is cited at the rate
#
# $$\lambda_d(t) = (\beta \cdot s_d)\, e^{-w_{1d} t}
# + \alpha_d \sum_{t_j < t} e^{-w_{2d} (t - t_j)}.$$
#
# Plain Hawkes gives each paper a free quality in place of $\beta \cdot s_d$. The reinforced
# Poisson process (RPP) multiplies a fitness, a log-normal curve of ageing, and the citations so
# far plus 30. Shen et al. put a gamma prior on that fitness.
#
# **This is a reconstruction.** We worked from the paper's prose, without its equations or code,
# and derive each update below.

# %% [markdown]
# ## Yearly counts
#
# Citations are dated by year. A fit in continuous time would see a year's citations as one instant
# burst, and send $w_2$ to infinity. So we let year $t$ have a Poisson count $y_t$ with the mean
#
# $$m_t = (\beta \cdot s)\, g_t + n\, A_t, \qquad g_t = \int_t^{t+1} e^{-w_1 x} dx, \qquad
# A_t = \sum_{u<t} (1 - e^{-w_2})\, e^{-w_2 (t-u-1)}\, y_u.$$
#
# Here $n = \alpha / w_2$ is the branching ratio: the citations that one citation triggers. Above 1
# the process explodes, so by default it is held at 1 or less.
#
# ## Learning
#
# We minimise $-\sum (y \log m - m) + \lambda \lVert z \rVert_1$ subject to $\beta = z$, by ADMM.
#
# 1. **E step.** Covariate $k$ is credited with the share $p_{kt} = \beta_k s_k g_t / m_t$ of each
#    count. By Jensen's inequality the loss is then at most
#    $\sum_k (\beta_k \sum s_k g - P_k \log \beta_k)$ plus terms in $n$, where $P_k = \sum y p_k$.
# 2. **M step.** Adding ADMM's $\frac{\rho}{2}(\beta_k - z_k + u_k)^2$ and setting the slope to zero
#    gives $\rho \beta_k^2 + B \beta_k = P_k$, with $B = \sum s_k g + \rho (u_k - z_k)$. We take the
#    positive root. Likewise $n = \sum_t y_t (1 - \sum_k p_{kt}) / \sum_t A_t$.
# 3. **ADMM.** $z$ is $\beta + u$ shrunk towards zero by $\lambda / \rho$, and $u$ grows by
#    $\beta - z$.
# 4. **Decays.** Each paper's $w_1$ and $w_2$ take one gradient step.
#
# We add momentum on $\beta$, and scale the gradient steps by the curvature. Both shorten the way to
# the optimum and leave it where it is.

# %%
models = baselines.bounded(penalty)
fits, seconds = {}, {}
for name in ("xiao", "hawkes", "rpp", "rpp-prior"):
    start = time.process_time()
    fits[name] = models[name].fit(task.history)
    seconds[name] = time.process_time() - start
traces = {name: fits[name].trace for name in ("xiao", "hawkes", "rpp")}
caption = f"Figure 4. Convergence on {len(task.history):,} papers of {papers.name}."
run.figure("xiao_figure4", processes.convergence(traces), caption)

# %%
steps = {name: (trace - trace[-1] > 1e-3).sum() + 1 for name, trace in traces.items()}
effort = pd.DataFrame({"cpu_seconds": seconds, "iterations_to_0.001": steps})
effort = effort.rename_axis("model").reset_index()
run.table("xiao_training", effort, {"cpu_seconds": np.inf, "iterations_to_0.001": 2})

# %% [markdown]
# Hawkes and RPP fit each paper alone, by damped Newton steps. Xiao's papers share $\beta$ and are
# fitted by EM, whose steps are shorter. Training times compare these algorithms, and say little
# about the models.
#
# ## Figure 5: fitted intensities
#
# For the picture, each year's citations are spread evenly over it.

# %%
order = np.argsort(task.history.to_date, kind="stable")
times = np.linspace(0.01, window, 600)
rates, counts = [], []
for row in order[(np.array([0.5, 0.9, 0.99]) * len(order)).astype(int)]:
    yearly = task.history.filled[row].round()
    events, panel = continuous.spread(yearly), f"{yearly.sum():.0f} citations"
    lines = {
        "xiao": continuous.intensity(fits["xiao"].parameters[:, row], events, times),
        "rpp-prior": fits["rpp-prior"].intensity(row, events, times),
    }
    rates += [
        pd.DataFrame({"panel": panel, "model": name, "time": times, "rate": rate})
        for name, rate in lines.items()
    ]
    counts.append(pd.DataFrame({"panel": panel, "age": range(window), "citations": yearly}))
caption = "Figure 5. Fitted rates of the papers at the 50th, 90th and 99th percentile of citations."
run.figure("xiao_figure5", processes.intensities(pd.concat(rates), pd.concat(counts)), caption)

# %% [markdown]
# ## Three ways to the same forecast
#
# The paper forecasts by Ogata's thinning, one citation at a time. The mean of that process solves
# a linear differential equation, which checks the simulator. Elsewhere we simulate whole years,
# which is the form that was fitted and costs the same for any number of citations.

# %%
few = np.flatnonzero(continuous.expected(fits["xiao"], horizon)[:, -1] < 1000)[:500]
fit = hawkes.HawkesFit(task.history.select(few), fits["xiao"].parameters[:, few])
draws = continuous.thinning(fit, horizon, 200, seed)[:, -1]
means = {
    "Thinning": draws.mean(axis=1),
    "Continuous time, closed form": continuous.expected(fit, horizon)[:, -1],
    "Yearly counts, closed form": fit.expected(horizon)[:, -1],
}
noise = draws.mean(axis=0).std() / np.sqrt(draws.shape[1])
table = pd.DataFrame(
    {"forecast": name, "mean_total": m.mean(), "mape": np.abs(m / task.actual[few, -1] - 1).mean()}
    for name, m in means.items()
)
run.table("xiao_thinning", table, {"mean_total": noise, "mape": 0.002})
gap = (table["mean_total"][0] - table["mean_total"][1]) / max(noise, 1e-12)
assert abs(gap) < 5, "Thinning does not agree with the closed form."
say(f"On {len(few)} papers, thinning is {abs(gap):.1f} standard errors from its closed form.")

# %% [markdown]
# ## Can it recover known parameters?
#
# We simulate histories from the model itself, with three useful covariates and three idle ones.

# %%
study = simulated_histories.xiao("lasting", 500 if quick else 3000, seed)
recovered = Xiao(penalty=penalty).fit(History.at_age(study, 20))
true_beta = simulated_histories.BETA * simulated_histories.STUDIES["lasting"].level
pairs = {"β": (true_beta, recovered.beta.to_numpy())} | {
    name.capitalize(): (study.papers[f"true_{name}"], recovered.table[name])
    for name in ("branching", "ageing", "forgetting")
}
table = pd.concat(pd.DataFrame({"panel": n, "true": t, "fitted": f}) for n, (t, f) in pairs.items())
run.figure("xiao_recovery", processes.recovery(table), "Fitted against true values, from 20 years.")
agreement = {name: np.corrcoef(*pair)[0, 1] for name, pair in pairs.items()}
say(
    "Correlations with the truth: "
    + ", ".join(f"{name} {value:.2f}" for name, value in agreement.items())
    + ". β pools all papers. The others rest on one paper's 20 counts each."
)
shared, *own = agreement.values()
answer(
    f"The fit to {len(task.history):,} papers converges in {len(traces['xiao']):,} iterations. In "
    f"simulation, the shared coefficients correlate with the truth at {shared:.2f}, and each "
    f"paper's own parameters at {min(own):.2f} to {max(own):.2f}."
)

# %% [markdown]
# ## The paper's claims

# %%
run.claims(
    [
        Claim(
            "Xiao 2016",
            "The EM algorithm always converges",
            "yes",
            f"in {len(traces['xiao']):,} iterations",
            bool(np.ptp(traces["xiao"][-10:]) < 1e-4),
            "A fit that does not converge raises an error, in this and every later notebook.",
            error=50,
        ),
        Claim(
            "Xiao 2016",
            "Its model converges in fewer iterations than Hawkes and RPP",
            "fewer",
            ", ".join(f"{name} {count}" for name, count in steps.items()),
            bool(steps["xiao"] < min(steps["hawkes"], steps["rpp"])),
            "Iterations to within 0.001 of the final loss. Our baselines take Newton steps.",
            error=2,
        ),
        Claim(
            "Xiao 2016",
            "Training time of its model, as a multiple of Hawkes's",
            round(17.2 / 24.1, 2),
            seconds["xiao"] / seconds["hawkes"],
            seconds["xiao"] < seconds["hawkes"],
            "This compares implementations. All of ours train in seconds.",
            error=np.inf,
        ),
    ]
)

# %% [markdown]
# ## What this does not show
#
# A good fit to the window is not a good forecast: the next notebook tests that. On `mag-sample`
# the covariates are unnamed and were probably computed with knowledge of the future, which can
# only help Xiao's model. No other model sees them.

# %%
run.finish()
