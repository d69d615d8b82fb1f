"""Finding the header among title rows, and the data between empty rows and totals."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from citecurve import safe_csv
from citecurve.errors import InputError
from citecurve.readers import coding, names, periods, values
from citecurve.readers.options import Options
from citecurve.readers.table import Table

SAMPLE_ROWS = 100
TOTALS = {"total", "totals", "grandtotal", "sum", "totalcitations", "average", "mean"}


@dataclass(frozen=True)
class Header:
    """Column names, the number of rows down to the last that holds them, and how sure that is."""

    names: list[str]
    rows: int
    score: tuple[int, int]


def find(sample: list[list[str]], options: Options) -> Header:
    """The row with the most recognised names, joined with a row of years above or below it."""
    named = options.named()
    best = Header([], 0, (0, 0))
    for number, row in enumerate(sample):
        if _is_data(row) and (best.score[0] > 1 or _looks_like(row, best)):
            break
        score = (len(names.roles(row, named)), sum(bool(cell.strip()) for cell in row))
        if score > best.score and (score[0] or not _is_data(row)):
            best = Header(row, number + 1, score)
    if not best.rows:
        return best
    if not periods.has_run(best.names):
        # Scopus has the years above, over a row of totals. People put them below a merged cell.
        for number in (best.rows - 2, best.rows):
            row = sample[number] if 0 <= number < len(sample) else []
            keys = [best.names.index(name) for name in names.roles(best.names, named).values()]
            if periods.has_run(row) and any(not "".join(row[k : k + 1]).strip() for k in keys):
                padded = best.names + [""] * (len(row) - len(best.names))
                joined = [a if a.strip() else b for a, b in zip(row, padded, strict=False)]
                return Header(joined + padded[len(row) :], max(best.rows, number + 1), best.score)
    return best


def label(cells: list[str], file: str, options: Options) -> list[str]:
    """Clean, distinct column names. A column without a name is called by its position."""
    text = safe_csv.unescape(values.clean(pd.Series(cells, dtype=str)))
    seen: Counter[str] = Counter()
    labels = []
    for position, name in enumerate(text, 1):
        name = name or f"column {position}"
        seen[name] += 1
        if seen[name] > 1 and _is_essential(name, options):
            raise InputError(f"{file}: two columns are called {name!r}. Rename or delete one.")
        labels.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return labels


def trim(table: Table) -> Table:
    """The table without its empty rows, unnamed empty columns and rows of totals."""
    cells, notes = table.cells, table.notes
    empty = np.flatnonzero(coding.blank(cells.iloc[:, 0])) if cells.size else np.arange(len(cells))
    for name in cells.columns[1:]:
        if len(empty):
            empty = empty[coding.blank(cells[name].iloc[empty])]
    if len(empty):
        cells = cells.drop(cells.index[empty])
    unnamed = [name for name in cells if re.fullmatch(r"column \d+|Unnamed: \d+", name)]
    cells = cells.drop(columns=[name for name in unnamed if coding.blank(cells[name]).all()])
    while len(cells) > 1 and _is_total(cells.iloc[-1], table):
        notes += (f"Row {cells.index[-1]} holds totals, not a paper, and is left out.",)
        cells = cells.iloc[:-1]
    if len(cells) > 1 and _is_total(cells.iloc[0], table):
        notes += (f"Row {cells.index[0]} holds totals, not a paper, and is left out.",)
        cells = cells.iloc[1:]
    if cells.empty:
        raise InputError(f"{table.name} has no rows of data.")
    return Table(cells, table.files, table.options, table.decimal, table.escaped, notes)


def _looks_like(row: list[str], header: Header) -> bool:
    """Whether a row fits under the header. A DOI in a title row does not end the search."""
    return bool(header.score[0]) and len(row) <= len(header.names)


def _is_data(row: list[str]) -> bool:
    return any(re.search(values.DOI, cell) for cell in row)


def _is_essential(name: str, options: Options) -> bool:
    named = options.named()
    role = set(names.roles([name], named)) & {"id", "doi", "published", "year", "citations"}
    return bool(role or periods.families([name], "years", named))


def _is_total(row: pd.Series, table: Table) -> bool:
    """Whether the row's only word is 'Total' or the like, in a recognised column or the first."""
    words = {name: names.key(values.to_text(cell)) for name, cell in row.items()}
    words = {name: word for name, word in words.items() if re.search(r"[^\W\d]", word)}
    keys = {table.columns[0], *table.roles.values()}
    return len(words) == 1 and all(name in keys and word in TOTALS for name, word in words.items())
