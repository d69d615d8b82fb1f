"""One table of cells, which knows the file and row that each came from."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from citecurve import safe_csv
from citecurve.account import Entry, Fate
from citecurve.display.words import listing
from citecurve.errors import InputError
from citecurve.readers import names, values
from citecurve.readers.options import FIRST_YEAR, LAST_YEAR, Request

# In one year. Up to here, single-precision floats hold every count exactly.
MAX_CITATIONS = 10**7
# The count by which a file says "unknown". A blank says less, since it may be a zero.
UNKNOWN = -1
TEXT = pd.ArrowDtype(pa.large_string())
# The rows of the second of several stacked files are numbered from here, and so on.
ROWS_PER_FILE = 10**10
# A cell with only one of these says "as above".
DITTO = {'"', "''", "〃", "”", "“", "„", "″", '-"-', "ditto", "Ditto", "DITTO"}
OPEN_ENDED = re.compile(
    r"(?i)^(?:[<>≤≥]|before|pre|after|post)\W*\d{4}|\d{4} ?(?:\+$|(?:and|or) \w+$)"
)
_SEVERAL_YEARS = (
    "stands for several years. Give one year. Citations from before a paper's first row go in a "
    "column called earlier_citations."
)


class Coded(NamedTuple):
    """A column with each distinct value kept once: row `i` holds `texts[codes[i]]`.

    Ten million rows may hold only thirty different years, and then only thirty are parsed.
    """

    codes: np.ndarray
    texts: list[str]

    def merged(self) -> "Coded":
        """The same column, after some of its texts may have become equal."""
        new_codes, texts = pd.factorize(np.array(self.texts, dtype=object), use_na_sentinel=False)
        codes = self.codes if len(texts) == len(self.texts) else new_codes[self.codes]
        return Coded(codes, list(texts))


@dataclass(eq=False)
class Table:
    """Cells as they were stored, indexed by row number.

    Layouts correct its `roles` in place, and reading a column may add to its `notes`.

    decimal: the decimal mark, or '' if nothing in the file shows it.
    escaped: text may have the apostrophe that `safe_csv` puts before a formula.
    account: the rows that have been left out.
    sums: the file's own row of totals, by column.
    counted: the date on which the file says that its citations were counted, if outside the cells.
    ids: the columns of ids that have been given one spelling so far.
    """

    cells: pd.DataFrame
    files: tuple[str, ...]
    request: Request
    decimal: str = "."
    escaped: bool = False
    notes: list[str] = field(default_factory=list)
    account: list[Entry] = field(default_factory=list)
    sums: dict[str, str] = field(default_factory=dict)
    counted: str = ""
    ids: dict[str, Coded] = field(default_factory=dict, init=False)
    _coded: dict[str, Coded] = field(default_factory=dict, init=False)

    @classmethod
    def stack(cls, tables: Sequence[Self]) -> Self:
        """Tables with the same columns, one below the other."""
        if len(tables) == 1:
            return tables[0]
        parts = [
            table.cells.set_axis(table.cells.index + number * ROWS_PER_FILE)
            for number, table in enumerate(tables)
        ]
        files = tuple(table.name for table in tables)
        notes = [f"{table.name}: {note}" for table in tables for note in table.notes]
        account = [entry for table in tables for entry in table.account]
        cells = pd.concat(parts)
        return replace(tables[0], cells=cells, files=files, notes=notes, account=account)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def name(self) -> str:
        return listing(self.files, most=3)

    # Which column is which

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    @property
    def has_our_columns(self) -> bool:
        """Whether the table has the exact columns that citecurve writes."""
        return set(names.LONG_TABLE) <= set(self.columns)

    @cached_property
    def named(self) -> dict[str, str]:
        """The roles that the user named, with the table's own spelling of each column."""
        spellings = {names.key(column): column for column in self.columns}
        as_typed = self.request.options.named()
        return {role: spellings.get(names.key(name), name) for role, name in as_typed.items()}

    @cached_property
    def roles(self) -> dict[str, str]:
        """The column that plays each role. A layout corrects this where it knows better."""
        # A column that was named for another of the files takes no role away from this one.
        named = {
            role: name
            for role, name in self.named.items()
            if name in self.cells or name.lower() == "none"
        }
        roles = names.roles(self.columns, named)
        if "total" in roles and "total" not in named and not self._can_be_total(roles["total"]):
            del roles["total"]

        if self.has_our_columns:
            # Its other columns are the user's, whatever they are called.
            kept = {"id", "published", "year", "citations", *names.STABLE, *named}
            derived = {role: role for role in names.DERIVED if role in self.cells}
            return derived | {role: column for role, column in roles.items() if role in kept}

        if {"citations", "cited"} <= roles.keys() and roles.keys() & {"id", "doi", "title"}:
            self._settle_cited(roles)
        return roles

    def _settle_cited(self, roles: dict[str, str]) -> None:
        """Beside counts and another name, `cited` is either the row's paper or a mere trait."""
        cited = roles["cited"]
        has_two_years = "citing_year" in roles or {"published", "year"} <= roles.keys()
        is_yes_or_no = any(map(values.side, self.coded(cited).texts))
        may_be_paper = has_two_years and not is_yes_or_no and not self.is_count(cited)
        work = next((role for role in ("doi", "title") if role in roles), "")
        if may_be_paper and work and self._differs_in_each_row(roles[work], within=cited):
            # The rows are citing works, and the counts are their own.
            roles.setdefault("citing", roles.pop(work))
            return
        # Unlike `cited`, a name such as cited_doi leaves no doubt.
        is_paper = may_be_paper and re.fullmatch("cited.+", names.key(cited))
        if not is_paper and "cited" not in self.named:
            del roles["cited"]

    def _differs_in_each_row(self, column: str, within: str) -> bool:
        """Whether rows that share a cell of `within` hardly ever share one of `column`."""
        pairs = pd.DataFrame({"group": self.text(within), "cell": self.text(column)})
        pairs = pairs[(pairs != "").all(axis=1)]
        return bool(pairs["group"].duplicated().any() and pairs.duplicated().mean() < 0.1)

    def _can_be_total(self, column: str) -> bool:
        key = names.key(column)
        if self.has_our_columns and key not in ("total", "totalcitations"):
            # A long table may keep a second database's total as an ordinary column.
            return False
        if self.has_our_columns or key == "total":
            is_empty = not any(self.coded(column).texts)
            return is_empty or self.is_count(column)
        return True

    def column_for(self, *roles: str) -> str:
        """The column of the first of these roles that the table has, or ''."""
        return next((self.roles[role] for role in roles if role in self.roles), "")

    def column_called(self, *keys: str) -> str:
        """The first column that has one of these names, in any case and spacing, or ''."""
        return next((column for column in self.columns if names.key(column) in keys), "")

    def require(self, what: str, *roles: str) -> str:
        """Like `column_for`, for a column that the table cannot do without."""
        if column := self.column_for(*roles):
            return column
        raise InputError(
            f"{self.name}: no column gives {what}. Name it with --column {roles[0]}=NAME. "
            + names.did_you_mean(roles[0], self.columns)
        )

    # Where a row came from

    def places(self, rows: np.ndarray) -> pd.MultiIndex:
        """The file and row number at each position."""
        file, number = np.divmod(self.cells.index[rows].to_numpy(), ROWS_PER_FILE)
        return pd.MultiIndex.from_arrays([pd.Index(self.files)[file], number])

    def where(self, *rows: int) -> str:
        """The places of these positions, in words."""
        return describe_places(self.places(np.array(rows)))

    def leave_out(
        self, reason: str, numbers: Iterable[int], citations: float = 0, harmless: bool = False
    ) -> None:
        """Enter the rows with these numbers in the account. `reason` starts with "they"."""
        places = (divmod(number, ROWS_PER_FILE) for number in numbers)
        prefixes = [f"{file}, " if len(self.files) > 1 else "" for file in self.files]
        which = tuple(f"{prefixes[file]}row {row}" for file, row in places)
        if which:
            fate = Fate.SKIPPED if harmless else Fate.LOST
            self.account.append(Entry(self.name, fate, reason, len(which), int(citations), which))

    def refuse(self, column: str, cell: str, problem: str) -> NoReturn:
        """Stop at the first row that holds this text."""
        row = int((self.text(column) == cell).argmax())
        raise InputError(f"{self.where(row)}, column {column!r}: {cell[:80]!r} {problem}")

    # What a column holds

    def coded(self, column: str) -> Coded:
        """A column's cleaned text. A blank is ''."""
        if column not in self._coded:
            cells = self.cells[column]
            if cells.dtype == object and pd.api.types.infer_dtype(cells) not in (
                "string",
                "integer",
            ):
                cells = pd.Series(list(map(values.to_text, cells.tolist())), dtype=object)
            codes, distinct = pd.factorize(cells, use_na_sentinel=False)
            texts = list(map(values.clean, np.asarray(distinct, dtype=object)))
            if self.escaped and any(text.startswith("'") for text in texts):
                texts = safe_csv.unescape(pd.Series(texts)).tolist()
            if not DITTO.isdisjoint(texts) and texts[0] not in DITTO:
                self.notes.append("A ditto mark stands for the cell above it.")
                spelled_out = pd.Series(np.array(texts, dtype=object)[codes])
                codes, distinct = pd.factorize(spelled_out.mask(spelled_out.isin(DITTO)).ffill())
                texts = list(distinct)
            self._coded[column] = Coded(codes.astype(np.int32), texts).merged()
        return self._coded[column]

    def apply(self, column: str, function: Callable[[str], Any], dtype: Any = float) -> np.ndarray:
        """(rows,) a function of each cell's text."""
        codes, texts = self.coded(column)
        return np.array(list(map(function, texts)), dtype)[codes]

    def text(self, column: str) -> np.ndarray:
        """(rows,) each cell's text."""
        return self.apply(column, str, object)

    def whole_numbers(self, column: str, what: str, least: int, most: int) -> np.ndarray:
        """(rows,) whole numbers, and NaN for a blank. Anything else is refused as not `what`."""

        def parse(cell: str) -> float:
            # Google Scholar stars a count that includes other versions of the paper.
            number = values.whole(cell.removesuffix("*"), self.decimal)
            if not least <= number <= most and not values.is_missing(cell):
                problem = "negative" if number < least else f"not {what}"
                self.refuse(column, cell, f"is {problem}. Type a whole number, or leave it empty.")
            return number

        return self.apply(column, parse, np.float32)

    def counts(self, column: str) -> np.ndarray:
        """(rows,) numbers of citations, UNKNOWN, or NaN for a blank."""
        return self.whole_numbers(column, "a number of citations", UNKNOWN, MAX_CITATIONS)

    def is_count(self, column: str) -> bool:
        """Whether a column holds whole numbers, and nothing else."""
        filled = [cell for cell in self.coded(column).texts if not values.is_missing(cell)]
        return bool(filled) and all(values.whole(cell, self.decimal) >= UNKNOWN for cell in filled)

    def years(self, column: str) -> np.ndarray:
        """(rows,) the years in a column of years or dates, and NaN for a blank."""
        texts, this_year = self.coded(column).texts, self.request.options.this_year
        whole_dates = dict(zip(texts, values.with_centuries(texts, this_year), strict=True))

        def parse(cell: str) -> float:
            if values.is_missing(cell) or cell.lower() in values.UNDATED:
                return np.nan
            if OPEN_ENDED.search(cell):
                self.refuse(column, cell, _SEVERAL_YEARS)
            year = values.year(whole_dates[cell])
            if not FIRST_YEAR <= year <= LAST_YEAR:
                self.refuse(column, cell, _why_no_year(cell))
            return year

        return self.apply(column, parse, np.float32)

    def dates(self, column: str, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(rows, 3) year, month and day, each NaN where it is not clear."""
        codes, texts = self.coded(column)
        texts = values.with_centuries(texts, self.request.options.this_year)
        dates = values.dates(texts)
        _, months, _ = dates.T
        with_no_month = [texts[code] for code in np.flatnonzero(np.isnan(months))]
        # Five digits are a spreadsheet's serial number for a date.
        if any(values.SLASHED.match(cell) or re.match(r"\d{5}", cell) for cell in with_no_month):
            self.notes.append(f"The months in {column!r} are unclear. Write dates like 2018-06-30.")
        return dates[codes[rows]]

    def latest_date(self, column: str) -> str:
        """The latest date in a column, as exact as it is known, or ''."""
        return max(map(values.iso_date, np.unique(self.dates(column), axis=0)))


def _why_no_year(cell: str) -> str:
    if re.match(r"\d\d([-/.])\d\d?\1\d\d?\b", cell):
        return (
            "could begin or end with its year, and so could every date in the column. Write the "
            "years with four digits, as in 14.03.2019."
        )
    return (
        "is not a year or a date with a clear year. Write years with four digits. If a spreadsheet "
        "stored a date as a serial number, format it as a date. If the row is no paper, delete it."
    )


def describe_places(places: pd.Index) -> str:
    """Pairs of a file and a row number, as 'a.csv, rows 2 and 5'."""
    rows = pd.Series(places.get_level_values(1), places.get_level_values(0))
    parts = []
    for file, numbers in rows.groupby(level=0, sort=False):
        noun = "row" if len(numbers) == 1 else "rows"
        parts.append(f"{file}, {noun} {listing(numbers, most=10)}")
    return listing(parts, most=10)
