"""Tables with a row for each paper.

Its history is in a column for each year or age, or all in one cell, or it has only a total.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from citecurve.corpus import COUNTED, EARLIER, LATER, TOTAL
from citecurve.display.words import listing
from citecurve.errors import InputError
from citecurve.readers import names, values
from citecurve.readers.cells.table import MAX_CITATIONS, Table
from citecurve.readers.histories import (
    Histories,
    as_numbers,
    from_first,
    most,
    sum_known,
)
from citecurve.readers.layouts.long import first_age
from citecurve.readers.layouts.papers import identify, one_per_row, over_rows
from citecurve.readers.layouts.tabulating import tabulate_counts, tabulate_no_years
from citecurve.readers.openalex_work import FIRST_COUNTED_YEAR
from citecurve.readers.options import FIRST_YEAR, LAST_YEAR, PATTERNS

# Columns that lump all the years before or after the others.
BEFORE = re.compile(
    r"(?:<|≤|before|pre|prior to|up to)\W*\d{4}|\d{4} (?:and|or) (?:earlier|before)|previous years",
    re.IGNORECASE,
)
# These can mean other things too, unless they stand right before the years.
BARE_BEFORE = re.compile(r"(?:previous|prior|earlier|before)(?: years)?", re.IGNORECASE)
AFTER = re.compile(
    r"(?:>|≥|after|post)\W*\d{4}|\d{4}(?: ?\+| (?:and|or) (?:later|after))"
    r"|(?:following|later) years",
    re.IGNORECASE,
)
# A history in one cell is {2018: 2}, or else [{'year': 2018, 'cited_by_count': 2}].
YEAR_AND_COUNT = re.compile(r"(\d{4})['\"]?\s*[:=]\s*['\"]?(\d+)")
FIELD = r"['\"]{}['\"]:\s*['\"]?([^,'\"}}]+)"
# How far an average that is printed with one decimal can be off, and a little more.
ROUNDING = 0.06
# Up to this share of a year's citations may come from issues that carry the next year's date.
DATED_AHEAD = 0.03


class NumberedColumns(NamedTuple):
    """Columns of counts, each with its number. `kind` says if those are 'years' or 'ages'."""

    numbers: dict[str, int]
    kind: str


def read_papers(table: Table, skip: list[str]) -> pd.DataFrame:
    """The papers, where a single column of citations is their total."""
    return one_per_row(table, _take_total_and_date(table, skip))


def _take_total_and_date(table: Table, skip: list[str]) -> list[str]:
    """Set the table's total and date. Returns `skip`, and any column that gave the date."""
    count = table.column_for("citations")
    if count and count not in skip and table.is_count(count):
        table.roles.setdefault("total", count)
    updated = table.column_called("updateddate")
    if updated and (table.column_called("citedbycount") or "history" in table.roles):
        # An OpenAlex record changes when it is cited, so the newest one dates the whole file.
        table.counted = table.latest_date(updated)
        skip = [*skip, updated]
    return skip


# One total


def read_totals(table: Table) -> Histories:
    column = table.column_for("total", "citations")
    # Yearly columns that the user set aside only repeat the total.
    repeats = [name for name in table.columns if name != column and name.isdigit()]
    papers = read_papers(table, repeats if table.named.get("years") == "none" else [])
    if np.isnan(as_numbers(papers, TOTAL)).all():
        raise InputError(f"{table.name}: {column!r} holds no counts.")
    # Scopus leaves the count of an uncited paper empty.
    from_scopus = bool(table.column_called("citedby") and table.column_called("eid", "sourcetitle"))
    layout = f"one total for each paper, from {column!r}"
    return tabulate_no_years(table, layout, papers, export=from_scopus)


# A column for each year or age


def numbered_columns(table: Table) -> NumberedColumns:
    """The table's one set of columns that count citations by year or by age. It may be empty."""
    # Web of Science's tags X1 and Y4 are no years.
    has_tags = set(map(names.key, table.columns)) >= names.WEB_OF_SCIENCE_TAGS
    if "none" in map(table.named.get, PATTERNS) or has_tags:
        return NumberedColumns({}, "")
    single_years = [
        name for name in table.columns if not _is_lump(BEFORE, name) and not _is_lump(AFTER, name)
    ]
    candidates = [
        NumberedColumns(numbers, kind)
        for kind in PATTERNS
        for numbers in names.families(single_years, kind, table.named)
    ]
    # Numbered questions or one year's snapshot can sit beside the real history.
    histories = [each for each in candidates if each.kind == "years" and len(each.numbers) > 1]
    candidates = histories or candidates
    if len(candidates) > 1:
        examples = [repr(next(iter(each.numbers))) for each in candidates]
        raise InputError(
            f"{table.name} has more than one set of yearly columns: {listing(examples, most=10)}. "
            "Pick one with --column years=PATTERN or ages=PATTERN, where # stands for the number."
        )
    return candidates[0] if candidates else NumberedColumns({}, "")


def read(table: Table) -> Histories:
    numbers, kind = numbered_columns(table)
    columns, first, last = list(numbers), min(numbers.values()), max(numbers.values())
    if twins := list(pd.Index(columns)[pd.Index(numbers.values()).duplicated(keep=False)]):
        raise InputError(
            f"{table.name} has several columns for one year: {listing(twins, most=10)}. Keep one, "
            "or add them up."
        )
    counts = np.column_stack([table.counts(column) for column in columns])

    # The other columns that are about the counts.
    up_to_first = re.compile(rf"\d{{4}} ?[-–] ?{first - 1}")
    before = _lump_column(table, BEFORE) or _lump_column(table, up_to_first)
    neighbours = _neighbours(table, numbers)
    on_the_left = table.columns[table.columns.index(columns[0]) - 1]
    if not before and on_the_left in neighbours and BARE_BEFORE.fullmatch(on_the_left):
        before = on_the_left
    after = _lump_column(table, AFTER)
    average, subtotal = table.column_called("averageperyear"), table.column_called("subtotal")
    _find_margin(table, counts)
    if kind == "years" and "years" not in table.named:
        _ask_about_neighbours(
            table, numbers, [name for name in neighbours if name not in (before, after)]
        )
    running_years = [year for column, year in numbers.items() if names.SO_FAR.search(column)]
    if running_years and not table.counted:
        table.counted = str(running_years[0])

    papers = read_papers(table, [*columns, before, after, average, subtotal])
    years = _calendar_years(table, papers, NumberedColumns(numbers, kind))
    if before:
        papers[EARLIER] = np.fmax(table.counts(before), 0)
    if after:
        papers[LATER] = np.fmax(table.counts(after), 0)

    rows = np.repeat(np.arange(len(table)), len(columns))
    running = bool(re.search("^cum|asof", names.key(columns[0])))
    histories = tabulate_counts(
        table, "a wide table", papers, rows, years.ravel(), counts.ravel(), running=running
    )
    histories.says_yearly = names.says_yearly(columns[0])
    fullest = columns[int((counts > 0).sum(axis=0).argmax())]
    histories.as_totals = f"--column years=none --column total={fullest!r}"
    _check_row_of_sums(table, histories, columns, counts)
    if before and kind == "years":
        _place_earlier_lump(histories, first)
    if before and after and kind == "years":
        histories.layout, histories.says_yearly = "a Scopus citation overview", True
        _date_scopus(histories, last)
    elif average:
        histories.layout, histories.export = "a Web of Science citation report", True
        histories.says_yearly = True
        _date_web_of_science(table, histories, papers, average)

    empty_lumps = [lump for lump in (EARLIER, LATER) if not histories.attribute(lump, 0).any()]
    histories.papers = histories.papers.drop(columns=empty_lumps, errors="ignore")
    return histories


def _is_lump(pattern: re.Pattern[str], column: str) -> bool:
    return bool(pattern.fullmatch(column.replace("_", " ")))


def _lump_column(table: Table, pattern: re.Pattern[str]) -> str:
    return next((column for column in table.columns if _is_lump(pattern, column)), "")


def _neighbours(table: Table, numbers: dict[str, int]) -> list[str]:
    """The other columns of whole numbers that stand among the yearly ones, or right beside them."""
    places = [table.columns.index(column) for column in numbers]
    nearby = table.columns[max(min(places) - 1, 0) : max(places) + 2]
    taken = {*numbers, *table.roles.values()}
    return [column for column in nearby if column not in taken and table.is_count(column)]


def _ask_about_neighbours(table: Table, numbers: dict[str, int], neighbours: list[str]) -> None:
    """Counts for a year that the others lack, under a name that says more, may be citations too."""
    whole_years = {year for name, year in numbers.items() if not names.SO_FAR.search(name)}
    missing_years = set(range(min(numbers.values()) - 1, max(numbers.values()) + 2)) - whole_years
    for column in neighbours:
        for year in missing_years.intersection(map(int, re.findall(r"\d{4}", column))):
            pattern = re.sub(r"\d{4}", "#", next(iter(numbers)), count=1)
            raise InputError(
                f"{table.name}: does {column!r} count citations, like the years beside it? If so, "
                f"give {year} one column, named like them, with (YTD) after it if the year had not "
                f"ended. If not, add --column years={pattern!r}."
            )


def _find_margin(table: Table, counts: np.ndarray) -> None:
    """A column such as 'Sum' is the total if it has most rows' sums, or their last counts."""
    column = table.column_called(*names.SUMS)
    if not column or table.column_for("total", "citations") or "total" in table.named:
        return
    if table.is_count(column):
        margin = table.counts(column)
        if most((margin == sum_known(counts)) | (margin == counts[:, -1])):
            table.roles["total"] = column


def _calendar_years(table: Table, papers: pd.DataFrame, columns: NumberedColumns) -> np.ndarray:
    """(papers, columns) the year of each count."""
    numbers = np.tile(np.array(list(columns.numbers.values()), np.float32), (len(table), 1))
    if columns.kind == "years":
        return numbers
    youngest = min(columns.numbers, key=lambda column: columns.numbers[column])
    ages = numbers - first_age(table, youngest, numbers)
    return ages + papers["published"].to_numpy(np.float32)[:, None]


def _check_row_of_sums(
    table: Table, histories: Histories, columns: list[str], counts: np.ndarray
) -> None:
    for column, summed in zip(columns, sum_known(counts, axis=0), strict=True):
        stated = values.whole(table.sums.get(column, ""), table.decimal)
        if not np.isnan(stated) and stated != summed:
            histories.remark(
                f"The row of totals has {stated:,.0f} for {column}, and the papers have "
                f"{summed:,.0f}. So rows were removed or added after the totals were made."
            )
            return


def _place_earlier_lump(histories: Histories, first_year: int) -> None:
    """A lump of none makes its years zero, and one from before publication belongs at age 0."""
    lump, published = histories.attribute(EARLIER).copy(), histories.published
    histories.counts[np.ix_(lump == 0, histories.years < first_year)] = 0

    young = np.flatnonzero((published >= first_year) & (published <= histories.years[-1]))
    age_zero = published[young] - histories.start
    has_count = histories.counts[young, age_zero] >= 0
    young, age_zero = young[has_count], age_zero[has_count]
    histories.counts[young, age_zero] += lump[young]
    lump[young] = 0

    histories.papers[EARLIER] = lump


def _date_scopus(histories: Histories, last_year: int) -> None:
    """The last column is partial, unless later citations are more than a few dated ahead."""
    later = histories.attribute(LATER).sum()
    in_last_year = sum_known(histories.counts, axis=0)[last_year - histories.start]
    if later <= in_last_year * DATED_AHEAD:
        histories.export = True
    elif COUNTED not in histories.papers:
        # A larger lump holds several years, and nothing says how many.
        histories.papers[COUNTED] = str(last_year + 1) if later <= 1.5 * in_last_year else np.nan


def _date_web_of_science(
    table: Table, histories: Histories, papers: pd.DataFrame, average: str
) -> None:
    """Its average is the total over the years from publication to the export, both included."""
    per_year = table.apply(average, lambda cell: values.number(cell, table.decimal or ","))
    total = as_numbers(papers, TOTAL)
    span = np.fmax(total / np.where(per_year > 0, per_year, np.nan), 1).round()
    # An average that no whole number of years gives is not the database's own.
    fits = (per_year > 0) & (abs(total / span - per_year) < ROUNDING)
    years_of_export = (papers["published"] + span - 1)[fits].dropna()
    if len(years_of_export) and COUNTED not in papers:
        histories.papers[COUNTED] = f"{years_of_export.mode().max():.0f}"


# A whole history in one cell, as OpenAlex and Google Scholar give it


def read_nested(table: Table) -> Histories:
    # OpenAlex's CSV has the years in one column, and their counts in a second.
    column, second = table.roles["history"], table.column_called("countsbyyearcitedbycount")
    is_openalex = names.key(column).startswith("countsbyyear")
    # R's `unnest` gives each year a row of its own.
    if second and table.is_count(column) and _papers_repeat(table):
        paper_of_row, papers = over_rows(table, column, _take_total_and_date(table, [second]))
    else:
        paper_of_row, papers = np.arange(len(table)), read_papers(table, [column, second])

    entries = []
    second_cells = table.text(second) if second else [None] * len(table)
    for row, (cell, second_cell) in enumerate(zip(table.text(column), second_cells, strict=True)):
        history = _parse_history(cell, second_cell)
        if history is None:
            table.refuse(column, cell, "is not a list of years with their citations.")
        entries += [(row, year, count) for year, count in history.items()]
    rows, years, counts = np.array(entries, int).reshape(-1, 3).T
    if not entries and _histories_were_not_exported(table, papers):
        return tabulate_no_years(table, "one total for each paper", papers)
    rows = paper_of_row[rows]
    layout = "OpenAlex works" if is_openalex else "a history for each paper"
    # These names are the databases' own. Under any other, the history may have been typed.
    export = is_openalex or names.key(column) == "citesperyear"
    histories = tabulate_counts(
        table, layout, papers, rows, years, counts, exhaustive=True, export=export
    )

    # A year is left out if it has no citation. A whole history may be, if it was not asked for.
    listed = histories.known
    has_history = listed.any(axis=1) | (histories.attribute(TOTAL, 0) == 0)
    uncited = ~listed
    if is_openalex:
        # It lists no early years, so an old paper's history may well be empty.
        has_history |= histories.published < FIRST_COUNTED_YEAR
        uncited &= from_first(listed) | (histories.years >= FIRST_COUNTED_YEAR)
    histories.counts[has_history[:, None] & uncited] = 0
    return histories


def _papers_repeat(table: Table) -> bool:
    paper_of_row = identify(table, "").codes
    return paper_of_row.min() >= 0 and paper_of_row.max() + 1 < len(table)


def _histories_were_not_exported(table: Table, papers: pd.DataFrame) -> bool:
    """Of a table with only empty histories. A date shows that an old paper's may truly be empty."""
    if TOTAL not in papers:
        return False
    is_recent = papers["published"] >= FIRST_COUNTED_YEAR
    return COUNTED not in papers or bool((papers[TOTAL][is_recent] > 0).any())


def _parse_history(cell: str, second_cell: str | None) -> dict[int, int] | None:
    """{year: count} from one cell, or from two cells of numbers between bars. None if unclear."""
    if second_cell is not None:
        year_texts, count_texts = re.findall(r"[^|\s]+", cell), re.findall(r"[^|\s]+", second_cell)
    elif "year" in cell:
        year_texts = re.findall(FIELD.format("year"), cell)
        count_texts = re.findall(FIELD.format("cited_by_count"), cell)
    else:
        pairs = YEAR_AND_COUNT.findall(cell)
        year_texts, count_texts = [year for year, _ in pairs], [count for _, count in pairs]

    years = [values.whole(text, ".") for text in year_texts]
    counts = [values.whole(text, ".") for text in count_texts]
    if len(years) != len(counts) or (not years and re.search(r"\d", cell)):
        return None
    if not all(FIRST_YEAR <= year <= LAST_YEAR for year in years):
        return None
    if not all(0 <= count <= MAX_CITATIONS for count in counts):
        return None
    return dict(zip(map(int, years), map(int, counts), strict=True))
