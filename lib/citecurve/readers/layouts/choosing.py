"""Telling from a table's columns, and from what repeats in them, how it is laid out.

| A row is                       | Read by     |
|--------------------------------|-------------|
| a paper                        | `wide`      |
| a paper in one year            | `long`      |
| a paper at a date of counting  | `snapshots` |
| a citation                     | `lists`     |

A column's *role* is what it holds, such as `published` or `citations`. `table.roles` gives each
role its column, and `table.named` has those that the user set with `--column`.
"""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from citecurve.corpus import BESIDE_YEARLY, COUNTED, COUNTS_ARE, TOTAL
from citecurve.display.words import listing
from citecurve.errors import InputError
from citecurve.readers import accounting, names, values
from citecurve.readers.assembly import joining, matching
from citecurve.readers.cells.table import Table
from citecurve.readers.histories import SMALL_PART, Histories, most
from citecurve.readers.layouts import lists, long, snapshots, wide
from citecurve.readers.layouts.papers import drop_shared_id, identify, varies
from citecurve.readers.options import PATTERNS

# With one of these words in its name, a column about citations is not their number.
NOT_A_TOTAL = {
    *("per", "avg", "average", "mean", "rate", "ratio", "log", "self", "recent", "author"),
    *("ref", "refs", "reference", "references", "patent", "patents", "influential"),
}
# As in 'Citations Jun 2021' or 'cites_2021-06-30'.
DATE_IN_NAME = re.compile(r"(?:\b[A-Za-z]{3,9}\.? )?(?<!\d)\d{4}\b(?:-\d\d){0,2}")
# The roles that can tell one row of a paper from the next, in the order in which they are tried.
TIMES = ("months", "counted", "year", "age", "date")
TIMES_OF_SNAPSHOTS = ("months", "counted", "date")
# A column that the user named for one of these roles may be in the file of traits.
ROLES_IN_TRAITS = ("doi", "title", "id", "published")


def read(tables: list[Table]) -> list[Histories]:
    """Read each table. Lists of citations with the same columns are parts of one list."""
    refuse_missing_columns(tables)
    parts: dict[object, list[Table]] = defaultdict(list)
    for table in tables:
        names_citing_works = table.column_for("citing", "citing_year", "cited")
        is_list = names_citing_works and "citations" not in table.roles
        # Any other table is its own key, and so stays alone.
        key = frozenset(table.columns) if is_list else table
        parts[key].append(table)
    stacked = map(Table.stack, parts.values())
    return [_read_table(long.with_merged_cells_filled(table)) for table in stacked]


def refuse_missing_columns(tables: list[Table]) -> None:
    """Refuse a column that the user named and no table has, lest another be read in its place."""
    request = tables[0].request
    columns = list(dict.fromkeys(column for table in tables for column in table.columns))
    for role, name in request.options.named().items():
        if role in PATTERNS:
            exists = name == "none" or any(wide.numbered_columns(table).numbers for table in tables)
        else:
            exists = names.key(name) in ["none", *map(names.key, columns)]
        may_be_in_traits = request.traits is not None and role in ROLES_IN_TRAITS
        if not exists and not may_be_in_traits:
            hint = names.did_you_mean(name, columns)
            raise InputError(f"{tables[0].name} has no column {name!r}. {hint}")


def _read_table(table: Table) -> Histories:
    """Try the layouts in turn, from the one that is surest to be recognised to the least sure."""
    roles = table.roles
    citing_year = table.column_for("citing_year", "year")

    # Layouts that their columns give away.
    if table.has_our_columns:
        return _read_our_columns(table)
    if lists.is_publish_or_perish(table):
        return lists.read_publish_or_perish(table)
    _ask_whose_names(table)
    if "citing" in roles and citing_year:
        return lists.read(table, citing_year)

    # A row for each paper, with its whole history.
    _refuse_academic_years(table)
    if "citing_year" not in roles:
        drop_shared_id(table)
    if "history" in roles and not _holds_averages(table, roles["history"]):
        return wide.read_nested(table)
    numbered = wide.numbered_columns(table).numbers
    if len(snapshots.date_columns(table)) > max(len(numbered), 1):
        return snapshots.read_columns(table)
    if numbered and _are_yearly_counts(table, numbered):
        return wide.read(table)

    # One column of counts, or none.
    _find_column_of_citations(table)
    if table.column_for("citations", "total"):
        return _read_one_column_of_counts(table)
    if citing_year and _rows_are_citations(table, citing_year):
        return lists.read(table, citing_year)
    raise _unreadable(table)


# Tables with the long table's columns


def _read_our_columns(table: Table) -> Histories:
    if table.named.get("total") == "citations":
        return _read_one_column_of_counts(table)
    if _has_one_count_per_paper(table):
        _ask_total_or_year(table, "citations")
    return long.read(table, table.column_for("citing_year", "year", "age"))


def _has_one_count_per_paper(table: Table) -> bool:
    """Whether papers of different years have one row each, which no yearly history would give."""
    ids_repeat = len(table.coded("paper_id").texts) < len(table)
    if ids_repeat or {COUNTS_ARE, COUNTED, TOTAL, *BESIDE_YEARLY} & set(table.columns):
        return False
    is_cited = table.counts("citations") > 0
    return len(set(table.text("published")[is_cited])) > 2


# Tables with a history in each row


def _refuse_academic_years(table: Table) -> None:
    # 2011-12 could be a month, so several spans must follow one another.
    spans = [
        column
        for column in table.columns
        if (span := re.fullmatch(r"\D*(\d{4}) ?[-–/] ?(?:\d\d)?(\d\d)", column))
        and (int(span[1]) + 1) % 100 == int(span[2])
    ]
    if len(spans) > 1 and not table.column_for("total", "citations"):
        raise InputError(
            f"{table.name} has columns such as {spans[0]!r}, which span two years, and citecurve "
            "counts calendar years. Rename each to the year in which it starts."
        )


def _holds_averages(table: Table, column: str) -> bool:
    """Publish or Perish's CitesPerYear is an average, where Google Scholar's is a history."""
    if names.key(column).startswith("countsbyyear"):
        return False
    filled = [cell for cell in table.coded(column).texts if not values.is_missing(cell)]
    return all(values.number(cell, table.decimal or ",") >= 0 for cell in filled)


def _are_yearly_counts(table: Table, numbers: dict[str, int]) -> bool:
    """Whether numbered columns count each year's citations.

    'Citations 2020' on its own may be a total, c3 and c10 are windows, and y2015 may be a dummy.
    """
    options = table.request.options
    if table.named.keys() & PATTERNS or options.yearly or options.cumulative:
        return True

    first_column = next(iter(numbers))
    if len(numbers) == 1:
        may_be_totals = names.speaks_of_citations(first_column)
    else:
        # Years follow one another, while windows leave wide gaps between their numbers.
        mean_step = (max(numbers.values()) - min(numbers.values())) / (len(numbers) - 1)
        may_be_totals = mean_step > 1.5

    other_count = table.column_for("total", "citations")
    if other_count and other_count not in numbers:
        # The table can be read without these columns, so they must show what they are.
        cells = {cell for column in numbers for cell in table.coded(column).texts}
        are_dummies = first_column[0] in "yY" and cells == {"0", "1"}
        return not may_be_totals and not are_dummies and any(map(table.is_count, numbers))
    if may_be_totals:
        _ask_total_or_year(table, max(numbers, key=lambda column: numbers[column]))
    return True


# Tables with one column of counts


def _find_column_of_citations(table: Table) -> None:
    """Prefer a name that speaks of citations to a bare 'count' or 'total', or to no name."""
    roles = table.roles
    if table.named.keys() & {"citations", "total"} or "citing_year" in roles:
        return
    if any(names.speaks_of_citations(table.column_for(role)) for role in ("citations", "total")):
        return

    # Beside a title, a column called 'cited' need not name the paper.
    free_role = "cited" if "title" in roles else None
    taken = {column for role, column in roles.items() if role != free_role}
    candidates = [
        column for column in table.columns if column not in taken and _may_be_total(table, column)
    ]
    if not candidates:
        return
    column = candidates[0]
    date = DATE_IN_NAME.search(column)
    # Any other number in the name may be a window, as in 'citations_5yr'.
    if len(candidates) > 1 or (re.search(r"\d", column) and not date):
        raise _unreadable(table, candidates)

    for role in ("total", "cited"):
        roles.pop(role, None)
    roles["citations"] = column
    if date:
        table.counted = values.iso_date(values.dates([date[0]])[0])


def _may_be_total(table: Table, column: str) -> bool:
    words = {word.lower() for word in re.findall("[A-Z]?[a-z]+", column)}
    if words & NOT_A_TOTAL or not names.speaks_of_citations(column):
        return False
    return table.is_count(column)


def _read_one_column_of_counts(table: Table) -> Histories:
    """A count for each paper, or for each paper and year, or for each paper and date."""
    roles, count = table.roles, table.column_for("citations", "total")
    paper_of_row = identify(table, table.column_for("published")).codes
    rows_name_papers = (paper_of_row >= 0).any()
    user_says_total = "total" in table.named

    when = table.column_for("year", "age")
    if when and rows_name_papers and long.has_merged_total(table, count, paper_of_row):
        return long.read_repeated_total(table, when)

    # A total that is the same in all of a paper's rows is no yearly count.
    # Where the user says so, the few papers with two totals are slips, which get their own error.
    slips = SMALL_PART * (paper_of_row.max() + 1) if user_says_total else 0
    if "citations" not in roles and varies(paper_of_row, table.coded(count).codes).sum() <= slips:
        if "citing_year" in roles and user_says_total:
            return long.read_repeated_total(table, roles["citing_year"])
        if "citing_year" in roles and _rows_are_citations(table, roles["citing_year"]):
            return lists.read(table, roles["citing_year"])
        for role in ("year", "age"):
            if role in roles and most(varies(paper_of_row, table.coded(roles[role]).codes)):
                return long.read_repeated_total(table, roles[role])
        if rows_name_papers:
            return wide.read_totals(table)

    if "citing_year" in roles:
        return long.read(table, roles["citing_year"])
    for role in TIMES:
        if role in roles and _papers_have_several(table, role, paper_of_row):
            if role in TIMES_OF_SNAPSHOTS:
                return snapshots.read_rows(table, roles[role])
            return long.read(table, roles[role])

    # From here on, no paper is seen to have a history.
    if user_says_total:
        return wide.read_totals(table)
    _ask_about_dates_of_counts(table, count, paper_of_row)
    if "year" in roles and not rows_name_papers:
        return _read_nameless_rows(table, count)
    if "year" in roles and "published" in roles:
        years_apart = np.abs(table.years(roles["year"]) - table.years(roles["published"]))
        if most(years_apart > 1):
            _ask_total_or_year(table, count)
            return long.read(table, roles["year"])

    # Beside a column that speaks of citations, a bare 'Total' is the total of something else.
    has_bare_total = "total" in roles and names.key(roles["total"]) == "total"
    if "total" not in roles or (has_bare_total and names.speaks_of_citations(count)):
        roles["total"] = count
    return wide.read_totals(table)


def _papers_have_several(table: Table, role: str, paper_of_row: np.ndarray) -> bool:
    """Whether papers have rows for several times, in the column with this role."""
    when = table.roles[role]
    has_several = varies(paper_of_row, table.coded(when).codes)
    # Different papers can share a title, but not most of them.
    if most(has_several):
        return True
    if not has_several.any() or role in TIMES_OF_SNAPSHOTS:
        return False
    if _papers_are_sure(table, role, paper_of_row):
        return True
    # Papers that are seldom cited have few rows. Namesakes differ in more than year and count.
    for column in table.columns:
        is_about_rows = column in (when, table.column_for("citations", "total"))
        if not is_about_rows and not matching.ROW_NUMBER.fullmatch(names.key(column)):
            has_several &= ~varies(paper_of_row, table.coded(column).codes)
    return accounting.is_large_part(has_several.sum(), (~has_several).sum())


def _papers_are_sure(table: Table, role: str, paper_of_row: np.ndarray) -> bool:
    """Whether the years of publication are elsewhere, so rows that share a name are one paper."""
    if "published" in table.roles or (role == "age" and table.column_for("id", "doi")):
        return True
    if role != "year" or table.request.traits is None:
        return False
    # Years that come after those in the traits file are not years of publication.
    keys = {"paper_id": "id", "doi": "doi", "title": "title"}
    rows = pd.DataFrame(
        {name: table.text(table.roles[key]) for name, key in keys.items() if key in table.roles}
    )
    papers = rows.groupby(paper_of_row).first()
    published = joining.years_of_publication(papers, table.request.traits)
    published = published[papers.index.get_indexer(paper_of_row)]
    return most(table.years(table.roles[role]) > published)


def _read_nameless_rows(table: Table, count: str) -> Histories:
    """With no id, rows are papers, unless their years follow one another as a history's do."""
    when = table.roles["year"]
    years = pd.Series(table.years(when))
    in_order = years.sort_values()
    if len(years) > 2 and (in_order.diff()[1:] == 1).all():
        if table.request.options.published:
            return long.read(table, when)
        raise InputError(
            f"{table.name} has one row for each year, and names no paper. If it is one paper's "
            "history, give its year with --published. An author's yearly sums cannot be analysed. "
            f"If each row is a paper, add --column total={count!r}."
        )
    for column in table.columns:
        if column in (when, count):
            continue
        # If this column named the papers, each paper's years would rise one at a time.
        cells = pd.Series(table.text(column))
        # As with merged cells, it may name each paper only in its first row.
        paper_of_row, _ = pd.factorize(cells.mask(cells == "").ffill())
        steps = in_order.groupby(paper_of_row[in_order.index]).diff()
        if most(steps == 1) and not (steps == 0).any():
            raise InputError(
                f"{table.name}: does {column!r} say which paper a row is about? If so, add "
                f"--column id={column!r}. If each row is a paper, add --column total={count!r}."
            )
    return wide.read_totals(table)


# Tables with no counts


def _rows_are_citations(table: Table, when: str) -> bool:
    """Whether the years in `when` are those of citing works. Where that is in doubt, it asks."""
    published = table.column_for("published", "date")
    # Rows that name no paper can only be about one.
    paper_of_row, years = np.maximum(identify(table, published).codes, 0), table.coded(when)
    names_say_so = bool(table.column_for("cited", "citing_year"))
    if not names_say_so and not (published and varies(paper_of_row, years.codes).any()):
        return False

    # A history has each of a paper's years once, and a list of its citations repeats them.
    is_answered = table.named.get("citations") == "none"
    paper_years = paper_of_row.astype(np.int64) * len(years.texts) + years.codes
    if pd.Index(paper_years).duplicated().mean() > SMALL_PART or is_answered:
        return True
    for column in table.columns:
        may_count = column not in (when, published) and table.is_count(column)
        if may_count and varies(paper_of_row, table.coded(column).codes).any():
            raise InputError(
                f"{table.name}: does {column!r} count citations? If so, add --column "
                f"citations={column!r}. If each row is one citation, say so with --column "
                "citations=none."
            )
    if names_say_so:
        return True
    raise InputError(
        f"{table.name} has no counts of citations. If each row is one citation, add --column "
        f"citing_year={when!r}."
    )


# Questions to the user


def _ask_whose_names(table: Table) -> None:
    """Beside --published and citing years, names that seldom repeat may be the citing works'."""
    name = table.column_for("id", "doi", "title")
    is_list = "citing_year" in table.roles and table.request.options.published
    if not name or not is_list or table.column_for("cited", "published"):
        return
    if most(~pd.Series(identify(table, "").codes).duplicated(keep=False)):
        about_rows = ("id", "doi", "title", "citations", "total")
        set_aside = " ".join(f"--column {role}=none" for role in about_rows if role in table.roles)
        raise InputError(
            f"{table.name}: are its rows the works that cite one paper? If so, add {set_aside}. "
            f"If {name!r} names the cited papers, add --column cited={name!r}."
        )


def _ask_about_dates_of_counts(table: Table, count: str, paper_of_row: np.ndarray) -> None:
    """Where most papers have several counts, a column under an unknown name may date them."""
    if paper_of_row.max() < 0 or not most(varies(paper_of_row, table.coded(count).codes)):
        return
    for column in table.columns:
        codes, texts = table.coded(column)
        if column in table.roles.values() or not most(varies(paper_of_row, codes)):
            continue
        years, _, _ = values.dates(texts).T
        if most(years > 0):
            role = "citing_year" if table.is_count(column) else "counted"
            raise InputError(
                f"{table.name} gives most papers several counts. If {column!r} says when each was "
                f"counted, add --column {role}={column!r}. If the rows are several databases' "
                f"totals, add --column total={count!r}."
            )


def _ask_total_or_year(table: Table, column: str) -> None:
    options = table.request.options
    if not (options.yearly or options.cumulative):
        raise InputError(
            f"{table.name}: is {column!r} each paper's total, or its citations in one year? For a "
            f"total, add --column total={column!r}, or --cumulative. For one year's, add --yearly."
        )


def _unreadable(table: Table, possible_totals: list[str] | None = None) -> InputError:
    """The error for a table whose counts were not found, with the likeliest remedy."""
    if "year" in table.roles and not table.column_for("id", "doi", "title"):
        is_by_year = len(table.coded(table.roles["year"]).texts) == len(table)
        if is_by_year and not possible_totals:
            return InputError(
                f"{table.name} names no papers and no counts. Give each paper a row, and name the "
                "columns with --column id=NAME and total=NAME. If each paper has a column, "
                "transpose the table, and add the years of publication."
            )
    numbered = [column for column in table.columns if re.search(r"\d", column)]
    patterns = [re.sub(r"\d+", "#", column, count=1) for column in numbered]
    commonest = max(patterns, key=patterns.count, default="")
    if patterns.count(commonest) >= 3 and not re.match("column|Unnamed", commonest):
        example = numbered[patterns.index(commonest)]
        kind = "years" if re.match(r"\D*\d{4}", example) else "ages"
        return InputError(
            f"{table.name}: do columns such as {example!r} hold yearly citations? If so, add "
            f"--column {kind}={commonest!r}. If not, name each paper's total with --column "
            "total=NAME."
        )
    if possible_totals:
        return InputError(
            f"{table.name}: which column holds each paper's citations, of "
            f"{listing(possible_totals, most=10)}? "
            f"Name it, as in --column total={possible_totals[0]!r}."
        )
    if {"cited", "citing"} <= table.roles.keys():
        return InputError(
            f"{table.name} links papers but gives no years. Name the citing year with --column "
            "citing_year=NAME, or give the folder that holds this file and papers.csv."
        )
    return InputError(
        f"{table.name} has no counts of citations under a usual name. Name a column of totals with "
        f"--column total=NAME. If it has DOIs, `citecurve fetch {table.name} --out histories.csv` "
        "gets yearly counts from OpenAlex. If it describes another file's papers, give it with "
        f"--traits. Its columns are {listing(table.columns, most=30)}."
    )
