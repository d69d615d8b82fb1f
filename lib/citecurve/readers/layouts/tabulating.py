"""The last step of every layout: its list of entries, laid out as a grid of papers by years.

Entry `i` is about the paper at position `rows[i]`, in the year `years[i]`. A paper with no year of
publication is left out. `facts` are always fields of `Histories`.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from citecurve.account import Entry, Fate
from citecurve.corpus import TOTAL, UNDATED
from citecurve.errors import InputError
from citecurve.readers.cells.table import Table, describe_places
from citecurve.readers.histories import (
    BLANK,
    Histories,
    account_of,
    as_numbers,
    check_size,
    row_labels,
)

# A column of the papers, until they are tabulated: how many rows each has, if not one.
ROWS = "rows in the file"
REPEATS = "they repeat another row"


class Grid(NamedTuple):
    """Histories with no counts yet, and the `places` in their flattened counts of `entries`."""

    histories: Histories
    entries: np.ndarray
    places: np.ndarray


def tabulate_counts(
    table: Table,
    layout: str,
    papers: pd.DataFrame,
    rows: np.ndarray,
    years: np.ndarray,
    counts: np.ndarray,
    **facts: Any,
) -> Histories:
    """Each entry has `counts[i]` citations. It may be repeated, but not contradicted."""
    citations = np.bincount(rows, np.fmax(counts, 0), len(papers))
    histories, entries, places = _empty_grid(table, layout, papers, citations, rows, years, facts)
    counts = np.nan_to_num(counts[entries], nan=BLANK)
    cells = histories.counts.reshape(-1)
    cells[places] = counts

    overwritten = cells[places] != counts
    if overwritten.any():
        rivals = entries[places == places[overwritten.argmax()]]
        raise InputError(
            f"{table.where(*rivals)} give one paper different counts for "
            f"{years[rivals[0]]:.0f}. Keep one row, add them up if they are parts of the "
            "year's count, or give different papers different ids."
        )
    entries_are_rows = histories.is_list and len(rows) == len(table)
    if entries_are_rows and len(entries) > np.count_nonzero(~np.isnan(cells)):
        is_repeat = pd.Index(places).duplicated()
        repeats, repeated = entries[is_repeat], np.fmax(counts[is_repeat], 0).sum()
        table.leave_out(REPEATS, table.cells.index[repeats], repeated, harmless=True)
        histories.rows -= len(repeats)
    histories.account = account_of(table)
    return histories


def tabulate_citations(
    table: Table,
    layout: str,
    papers: pd.DataFrame,
    rows: np.ndarray,
    years: np.ndarray,
    **facts: Any,
) -> Histories:
    """Each entry is one citation, and there are no others."""
    # Dates in the future are cover dates or slips.
    years = np.minimum(years, table.request.options.this_year + 1)
    citations, facts["exhaustive"] = np.bincount(rows, minlength=len(papers)), True
    histories, _, places = _empty_grid(table, layout, papers, citations, rows, years, facts)
    cells = histories.counts.reshape(-1)
    cells[:] = np.bincount(places, minlength=len(cells))

    undated = np.bincount(rows[np.isnan(years)], minlength=len(papers))
    histories.add_to_lump(UNDATED, undated[papers["published"].notna()])
    histories.account = account_of(table)
    return histories


def tabulate_no_years(table: Table, layout: str, papers: pd.DataFrame, **facts: Any) -> Histories:
    """Papers with no yearly count at all."""
    nothing = np.array([], int)
    return tabulate_counts(table, layout, papers, nothing, nothing, nothing, **facts)


def _empty_grid(
    table: Table,
    layout: str,
    papers: pd.DataFrame,
    citations: np.ndarray,
    rows: np.ndarray,
    years: np.ndarray,
    facts: dict[str, Any],
) -> Grid:
    """`citations` are each paper's, for the account of those that are left out."""
    this_year, is_list = table.request.options.this_year, ROWS in papers
    rows_of_paper, dated = as_numbers(papers, ROWS, 1), papers["published"].notna().to_numpy()
    if not dated.all():
        table.account.append(_papers_with_no_year(table, papers, rows_of_paper, citations))
        rows = np.where(dated, np.cumsum(dated) - 1, -1)[rows]
    papers = papers[dated].drop(columns=ROWS, errors="ignore").astype({"published": int})
    published = papers["published"].to_numpy()
    if published.max() > this_year + 2:
        place = describe_places(papers.index[[published.argmax()]])
        raise InputError(f"{place}: the year of publication {published.max()} is in the future.")

    entries = np.flatnonzero((rows >= 0) & ~np.isnan(years))
    rows, years = rows[entries], years[entries].astype(np.int16)
    start = int(years.min(initial=published.min()))
    # An exhaustive list also has the zeros of a paper that is younger than every citation.
    earliest_end = min(published.max(), this_year) if facts.get("exhaustive") else start - 1
    span = int(years.max(initial=earliest_end)) - start + 1
    check_size(len(papers), span, table.name)

    counts = np.full((len(papers), span), np.nan, np.float32)
    histories = Histories(table.name, layout, papers, counts, start, is_list=is_list, **facts)
    histories.rows = int(rows_of_paper[dated].sum())
    return Grid(histories, entries, places=rows.astype(np.int64) * span + (years - start))


def _papers_with_no_year(
    table: Table, papers: pd.DataFrame, rows_of_paper: np.ndarray, citations: np.ndarray
) -> Entry:
    """`rows_of_paper` and `citations` are (papers,). To leave out all papers is refused."""
    lost = papers["published"].isna().to_numpy()
    if lost.all():
        year, has_ids = table.column_for("year"), table.column_for("id", "doi", "title")
        as_papers = f" If each row is a paper, add --column published={year!r}."
        raise InputError(
            f"{table.name} gives no paper's year of publication. Name its column with --column "
            "published=NAME, or add it with --traits FILE. If all papers are of one year, give it "
            "with --published YEAR." + (as_papers if year and has_ids else "")
        )
    totals = as_numbers(papers, TOTAL)
    citations = np.where(np.isnan(totals), citations, totals)
    size = int(rows_of_paper[lost].sum()), int(citations[lost].sum())
    reason = "they give no year of publication"
    return Entry(table.name, Fate.LOST, reason, *size, row_labels(papers[lost]))
