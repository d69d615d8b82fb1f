"""Who the papers of a table are, and what it says about each. Every layout needs both."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from citecurve.corpus import COMPLETE, COUNTED, LUMPS, TOTAL
from citecurve.display.words import listing
from citecurve.errors import InputError
from citecurve.readers import authors, names, values
from citecurve.readers.assembly import joining, matching
from citecurve.readers.cells.table import Coded, Table
from citecurve.readers.histories import SMALL_PART, SOME, most
from citecurve.readers.layouts.tabulating import ROWS
from citecurve.readers.options import FIRST_YEAR, LAST_YEAR

# Of references, or of authors.
MAX_COUNT = 20_000
# The roles that can give the year of publication, best first.
PUBLICATION = ("published", "year", "date")


# Which paper a row is about


def ids_in(table: Table, column: str) -> Coded:
    """A column of ids. All spellings of a DOI are one, and NA is none."""
    # In citecurve's own table, a paper can be called NA.
    may_be_missing = not (table.has_our_columns and column == "paper_id")

    def canonical(cell: str) -> str:
        if doi := values.doi(cell):
            return doi
        if may_be_missing and values.is_missing(cell):
            return ""
        return cell.removeprefix("https://openalex.org/")

    if column not in table.ids:
        cells = table.coded(column)
        ids = list(map(canonical, cells.texts))
        table.ids[column] = cells if ids == cells.texts else Coded(cells.codes, ids).merged()
    return table.ids[column]


def identify(table: Table, published: str) -> Coded:
    """Which paper each row is about, as codes into the papers' ids.

    A row that names no paper has the code -1. A paper that is known by its title, and by its year
    in the column `published`, has the id ''.
    """
    columns = [table.roles[role] for role in ("cited", "id", "doi") if role in table.roles]
    if len(columns) > 1 and _numbers_rows(table, columns[0], beside=columns[1]):
        del columns[0]
    if columns and "" not in ids_in(table, columns[0]).texts:
        return ids_in(table, columns[0])

    # Each row takes the first identifier that it has. Each column's codes follow the last one's.
    paper_of_row = np.full(len(table), -1)
    ids: list[str] = []
    for column in columns:
        codes, texts = ids_in(table, column)
        is_filled = (np.array(texts, dtype=object) != "")[codes]
        paper_of_row = np.where((paper_of_row < 0) & is_filled, codes + len(ids), paper_of_row)
        ids = ids + texts
    if title := table.column_for("title"):
        # Titles repeat, so a paper without an id is a title and a year.
        years = _years_of_titles(table, title, published) if published else 0
        pairs, _ = pd.factorize(table.coded(title).codes.astype(int) * len(table) + years)
        has_title = table.text(title) != ""
        # Only one of a paper's rows need give its id, if no namesake has another.
        of_title = pd.Series(paper_of_row).where(has_title & (paper_of_row >= 0)).groupby(pairs)
        the_only_id = of_title.transform("first").where(of_title.transform("nunique") == 1, -1)
        paper_of_row = np.where(paper_of_row < 0, the_only_id, paper_of_row).astype(int)
        paper_of_row = np.where((paper_of_row < 0) & has_title, pairs + len(ids), paper_of_row)

    # Number the papers anew, in the order of their first rows.
    used = pd.unique(paper_of_row[paper_of_row >= 0])
    used_ids = [ids[code] if code < len(ids) else "" for code in used]
    return Coded(pd.Index(used).get_indexer(paper_of_row), used_ids)


def _years_of_titles(table: Table, title: str, published: str) -> np.ndarray:
    """(rows,) codes of the years of publication. A blank is that of its title's last row above."""
    codes, texts = table.coded(published)
    if "" not in texts:
        return codes
    blank = texts.index("")
    given = pd.Series(codes).mask(codes == blank)
    return given.groupby(table.coded(title).codes).ffill().fillna(blank).to_numpy(dtype=int)


def _numbers_rows(table: Table, column: str, beside: str) -> bool:
    """A number that never repeats, beside a DOI that does, numbers rows and not papers."""
    numbers = ids_in(table, column).texts
    if table.has_our_columns or len(numbers) < len(table) or not all(map(str.isdigit, numbers)):
        return False
    codes, dois = ids_in(table, beside)
    rows_of_each = np.bincount(codes)[np.array(dois) != ""]
    return bool((rows_of_each > 1).any())


def varies(paper_of_row: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """(papers,) True where a paper's rows have more than one value."""
    papers = paper_of_row.max() + 1
    # Any one value of each paper. The extra place at the end takes the rows whose paper is -1.
    one_value = np.empty(papers + 1, cells.dtype)
    one_value[paper_of_row] = cells
    differs = (cells != one_value[paper_of_row]) & (paper_of_row >= 0)
    return np.bincount(paper_of_row[differs], minlength=papers) > 0


def drop_shared_id(table: Table) -> None:
    """An `id` that many titles share is an author's or a study's, and stays an ordinary column."""
    title = table.column_for("title", "doi")
    if not title or "id" not in table.roles or "id" in table.named:
        return
    column = table.roles["id"]
    if re.match("paper|pmid", names.key(column)):
        return
    codes, ids = ids_in(table, column)
    if len(ids) == len(table):
        _ask_if_rows_are_numbered(table, column)
        return
    id_of_row = np.where(np.array(ids, dtype=object)[codes] == "", -1, codes)
    titles, _ = pd.factorize(table.apply(title, values.fold, object))
    is_repeated = np.bincount(id_of_row[id_of_row >= 0]) > 1
    if most(varies(id_of_row, titles)[is_repeated]):
        table.notes.append(f"{column!r} is shared by different papers, so it is not their id.")
        del table.roles["id"]


def _ask_if_rows_are_numbered(table: Table, column: str) -> None:
    """Different papers can share a title and a year, but not most of them."""
    title, published = table.column_for("title"), table.column_for(*PUBLICATION)
    if not title or "doi" in table.roles or not all(map(str.isdigit, ids_in(table, column).texts)):
        return
    named = pd.DataFrame({name: table.coded(name).codes for name in (title, published) if name})
    named = named[table.text(title) != ""]
    if named.duplicated(keep=False).sum() > len(table) / 2 and named.duplicated().sum() >= SOME:
        raise InputError(
            f"In {table.name}, most titles are listed several times, each with its own {column!r}. "
            "If that only numbers the rows, add --column id=none. If each row is a paper of its "
            f"own, add --column id={column!r}."
        )


# The table of papers


def one_per_row(table: Table, skip: Collection[str] = ()) -> pd.DataFrame:
    """The papers of a table that has one in each row. The columns in `skip` are no attributes."""
    ids = [""] * len(table)
    if column := table.column_for("id"):
        codes, texts = ids_in(table, column)
        ids = [texts[code] for code in codes]
    rows = Coded(np.arange(len(table)), ids)
    return _describe(table, rows, table.column_for(*PUBLICATION), [*skip, column])


def over_rows(
    table: Table, when: str, skip: Collection[str], count: str = ""
) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's paper, and the papers, of a table with a row for each paper and time `when`.

    count: the column of counts, if a paper can have only one at a time.
    """
    dated_columns = [table.roles[role] for role in PUBLICATION if role in table.roles]
    published = next((column for column in dated_columns if column != when), "")
    rows = identify(table, published)
    if not rows.texts and table.request.options.published:
        # No row names a paper, so the whole table is about one.
        rows = Coded(np.zeros(len(table), int), [""])
    nameless = rows.codes < 0
    if nameless.any():
        raise InputError(
            f"{table.where(int(nameless.argmax()))} does not say which paper it is about. Give "
            "every row an id, DOI or title, and name the column with --column id=NAME if need be."
        )
    if count:
        rows = _split_namesakes(table, rows, when, count, published)
    papers = _describe(table, rows, published, [*skip, when, table.column_for("cited", "id")])
    papers[ROWS] = np.bincount(rows.codes)
    return rows.codes, papers


def _split_namesakes(table: Table, rows: Coded, when: str, count: str, published: str) -> Coded:
    """A name with two counts or journals at once, or two years of publication, is two papers."""
    is_name = np.array([not key or bool(matching.LABEL.search(key)) for key in rows.texts])
    if not is_name.any():
        return rows
    times = table.coded(when)
    moments, _ = pd.factorize(rows.codes.astype(np.int64) * len(times.texts) + times.codes)
    is_several = np.zeros(len(rows.texts), bool)
    for column in filter(None, [count, table.column_for("journal")]):
        has_two_values = varies(moments, table.coded(column).codes)[moments]
        is_several |= np.bincount(rows.codes, has_two_values) > 0
    if published and not any(map(values.is_missing, table.coded(published).texts)):
        is_several |= varies(rows.codes, np.nan_to_num(table.years(published)))
    is_several &= is_name
    if not is_several.any():
        return rows

    # They are told apart by the columns that stay the same within every other paper.
    marks = {"paper": rows.codes}
    for number, column in enumerate(table.columns):
        codes = table.coded(column).codes
        if column not in (when, count) and not varies(rows.codes, codes)[~is_several].any():
            marks[f"column {number}"] = np.where(is_several[rows.codes], codes, 0)
    paper_of_row = pd.DataFrame(marks).groupby(list(marks), sort=False).ngroup().to_numpy()
    _, first_rows = np.unique(paper_of_row, return_index=True)
    return Coded(paper_of_row, [rows.texts[code] for code in rows.codes[first_rows]])


def fill_published(table: Table, papers: pd.DataFrame) -> pd.DataFrame:
    """The papers, with the years that the file lacks taken from --traits or --published."""
    published, request = papers["published"].to_numpy(dtype=float, copy=True), table.request
    if request.traits is not None and np.isnan(published).any():
        years = joining.years_of_publication(papers, request.traits)
        published = np.where(np.isnan(published), years, published)
    if np.isnan(published).any() and request.options.published:
        published[np.isnan(published)] = request.use("published")
    return papers.assign(published=published)


def _describe(table: Table, rows: Coded, published: str, skip: Collection[str]) -> pd.DataFrame:
    """One row per paper, indexed by the file and row where it first appears."""
    paper_of_row, ids = rows
    first_rows = np.empty(len(ids), int)
    # Written from the last row to the first, so that each paper keeps its earliest.
    first_rows[paper_of_row[::-1]] = np.arange(len(paper_of_row))[::-1]
    stable = {table.roles[role]: name for role, name in names.STABLE.items() if role in table.roles}

    attributes: dict[str, object] = {"paper_id": ids, "published": np.full(len(ids), np.nan)}
    rows_by_column, varying = {}, []
    for column in table.columns:
        if column in skip:
            continue
        cells = ids_in(table, column) if stable.get(column) == "doi" else table.coded(column)
        chosen = _rows_with_value(table, column, cells, paper_of_row, first_rows, published)
        if chosen is None:
            varying.append(column)
            continue
        rows_by_column[column] = chosen

        name = _attribute_name(table, column, stable)
        if column == published:
            attributes["published"] = table.years(column)[chosen].astype(float)
        elif name in (*LUMPS, TOTAL, COMPLETE):
            counts = table.counts(column)[chosen]
            attributes[name] = pd.array(np.where(counts < 0, np.nan, counts), dtype="Int64")
        else:
            texts = _tidied(name, cells.texts)
            typed = _as_text(texts) if column in stable else _typed(texts, table.decimal)
            attributes[name] = typed.array.take(cells.codes[chosen])
    if varying:
        table.notes.append(f"Left out, as they differ within a paper: {listing(varying, most=10)}.")

    papers = pd.DataFrame(attributes, table.places(first_rows))
    _fill_years_from_dates(table, papers, rows_by_column)
    papers = _with_derived_attributes(table, papers, rows_by_column)
    papers.attrs["original_names"] = {name: column for column, name in stable.items()}
    papers = fill_published(table, papers)
    _fill_years_down(table, papers, published)
    return papers


def _tidied(name: str, texts: list[str]) -> list[str]:
    if name == "title":
        return list(map(values.without_markup, texts))
    return authors.standard_lists(texts) if name == "authors" else texts


def _fill_years_from_dates(
    table: Table, papers: pd.DataFrame, rows_by_column: Mapping[str, np.ndarray]
) -> None:
    """Web of Science, for one, gives no year of publication until a paper is in an issue."""
    for column in (table.column_called("earlyaccessdate", "ey"), table.column_for("date")):
        lacks_year = papers["published"].isna()
        # A bare 'Date' may be that of the count.
        if column in rows_by_column and names.key(column) != "date" and lacks_year.any():
            years = table.apply(column, values.year)[rows_by_column[column]]
            is_year = (years >= FIRST_YEAR) & (years <= LAST_YEAR)
            papers["published"] = np.where(lacks_year & is_year, years, papers["published"])


def _fill_years_down(table: Table, papers: pd.DataFrame, column: str) -> None:
    """A pivot table, like a merged cell, gives a year only in the first row of its papers."""
    years = papers["published"]
    given = years.dropna()
    is_sorted = given.is_monotonic_increasing or given.is_monotonic_decreasing
    heads_groups = years.notna().iloc[0] and len(given) >= SOME and not most(years.notna())
    if not (column and heads_groups and given.is_unique and is_sorted):
        return
    # Unlike a blank, 'n.d.' or 'in press' says that a paper has no year.
    if (table.text(column)[np.isnan(table.years(column))] == "").all():
        papers["published"] = years.ffill()
        table.notes.append("Each year of publication stands for the rows below it that have none.")


def _rows_with_value(
    table: Table,
    column: str,
    cells: Coded,
    paper_of_row: np.ndarray,
    first_rows: np.ndarray,
    published: str,
) -> np.ndarray | None:
    """(papers,) a row that gives each paper's value, since only one of its rows may have it.

    None if the column is about the rows, and not about the papers.
    """
    if len(first_rows) == len(table) or not varies(paper_of_row, cells.codes).any():
        return first_rows

    # (rows,) equal where cells mean the same, and 0 where they are blank.
    if column == published:
        meaning = np.nan_to_num(table.years(column))
    else:
        meanings = ["" if values.is_missing(cell) else values.meaning(cell) for cell in cells.texts]
        meaning = Coded(cells.codes + 1, ["", *meanings]).merged().codes
    chosen = first_rows.copy()
    filled_backwards = np.flatnonzero(meaning)[::-1]
    chosen[paper_of_row[filled_backwards]] = filled_backwards
    clashes = np.flatnonzero((meaning != meaning[chosen][paper_of_row]) & (meaning != 0))
    if not len(clashes):
        return chosen

    # A slip touches few papers. A column about years or citing works touches most.
    touched = np.bincount(paper_of_row[clashes], minlength=len(first_rows)) > 0
    is_slip = column == published or (touched.sum() == 1 and all(map(values.side, cells.texts)))
    has_several_rows = np.bincount(paper_of_row) > 1
    if not is_slip and most(touched[has_several_rows]):
        return None
    other = clashes[0]
    one = chosen[paper_of_row[other]]
    raise InputError(
        f"{table.where(one, other)} are about one paper, but {column!r} is "
        f"{cells.texts[cells.codes[one]]!r} in one and {cells.texts[cells.codes[other]]!r} in the "
        "other. Correct one, or give different papers different ids."
    )


# The names and types of attributes


def _attribute_name(table: Table, column: str, stable: Mapping[str, str]) -> str:
    name = stable.get(column) or _users_name(column)
    if table.named.get("total") == "none" and names.key(name) in names.ROLES["total"]:
        # Or else it would be taken for the total when the long table is read again.
        return name + names.AS_GIVEN
    return name


def _users_name(column: str) -> str:
    """The name of a user's column, unless it would be taken for one of the long table's."""
    for lump in LUMPS:
        if names.key(column) == names.key(lump):
            return lump
    taken = names.key(column) in map(names.key, (*names.LONG_TABLE, *names.STABLE.values()))
    return column + names.AS_GIVEN if taken else column


def _as_text(texts: list[str]) -> pd.Series:
    return pd.Series([cell or np.nan for cell in texts], dtype=object).infer_objects()


def _typed(texts: list[str], decimal: str) -> pd.Series:
    """Numbers if every value is one, else text. 007, 1E5 and 1.10 beside 1.1 are labels."""
    filled = [cell for cell in texts if not values.is_missing(cell)]
    if not filled:
        return _as_text(texts)
    decimal = decimal or values.decimal_mark(filled, "")
    numbers = {}
    for cell in filled:
        numbers[cell] = values.number(cell, decimal)
        if np.isnan(numbers[cell]) or re.match(r"0\d|\d{16}|\d+[eE]\d", cell):
            return _as_text(texts)
    fractions = [number for number in numbers.values() if number % 1]
    if len(set(fractions)) < len(fractions):
        return _as_text(texts)
    are_whole = not fractions and max(map(abs, numbers.values())) < 2**53
    dtype = "Int64" if are_whole else float
    return pd.Series([numbers.get(cell, np.nan) for cell in texts], dtype=dtype)


# Attributes that are worked out from columns


def _with_derived_attributes(
    table: Table, papers: pd.DataFrame, rows_by_column: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """The papers with `names.DERIVED`.

    A column that only shares its name with one of those is kept, with 'as given' after its name.
    rows_by_column: the row in which each column has each paper's value.
    """
    columns = {role: column for role, column in table.roles.items() if column in rows_by_column}
    derived = {COUNTED: pd.Series(table.counted, papers.index)} if table.counted else {}
    renamed: dict[str, str] = {}

    for role in names.DERIVED:
        if not (column := columns.get(role)):
            continue
        parsed = _parse_as(role, table, column, rows_by_column[column])
        if parsed is not None:
            derived[role] = parsed.set_axis(papers.index)
            if names.key(column) == names.key(role):
                renamed[column] = role
        elif role in table.named:
            raise InputError(f"{table.name}: {column!r} does not hold the papers' {role}.")

    for role in PUBLICATION:
        if not (column := columns.get(role)):
            continue
        month = _month_of_publication(table.dates(column, rows_by_column[column]), papers)
        # A date outweighs a column of months that contradicts it, unless the user named that.
        is_contradicted = (month != derived.get("month", month)).sum() > SMALL_PART * len(month)
        is_needed = "month" not in derived or is_contradicted
        if month.notna().any() and is_needed and "month" not in table.named:
            derived["month"] = month
            renamed.pop(columns.get("month", ""), None)

    for column in papers.columns.difference(list(renamed)):
        if column in names.DERIVED or names.key(column) in map(names.key, derived):
            renamed[column] = column + names.AS_GIVEN
    return papers.rename(columns=renamed).assign(**derived)


def _parse_as(role: str, table: Table, column: str, rows: np.ndarray) -> pd.Series | None:
    """Some rows of a column as a derived attribute, or None if it must mean something else."""
    codes, texts = table.coded(column)
    filled = np.array([not values.is_missing(cell) for cell in texts])
    if role == "type":
        return _as_text(texts).take(codes[rows])
    if role == COUNTED:
        dates = table.dates(column, rows)
        years, _, _ = dates.T
        if np.isnan(years[filled[codes[rows]]]).any():
            return None
        return _as_text(list(map(values.iso_date, dates)))

    numbers = np.array([values.whole(cell, ".") for cell in texts])
    if role == "month":
        _, spelled_months, _ = values.dates(texts).T
        numbers = np.where(np.isnan(numbers), spelled_months, numbers)
        # Among its months, Web of Science also has seasons, which leave the month unknown.
        is_season = np.isnan(numbers) & (spelled_months > 0).any()
        fits = ((numbers >= 1) & (numbers <= 12)) | is_season
    elif role == "references" and set(numbers[filled]) == {0, 1}:
        # That is a yes/no.
        return None
    else:
        fits = (numbers >= 0) & (numbers <= MAX_COUNT)
    return pd.Series(numbers[codes[rows]], dtype="Int64") if fits[filled].all() else None


def _month_of_publication(dates: np.ndarray, papers: pd.DataFrame) -> pd.Series:
    """The month of each date, if most dates fall in their paper's year of publication."""
    year, month, day = dates.T
    year = np.where(np.isnan(year) & (month > 0), papers["published"], year)
    agrees = year == papers["published"].to_numpy()
    # Databases put a work of which they know only the year on 1 January.
    on_new_year = (month == 1) & (day == 1)
    is_stand_in = on_new_year & (on_new_year.mean() > 1 / 5)
    known = agrees & most(agrees[year > 0]) & ~is_stand_in
    return pd.Series(np.where(known, month, np.nan), papers.index, dtype="Int64")
