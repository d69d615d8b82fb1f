"""Finding the header among title rows, and the data among empty rows."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from citecurve import safe_csv
from citecurve.errors import InputError
from citecurve.readers import names, values
from citecurve.readers.cells.summaries import without_summaries
from citecurve.readers.cells.table import TEXT, Table

SAMPLE_ROWS = 100
# A title row such as "Exported on 15 June 2024".
EXPORTED = re.compile(
    r"(?:export|retriev|download|count|as of)[\w :,]{0,20}?"
    r"\b(\d{4}-\d\d-\d\d|(?:\d\d? )?[a-z]{3,9}\.? (?:\d\d?, )?\d{4})",
    re.IGNORECASE,
)
# Of two columns with one of these roles, nobody could say which to read.
SINGLE_ROLES = {"id", "doi", "published", "year", "citations"}


class Score(NamedTuple):
    """How much a row looks like a header. The number of roles decides, and cells break a tie."""

    roles: int
    filled_cells: int


@dataclass(frozen=True)
class Header:
    """The names of a table's columns.

    rows: how many rows come before the data.
    sums: the cells of a second header row, where Scopus has its columns' totals.
    counted: the date of export, if a title row gives it.
    """

    names: list[str]
    rows: int
    score: Score
    sums: list[str] = field(default_factory=list)
    counted: str = ""


def find_header(sample: list[list[str]], named: Mapping[str, str]) -> Header:
    """The row with the most recognised names, joined with a row of years above or below it."""
    header = _best_row(sample, named)
    if not header.rows:
        return header
    header = replace(header, counted=_date_of_export(sample[: header.rows - 1]))
    is_whole = _has_years(header.names) or set(names.LONG_TABLE) <= set(header.names)
    return header if is_whole else _with_row_of_years(header, sample, named)


def _best_row(sample: list[list[str]], named: Mapping[str, str]) -> Header:
    # A file with no header at all can only be a bare list of DOIs.
    best = Header(["doi"], rows=0, score=Score(0, 0))
    for number, row in enumerate(sample, 1):
        has_doi = any(values.DOI.search(cell) for cell in row)
        # A DOI shows that the data has begun, unless it is in a title row above the header.
        header_is_above = best.score.roles > 1 or (best.score.roles and len(row) <= len(best.names))
        if has_doi and header_is_above:
            break
        score = Score(len(names.roles(row, named)), sum(bool(cell.strip()) for cell in row))
        # A last row such as 'Grand Total' heads nothing.
        is_footer = number == len(sample) and score.filled_cells <= best.score.filled_cells
        if score > best.score and (score.roles or not has_doi) and not is_footer:
            best = Header(row, number, score)
    return best


def _date_of_export(title_rows: list[list[str]]) -> str:
    """The date that the rows above the header give, if it has a month, or ''."""
    if not (match := EXPORTED.search(" ".join(cell for row in title_rows for cell in row))):
        return ""
    year, month, day = values.dates([match[1]])[0]
    return values.iso_date([year, month, day]) if month > 0 else ""


def _with_row_of_years(header: Header, sample: list[list[str]], named: Mapping[str, str]) -> Header:
    """Scopus has the years above, over a row of totals. People put them below a merged cell."""
    places = [header.names.index(name) for name in names.roles(header.names, named).values()]
    position = header.rows - 1
    for neighbour in (position - 1, position + 1):
        if not 0 <= neighbour < len(sample):
            continue
        row = sample[neighbour]
        # A row of data would be filled in under the names.
        beside_names = [row[place].strip() if place < len(row) else "" for place in places]
        if _has_years(row) and not all(beside_names) and not _has_years(beside_names):
            padded = header.names + [""] * (len(row) - len(header.names))
            joined = list(padded)
            for place, cell in enumerate(row):
                if cell.strip():
                    joined[place] = cell
            return replace(header, names=joined, rows=max(position, neighbour) + 1, sums=padded)
    return header


def _has_years(cells: list[str]) -> bool:
    """Whether a row names consecutive years, as only a header does."""
    runs = [list(family.values()) for family in names.families(cells, "years", {})]
    return any(len(years) > 1 and max(years) - min(years) == len(years) - 1 for years in runs)


def column_labels(cells: list[str], file: str, named: Mapping[str, str]) -> list[str]:
    """Clean, distinct column names. A column without a name is called by its position."""
    seen: Counter[str] = Counter()
    labels = []
    cleaned = safe_csv.unescape(pd.Series(list(map(values.clean, cells)), dtype=object))
    for position, name in enumerate(cleaned, 1):
        name = name or f"column {position}"
        seen[name] += 1
        if seen[name] == 1:
            labels.append(name)
            continue
        has_single_role = names.roles([name], named).keys() & SINGLE_ROLES
        if has_single_role or names.families([name], "years", named):
            raise InputError(
                f"{file}: two columns are called {name!r}. Rename one. If the table goes on in a "
                "second block of columns, move that below the first."
            )
        labels.append(f"{name} ({seen[name]})")
    return labels


def trim(table: Table, header: Header | None = None) -> Table:
    """The table without empty rows, repeated headers, unnamed empty columns, totals and notes."""
    labels, cells = table.columns, _without_empty_rows(table.cells)
    unnamed = [name for name in cells if re.fullmatch(r"column \d+|Unnamed: \d+", name)]
    cells = cells.drop(columns=[name for name in unnamed if is_blank(cells[name]).all()])

    table = replace(table, cells=cells)
    if header:
        table.sums = dict(zip(labels, header.sums, strict=False))
        table.counted = header.counted
    return without_summaries(_with_authors_joined(table))


def _with_authors_joined(table: Table) -> Table:
    """A row with an author, and no paper, year or count, adds to the paper above it."""
    named = table.request.options.named()
    roles = names.roles(table.columns, named)
    # At the far left, a lone cell may as well be a heading or a footnote.
    if "title" not in roles or roles.get("authors") in (None, table.columns[0]):
        return table
    about_people = ("authors", "author_id", "institution", "position")
    about_papers = [column for role, column in roles.items() if role not in about_people]
    about_papers += [
        name for family in names.families(table.columns, "years", named) for name in family
    ]

    adds = ~is_blank(table.cells[roles["authors"]])
    for column in about_papers:
        adds[adds] = is_blank(table.cells[column][adds])
    adds[:1] = False
    if not adds.any():
        return table

    def joined(cells: pd.Series) -> str:
        return "; ".join(dict.fromkeys(filter(None, map(values.clean, cells))))

    papers = table.cells[~adds].copy()
    for column in table.cells.columns.difference(about_papers):
        if not is_blank(table.cells[column][adds]).all():
            papers[column] = table.cells[column].groupby(np.cumsum(~adds)).agg(joined).to_numpy()
    reason = "they only add an author to the paper above, which now lists all"
    table.leave_out(reason, table.cells.index[adds], harmless=True)
    return replace(table, cells=papers)


def _without_empty_rows(cells: pd.DataFrame) -> pd.DataFrame:
    """Without the rows in which every cell is blank, or repeats the name of its column."""
    # The first column clears nearly every row, so the others are hardly looked at.
    suspects = np.arange(len(cells))
    for name in cells:
        column = cells[name] if len(suspects) == len(cells) else cells[name].iloc[suspects]
        suspects = suspects[is_blank(column) | column.isin([name]).to_numpy()]
        if not len(suspects):
            return cells
    return cells.drop(cells.index[suspects])


def is_blank(cells: pd.Series) -> np.ndarray:
    """(rows,) True for a cell with nothing but spaces."""
    blank = cells.isna()
    if cells.dtype.kind in "OU":
        text = cells if cells.dtype == TEXT else cells.astype(str)
        blank |= (text == "") | text.str.isspace()
    return blank.to_numpy(dtype=bool)
