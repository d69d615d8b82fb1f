"""Joining a traits file to the papers: more columns, and papers that only it lists."""

from pathlib import Path

import numpy as np
import pandas as pd

from citecurve.account import Entry, Fate
from citecurve.corpus import COMPLETE, COUNTED, LUMPS, TOTAL
from citecurve.display.words import counted, listing
from citecurve.errors import InputError
from citecurve.readers import accounting, names, values
from citecurve.readers.assembly import matching, merging
from citecurve.readers.histories import as_numbers, as_text, most, row_labels
from citecurve.readers.options import Request

# These say which paper a row is about, and nothing of its traits.
BIBLIOGRAPHIC = {"paper_id", "published", "doi", "title", "authors", "journal", "month"}


def match(papers: pd.DataFrame, traits: pd.DataFrame) -> np.ndarray:
    """(traits,) the paper of each row, or -1. A key that two papers share matches neither."""
    paper_of_row = np.full(len(traits), -1)
    our_dois, their_dois = _dois(papers), _dois(traits)
    our_years, their_years = as_numbers(papers, "published"), as_numbers(traits, "published")
    for keys_of in (_dois, _titles_with_years, _titles, _ids):
        keys = keys_of(papers)
        candidates = np.flatnonzero((keys != "") & ~pd.Index(keys).duplicated(keep=False))
        # A key that is not among them has the position -1, which picks the -1 at the end.
        hits = np.append(candidates, -1)[pd.Index(keys[candidates]).get_indexer(keys_of(traits))]
        is_namesake = (their_dois != "") & (our_dois[hits] != "") & (their_dois != our_dois[hits])
        years_differ = np.abs(their_years - our_years[hits]) > 1
        # If most years differ, those of the traits are of something else, such as a replication.
        if keys_of is _titles and not most(years_differ[hits >= 0]):
            is_namesake |= years_differ
        paper_of_row = np.where((paper_of_row < 0) & ~is_namesake, hits, paper_of_row)
        if (paper_of_row >= 0).all():
            break
    return paper_of_row


def years_of_publication(rows: pd.DataFrame, traits: pd.DataFrame) -> np.ndarray:
    """(rows,) the year that the traits give, or NaN. Rows may still repeat a DOI or an id."""
    keys = [
        doi or key or row
        for row, (doi, key) in enumerate(zip(_dois(rows), _ids(rows), strict=True))
    ]
    paper_of_row, _ = pd.factorize(np.array(keys, dtype=object))
    papers = rows[~pd.Index(paper_of_row).duplicated()]
    years = traits["published"].groupby(match(papers, traits)).first()
    return years.reindex(paper_of_row).to_numpy()


def uncited_papers(
    papers: pd.DataFrame, traits: pd.DataFrame, all_are_cited: bool, is_list: bool, request: Request
) -> pd.DataFrame:
    """The rows of the traits file whose papers have no counts because they were never cited.

    all_are_cited: no paper of the counts is without a citation, so such papers may be left out.
    is_list: the counts come as a list, in which an uncited paper need have no row.
    """
    is_absent = match(papers, traits) < 0
    is_mere_list = _only_lists_papers(traits, (~is_absent).sum() / len(papers))
    if is_absent.all():
        raise InputError(
            f"No row of {file_of(traits)} matches a paper. Both files need the same DOIs, titles "
            "or ids. --column doi=NAME or title=NAME names a column."
        )
    # A row that fits several papers, or one with another DOI, is no new paper.
    for keys_of in (_titles_with_years, _ids):
        is_absent &= ~pd.Index(keys_of(traits)).isin(set(keys_of(papers)) - {""})

    totals, options = as_numbers(traits, TOTAL), request.options
    is_uncited, is_unclear = is_absent & (totals == 0), is_absent & np.isnan(totals)
    # From a table that is no list, a few papers may be absent by mistake. The account has them.
    are_many = accounting.is_large_part(is_unclear.sum(), (~is_unclear).sum())
    must_ask = is_list or (are_many and not is_mere_list)
    may_be_uncited = all_are_cited and is_unclear.any()
    if may_be_uncited and request.use("unlisted") == "zero":
        is_uncited |= is_unclear
    elif may_be_uncited and must_ask and not options.leave_out:
        examples = listing(row_labels(traits[is_unclear]), most=3)
        raise InputError(
            f"{file_of(traits)} lists {counted(is_unclear.sum(), 'paper')} with no counts, such as "
            f"{examples}. If they were never cited, add --unlisted zero. If their citations were "
            "not looked up, add --leave-out."
        )
    # Where many cited papers are absent too, the uncited ones alone would be a biased sample.
    if accounting.is_large_part((is_absent & (totals > 0)).sum(), len(papers)):
        is_uncited[:] = False
    return _with_years(traits[is_uncited], request)


def _with_years(uncited: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Without its uncited papers, any group would seem better cited than it is."""
    uncited = uncited.filter(["paper_id", "published", "doi", "title"])
    lacks_year = uncited["published"].isna()
    if lacks_year.any() and (year := request.use("published")):
        return uncited.fillna({"published": year})
    if lacks_year.any() and not request.options.leave_out:
        examples = listing(row_labels(uncited[lacks_year]), most=3)
        raise InputError(
            f"{file_of(uncited)} gives no year of publication for "
            f"{counted(lacks_year.sum(), 'uncited paper')}, such as {examples}. Fill in the years. "
            "If all are of one year, give it with --published YEAR. To go on without those "
            "papers, add --leave-out."
        )
    return uncited[~lacks_year]


def join(
    papers: pd.DataFrame, traits: pd.DataFrame, request: Request
) -> tuple[pd.DataFrame, list[Entry]]:
    """The papers with the traits' columns, and the account of the traits file."""
    file, paper_of_row = file_of(traits), match(papers, traits)
    matches = paper_of_row >= 0
    joined = _traits_by_id(traits[matches], _ids(papers)[paper_of_row[matches]])
    added = joined.reindex(_ids(papers)).set_axis(papers.index)
    is_listed = np.isin(np.arange(len(papers)), paper_of_row)
    entries = [Entry(file, Fate.READ, "their traits", int(matches.sum())), *request.traits_account]

    # A file may list only the papers that have a trait. Then all other papers lack it.
    always_yes, is_mere_list = _always_yes(joined), _only_lists_papers(joined, is_listed.mean())
    # So may one that describes a minority, as a list of retractions does with their reasons.
    lists_a_minority = is_listed.sum() < (~is_listed).sum()
    if not is_listed.all() and (is_mere_list or lists_a_minority):
        for column in always_yes or [_trait_named_after(file, taken=[*papers, *added])]:
            added[column] = np.where(is_listed, "yes", "no")
            sentence = f"{column!r} is yes for the papers in {file}, and no for all others."
            entries.append(Entry(file, Fate.REMARK, sentence, int(is_listed.sum())))
    if not is_listed.all() and not is_mere_list:
        sentence, which = f"Some papers have no row in {file}.", tuple(_ids(papers)[~is_listed])
        entries.append(Entry(file, Fate.REMARK, sentence, len(which), which=which))

    if not matches.all():
        totals, which = np.nan_to_num(as_numbers(traits, TOTAL)), row_labels(traits[~matches])
        # A list, such as that of all retractions, is expected to name other papers too.
        fate = Fate.SKIPPED if is_mere_list else Fate.LOST
        reason, citations = "they hold traits that match no one paper", int(totals[~matches].sum())
        entries.append(Entry(file, fate, reason, len(which), citations, which))
        remedy = "Both files need the same DOIs, titles or ids, and the same papers."
        rows_kept, citations_kept = matches.sum(), totals[matches].sum()
        accounting.refuse_large_loss(entries, rows_kept, citations_kept, remedy, request.options)
    return _add_columns(papers, added, file), entries


def _only_lists_papers(traits: pd.DataFrame, share_listed: float) -> bool:
    """Whether a file lists the papers that have a trait, as one of all retractions does.

    If it says more about them, and has most of the papers, it describes a study's papers instead.
    """
    always_yes = _always_yes(traits)
    says_no_more = set(traits) <= BIBLIOGRAPHIC.union(always_yes)
    return says_no_more or (bool(always_yes) and share_listed <= 1 / 2)


def _always_yes(traits: pd.DataFrame) -> list[str]:
    return [name for name in traits if set(map(values.side, as_text(traits, name))) == {"yes"}]


def file_of(traits: pd.DataFrame) -> str:
    return traits.index.get_level_values(0)[0]


def _traits_by_id(traits: pd.DataFrame, paper_ids: np.ndarray) -> pd.DataFrame:
    """One row for each paper that these rows were matched to, without what only matched them."""
    # Another file's counts are not those of these papers' histories.
    not_traits = ["doi", "title", TOTAL, COUNTED, COMPLETE, *LUMPS]
    rows = traits.drop(columns=not_traits, errors="ignore")
    rows = rows.assign(paper_id=paper_ids, published=np.nan)
    merged, _ = merging.merge(rows, np.empty((len(rows), 0)), pd.factorize(paper_ids)[0])
    return merged.set_index("paper_id").drop(columns="published")


def _trait_named_after(file: str, taken: list[str]) -> str:
    """The papers in retracted.txt have the trait `retracted`."""
    name = "listed" if file == "the DataFrame" else Path(file).stem
    return f"in {name}" if names.key(name) in map(names.key, [*taken, *names.DERIVED]) else name


def _add_columns(papers: pd.DataFrame, added: pd.DataFrame, file: str) -> pd.DataFrame:
    """A column that the papers have already must agree with the added one, which fills its gaps."""
    papers = papers.copy()
    spellings = {names.key(column): column for column in papers}
    for column in added:
        existing = spellings.get(names.key(column))
        if existing is None:
            papers[column] = added[column]
            continue
        clash = matching.differ(papers[existing], added[column])
        if existing not in merging.SPELLED_MANY_WAYS and clash.any():
            row = int(clash.argmax())
            raise InputError(
                f"{column!r} of {papers['paper_id'].iloc[row]!r} differs between {file} and "
                "the file of counts. Correct it, or rename one of the columns."
            )
        filled = papers[existing].astype(object).where(papers[existing].notna(), added[column])
        papers[existing] = filled.infer_objects()
    return papers


def _ids(papers: pd.DataFrame) -> np.ndarray:
    return as_text(papers, "paper_id")


def _dois(papers: pd.DataFrame) -> np.ndarray:
    pairs = zip(as_text(papers, "doi"), _ids(papers), strict=True)
    return np.array([values.doi(doi) or values.doi(key) for doi, key in pairs], dtype=object)


def _titles(papers: pd.DataFrame) -> np.ndarray:
    return np.array(list(map(values.fold, as_text(papers, "title"))), dtype=object)


def _titles_with_years(papers: pd.DataFrame) -> np.ndarray:
    titles = _titles(papers)
    return np.where(titles == "", "", titles + " " + as_text(papers, "published"))
