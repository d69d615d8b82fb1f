"""The one look of all figures, in Okabe and Ito's colour-blind-safe palette."""

from typing import Literal

import numpy as np
import seaborn as sns
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, YELLOW = PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
    "#F0E442",
)
GREY = "#666666"
OUTCOMES = {"Replicated": BLUE, "Failed": VERMILION, "Mixed": GREY}
WIDTH = 8.0


def use() -> None:
    """Apply the theme to every figure made from now on."""
    style = {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
        "legend.frameon": False,
        "savefig.dpi": 110,
        # A title or a group name with two dollar signs is text, not a formula.
        "text.parse_math": False,
        "axes.formatter.use_mathtext": False,
    }
    sns.set_theme("paper", "ticks", list(PALETTE), font_scale=1.05, rc=style)


def panels(
    rows: int = 1, columns: int = 1, height: float = 3.0, **options: object
) -> tuple[Figure, np.ndarray]:
    """A figure of the common width, and its axes as a flat array."""
    use()
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **options).ravel()  # type: ignore[call-overload]
    return figure, axes


def short(label: str, longest: int = 48) -> str:
    """A label on one line, cut to fit."""
    label = " ".join(label.split())
    return label if len(label) <= longest else label[: longest - 1] + "…"


def whole_years(ax: Axes) -> None:
    """Put the x axis's ticks on whole years."""
    ax.xaxis.set_major_locator(ticker.MaxNLocator("auto", integer=True))


def log_axis(ax: Axes, which: Literal["x", "y"] = "y", suffix: str = "") -> None:
    """Make an axis logarithmic, labelled in plain numbers. Call it after plotting."""
    ax.set(**{f"{which}scale": "log"})
    axis = ax.xaxis if which == "x" else ax.yaxis
    low, high = sorted(axis.get_view_interval())
    span = high / low
    even = ticker.MaxNLocator(6, steps=[1, 2, 5, 10])
    steps = (1, 1.5, 2, 3, 5, 7) if span < 10 else (1, 2, 5) if span < 300 else (1,)
    axis.set_major_locator(even if span < 3 else ticker.LogLocator(subs=steps))
    axis.set_major_formatter(lambda value, _: f"{value:,.7g}{suffix}")
    axis.set_minor_locator(ticker.NullLocator())


def ratio_axis(ax: Axes, which: Literal["x", "y"] = "x") -> None:
    """Show ratios on a log scale, with a line at no difference. Call it after plotting."""
    (ax.axvline if which == "x" else ax.axhline)(1, color=GREY, linewidth=0.8, zorder=0)
    log_axis(ax, which, "×")
