"""The one data type: papers, their attributes, and their citations by age."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from citecurve.account import Account
from citecurve.display import words
from citecurve.errors import InputError
from citecurve.result import Result
from citecurve.running_totals import must_be_marked_yearly

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Citations that belong to no known year: before the known years, after them, or undated.
LUMPS = EARLIER, LATER, UNDATED = ("earlier_citations", "later_citations", "undated_citations")
TOTAL, COUNTED, COMPLETE = "total_citations", "counted", "complete_through"
# The last entry of a list of authors that its source cut short.
ET_AL = "et al."
# A long table with the word "yearly" in this column says that its counts are no totals.
COUNTS_ARE = "counts_are"
# So do these columns, which only citecurve writes, and only beside yearly counts.
BESIDE_YEARLY = {LATER, COMPLETE}


@dataclass(frozen=True, eq=False)
class Graph:
    """Who wrote, and who cites, every paper of a citation graph.

    papers: indexed by `paper_id`, with `published` and, where known, `venue`.
    authorships: `paper_id`, `author_id` and, where known, `position` and `institution`.
    citations: `citing` and `cited`, both paper ids.
    """

    papers: pd.DataFrame
    authorships: pd.DataFrame
    citations: pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Corpus(Result):
    """Papers and their yearly citations.

    papers: indexed by `paper_id`, with the integer column `published` and any attributes.
    citations: (papers, ages) floats. Age 0 is the year of publication. NaN is an unknown
        year, which includes every year that is partial or still to come.
    notes: what was left out or changed on the way in, as sentences for the reader.
    graph: the whole graph that the papers belong to. Selecting papers leaves it whole.
    account: what became of every row and citation of the files that it was read from.

    These attributes have a meaning where they are present, and may be unknown for any paper:
    the three `LUMPS`; `total_citations`, as the file states it; `counted`, the ISO date on which
    the citations were counted, as exact as it is known (2024, 2024-06 or 2024-06-15);
    `complete_through`, the last year that the user says is complete; `month` of publication, 1 to
    12; the number of `references`; `team_size`; `type`; `journal`, for any venue; and `authors`.
    A paper with only a total has no known year, and the total is both its `total_citations` and
    its `earlier_citations`. With no date and no `complete_through`, the last year is as it was
    typed, and may be short.
    """

    papers: pd.DataFrame
    citations: np.ndarray
    name: str = ""
    notes: tuple[str, ...] = ()
    graph: Graph | None = None
    account: Account = field(default_factory=Account)

    def __post_init__(self) -> None:
        object.__setattr__(self, "citations", np.asarray(self.citations, dtype=float))
        object.__setattr__(self, "papers", self.papers.rename_axis("paper_id"))
        if self.citations.ndim != 2 or len(self.citations) != len(self.papers):
            raise InputError(
                f"Citations need one row per paper: there are {len(self.papers)} papers, "
                f"but the counts have shape {self.citations.shape}."
            )
        if "published" not in self.papers or self.papers["published"].isna().any():
            raise InputError("Every paper needs its year in the column 'published'.")
        if not self.papers.index.is_unique:
            twice = self.papers.index[self.papers.index.duplicated()][0]
            raise InputError(f"The paper id {twice!r} is used twice.")
        if (self.citations < 0).any() or np.isinf(self.citations).any():
            raise InputError("Counts must be finite and not negative. Mark unknown years as NaN.")

    @classmethod
    def from_citing_years(
        cls, papers: pd.DataFrame, cited: ArrayLike, years: ArrayLike, through: int
    ) -> Self:
        """Count one (cited paper id, citing year) pair per citation, up to the year `through`.

        A citation from before publication counts at age 0. Undated ones, and those to
        papers not listed, are left out.
        """
        published = papers["published"].to_numpy(dtype=int)
        rows = papers.index.get_indexer(pd.Index(cited))
        years = np.asarray(years, dtype=float)
        keep = (rows >= 0) & (years <= through)
        rows = rows[keep]
        ages = np.maximum(years[keep].astype(int) - published[rows], 0)
        width = max(through - published.min(initial=through) + 1, 1)
        counts = np.bincount(rows * width + ages, minlength=len(papers) * width)
        return cls(papers, counts.reshape(len(papers), width)).through(through)

    def __len__(self) -> int:
        return len(self.papers)

    @property
    def published(self) -> np.ndarray:
        """(papers,) years of publication."""
        return self.papers["published"].to_numpy(dtype=int)

    @property
    def years(self) -> np.ndarray:
        """(papers, ages) calendar years."""
        return self.published[:, None] + np.arange(self.citations.shape[1])

    @property
    def known(self) -> np.ndarray:
        """(papers, ages) True where the count is known."""
        return ~np.isnan(self.citations)

    @property
    def earlier(self) -> np.ndarray:
        """(papers,) citations known only as a lump, from years whose own counts are unknown."""
        return self._lump(EARLIER)

    @property
    def later(self) -> np.ndarray:
        """(papers,) citations after the last complete year, usually those of a partial year."""
        return self._lump(LATER)

    @property
    def undated(self) -> np.ndarray:
        """(papers,) citations whose source gives no year."""
        return self._lump(UNDATED)

    @property
    def totals(self) -> np.ndarray:
        """(papers,) citations as the source counts them: the known years and the three lumps."""
        yearly = self.citations.sum(axis=1, where=self.known).round().astype(int)
        return yearly + self.earlier + self.later + self.undated

    @property
    def total_only(self) -> np.ndarray:
        """(papers,) True where the total is known, and no year of it is."""
        stated = self.papers.reindex(columns=[TOTAL])[TOTAL].notna().to_numpy()
        return stated & ~self.known.any(axis=1) & (self.later == 0)

    @property
    def counted(self) -> tuple[np.ndarray, np.ndarray]:
        """(papers,) each: the year of counting, and the share of it that had passed, or NaN."""
        codes, dates = pd.factorize(self.papers.reindex(columns=[COUNTED])[COUNTED])
        # A missing date has the code -1, which picks the NaNs at the end.
        years, shares = np.array([*map(_year_and_share, dates), (np.nan, np.nan)]).T
        return years[codes], shares[codes]

    @property
    def complete_through(self) -> np.ndarray:
        """(papers,) the last year that the user says is complete, or NaN."""
        if COMPLETE not in self.papers:
            return np.full(len(self), np.nan)
        return self.papers[COMPLETE].to_numpy(dtype=float, na_value=np.nan)

    def _lump(self, name: str) -> np.ndarray:
        if name not in self.papers:
            return np.zeros(len(self), dtype=int)
        given = self.papers[name]
        counts = pd.to_numeric(given, errors="coerce")
        wrong = given.notna() & ~counts.between(0, np.inf, inclusive="left").fillna(False)
        if wrong.any():
            paper = wrong.idxmax()
            raise InputError(f"{name} must be a count, but {paper!r} has {given[paper]!r}.")
        return counts.fillna(0).to_numpy(dtype=float).round().astype(int)

    def select(self, rows: ArrayLike) -> Self:
        """The papers picked by a boolean mask or by positions."""
        rows = np.asarray(rows)
        return replace(self, papers=self.papers.iloc[rows], citations=self.citations[rows])

    def first_years(self, ages: int) -> Self:
        """Exactly `ages` years of every history, unknown where it is shorter."""
        if ages < 1:
            raise InputError(f"At least one year is needed, not {ages}.")
        kept = self.citations[:, :ages]
        padding = ((0, 0), (0, ages - kept.shape[1]))
        return replace(self, citations=np.pad(kept, padding, constant_values=np.nan))

    def through(self, year: int) -> Self:
        """The same papers, with every count after `year` unknown."""
        return replace(self, citations=np.where(self.years <= year, self.citations, np.nan))

    def assign(self, **attributes: object) -> Self:
        """The same papers, with attributes added or replaced."""
        return replace(self, papers=self.papers.assign(**attributes))

    def noting(self, *notes: str) -> Self:
        """The same papers, with more notes."""
        return replace(self, notes=self.notes + notes)

    def headline(self) -> str:
        papers = words.counted(len(self), "paper")
        return f"{papers} with {words.counted(self.totals.sum(), 'citation')}."

    def summary(self) -> pd.DataFrame:
        shown = self.papers.filter(["title", "published"]).reset_index()
        return shown.assign(citations=self.totals, known_years=self.known.sum(axis=1))

    def plot(self) -> "Figure":
        """Papers by year of publication, and citations by calendar year."""
        from citecurve.figures import corpus

        yearly = pd.Series(self.citations[self.known]).groupby(self.years[self.known]).sum()
        return corpus.overview(self.papers["published"].value_counts(), yearly)

    def to_long(self) -> pd.DataFrame:
        """The long table: one row per paper and year, up to the corpus's last known year.

        A paper with no complete year keeps one row, with an unknown count. Where the counts could
        be taken for totals, a last column says that they are yearly.
        """
        years = self.years
        listed = years <= years[self.known].max(initial=0)
        listed[:, 0] = True
        rows = np.nonzero(listed)[0]
        table = self.papers.iloc[rows].reset_index()
        table.insert(1, "published", table.pop("published"))
        table.insert(2, "year", years[listed])
        table.insert(3, "citations", pd.array(self.citations[listed], dtype="Int64"))
        # A total does not vouch for counts that may exceed it.
        has_total = TOTAL in self.papers and not (self.papers[TOTAL] < self.totals).any()
        has_date_or_total = COUNTED in self.papers or has_total
        has_one_row_each = len(table) == len(self) and table["year"].nunique() > 1
        may_mislead = must_be_marked_yearly(self.citations, has_date_or_total) or (
            has_one_row_each and not has_date_or_total
        )
        if may_mislead and self.known.any() and BESIDE_YEARLY.isdisjoint(self.papers):
            table[COUNTS_ARE] = "yearly"
        return table


def _year_and_share(date: object) -> tuple[float, float]:
    """A month without its day stands for its middle."""
    try:
        period = pd.Period(str(date).removesuffix(".0"))
    except ValueError:
        raise InputError(f"{COUNTED} must be a date like 2024-06-15, not {date!r}.") from None
    first, last = period.start_time.day_of_year, period.end_time.day_of_year
    is_whole_year = last - first > 31
    if is_whole_year:
        return period.year, np.nan
    return period.year, (first + last) / 2 / (365 + period.is_leap_year)
