"""Tables with a row for each paper and year, or for each paper and age."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from citecurve.corpus import BESIDE_YEARLY, TOTAL
from citecurve.errors import InputError
from citecurve.readers import names
from citecurve.readers.cells.table import Table
from citecurve.readers.histories import MANY, SOME, UNLISTED, Histories, most
from citecurve.readers.layouts.papers import PUBLICATION, over_rows
from citecurve.readers.layouts.tabulating import tabulate_counts, tabulate_no_years

MAX_AGE = 500


def read(table: Table, when: str) -> Histories:
    """`when` is the column of years, or of ages."""
    count = table.column_for("citations", "total")
    paper_of_row, papers = over_rows(table, when, [count], count)
    counts = table.counts(count)

    if when == table.column_for("age"):
        ages = _ages_from_zero(table)
        has_no_time = np.isnan(ages)
        years = ages + papers["published"].to_numpy(np.float32)[paper_of_row]
    else:
        years = table.years(when)
        has_no_time = np.isnan(years)
        if "age" in table.roles and papers["published"].isna().all():
            published = pd.Series(years - _ages_from_zero(table))
            papers["published"] = published.groupby(paper_of_row).first().to_numpy()
    orphans = has_no_time & (counts > 0)
    if orphans.any():
        raise InputError(
            f"{table.where(int(orphans.argmax()))} has citations but no {when!r}. Fill it in, or "
            "delete the row if it holds totals."
        )

    running = count == table.column_for("total")
    histories = tabulate_counts(
        table, "a long table", papers, paper_of_row, years, counts, running=running
    )
    histories.as_totals = f"--column total={count!r}"

    # These are (papers, years). A year is unlisted if the paper has no row for it.
    listed, age = ~np.isnan(histories.counts), histories.years - histories.published[:, None]
    unlisted = (age >= 0) & ~listed & (histories.years <= histories.last_year)
    oldest = age[listed].max(initial=0)

    # citecurve writes every year of every paper, once and in order.
    skips_years = (unlisted & (age <= oldest)).any()
    histories.has_our_shape = table.has_our_columns and not (_has_other_total(table) or skips_years)
    histories.has_our_order = histories.has_our_shape and _has_our_order(table, paper_of_row, years)
    has_our_extras = histories.has_our_shape and not BESIDE_YEARLY.isdisjoint(table.columns)
    histories.says_yearly = has_our_extras or _is_named_yearly(table, count)

    if unlisted.any() and table.request.options.unlisted != "zero":
        unlisted = _within_reach(unlisted, listed, age, oldest)
    histories.counts[unlisted] = UNLISTED
    return histories


def read_repeated_total(table: Table, when: str) -> Histories:
    """Each of a paper's rows has the same total, and no year has a count of its own."""
    other_times = [table.column_for("age"), table.column_for("citing_year")]
    _, papers = over_rows(table, when, other_times)
    layout = f"one total for each paper, from {table.roles['total']!r}"
    return tabulate_no_years(table, layout, papers)


def with_merged_cells_filled(table: Table) -> Table:
    """The table with every row's paper named, if each is named only in the first of its rows."""
    when = table.column_for("citing_year", "year", "age")
    naming = [table.roles[role] for role in ("cited", "id", "doi", "title") if role in table.roles]
    if not (when and naming) or not all("" in table.coded(column).texts for column in naming):
        return table
    is_named = np.any([table.apply(column, bool, bool) for column in naming], axis=0)
    if is_named.all() or not is_named[0]:
        return table

    head = np.maximum.accumulate(np.where(is_named, np.arange(len(table)), 0))
    dated = [table.roles[role] for role in PUBLICATION if table.roles.get(role, when) != when]
    if _may_be_papers(table, head, dated) or not _continue_histories(table, head, when):
        return table
    filled = {
        column: table.cells[column].iloc[head].set_axis(table.cells.index)
        for column in [*naming, *dated[:1]]
    }
    table.notes.append("A row that names no paper belongs to the one above, as with merged cells.")
    return replace(table, cells=table.cells.assign(**filled))


def has_merged_total(table: Table, count: str, paper_of_row: np.ndarray) -> bool:
    """Whether each paper has one count, in the first of its rows, and that count is its total."""
    is_first = ~pd.Series(paper_of_row).duplicated().to_numpy()
    is_filled = table.apply(count, bool, bool)
    if is_filled[~is_first].any() or not most(~is_first) or table.request.options.yearly:
        return False
    if count != table.column_for("total"):
        raise InputError(
            f"{table.name} has a count only in the first of each paper's rows. If that is its "
            f"total, add --column total={count!r}. If it is that year's, add --yearly."
        )
    return True


def _may_be_papers(table: Table, head: np.ndarray, dated: list[str]) -> bool:
    """Whether the nameless rows could be papers of their own. `head` is the named row above."""
    is_nameless = head != np.arange(len(head))
    if not dated:
        return not most(is_nameless)
    years = table.years(dated[0])
    has_year = is_nameless & ~np.isnan(years)
    return 0 < has_year.sum() < SOME or bool((years != years[head])[has_year].any())


def _continue_histories(table: Table, head: np.ndarray, when: str) -> bool:
    """Whether time runs one way below each named row. It does not if rows were sorted later."""
    # Beside citing years, a total is the paper's, and each row is one citation, in any order.
    count_roles = ["citations"] if "citing_year" in table.roles else ["citations", "total"]
    count = table.column_for(*count_roles)
    if not count:
        return True
    times = _ages(table) if when == table.column_for("age") else table.years(when)
    rows = pd.DataFrame({"head": head, "time": times, "count": table.coded(count).codes})
    steps = rows.drop_duplicates().groupby("head")["time"].diff().dropna()
    return len(steps) > 0 and bool((steps > 0).all() or (steps < 0).all())


def _ages(table: Table) -> np.ndarray:
    return table.whole_numbers(table.roles["age"], "an age", -MAX_AGE, MAX_AGE)


def _ages_from_zero(table: Table) -> np.ndarray:
    ages = _ages(table)
    return ages - first_age(table, table.roles["age"], ages)


def _has_other_total(table: Table) -> bool:
    """Whether it has a total that citecurve would not have printed under that name."""
    return "total" in table.roles and (table.roles["total"] != TOTAL or "total" in table.named)


def _is_named_yearly(table: Table, count: str) -> bool:
    """By its own name, or because the running totals have a column of their own."""
    total = table.column_for("total")
    return names.says_yearly(count) or (total != count and names.key(total).startswith("cum"))


def _has_our_order(table: Table, paper_of_row: np.ndarray, years: np.ndarray) -> bool:
    if tuple(table.columns[:4]) != names.LONG_TABLE:
        return False
    same_paper = paper_of_row[1:] == paper_of_row[:-1]
    years_follow = (np.diff(years)[same_paper] == 1).all()
    papers_stay_together = (~same_paper).sum() <= paper_of_row.max()
    return bool(years_follow and papers_stay_together)


def _within_reach(
    unlisted: np.ndarray, listed: np.ndarray, age: np.ndarray, oldest: int
) -> np.ndarray:
    """The years with no row, without those that the file does not seem to cover at all.

    A file may start in some year, or follow every paper for the same number of years. Then more
    years lie outside it than could all be uncited by chance. All arrays are (papers, years).
    """
    inside = listed | unlisted
    before_start = ~np.logical_or.accumulate(listed.any(axis=0))
    if _rows_expected(listed, inside & ~before_start, unlisted & before_start) >= MANY:
        unlisted = unlisted & ~before_start

    too_old, last_two_ages = age > oldest, (age >= oldest - 1) & (age <= oldest)
    if _rows_expected(listed, inside & last_two_ages, unlisted & too_old) >= MANY:
        unlisted = unlisted & ~too_old
    return unlisted


def _rows_expected(listed: np.ndarray, near: np.ndarray, cells: np.ndarray) -> float:
    """How many of `cells` should have a row, to judge by the same papers' years `near` them."""
    seen = listed[near & cells.any(axis=1, keepdims=True)]
    return cells.sum() * seen.sum() / max(len(seen), 1)


def first_age(table: Table, column: str, ages: np.ndarray) -> int:
    """The number that a table gives the year of publication. `column` has its first age."""
    if (given := table.request.use("first_age")) is not None:
        return given
    youngest = ages[~np.isnan(ages)].min(initial=np.inf)
    if youngest <= 0 or re.search("later|after|since", names.key(column)):
        return 0
    raise InputError(
        f"{table.name}: the ages start at {youngest:.0f}, in {column!r}, which is ambiguous. If 1 "
        "is the year of publication, add --first-age 1. If it is the year after, add --first-age 0."
    )
