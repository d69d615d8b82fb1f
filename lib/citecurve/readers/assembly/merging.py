"""One row for each paper, however many rows and files list it. `matching` says which those are."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from citecurve.corpus import COMPLETE, COUNTED, EARLIER, LATER, LUMPS, TOTAL
from citecurve.errors import InputError
from citecurve.readers import names, values
from citecurve.readers.assembly import matching
from citecurve.readers.cells.table import describe_places
from citecurve.readers.histories import SOME, as_numbers, as_text, sum_with_lumps

# Where two rows differ in one of these, the first simply wins.
SPELLED_MANY_WAYS = ("authors", "journal", "month", "references", "team_size", COUNTED, COMPLETE)
# The names of a column that says which database a row is from, or that each spells its own way.
DATABASE = re.compile(f"{matching.DATABASE_COLUMN}|paperid|title|authors|journal|url|link")


def stack_papers(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """The papers of several files, where one's `Outcome` is another's `outcome`."""
    first_spellings: dict[str, str] = {}
    aligned = []
    for frame in frames:
        renamed = {column: first_spellings.get(names.key(column), column) for column in frame}
        stay_distinct = len(set(renamed.values())) == len(renamed)
        aligned.append(frame.rename(columns=renamed) if stay_distinct else frame)
        first_spellings = {names.key(column): column for column in frame} | first_spellings
    return pd.concat(aligned)


def merge_papers(rows: pd.DataFrame, leave_out: bool = False) -> pd.DataFrame:
    """Like `merge`, for rows with no counts."""
    no_counts = np.empty((len(rows), 0))
    paper_of_row = matching.number_papers(rows, no_counts)
    rows, _, _ = with_best_records(rows, no_counts, paper_of_row, leave_out)
    papers, _ = merge(rows, no_counts, paper_of_row)
    return papers


def merge(
    rows: pd.DataFrame, counts: np.ndarray, paper_of_row: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """Give every paper an id, and join the rows of one paper, and their counts, if they agree.

    A blank or an unknown year agrees with anything. `counts` are (rows, ages).
    """
    papers = rows.assign(paper_id=rows["paper_id"].where(rows["paper_id"] != ""))
    if paper_of_row.max() + 1 < len(rows):
        papers = _without_spare_lumps(papers, counts, paper_of_row)
        _refuse_lumps_over_listed_years(papers, counts, paper_of_row)
        counts = _merge_counts(papers, counts, paper_of_row)
        papers = _with_rest_of_totals(_merge_attributes(papers, paper_of_row), counts)
    return papers.assign(paper_id=_give_ids(papers)), counts


# Two databases' records of one paper


def with_best_records(
    rows: pd.DataFrame, counts: np.ndarray, paper_of_row: np.ndarray, leave_out: bool
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The rows and counts once each paper's best record stands, and the superseded rows.

    The best has yearly counts, if any has. It is the most cited, as each database misses some.
    """
    repeated = np.flatnonzero(np.bincount(paper_of_row)[paper_of_row] > 1)
    if not len(repeated):
        return rows, counts, repeated[:0]
    citations = np.fmax(as_numbers(rows, TOTAL), np.nansum(counts, axis=1))
    has_years = ~np.isnan(counts).all(axis=1)
    merit = citations + has_years * (citations.max() + 1)
    best = pd.Series(merit).groupby(paper_of_row).transform("idxmax").to_numpy(dtype=int)
    superseded = repeated[_are_superseded(rows, counts, repeated, best[repeated], leave_out)]

    source = np.arange(len(rows))
    source[superseded] = best[superseded]
    agreed = rows.iloc[source].set_axis(rows.index)
    # A trait that only the other record has is still the paper's.
    for column in matching.about_papers(rows, but=[COUNTED, COMPLETE, TOTAL, *LUMPS]):
        agreed[column] = agreed[column].where(agreed[column].notna(), rows[column].array)
    return agreed, counts[source], superseded


def _are_superseded(
    rows: pd.DataFrame, counts: np.ndarray, these: np.ndarray, best: np.ndarray, leave_out: bool
) -> np.ndarray:
    """(these,) True where a row and the `best` of its paper are two databases' records.

    Rows that differ only in their counts are not: one of them is mistyped.
    """

    def differs(column: str) -> np.ndarray:
        return matching.differ(rows[column].iloc[these], rows[column].iloc[best])

    numbers = np.column_stack([as_numbers(rows, TOTAL), counts])
    has_own_counts = (np.abs(numbers[these] - numbers[best]) > 0).any(axis=1)
    databases = matching.database_of(rows["paper_id"]).to_numpy()
    has_own_id = (databases[these] != "") & differs("paper_id")
    # One of the two may have no id at all.
    has_own_id |= (databases[these] != databases[best]) & has_own_counts
    named = matching.named_databases(rows).to_numpy()
    has_own_database = named[these] != named[best]
    # With its own year too, a row might be another year of the paper's history.
    may_be_record = (as_text(rows, "doi")[these] != "") & ~has_own_id & ~differs("published")

    # A column such as 'Source' tells records apart, even those that happen to count alike.
    is_record = np.zeros(len(these), bool)
    for column in ["paper_id", *matching.about_papers(rows, but=["published", TOTAL, *LUMPS])]:
        if leave_out or DATABASE.search(names.key(column)):
            is_told_apart = may_be_record & differs(column)
            is_record |= is_told_apart & (is_told_apart & has_own_counts).any()
    return has_own_id | has_own_database | is_record | (has_own_counts & leave_out)


# Rows that agree


def _without_spare_lumps(
    rows: pd.DataFrame, counts: np.ndarray, paper_of_row: np.ndarray
) -> pd.DataFrame:
    """A lump in one row and its years in another would count the same citations twice.

    So of rows with the same total, one that knows every year that the others know gives the lumps.
    """
    known = pd.DataFrame(~np.isnan(counts))
    knows_all = known.sum(axis=1) == known.groupby(paper_of_row).transform("max").sum(axis=1)
    another_knows_more = ~knows_all & knows_all.groupby(paper_of_row).transform("any")
    totals = pd.Series(as_numbers(rows, TOTAL))
    totals_agree = totals.notna() & ~matching.vary_within(totals, pd.Series(paper_of_row))
    # A row with no count at all says nothing about lumps either.
    is_blank = (
        totals.isna() & ~known.any(axis=1) & totals.notna().groupby(paper_of_row).transform("any")
    )
    is_spare = ((totals_agree & another_knows_more) | is_blank).to_numpy()
    columns = rows.columns.intersection([*LUMPS, COUNTED])
    return rows.assign(**{column: rows[column].mask(is_spare) for column in columns})


def _refuse_lumps_over_listed_years(
    rows: pd.DataFrame, counts: np.ndarray, paper_of_row: np.ndarray
) -> None:
    # A lump stands for the unknown years at its own end of the history.
    for lump, from_its_end in ((EARLIER, counts), (LATER, counts[:, ::-1])):
        years = pd.Series(np.logical_and.accumulate(np.isnan(from_its_end), axis=1).sum(axis=1))
        another_lists_some = (years > years.groupby(paper_of_row).transform("min")).to_numpy()
        clash = another_lists_some & (as_numbers(rows, lump) > 0)
        if clash.any():
            what = f"one has {lump} for years that another lists"
            raise _disagreement(rows, paper_of_row, int(clash.argmax()), what)


def _merge_counts(rows: pd.DataFrame, counts: np.ndarray, paper_of_row: np.ndarray) -> np.ndarray:
    merged = pd.DataFrame(counts).groupby(paper_of_row).first().to_numpy(dtype=float, copy=True)
    clash = np.abs(counts - merged[paper_of_row]) > 0
    if clash.any():
        row, age = np.argwhere(clash)[0]
        year, first_count = rows["published"].iloc[row] + age, merged[paper_of_row[row], age]
        what = f"{year} has {first_count:.0f} and {counts[row, age]:.0f} citations"
        raise _disagreement(rows, paper_of_row, row, what)
    return merged


def _merge_attributes(rows: pd.DataFrame, paper_of_row: np.ndarray) -> pd.DataFrame:
    """Each paper's first value in each column, indexed like its first row."""
    merged = rows.groupby(paper_of_row).first()
    repeated = np.flatnonzero(np.bincount(paper_of_row)[paper_of_row] > 1)
    columns = matching.about_papers(rows, but=SPELLED_MANY_WAYS)
    # Authors who come one to a row are a paper's members, and no spellings of one list.
    if "authors" in rows and not any(";" in cell for cell in as_text(rows, "authors")):
        columns.append("authors")
    people = pd.Series(as_text(rows, "authors"))
    is_one_per_author = matching.vary_within(people, pd.Series(paper_of_row)).to_numpy()
    for column in columns:
        first_values = merged[column].iloc[paper_of_row[repeated]]
        clashes = repeated[matching.differ(rows[column].iloc[repeated], first_values)]
        if not len(clashes):
            continue
        cells = pd.Series(as_text(rows, column))
        is_intended = len(set(paper_of_row[clashes])) >= SOME or is_one_per_author[clashes].all()
        if column == "authors" or (is_intended and _may_list_members(column, cells)):
            filled = cells != ""
            merged[column] = cells[filled].groupby(paper_of_row[filled]).unique().map("; ".join)
            continue
        row = clashes[0]
        first_value = values.to_text(merged[column].iloc[paper_of_row[row]])
        what = f"{column!r} is {first_value!r} and {cells[row]!r}"
        raise _disagreement(rows, paper_of_row, row, what)
    _, first_rows = np.unique(paper_of_row, return_index=True)
    return merged.set_axis(rows.index[first_rows])


def _with_rest_of_totals(papers: pd.DataFrame, counts: np.ndarray) -> pd.DataFrame:
    """What one row's total has beyond another's years belongs to the unknown years before them."""
    rest = as_numbers(papers, TOTAL) - sum_with_lumps(papers, counts)
    starts_late = np.isnan(counts[:, :1]).any(axis=1)
    if not (is_earlier := starts_late & (rest > 0)).any():
        return papers
    earlier = as_numbers(papers, EARLIER, 0) + np.where(is_earlier, rest, 0)
    return papers.assign(**{EARLIER: earlier})


def _may_list_members(column: str, cells: pd.Series) -> bool:
    """A department lists a paper once for each member, and then all their names and units stay."""
    if column in ("published", "doi", "title") or "citations" in column:
        return False
    is_yes_or_no = {"yes", "no"} <= set(map(values.side, set(cells)))
    return not is_yes_or_no


def _disagreement(rows: pd.DataFrame, paper_of_row: np.ndarray, row: int, what: str) -> InputError:
    same = rows[paper_of_row == paper_of_row[row]]
    remedy = "Correct one, or give different papers their own ids and DOIs."
    totals_differ = same.filter([TOTAL]).nunique().gt(1).any()
    if ("citations" in what or totals_differ) and same["published"].nunique() <= 1:
        remedy += " To keep only the row with the most citations, add --leave-out."
    if same.index.get_level_values(0).nunique() > 1:
        remedy += " If one file only describes the papers, give that one with --traits FILE."
    elif same["published"].notna().any():
        columns = {"id": "paper_id", "doi": "doi", "title": "title"}
        roles = [role for role, name in columns.items() if _is_repeated(as_text(same, name))]
        options = " ".join(f"--column {role}=none" for role in roles)
        remedy += f" If each row is a paper of its own, add {options}."
    return InputError(
        f"{describe_places(same.index)} are one paper, but disagree: {what}. {remedy}"
    )


def _is_repeated(cells: np.ndarray) -> bool:
    filled = [values.fold(cell) for cell in cells if cell]
    return len(set(filled)) < len(filled)


def _give_ids(papers: pd.DataFrame) -> pd.Series:
    """A paper's own id, else its DOI, else its title, else its number in its file."""
    had_none = papers["paper_id"].isna().to_numpy()
    is_shared = papers["paper_id"].duplicated(keep=False).to_numpy()
    if not (had_none | is_shared).any():
        return papers["paper_id"]
    ids = np.full(len(papers), "", object)
    for column in ("paper_id", "doi", "title"):
        ids[ids == ""] = as_text(papers.filter([column])[ids == ""], column)
    files, nameless = papers.index.get_level_values(0), np.flatnonzero(ids == "")
    numbers, has_several_files = papers.groupby(level=0).cumcount().to_numpy(), files.nunique() > 1
    for row, file in zip(nameless, files[nameless], strict=True):
        ids[row] = f"{Path(file).stem if has_several_files else 'paper'} {numbers[row] + 1}"

    # Equal titles or labels are told apart by their years, and then by a count.
    namesakes = (had_none | is_shared) & pd.Index(ids).duplicated(keep=False)
    ids[namesakes] += " (" + as_text(papers[namesakes], "published") + ")"
    copies: Counter[str] = Counter()
    for row in np.flatnonzero(pd.Index(ids).duplicated()):
        copies[ids[row]] += 1
        ids[row] += f" {copies[ids[row]] + 1}"
    return pd.Series(list(ids), papers.index)
