"""The rows of a table that are no papers: sums, statistics and footnotes.

Three things can show that a row is a sum: its name, its lack of a year, and its count, which is
that of the rows around it. Any two of them settle it. A name or a count alone is a question.
A statistic, such as the mean, is known in much the same way.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from citecurve.errors import InputError
from citecurve.readers import names, values
from citecurve.readers.cells.table import Table
from citecurve.readers.histories import most
from citecurve.readers.options import FIRST_YEAR, LAST_YEAR, PATTERNS
from citecurve.readers.quantities import is_number

# These patterns are Arrow's, in which \PL is anything but a letter.
SUM_WORD = (
    "(sub|grand)?.?totals?|sum|all|overall|summe|gesamt|(gesamt)?ergebnis|total g.n.ral|总计|合计"
)
# What may stand beside such a word, as in "Mean citations per paper (n = 40)".
_BESIDE = r"(\(.*\)|[^\pL\d]|overall|all|of|per|for|years?|papers?|citations?|cites)"
SUM = rf"^({_BESIDE}|\d)*({SUM_WORD})({_BESIDE}|\d)*$"
STATISTIC = (
    rf"^{_BESIDE}*(mean|average|median|standard.?deviation|st.?.?dev|variance|minimum|maximum"
    rf"|mittelwert|moyenne|promedio|h.?index|(citations|cites).per){_BESIDE}*$"
)
# These could be ids, so they count only in a table that also has a statistic's full name.
SHORT_STATISTIC = r"^(avg|sd|std|min|max|count|mode|range|iqr)\PL?$"
NOTE = re.compile(r"(?i)[©*†]|\(c\) |copyright \W*\d|(?:notes?|sources?):")
# Among fewer cited papers than this, one count is often the sum of the others by chance.
FEWEST_SUMMED = 5


def without_summaries(table: Table) -> Table:
    """The table's papers. Its other rows go into the account."""
    roles = names.roles(table.columns, table.request.options.named())
    years, counts = _years(table, roles), _citations(table, roles)
    is_statistic = _are_statistics(table, roles, years, counts)
    is_statistic |= _are_undated_fractions(table, roles, years)
    is_called_sum = _is_called(table, roles, SUM)
    is_summary = is_statistic | _are_sums(table, roles, years, counts, is_called_sum, is_statistic)
    is_footnote = _are_footnotes(table, roles, is_summary)

    is_paper = ~(is_summary | is_footnote)
    if not is_paper.any():
        raise InputError(f"{table.name} has no rows of data.")
    if is_paper.all():
        return table
    table.leave_out("they are footnotes", table.cells.index[is_footnote], harmless=True)
    table.leave_out("they hold totals or statistics", table.cells.index[is_summary], harmless=True)
    rows_of_sums = table.cells[is_summary & is_called_sum]
    if len(rows_of_sums) == 1:
        table.sums = {name: values.clean(cell) for name, cell in rows_of_sums.iloc[0].items()}
    return replace(table, cells=table.cells[is_paper])


def _is_called(table: Table, roles: dict[str, str], pattern: str) -> np.ndarray:
    """(rows,) True where a row has such a name and no other, or has it in place of its year."""

    def matches(column: str, pattern: str) -> np.ndarray:
        codes, texts = table.coded(column)
        found = pc.match_substring_regex(pa.array(texts, pa.string()), pattern, ignore_case=True)
        return found.to_numpy(zero_copy_only=False)[codes]

    naming = _columns(roles, "id", "doi", "title")
    is_called = np.zeros(len(table), bool)
    # The first column may hold a name too, unless it has millions of citing works.
    for column in {table.columns[0], *naming} - {roles.get("citing")}:
        is_called |= matches(column, pattern)
    if is_called.any():
        for column in naming + _columns(roles, "authors"):
            # A row of sums may have the number of papers, unless the others' ids are numbers too.
            has_numbers = most(matches(column, r"^\d+$"))
            no_name = r"^\PN?$" if has_numbers else r"^(n ?= ?)?[\d.,]*$|^\PL$"
            is_called &= matches(column, pattern) | matches(column, no_name)
    for column in _dating_columns(roles):
        is_called |= matches(column, pattern)
    return is_called


def _columns(roles: dict[str, str], *wanted: str) -> list[str]:
    return [roles[role] for role in wanted if role in roles]


def _dating_columns(roles: dict[str, str]) -> list[str]:
    return _columns(roles, "published", "year", "citing_year") or _columns(roles, "date")


def _years(table: Table, roles: dict[str, str]) -> list[np.ndarray]:
    """For each column that dates the rows, (rows,) years, with 0 for none."""
    datings = [table.apply(column, _year, np.int16) for column in _dating_columns(roles)]
    # A blank says nothing in a column of merged cells, where most rows have one.
    return [dating for dating in datings if 2 * np.count_nonzero(dating) >= len(table)]


def _lack_a_year(years: list[np.ndarray], rows: int) -> np.ndarray:
    return np.any([np.zeros(rows, bool), *(dating == 0 for dating in years)], axis=0)


def _year(cell: str) -> float:
    year = values.year(cell)
    return year if FIRST_YEAR <= year <= LAST_YEAR else 0


def _counting_columns(table: Table, roles: dict[str, str]) -> set[str]:
    columns = {*_columns(roles, "citations", "total")}
    for kind in PATTERNS:
        columns.update(*names.families(table.columns, kind, table.request.options.named()))
    return columns or set(filter(names.speaks_of_citations, table.columns)) - {*roles.values()}


def _citations(table: Table, roles: dict[str, str]) -> np.ndarray:
    """(rows,) the sum of all of a row's counts."""
    columns = _counting_columns(table, roles)
    counts = [table.apply(column, lambda cell: values.whole(cell, "")) for column in columns]
    return sum((np.fmax(column, 0) for column in counts), np.zeros(len(table)))


# Statistics


def _are_statistics(
    table: Table, roles: dict[str, str], years: list[np.ndarray], counts: np.ndarray
) -> np.ndarray:
    """(rows,) True for a mean, a median and the like."""
    is_called = _is_called(table, roles, STATISTIC)
    if not is_called.any():
        return is_called
    is_called |= _is_called(table, roles, SHORT_STATISTIC)
    lacks_year = _lack_a_year(years, len(table))
    if table.has_our_columns:
        # In citecurve's own table, any name may be a paper's.
        return is_called & lacks_year

    # With years, and counts that are no averages, they could be papers called 'Variance'.
    others = pd.Series(counts[~is_called & ~lacks_year])
    is_average = np.isclose(counts, others.mean(), atol=0.5) | (counts == others.median())
    counted = _columns(roles, "citations", "total") + _dating_columns(roles)
    has_fraction = np.any([table.apply(name, _has_fraction, bool) for name in counted], axis=0)
    is_sure = (is_called & (lacks_year | is_average | has_fraction)).any()
    return is_called & (is_sure or _user_says_skip(table, is_called))


def _are_undated_fractions(
    table: Table, roles: dict[str, str], years: list[np.ndarray]
) -> np.ndarray:
    """(rows,) True for no year and a count such as 35.2 or 5%, whatever the row is called."""

    def is_fraction(cell: str) -> bool:
        return (is_number(cell) or cell.endswith("%")) and np.isnan(values.whole(cell, ""))

    lacks_year = _lack_a_year(years, len(table))
    columns = _counting_columns(table, roles) if lacks_year.any() else set()
    return lacks_year & np.any([table.apply(name, is_fraction, bool) for name in columns], axis=0)


def _has_fraction(cell: str) -> bool:
    return bool(re.fullmatch(r"\d+[.,]\d+", cell))


# Sums


def _are_sums(
    table: Table,
    roles: dict[str, str],
    years: list[np.ndarray],
    counts: np.ndarray,
    is_called_sum: np.ndarray,
    is_statistic: np.ndarray,
) -> np.ndarray:
    """(rows,) True for subtotals and totals."""
    counts = np.where(is_statistic, 0, counts)
    # Where no row has a year, the lack of a count stands in for that sign.
    lacks_year = _lack_a_year(years, len(table)) if years else counts == 0
    may_be_paper = ~(is_called_sum | is_statistic)
    adds_up = _unnamed_sums(table, roles, years, np.where(may_be_paper, counts, 0), may_be_paper)

    # Rows with such a name are sums together, if most of those that can be checked add up.
    can_be_checked = is_called_sum & ~lacks_year & (counts > 0)
    if can_be_checked.any():
        fits = _equals_its_group(is_called_sum, np.where(adds_up, 0, counts), years)
        adds_up |= is_called_sum & (fits[can_be_checked].mean() > 1 / 2)

    signs = np.sum([is_called_sum, lacks_year, adds_up], axis=0)
    is_in_doubt = (signs == 1) & ~lacks_year
    # In citecurve's own table, any name may be a paper's, and any count.
    if is_in_doubt.any() and not table.has_our_columns and _user_says_skip(table, is_in_doubt):
        return (signs > 1) | is_in_doubt
    return signs > 1


def _unnamed_sums(
    table: Table,
    roles: dict[str, str],
    years: list[np.ndarray],
    counts: np.ndarray,
    may_be_paper: np.ndarray,
) -> np.ndarray:
    """(rows,) True for sets of rows whose counts are the sums of all the remaining ones."""
    # 'Soil Total' may close the group 'Soil', though 'Total hip replacement' is a title.
    has_sum_word = _is_called(table, roles, rf"(^|\PL)({SUM_WORD})(\PL|$)") & may_be_paper
    adds_up = has_sum_word & _are_sums_of_the_rest(has_sum_word, counts, years, fewest=1)
    for rows in _places_of_sums(table, years, may_be_paper):
        remaining = np.where(adds_up, 0, counts)
        if _are_sums_of_the_rest(rows & ~adds_up, remaining, years, FEWEST_SUMMED):
            adds_up |= rows
    return adds_up


def _places_of_sums(
    table: Table, years: list[np.ndarray], may_be_paper: np.ndarray
) -> list[np.ndarray]:
    """Sets of rows: the last or first of each year, or of the table, and those with no year."""
    ends = []
    if not table.has_our_columns:
        for groups in (*years, np.ones(len(table), np.int16)):
            group = pd.Series(np.where(may_be_paper, groups, 0))
            ends += [(group > 0) & ~group.duplicated(keep=end) for end in ("last", "first")]
    undated = [(dating == 0) & may_be_paper for dating in years]
    return [*map(np.asarray, ends), *undated]


def _are_sums_of_the_rest(
    candidates: np.ndarray, counts: np.ndarray, years: list[np.ndarray], fewest: int
) -> bool:
    """Whether each candidate is a sum, and together they cover the other rows."""
    theirs, others = counts[candidates], counts[~candidates]
    if theirs.sum() < others.sum() or np.count_nonzero(others) < fewest:
        return False
    return bool(_equals_its_group(candidates, counts, years)[candidates & (counts > 0)].all())


def _equals_its_group(
    candidates: np.ndarray, counts: np.ndarray, years: list[np.ndarray]
) -> np.ndarray:
    """(rows,) True for the sum of the other rows above it, below it, of its year, or of all."""
    others = pd.Series(np.where(candidates, 0, counts))
    # The rows from one candidate to the next share a number.
    below = np.cumsum(candidates)
    above = below - candidates
    sums = [others.groupby(groups).transform("sum") for groups in (above, below, *years)]
    return np.any([counts == each for each in (*sums, others.sum())], axis=0)


def _user_says_skip(table: Table, is_in_doubt: np.ndarray) -> bool:
    if answer := table.request.use("subtotals"):
        return answer == "skip"
    raise InputError(
        f"{table.where(*np.flatnonzero(is_in_doubt))} could hold the sum or mean of other rows, to "
        "judge by the name or the count. If so, add --subtotals skip. If every row is a "
        "paper's, add --subtotals keep."
    )


# Footnotes


def _are_footnotes(table: Table, roles: dict[str, str], is_summary: np.ndarray) -> np.ndarray:
    """(rows,) True for the lone cells of text below the last paper."""
    cells, naming = table.cells, _columns(roles, "id", "doi", "title")
    is_footnote = np.zeros(len(table), bool)
    for row in np.flatnonzero(~is_summary)[:0:-1]:
        texts = {column: values.clean(cell) for column, cell in cells.iloc[row].items()}
        filled = [column for column, text in texts.items() if not values.is_missing(text)]
        if len(filled) != 1:
            break
        text = texts[filled[0]]
        # On its own under 'Title', a text may be a paper of which nothing else is known.
        follows_empty_row = cells.index[row] - cells.index[row - 1] > 1 and len(texts) > 2
        may_be_title = filled[0] in naming and not (NOTE.match(text) or follows_empty_row)
        if may_be_title or values.doi(text) or is_number(text):
            break
        is_footnote[row] = True
    return is_footnote
