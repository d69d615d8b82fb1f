"""Nothing vanishes: the one limit on what may be left out, and the notes that sum a reading up."""

import numpy as np

from citecurve.account import Entry, Fate, summed
from citecurve.corpus import Corpus
from citecurve.display.words import counted, listing
from citecurve.errors import InputError
from citecurve.readers.histories import SMALL_PART, SOME
from citecurve.readers.options import Options

MOST_REMARKS = 6


def refuse_large_loss(
    entries: list[Entry], rows: float, citations: float, remedy: str, options: Options
) -> None:
    """Stop if more than a small part of a file is lost. It has `rows` and `citations` besides."""
    losses = summed(entry for entry in entries if entry.fate == Fate.LOST)
    lost_rows = sum(entry.rows for entry in losses)
    lost_citations = sum(entry.citations for entry in losses)
    if lost_rows >= SOME:
        is_large = is_large_part(lost_rows, rows) or is_large_part(lost_citations, citations)
    else:
        # A row or two are slips, and show no wrong layout, unless they hold many citations.
        is_large = lost_citations >= SOME and lost_citations > (citations + lost_citations) / 3
    if is_large and not options.leave_out:
        seen = "; ".join(
            f"{entry.size} ({listing(entry.which, most=3)}), as {entry.reason}" for entry in losses
        )
        raise InputError(
            f"Much of {losses[0].file} would be left out: {seen}. Only {counted(rows, 'row')} "
            f"would be read. {remedy} If you do not need the others, add --leave-out."
        )


def is_large_part(part: float, rest: float) -> bool:
    return part >= SOME and part > SMALL_PART * (part + rest)


# The notes


def notes(corpus: Corpus) -> list[str]:
    """What was read, what was left out, and how the years stand. The lists stay in the account."""
    sentences = [_what_was_read(corpus), _what_was_left_out(corpus), *_years(corpus)]
    return [*sentences, *_remarks(corpus), *_where_the_lists_are(corpus)]


def _what_was_read(corpus: Corpus) -> str:
    size = f"{counted(len(corpus), 'paper')} with {counted(corpus.totals.sum(), 'citation')}"
    files = [
        f"{entry.file} ({entry.reason})"
        for entry in summed(corpus.account.of(Fate.READ))
        if entry.reason
    ]
    return f"Read {size} from {listing(files, most=3)}." if files else f"{size}."


def _what_was_left_out(corpus: Corpus) -> str:
    merged = sum(entry.rows for entry in corpus.account.of(Fate.MERGED))
    repeats = f" A paper that is listed again counts once ({counted(merged, 'row')})."
    return corpus.account.left_out() + (repeats if merged else "")


def _years(corpus: Corpus) -> list[str]:
    known, has_years = corpus.known, corpus.known.any(axis=1)
    last = int(corpus.years[known].max(initial=0))
    sentences = []
    if last:
        sentences.append(_last_year(corpus, last))

    lived = np.maximum(last - corpus.published + 1, 0)[has_years].sum()
    if in_no_year := (corpus.earlier + corpus.undated)[~corpus.total_only].sum():
        sentences.append(f"The totals include {counted(in_no_year, 'citation')} of no known year.")
    if gaps := lived - known.sum():
        sentences.append(f"The file leaves {counted(gaps, 'yearly count')} unknown.")

    only_total = corpus.total_only & ((corpus.published <= last) | (last == 0))
    if only_total.any():
        which = "each paper" if only_total.all() else counted(only_total.sum(), "paper")
        is_dated = not np.isnan(corpus.counted[0]).all()
        need = "" if is_dated else " It has no date, which --counted DATE gives."
        sentences.append(
            f"Only a total is known for {which}.{need} "
            "`citecurve fetch` adds the yearly counts of papers that have a DOI."
        )
    return sentences


def _last_year(corpus: Corpus, last: int) -> str:
    later = counted(corpus.later.sum(), "citation")
    if (corpus.complete_through >= last).any():
        beyond = f" Later years hold {later}." if corpus.later.any() else ""
        return f"The years up to {last} are complete, as --through says.{beyond}"
    if corpus.later.any():
        return f"The yearly counts end in {last}. Later or partial years hold {later}."
    if not np.isnan(corpus.counted[0]).all():
        return f"The yearly counts end in {last}."
    return (
        f"The file has no date, so its last year, {last}, is read as typed. If you know that it is "
        f"complete, add --through {last}. If not, --counted DATE says when it was counted."
    )


def _remarks(corpus: Corpus) -> list[str]:
    """Each remark once. It names its files only where there are others that it is not about."""
    files = {entry.file for entry in corpus.account.of(Fate.READ) if entry.reason}
    remarks = []
    for entry in summed(corpus.account.of(Fate.REMARK)):
        if entry.rows or entry.citations:
            size = counted(entry.citations, "citation") if entry.citations else ""
            remarks.append(f"{entry.reason[:-1]} ({size or counted(entry.rows, 'paper')}).")
        else:
            remarks.append(f"{entry.file}: {entry.reason}" if len(files) > 1 else entry.reason)
    if len(remarks) > MOST_REMARKS:
        more = counted(len(remarks) - MOST_REMARKS, "more remark")
        return [*remarks[:MOST_REMARKS], f"The account of the reading has {more}."]
    return remarks


def _where_the_lists_are(corpus: Corpus) -> list[str]:
    if not any(entry.which for entry in corpus.account.entries):
        return []
    return [
        "The rows are listed in a report's reading.csv, by `citecurve table --account FILE`, and "
        "in `.account`."
    ]
