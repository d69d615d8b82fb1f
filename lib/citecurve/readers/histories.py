"""What one file says, by calendar year. Every layout gives this, and the checks correct it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from citecurve.account import Entry, Fate
from citecurve.corpus import COMPLETE, COUNTED, LUMPS, TOTAL
from citecurve.errors import InputError
from citecurve.readers import values
from citecurve.readers.cells.table import Table

MAX_CELLS = 250_000_000
# In place of a count, until the checks have said whether it is zero or unknown: an empty cell, and
# a year that has no row. Both are below the file's own mark for an unknown count, which is -1.
BLANK, UNLISTED = -2, -3
# What is seen SOME times is no mere typing mistake, and MANY times is the file's habit.
SOME, MANY = 3, 10
SMALL_PART = 0.1


@dataclass(eq=False)
class Histories:
    """Papers and counts as a file gives them, partial years and repeated rows included.

    layout: in words, or '' for a corpus that is read already.
    papers: indexed by file and row, with `paper_id` ('' if none) and `published`.
    counts: (papers, years) from the year `start` on. NaN where the file does not reach.

    The rest is what the layout knows about the file.

    exhaustive: every citation is listed, so the years past the last column are zero too.
    export: a database wrote it, up to the day of the export, and its totals are lifetime totals.
    running: the file says that the counts are running totals.
    has_our_shape: it has the shape of citecurve's long table, in which a blank is unknown.
    has_our_order: its rows and columns are in that table's order too, so citecurve probably wrote
        it, and its years should be complete.
    says_yearly: its format, or one of its columns, shows that the counts are yearly.
    dates_are_given: the years of publication must stay, whatever the citations suggest.
    as_totals: the option that would read its counts as one total for each paper.
    is_list: a paper has a row for each year or citation, and so perhaps none at all.
    rows: how many of the file's rows were read.
    account: the rows that were not, and remarks on the reading.
    """

    name: str
    layout: str
    papers: pd.DataFrame
    counts: np.ndarray
    start: int
    exhaustive: bool = False
    export: bool = False
    running: bool = False
    has_our_shape: bool = False
    has_our_order: bool = False
    says_yearly: bool = False
    dates_are_given: bool = False
    as_totals: str = ""
    is_list: bool = False
    rows: int = 0
    account: list[Entry] = field(default_factory=list)

    @property
    def years(self) -> np.ndarray:
        return np.arange(self.start, self.start + self.counts.shape[1])

    @property
    def published(self) -> np.ndarray:
        return self.papers["published"].to_numpy(dtype=int)

    @property
    def has_only_totals(self) -> bool:
        return not self.counts.size

    @property
    def known(self) -> np.ndarray:
        """(papers, years) True where there is a count."""
        return self.counts >= 0

    @property
    def alive(self) -> np.ndarray:
        """(papers, years) True from the year of publication on."""
        return self.years >= self.published[:, None]

    @property
    def last_year(self) -> int:
        """The last year with a count, or 0."""
        return int(self.years[self.known.any(axis=0)].max(initial=0))

    @property
    def unaccounted(self) -> np.ndarray:
        """(papers,) the total less its years and lumps, or NaN with no total."""
        return self.attribute(TOTAL) - sum_with_lumps(self.papers, self.counts)

    @property
    def dates_counted(self) -> pd.Series:
        """When each paper's citations were counted, missing where that is unknown."""
        if COUNTED in self.papers:
            return self.papers[COUNTED]
        return pd.Series(np.nan, self.papers.index)

    @property
    def year_counted(self) -> np.ndarray:
        """(papers,) the year of counting, or NaN."""
        codes, dates = pd.factorize(self.dates_counted)
        # A missing date has the code -1, which picks the NaN at the end.
        return np.array([*(float(str(date)[:4]) for date in dates), np.nan])[codes]

    @property
    def last_complete_year(self) -> np.ndarray:
        """(papers,) the last year that had ended when counted, or is said to be whole, or NaN."""
        codes, dates = pd.factorize(self.dates_counted)
        on_last_day = np.array([*(str(date).endswith("-12-31") for date in dates), False])[codes]
        return np.fmax(self.year_counted - 1 + on_last_day, self.attribute(COMPLETE))

    def attribute(self, name: str, default: float = np.nan) -> np.ndarray:
        """(papers,) a total or a lump, with `default` where there is none."""
        return as_numbers(self.papers, name, default)

    def remark(
        self, sentence: str, papers: float = 0, citations: float = 0, which: Iterable[str] = ()
    ) -> None:
        """Say how something was read. Numbers come apart, so that those of all files add up."""
        entry = Entry(self.name, Fate.REMARK, sentence, int(papers), int(citations), tuple(which))
        self.account.append(entry)

    def add_to_lump(self, lump: str, citations: np.ndarray) -> None:
        """Add citations that have no complete year to one of the attributes that keep them."""
        if citations.any():
            self.papers[lump] = self.attribute(lump, 0) + citations


def sum_known(counts: np.ndarray, where: np.ndarray | bool = True, axis: int = 1) -> np.ndarray:
    """The sums of the known counts, for each paper or else along `axis`."""
    return counts.sum(axis=axis, where=(counts > 0) & where, dtype=float)


def sum_with_lumps(papers: pd.DataFrame, counts: np.ndarray) -> np.ndarray:
    """(papers,) all citations: those of the known years, and the lumps."""
    return sum_known(counts) + sum(as_numbers(papers, lump, 0) for lump in LUMPS)


def most(marked: np.ndarray | pd.Series) -> bool:
    """Whether more than half are marked."""
    return bool(marked.sum() > len(marked) / 2)


def from_first(marked: np.ndarray) -> np.ndarray:
    """(papers, years) True from each paper's first marked year on."""
    return np.logical_or.accumulate(marked, axis=1)


def until_last(marked: np.ndarray) -> np.ndarray:
    """(papers, years) True up to each paper's last marked year."""
    return from_first(marked[:, ::-1])[:, ::-1]


def carried_forward(counts: np.ndarray) -> np.ndarray:
    """The latest count so far in each cell, and NaN before a paper's first."""
    carried = np.where(counts >= 0, counts, np.nan)
    for year in range(1, carried.shape[1]):
        np.copyto(carried[:, year], carried[:, year - 1], where=np.isnan(carried[:, year]))
    return carried


def check_size(papers: int, years: int, name: str) -> None:
    """Refuse before the counts are laid out, since that takes memory for every year."""
    if papers * years > MAX_CELLS:
        raise InputError(
            f"{name} has {papers:,} papers over {years:,} years, and the limit is {MAX_CELLS:,} "
            "paper-years. Keep fewer papers, or look for a mistyped year."
        )


def account_of(table: Table) -> list[Entry]:
    """What has been left out of a table so far, and the remarks on it."""
    remarks = [Entry(table.name, Fate.REMARK, note) for note in dict.fromkeys(table.notes)]
    return [*table.account, *remarks]


# Tables of papers, which are indexed by file and row


def row_labels(rows: pd.DataFrame) -> tuple[str, ...]:
    """Each row's number, with whatever names its paper."""
    numbers = rows.index.get_level_values(1)
    columns = zip(*(as_text(rows, name) for name in ("doi", "title", "paper_id")), strict=True)
    labels = [doi or title or key for doi, title, key in columns]
    return tuple(
        f"row {number} ({label})" if label else f"row {number}"
        for number, label in zip(numbers, labels, strict=True)
    )


def as_text(papers: pd.DataFrame, column: str) -> np.ndarray:
    """(papers,) an attribute as text, with '' where it is unknown."""
    if column not in papers:
        return np.full(len(papers), "", object)
    cells = papers[column].to_numpy(dtype=object, na_value="")
    return np.array(list(map(values.to_text, cells)), dtype=object)


def as_numbers(papers: pd.DataFrame, column: str, default: float = np.nan) -> np.ndarray:
    """(papers,) an attribute as floats, with `default` where it is unknown."""
    if column not in papers:
        return np.full(len(papers), default, float)
    return papers[column].to_numpy(dtype=float, na_value=default)
