"""What the counts are: yearly or running totals, zero or unknown, and all of the total or not."""

import numpy as np

from citecurve.corpus import COUNTED, COUNTS_ARE, EARLIER, LATER, LUMPS, TOTAL, UNDATED
from citecurve.display.words import counted
from citecurve.errors import InputError
from citecurve.readers import names
from citecurve.readers.accounting import is_large_part
from citecurve.readers.cells.table import UNKNOWN, describe_places
from citecurve.readers.checks.dates import BUSY
from citecurve.readers.histories import (
    BLANK,
    MANY,
    SMALL_PART,
    SOME,
    UNLISTED,
    Histories,
    carried_forward,
    from_first,
    row_labels,
    sum_known,
    until_last,
)
from citecurve.readers.options import Request
from citecurve.running_totals import could_be_totals, must_be_marked_yearly

# What the column `counts_are` may say.
YEARLY = {"yearly", "yearlycounts", "annual"}
RUNNING = {"cumulative", "running", "runningtotals"}

# Yearly counts, or running totals?


def take_counts_are(histories: Histories) -> None:
    """The column `counts_are` is about the table, whatever its layout, and is no trait."""
    for column in histories.papers:
        if names.key(column) == names.key(COUNTS_ARE):
            words = set(map(names.key, histories.papers.pop(column).dropna().unique()))
            if not (words <= YEARLY or words <= RUNNING):
                raise InputError(
                    f"In {histories.name}, {column!r} must say either yearly or cumulative."
                )
            histories.running |= bool(words & RUNNING)
            histories.says_yearly |= bool(words & YEARLY) and not histories.running


def are_running_totals(histories: Histories, request: Request) -> bool:
    """Facts decide: the file's totals, an option, or a name. The counts only raise a question."""
    user_says_yearly, user_says_running = request.use("yearly"), request.use("cumulative")
    totals_say = _reading_that_fits_totals(histories)
    if totals_say == "yearly" and user_says_running:
        raise InputError(
            f"{histories.name}: the counts add up to the file's totals. Leave out --cumulative. If "
            "that column wrongly sums running totals, add --column total=none."
        )
    if totals_say == "running" and user_says_yearly and not histories.has_our_shape:
        raise InputError(
            f"{histories.name}: the counts end at the file's totals. Leave out --yearly."
        )
    if user_says_yearly or user_says_running:
        return user_says_running
    if histories.says_yearly and totals_say != "running":
        return False
    if totals_say == "yearly":
        _ask_if_summed_by_mistake(histories)
        return False

    counts = _comparable_counts(histories)
    is_in_doubt = _are_in_doubt(histories, counts)
    if is_in_doubt:
        _ask_if_one_total(histories, counts, may_be_yearly=not totals_say)
    if totals_say == "running":
        histories.remark("The counts end at the file's totals, so they are running totals.")
        return True
    if is_in_doubt and not histories.running:
        raise InputError(
            f"{histories.name} could hold running totals, since the counts hardly ever fall from "
            "one year to the next. If so, add --cumulative. If each is one year's, add --yearly."
        )
    # A column called Total may hold each year's total.
    last = np.nansum(carried_forward(counts)[:, -1])
    lost = np.nansum(np.fmax.reduce(counts, axis=1)) - last
    if histories.running and not is_in_doubt and is_large_part(lost, last):
        raise InputError(
            f"{histories.name} calls its counts totals, but they fall. If they are running totals, "
            "add --cumulative. If each is one year's, add --yearly."
        )
    return histories.running


def _comparable_counts(histories: Histories) -> np.ndarray:
    """(papers, years) the counts whose rises and falls say something, and NaN for the rest."""
    counts = np.where(histories.alive & histories.known, histories.counts, np.nan)
    if not histories.has_our_shape:
        counts[:, _unfilled_years(counts)] = np.nan
    return counts


def _ask_if_summed_by_mistake(histories: Histories) -> None:
    """A spreadsheet will sum any row, so many steps with hardly a fall outweigh the sum."""
    if histories.has_our_shape:
        return
    if must_be_marked_yearly(_comparable_counts(histories), beside_date_or_total=True):
        raise InputError(
            f"{histories.name} has counts that add up to its totals, yet hardly ever fall. If "
            "each is one year's, add --yearly. If they are running totals that were summed by "
            "mistake, add --cumulative --column total=none."
        )


def _are_in_doubt(histories: Histories, counts: np.ndarray) -> bool:
    """A table that citecurve may have printed is in doubt only if it would have said `yearly`."""
    # It prints no year that had not ended when the citations were counted.
    is_partial = histories.years > histories.last_complete_year[:, None]
    # As a running total, a paper's first count would include its earlier citations.
    earlier = histories.attribute(EARLIER, 0)
    hardly_fall = could_be_totals(np.column_stack([np.where(earlier > 0, earlier, np.nan), counts]))
    if not histories.has_our_order or (is_partial & histories.known).any():
        return hardly_fall

    has_total = TOTAL in histories.papers and not (histories.unaccounted < 0).any()
    lacks_its_mark = must_be_marked_yearly(counts, COUNTED in histories.papers or has_total)
    if hardly_fall and not lacks_its_mark and not histories.running:
        histories.remark(
            "The counts hardly fall, and are read as yearly, as in any table that citecurve "
            "prints. If you typed running totals, add --cumulative."
        )
    return lacks_its_mark


def _unfilled_years(counts: np.ndarray) -> np.ndarray:
    """(years,) True where nothing is cited after a busy year, as if nobody had looked it up."""
    sums = sum_known(counts, axis=0)
    return (sums == 0) & (np.maximum.accumulate(sums) >= BUSY)


def _ask_if_one_total(histories: Histories, counts: np.ndarray, may_be_yearly: bool) -> None:
    """Counts that hardly fall may hardly rise either, and then they are no running totals."""
    highest, lowest = np.fmax.reduce(counts, axis=1), np.fmin.reduce(counts, axis=1)
    can_tell = (highest > 0) & ((counts >= 0).sum(axis=1) > 1)
    if (highest > lowest)[can_tell].mean() <= SMALL_PART:
        or_yearly = " If these are yearly counts, add --yearly." if may_be_yearly else ""
        raise InputError(
            f"{histories.name} gives each paper the same count in every year. If that is its "
            f"total, add {histories.as_totals}.{or_yearly} If another column has the yearly "
            "counts, name it with --column citations=NAME."
        )


def _reading_that_fits_totals(histories: Histories) -> str:
    """'yearly' if most papers' counts add up to their total, 'running' if they end at it, or ''."""
    latest = np.nan_to_num(carried_forward(histories.counts)[:, -1])
    unaccounted = histories.unaccounted
    # Only papers with citations in several years can tell a sum from a last value.
    can_tell = (sum_known(histories.counts) > latest) & ~np.isnan(unaccounted)
    add_up = (can_tell & (unaccounted == 0)).sum()
    end_at = (can_tell & (histories.attribute(TOTAL) == latest)).sum()
    if max(add_up, end_at) <= can_tell.sum() / 2:
        return ""
    return "yearly" if add_up > end_at else "running"


def make_yearly(histories: Histories, request: Request) -> None:
    """Turn running totals into each year's own citations."""
    counts = histories.counts
    # No paper loses all its citations, so such a zero stands for a total that was not looked up.
    if (is_filler := (counts == 0) & from_first(counts > 0)).any():
        counts[is_filler] = UNKNOWN
        sentence = "A running total that is back at zero counts as unknown."
        histories.remark(sentence, is_filler.any(axis=1).sum())
    alive, known = histories.alive, histories.known
    carried = carried_forward(counts)
    if falls := ((counts[:, 1:] < carried[:, :-1]) & known[:, 1:]).any(axis=1).sum():
        histories.remark("Where a running total falls, that year gets no citations.", falls)
    # Totals that never fall, and never pass the last one, have steps that add up to it.
    rising = np.minimum(np.fmax.accumulate(carried, axis=1), carried[:, -1:])
    steps = np.diff(np.nan_to_num(rising), prepend=0)

    # Which of the years with no total brought no citation?
    empty = (counts <= BLANK) & alive & (histories.years <= histories.last_year)
    asked = request.use("unlisted")
    skips_uncited_years = _ones_without_zeros(steps[known & alive]) >= MANY
    if asked == "zero" or (not asked and skips_uncited_years):
        known = known | empty
    elif not asked and not (_written_counts(histories) == 0).any():
        # A file with no zero starts each paper at its first citation.
        was_looked_up = known.any(axis=1) | (histories.attribute(TOTAL, 0) == 0)
        known = known | (empty & np.isnan(carried) & was_looked_up[:, None])

    # The rise over a gap belongs to no one year.
    year_before_is_unknown = np.pad(~known & alive, ((0, 0), (1, 0)))[:, :-1]
    after_gap = known & (steps > 0) & year_before_is_unknown
    histories.add_to_lump(EARLIER, sum_known(steps, after_gap))
    histories.counts = np.where(known & ~after_gap, steps, np.nan).astype(np.float32)


# Is an empty count a zero, or unknown?


def settle_blank_years(histories: Histories, request: Request) -> None:
    """Make zeros of the blanks and the years with no row, where something shows that they are."""
    counts, asked = histories.counts, request.use("unlisted")
    covered = _covered_years(histories)
    blank, unlisted = covered & (counts == BLANK), covered & (counts == UNLISTED)
    has_row = counts > UNLISTED
    before_first_row = unlisted & ~from_first(has_row)
    between_rows = unlisted & ~before_first_row & until_last(has_row)
    written = _written_counts(histories)
    has_count = np.asarray(histories.known.any(axis=1))
    if between_rows.any():
        counts[between_rows] = 0
        sentence = "A year between two of a paper's rows counts as zero."
        histories.remark(sentence, between_rows.any(axis=1).sum())
    empty = (blank | unlisted) & ~between_rows
    if not empty.any() or (histories.has_our_shape and not asked):
        return

    left_nothing = empty & (histories.unaccounted == 0)[:, None]
    written_zeros = (written == 0).sum()
    ones = _ones_without_zeros(written)
    # Papers whose rows all start equally late show a rule of the file, and no skipped zeros.
    late_starts = before_first_row.sum(axis=1)[has_count]
    skipped_years = between_rows.sum() + (late_starts.sum() if len(set(late_starts)) > 1 else 0)

    by_totals = "the totals leave no citations for them"
    if asked:
        zero, why = empty & (asked == "zero"), "--unlisted says"
    elif left_nothing.any() and not written_zeros:
        zero, why = empty, by_totals
    elif ones >= MANY:
        zero, why = empty, "the file leaves its zeros out"
    elif skipped_years >= max(written_zeros, 1):
        zero = left_nothing | (empty & unlisted & has_count[:, None])
        why = "the file leaves its zeros out"
    elif min(ones, empty.sum()) >= SOME:
        raise InputError(
            f"{histories.name} lacks {counted(empty.sum(), 'yearly count')}, and has no "
            "zero at all. If those years had no citations, add --unlisted zero. If they "
            "were not looked up, add --unlisted unknown."
        )
    else:
        zero, why = left_nothing, by_totals

    if zero.any():
        counts[zero] = 0
        histories.remark(f"A year with no count is zero, as {why}.", zero.any(axis=1).sum())
    elif not asked:
        histories.remark("A year with no count is unknown. --unlisted zero makes it zero.")


def _covered_years(histories: Histories) -> np.ndarray:
    """(papers, years) True where the file could have given a count."""
    known = histories.known
    covered = histories.alive & (histories.years <= histories.last_year)
    # A paper with no count stands for a failed look-up if it has a total, or a mark that says so.
    is_marked = (histories.unaccounted > 0) | (histories.counts == UNKNOWN).any(axis=1)
    look_up_failed = is_marked & ~known.any(axis=1)
    # The years before a paper's first count are not empty if a lump stands for them.
    in_lump = ~from_first(known) & (histories.attribute(EARLIER, 0) != 0)[:, None]
    return covered & ~look_up_failed[:, None] & ~in_lump


def settle_blank_totals(histories: Histories, request: Request) -> None:
    """In a file with only totals, make zeros of the blanks if the file never writes one."""
    totals, asked = histories.attribute(TOTAL), request.use("unlisted")
    blank = np.isnan(totals)
    if not blank.any():
        return
    if blank.all():
        raise InputError(f"{histories.name} has no paper with both a year and a count.")
    # Scopus is known to leave its zeros out, so its export needs only to have none.
    from_scopus = histories.export and not (totals == 0).any()
    if asked == "zero" or (not asked and (from_scopus or _ones_without_zeros(totals) >= MANY)):
        histories.papers[TOTAL] = histories.papers[TOTAL].fillna(0)
        histories.remark("A blank total counts as zero citations.", blank.sum())
    else:
        histories.remark("A blank total is unknown. --unlisted zero makes it zero.", blank.sum())


def _ones_without_zeros(counts: np.ndarray) -> int:
    """Zeros are about as common as ones, so many ones and no zero show that zeros are left out."""
    return 0 if (counts == 0).any() else int((counts == 1).sum())


def _written_counts(histories: Histories) -> np.ndarray:
    """The counts that the file spells out for its cited papers."""
    is_cited = sum_known(histories.counts) > 0
    return histories.counts[histories.known & histories.alive & is_cited[:, None]]


# What does a total hold beyond the yearly counts?


def account_for_totals(histories: Histories) -> None:
    """Put what the years do not account for into the lump where it must belong."""
    unaccounted, known = histories.unaccounted, histories.known
    if not histories.has_our_shape:
        _refuse_excess(histories, unaccounted)
        # Otherwise the totals may be a mere sum of the columns, and say nothing of other years.
        totals_are_for_life = histories.export or (unaccounted > 0).any()
        if totals_are_for_life:
            nothing_earlier = (unaccounted <= 0) & (histories.attribute(EARLIER, 0) == 0)
            before_first_count = histories.alive & np.isnan(histories.counts) & ~from_first(known)
            histories.counts[
                before_first_count & (nothing_earlier & known.any(axis=1))[:, None]
            ] = 0
    if histories.has_only_totals:
        histories.papers[EARLIER] = histories.attribute(EARLIER, 0)
    if (unaccounted > 0).any():
        _keep_as_lumps(histories, np.where(unaccounted > 0, unaccounted, 0), known)


def _keep_as_lumps(histories: Histories, surplus: np.ndarray, known: np.ndarray) -> None:
    """A surplus is earlier if early years are unknown, later if late ones are, or else undated."""
    last_known = np.where(known, histories.years, 0).max(axis=1, initial=0)
    has_years = last_known > 0
    gaps = histories.alive & ~known & (histories.years < last_known[:, None])
    lacks_early_years = gaps.any(axis=1) | ~has_years
    stops_early = last_known < np.fmax(histories.year_counted, histories.last_year)
    lacks_late_years = stops_early & (not histories.exhaustive)

    if histories.has_our_order:
        # Beside whole histories, a stored table's total may be another database's.
        if ignored := surplus[~lacks_early_years].sum():
            histories.remark(
                f"{TOTAL} has {ignored:,.0f} more than the whole histories beside it, which stand. "
                f"--column total={TOTAL} keeps the difference as a lump."
            )
        surplus = np.where(lacks_early_years, surplus, 0)

    lump_of_paper = np.select([lacks_early_years, lacks_late_years], [EARLIER, LATER], UNDATED)
    for lump in LUMPS:
        histories.add_to_lump(lump, np.where(lump_of_paper == lump, surplus, 0))


def _refuse_excess(histories: Histories, unaccounted: np.ndarray) -> None:
    """Years that add up to more than the total are an error, unless a database wrote both."""
    exceeds = unaccounted < 0
    if not exceeds.any():
        return
    row = int(exceeds.argmax())
    total, place = histories.attribute(TOTAL)[row], describe_places(histories.papers.index[[row]])
    problem = (
        f"the yearly counts of {counted(exceeds.sum(), 'paper')} exceed the total, as in "
        f"{place}: {total - unaccounted[row]:,.0f} against {total:,.0f}"
    )
    if not histories.export:
        raise InputError(
            f"In {histories.name}, {problem}. If that column is not the total of these counts, "
            "add --column total=none."
        )
    sentence = "Where the database's total lags behind its yearly counts, the years stand."
    histories.remark(sentence, exceeds.sum(), which=row_labels(histories.papers[exceeds]))
