"""Which rows are one paper.

A DOI or an id is evidence of that. A title or a label is only a name, and rows that share one are
one paper only if nothing else tells them apart.

A table of papers here is indexed by file and row, and has the column `paper_id`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from citecurve.corpus import COMPLETE, COUNTED, LUMPS, TOTAL
from citecurve.errors import InputError
from citecurve.readers import names, values
from citecurve.readers.cells.table import describe_places
from citecurve.readers.histories import SOME, as_numbers, as_text

# With no id or DOI, these tell one "Editorial" from the next.
REFERENCE = (
    "title",
    "published",
    "journal",
    "volume",
    "issue",
    "pages",
    "beginningpage",
    "pagestart",
)
# Unlike "Editorial" or "Book review", a title with this many letters hardly ever recurs in a year.
LONG_TITLE = 30
ROW_NUMBER = re.compile(r"(?:column|unnamed)\d+|gsrank|index|row|no|#|")
# How each database's ids start. Web of Science has several indexes, and names one in each id.
DATABASE_ID = re.compile(
    r"(?P<scopus>2-[sS]2\.0-)|(?P<dimensions>pub\.\d)|(?P<lens>\d{3}(?:-\d{3}){3}-)"
    r"|(?P<openalex>W\d{7})|(?P<web_of_science>(?!PMID|DOI)[A-Z]{3,}:)"
)
# A column that says where each row of a stacked sheet is from: its name, and its cells.
DATABASE_COLUMN = "source|database|^db$"
DATABASE_NAME = re.compile(
    "scopus|wos|webofscience|(?:google)?scholar|semanticscholar|openalex|dimensions|lens|crossref"
)
# 'Doe et al.' and 'Doe2019' are labels that someone chose, and may fit several papers.
LABEL = re.compile(r"\s|^[^\W\d_]{2,}[\W_]*(?:(?:19|20)\d\d[a-z]?)?$")
# The columns that lead to a paper's own page.
LINK = re.compile(r"(?:article|paper|pub)?(?:url|uri|link)|bibcode|handle|arxiv(?:id)?")


def differ(one: pd.Series, other: pd.Series) -> np.ndarray:
    """Row by row, whether both have a value and the two differ by more than spelling."""
    are_alike = _are_one_title if one.name == "title" else _mean_the_same
    pairs = zip(map(values.to_text, one), map(values.to_text, other), strict=True)
    return np.array([bool(a and b and a != b) and not are_alike(a, b) for a, b in pairs], bool)


def _mean_the_same(one: str, other: str) -> bool:
    return values.meaning(one) == values.meaning(other)


def _are_one_title(one: str, other: str) -> bool:
    """A title may lack its subtitle, or be cut short."""
    shorter, longer = sorted(map(values.fold, (one, other)), key=len)
    return longer.startswith(shorter)


def number_papers(
    rows: pd.DataFrame, counts: np.ndarray, printed: Collection[str] = ()
) -> np.ndarray:
    """(rows,) the number of each row's paper, in order of appearance.

    Each row gets a key: its DOI, else its id, else that of a row of the same name, else its place.
    printed: the files that are citecurve's long tables.
    """
    ids = pd.Series(as_text(rows, "paper_id"), dtype=object)
    repeated = ids[ids.duplicated(keep=False)]
    labels = repeated[repeated.map(LABEL.search).notna()].reindex(ids.index)
    keys = ids.where((ids != "") & labels.isna())
    if "doi" in rows:
        keys = _keys_by_doi(rows, keys, printed).astype(object)
    keys = _keys_across_databases(rows, keys, ids, printed)
    if keys.isna().any():
        keys = _keys_by_name(rows, counts, keys, _names(rows, labels))
    numbers, _ = pd.factorize(_or_place(keys))
    return numbers


def _or_place(keys: pd.Series) -> pd.Series:
    """Each row's key, or else its position, which no other row shares."""
    return keys.where(keys.notna(), keys.index.to_series())


def _keys_by_doi(rows: pd.DataFrame, ids: pd.Series, printed: Collection[str]) -> pd.Series:
    """Each row's DOI, else its id. Records that are evidently two stay two, whatever their DOIs."""
    dois = pd.Series([cell if cell.startswith("10.") else None for cell in as_text(rows, "doi")])
    if ids.notna().any():
        # Only one of the rows with an id need give its DOI.
        dois = dois.groupby(ids).transform("first").combine_first(dois)
    shared = dois[dois.notna() & dois.duplicated(keep=False)]
    if shared.empty:
        return dois.combine_first(ids)

    # One source has several records with a DOI if it gives them their own ids, or their own titles.
    files = pd.Series(rows.index.get_level_values(0))[shared.index]
    databases = database_of(ids[shared.index])
    has_own_id = vary_within(ids, shared, databases) & (databases != "")
    titles = pd.Series(as_text(rows, "title"), name="title")[shared.index].map(values.fold)
    has_own_title = _have_several_titles(titles, [shared, files, databases])

    # Papers that citecurve once kept apart stay apart.
    totals = pd.Series(as_numbers(rows, TOTAL))
    differs = vary_within(totals, shared) | vary_within(titles.replace("", None), shared)
    own_ids = pd.Series(as_text(rows, "paper_id"))
    was_apart = files.isin(printed) & vary_within(own_ids, shared, files) & differs
    return dois.drop(shared.index[has_own_id | has_own_title | was_apart]).combine_first(ids)


def _keys_across_databases(
    rows: pd.DataFrame, keys: pd.Series, ids: pd.Series, printed: Collection[str]
) -> pd.Series:
    """Two databases' ids tell nothing apart, so there a title and a year make one paper.

    A short title needs the same journal and first author too. A file counts as a database if it
    has other ids, or none, or if citecurve printed it. So does each name in a column of databases.
    """
    databases, files = database_of(ids), rows.index.get_level_values(0)
    named = named_databases(rows)
    sources = databases.where(databases != "", files) + named
    sources = sources.mask(files.isin(printed), files)
    if sources.nunique() < 2:
        return keys
    titles, journals = _folded(rows, "title"), _folded(rows, "journal")
    is_long = titles.str.len() >= LONG_TITLE
    # Of the authors, databases spell only the first letters alike.
    more = journals + "|" + _folded(rows, "authors").str[:2]
    name = titles + "|" + as_text(rows, "published") + "|" + more.mask(is_long, "")
    # A name that one database has twice is no evidence.
    is_unique = ~pd.MultiIndex.from_arrays([name, sources]).duplicated(keep=False)
    name = name.where(is_unique & (titles != "") & (is_long | (journals != "")))

    # A row with no DOI takes its namesake's DOI, or else its namesake's id in a database.
    dois = keys.where(keys.str.startswith("10.", na=False))
    their_doi = dois.groupby(name).transform("first")
    their_id = keys.where(databases != "").groupby(name).transform("first")
    keys = dois.combine_first(their_doi).combine_first(their_id).combine_first(keys)
    # In a sheet that stacks two databases, neither row need have an id.
    return keys.combine_first(name.where(named != ""))


def _folded(rows: pd.DataFrame, column: str) -> pd.Series:
    codes, texts = pd.factorize(as_text(rows, column))
    return pd.Series(np.array(list(map(values.fold, texts)), dtype=object)[codes], dtype=object)


def database_of(ids: pd.Series) -> pd.Series:
    """The database that each id is from, or ''."""
    matches = map(DATABASE_ID.match, ids.fillna(""))
    return pd.Series([match.lastgroup if match else "" for match in matches], ids.index)


def named_databases(rows: pd.DataFrame) -> pd.Series:
    """Each row's database, if a column such as 'Source' names several and nothing else, or ''."""
    for column in rows:
        if re.search(DATABASE_COLUMN, names.key(column)):
            cells = _folded(rows, column)
            distinct = set(cells) - {""}
            if len(distinct) > 1 and all(map(DATABASE_NAME.fullmatch, distinct)):
                return cells
    return pd.Series("", range(len(rows)), dtype=object)


def _have_several_titles(titles: pd.Series, groups: list[pd.Series]) -> pd.Series:
    longest = titles[titles.map(len).groupby(groups).transform("idxmax")]
    return pd.Series(differ(titles, longest), titles.index).groupby(groups).transform("any")


def vary_within(cells: pd.Series, *groups: pd.Series) -> pd.Series:
    """For the rows that `groups` have: whether their group has several values among `cells`."""
    return cells[groups[0].index].groupby(list(groups)).transform("nunique") > 1


def _names(rows: pd.DataFrame, labels: pd.Series) -> pd.Series:
    """Each row's label and year, else its title, year, journal and pages. Missing with neither."""
    parts = [as_text(rows, column) for column in rows if names.key(column) in REFERENCE]
    references = pd.Series(["|".join(map(values.fold, row)) for row in zip(*parts, strict=True)])
    references = references.astype(object).where(as_text(rows, "title") != "")
    return (labels.fillna("") + "|" + as_text(rows, "published")).where(labels.notna(), references)


def _keys_by_name(
    rows: pd.DataFrame, counts: np.ndarray, keys: pd.Series, row_names: pd.Series
) -> pd.Series:
    """A row with no key takes that of a namesake from which nothing tells it apart."""
    is_shared = row_names.isin(row_names[keys.isna()].dropna()) & row_names.duplicated(keep=False)
    places = np.flatnonzero(is_shared)
    if not len(places):
        return keys
    # From here on, a row is one of these namesakes, and `places` gives its place among all rows.
    namesakes, groups = rows.iloc[places], row_names[is_shared].to_numpy()
    files = namesakes.index.get_level_values(0).to_numpy()
    links, marks = _distinguishing_marks(namesakes, counts[places], [files, groups])

    new_keys = _or_place(keys).to_numpy(dtype=object, copy=True)
    has_key = keys.notna().to_numpy()[places]
    papers_by_name: dict[str, list[int]] = defaultdict(list)
    # The rows with keys go first, so that the others can find them.
    for row in np.argsort(~has_key, kind="stable"):
        earlier = [] if has_key[row] else papers_by_name[groups[row]]
        alike = [other for other in earlier if _agree(links[row], links[other])]
        same = [other for other in alike if _agree(marks[row], marks[other])]
        # Another file may describe the same paper differently. Merging says if that matters.
        same = same or [other for other in alike if files[other] != files[row]]
        if same:
            new_keys[places[row]] = new_keys[places[same[0]]]
        else:
            papers_by_name[groups[row]].append(row)

    are_several = pd.Series(new_keys[places]).groupby([files, groups]).transform("nunique") > 1
    in_doubt = are_several & (as_text(namesakes, "paper_id") == "") & ~np.any(links, axis=1)
    _refuse_many_namesakes(namesakes.index[in_doubt], groups[in_doubt], len(rows))
    return pd.Series(new_keys, dtype=object)


def _refuse_many_namesakes(places: pd.Index, titles: np.ndarray, all_rows: int) -> None:
    """Different papers can share a title, but not most of them."""
    if len(titles) > all_rows / 2 and len(set(titles)) >= SOME:
        raise InputError(
            f"Most titles are listed several times, with differences, as in "
            f"{describe_places(places[titles == titles[0]])}. Keep one row for each paper. If each "
            "row is a paper of its own, add --column title=none."
        )


def _distinguishing_marks(
    rows: pd.DataFrame, counts: np.ndarray, namesakes: list[np.ndarray]
) -> tuple[list[list[int]], list[list[int]]]:
    """For each row, as `_meanings`: its links, and all else that can tell it from a namesake."""
    # Each count is raised by one, so that 0 can stand for a blank.
    citations = np.column_stack([_meanings(rows, TOTAL), np.nan_to_num(counts + 1)])
    columns = about_papers(rows, but=[COUNTED, COMPLETE, *LUMPS])
    links = [_meanings(rows, column) for column in columns if LINK.fullmatch(names.key(column))]

    # A paper may be listed for each of its authors or units. Such rows have the same citations,
    # which shows it if the title is long, or if it is the file's habit.
    totals = np.fmax(as_numbers(rows, TOTAL), pd.DataFrame(counts).sum(axis=1, min_count=1))
    by_name = totals.groupby(namesakes)
    differs = by_name.transform("nunique") > 1
    agrees = (by_name.transform("size") > 1) & (by_name.transform("min") > 0) & ~differs
    is_first = by_name.cumcount() == 0
    is_habit = (agrees & is_first).sum() >= max(SOME, (differs & is_first).sum() + 1)
    is_long = _folded(rows, "title").str.len() >= LONG_TITLE
    is_member = is_habit | (agrees & is_long)
    # With both signs, other citations make no other paper. Merging asks which count is right.
    citations[is_habit & is_long] = 0
    attributes = [np.where(is_member, 0, _meanings(rows, column)) for column in columns]
    # A column of blanks lets a table with no links be stacked too.
    blanks = np.zeros(len(rows))
    return (
        np.column_stack([blanks, *links]).tolist(),
        np.column_stack([citations, *attributes]).tolist(),
    )


def about_papers(rows: pd.DataFrame, but: Iterable[str]) -> list[str]:
    """The columns that describe a paper, which its id and the number of its row do not."""
    columns = rows.columns.drop(["paper_id", *but], errors="ignore")
    return [column for column in columns if not ROW_NUMBER.fullmatch(names.key(column))]


def _meanings(rows: pd.DataFrame, column: str) -> np.ndarray:
    """(rows,) numbers that are equal where the cells differ only in spelling, and 0 for a blank."""
    codes, texts = pd.factorize(as_text(rows, column))
    meaning = values.fold if column == "title" else values.meaning
    meanings = np.array([meaning(text) if text else None for text in texts], dtype=object)
    return pd.factorize(meanings)[0][codes] + 1


def _agree(one: list[int], other: list[int]) -> bool:
    return all(a == b or not a or not b for a, b in zip(one, other, strict=True))
