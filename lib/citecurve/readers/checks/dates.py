"""Two dates: when each paper appeared, and where the file's counts end."""

import numpy as np

from citecurve.corpus import COMPLETE, COUNTED, LATER
from citecurve.errors import InputError
from citecurve.readers.accounting import is_large_part
from citecurve.readers.histories import (
    BLANK,
    MANY,
    SMALL_PART,
    Histories,
    as_text,
    from_first,
    sum_known,
)
from citecurve.readers.options import Options

# The share of citing works that may carry too early a year.
MISDATED = 0.03
# After a year with this many citations, one with none at all may not have been looked up.
BUSY = 20

# When did a paper appear?


def is_dated_late(early: np.ndarray | int, total: np.ndarray | int) -> np.ndarray:
    """Whether so many citations came two or more years before a paper's date that it is wrong."""
    return early >= np.maximum(MANY, total * SMALL_PART)


def onset(counts: np.ndarray) -> int:
    """The first cited year, past the few misdated works that stand alone before a gap."""
    cited = np.flatnonzero(counts > 0)
    so_far = np.cumsum(counts[cited])
    stray = (np.diff(cited) > 1) & (so_far[:-1] <= MISDATED * so_far[-1])
    return int(cited[np.flatnonzero(stray).max(initial=-1) + 1])


def correct_publication(histories: Histories) -> None:
    """Date a paper by its citations, where many of them come years before its own date."""
    papers, stated = histories.papers, histories.published
    early = sum_known(histories.counts, histories.years < stated[:, None] - 1)
    wrong = np.flatnonzero(is_dated_late(early, sum_known(histories.counts)))
    if not len(wrong):
        return

    published, changes = stated.copy(), []
    ids, titles = as_text(papers, "paper_id"), as_text(papers, "title")
    for row in wrong:
        published[row] = histories.start + onset(histories.counts[row])
        label = " ".join(filter(None, [ids[row], titles[row]]))
        changes.append(f"{label} ({published[row]}, not {stated[row]})")
    if "month" in papers:
        papers["month"] = papers["month"].mask(published != stated)
    papers["published"] = published
    sentence = "A paper that is much cited years before its date is dated by those citations."
    histories.remark(sentence, len(changes), which=changes)


# Where do the counts end?


def set_apart_papers_ahead(histories: Histories) -> np.ndarray:
    """(papers,) True for a few that have one more year, in a table with hardly any gaps.

    That year is not one of the file's, so the others' blanks in it are made unknown here.
    """
    known, is_last = histories.known, histories.years == histories.last_year
    ages = histories.years - histories.published[:, None]
    within_reach = (ages >= 0) & (ages <= ages[known].max(initial=0)) & from_first(known)
    blank = within_reach & (histories.counts <= BLANK)
    gaps = blank[:, histories.years < histories.last_year].sum()
    ahead = np.asarray(known[:, is_last].any(axis=1))
    are_few = ahead.sum() + gaps <= SMALL_PART * blank[:, is_last].sum()
    if histories.has_our_shape or not are_few:
        return np.zeros_like(ahead)
    histories.counts[np.ix_(~ahead, is_last)] = np.nan
    return ahead


def end_a_year_earlier(histories: Histories, ahead: np.ndarray) -> None:
    """Keep the extra year of the papers that run `ahead` as later citations."""
    year = histories.last_year
    histories.add_to_lump(LATER, sum_known(histories.counts, histories.years >= year))
    histories.counts[:, histories.years >= year] = np.nan
    histories.remark(
        f"The file ends in {year - 1}, as few of its papers have a count for {year}.", ahead.sum()
    )


def date_the_count(histories: Histories, options: Options) -> None:
    """Set `counted`, if an option, the file's date, the calendar or an export's format gives it.

    Otherwise the last year stays as it was typed. The sums cannot show whether it is whole.
    """
    papers = histories.papers
    if options.counted:
        papers[COUNTED] = str(options.counted)[:10]
    if COUNTED in papers and _runs_past_its_date(histories):
        _reject_date(histories, options)

    if histories.dates_counted.isna().all() and histories.last_year and COMPLETE not in papers:
        if not histories.has_our_shape:
            _settle_uncited_last_years(histories, options)
        if running_year := _running_year(histories, options):
            papers[COUNTED] = str(running_year)


def _running_year(histories: Histories, options: Options) -> int | None:
    """The year in which the citations were counted, if the format or the calendar shows it."""
    if histories.export or histories.last_year >= options.this_year:
        return min(histories.last_year, options.this_year)
    return None


def _settle_uncited_last_years(histories: Histories, options: Options) -> None:
    """Years with no citation at all, right after busy ones, may be a template's empty columns."""
    sums = sum_known(histories.counts, axis=0)
    last_cited = np.flatnonzero(sums).max(initial=0)
    were_busy = sums[max(last_cited - 1, 0) : last_cited + 1].mean() >= BUSY
    first_uncited = histories.start + last_cited + 1
    if not were_busy or first_uncited > histories.last_year:
        return
    if options.through:
        histories.counts[:, histories.years >= max(first_uncited, options.through + 1)] = np.nan
    elif first_uncited != _running_year(histories, options):
        last_ended = min(histories.last_year, options.this_year - 1)
        raise InputError(
            f"{histories.name} has no citations at all from {first_uncited} on. If those years "
            "were not looked up, give the date of the count with --counted DATE, or the last "
            f"complete year with --through YEAR. If the zeros are real, add --through {last_ended}."
        )


def _runs_past_its_date(histories: Histories) -> bool:
    """Whether more follows the date of the count than a few issues that are dated ahead."""
    year_counted = histories.year_counted
    years_after = histories.years - year_counted[:, None]
    ahead = sum_known(histories.counts, years_after > 0).sum()
    recent = sum_known(histories.counts, (years_after == 0) | (years_after == -1)).sum()
    too_young = histories.published > year_counted + 1
    return is_large_part(ahead, recent) or too_young.mean() > SMALL_PART


def _reject_date(histories: Histories, options: Options) -> None:
    latest = max(histories.last_year, histories.published.max())
    if options.counted:
        raise InputError(
            f"{histories.name} runs to {latest}, so it was not counted in {options.counted}. "
            "Correct --counted. To leave out later years, use --through."
        )
    histories.remark(f"The file's date is not that of the count, as the data runs to {latest}.")
    histories.papers[COUNTED] = np.nan
