"""The one data type: papers, their attributes, and their citations by age."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from citecurve.errors import InputError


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


@dataclass(frozen=True, eq=False)
class Corpus:
    """Papers and their yearly citations.

    papers: indexed by `paper_id`, with the integer column `published` and any attributes.
    citations: (papers, ages) floats. Age 0 is the year of publication. NaN is an unknown
        year, which includes every year that is partial or still to come.
    notes: what was left out or changed on the way in, as sentences for the reader.
    graph: the whole graph that the papers belong to. Selecting papers leaves it whole.
    """

    papers: pd.DataFrame
    citations: np.ndarray
    name: str = ""
    notes: tuple[str, ...] = ()
    graph: Graph | None = None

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

    def to_long(self) -> pd.DataFrame:
        """The long table: one row per paper and year, up to the corpus's last known year.

        A paper with no complete year keeps one row, with an unknown count.
        """
        years = self.years
        listed = years <= years[self.known].max(initial=0)
        listed[:, 0] = True
        rows = np.nonzero(listed)[0]
        table = self.papers.iloc[rows].reset_index()
        table.insert(1, "published", table.pop("published"))
        table.insert(2, "year", years[listed])
        table.insert(3, "citations", pd.array(self.citations[listed], dtype="Int64"))
        return table
