# ---
# jupyter:
#   citecurve:
#     seconds: 10
#     sources: [raff2022]
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The data

# %% tags=["parameters"]
data: str = "published"  # or "simulated"
quick: bool = False

# %%
from citecurve import notebook
from citecurve.figures import theme

run = notebook.start("01_data", data, quick)
figure, (ax,) = theme.panels()
ax.plot([1, 2], [1, 2000])
theme.log_axis(ax)
run.figure("x", figure, "A test")
run.finish()
