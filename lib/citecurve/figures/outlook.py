"""Fan charts of a user's forecasts."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from citecurve.figures import theme

YEARS_SHOWN = 25


def fans(forecasts: Mapping[str, tuple[pd.Series, pd.DataFrame]]) -> Figure:
    """A panel for each title: cumulative citations by year so far, and the forecast's table."""
    columns = min(len(forecasts), 3)
    rows = -(-len(forecasts) // columns)
    figure, axes = theme.panels(rows, columns, 3.4 if len(forecasts) == 1 else 0.6 + 2.1 * rows)
    for ax, (title, (past, future)) in zip(axes, forecasts.items(), strict=False):
        ax.plot(past.tail(YEARS_SHOWN), "o-", color="black", markersize=2.5, label="So far")
        start = pd.DataFrame(dict.fromkeys(future, past.iloc[-1]) | {"year": past.index[-1]}, [0])
        fan = pd.concat([start, future])
        for level, alpha in [(95, 0.15), (80, 0.3)]:
            ends = fan[f"lower{level}"], fan[f"upper{level}"]
            ax.fill_between(
                fan["year"], *ends, color=theme.BLUE, alpha=alpha, lw=0, label=f"{level}% interval"
            )
        ax.plot(fan["year"], fan["median"], color=theme.BLUE, label="Median")
        ax.set_title(theme.short(title, 100 // columns))
        ax.set_ylim(0, max(ax.get_ylim()[1], 1))
        ax.yaxis.set_major_formatter("{x:,.10g}")
        theme.whole_years(ax)
    for ax in axes[len(forecasts) :]:
        ax.set_visible(False)
    figure.supxlabel("End of year", fontsize="medium")
    figure.supylabel("Citations in all", fontsize="medium")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
