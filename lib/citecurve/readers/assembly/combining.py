"""All files' papers and complete years as one Corpus, with its account."""

import numpy as np
import pandas as pd

from citecurve.account import Account, Entry, Fate
from citecurve.corpus import COMPLETE, COUNTED, LUMPS, TOTAL, Corpus, Graph
from citecurve.display.words import listing
from citecurve.readers.assembly import joining, matching, merging
from citecurve.readers.histories import (
    Histories,
    as_numbers,
    as_text,
    check_size,
    row_labels,
    sum_with_lumps,
)
from citecurve.readers.options import Request


def assemble(
    files: list[Histories], counts: list[np.ndarray], request: Request, graph: Graph | None
) -> Corpus:
    """One corpus with its account, from each file's histories and its `complete_years`."""
    name = listing((histories.name for histories in files), most=3)
    rows = merging.stack_papers([histories.papers for histories in files])
    row_counts = _stack_counts(counts, name)
    printed = [histories.name for histories in files if histories.has_our_order]
    paper_of_row = matching.number_papers(rows, row_counts, printed)
    agreed, agreed_counts, superseded = merging.with_best_records(
        rows, row_counts, paper_of_row, request.options.leave_out
    )
    papers, citations = merging.merge(agreed, agreed_counts, paper_of_row)

    entries = []
    for histories, by_age in zip(files, counts, strict=True):
        total = int(sum_with_lumps(histories.papers, by_age).sum())
        entries.append(Entry(histories.name, Fate.READ, histories.layout, histories.rows, total))
        entries += histories.account
    row_totals, paper_totals = sum_with_lumps(rows, row_counts), sum_with_lumps(papers, citations)
    entries += _merged_rows(rows, paper_of_row, row_totals, paper_totals)
    if which := row_labels(rows.iloc[superseded]):
        sentence = "Of a paper's records, one with yearly counts stands, or else the most cited."
        entries.append(Entry(name, Fate.REMARK, sentence, len(which), which=which))
    entries += _namesakes(papers, name)

    # A total of zero gives every year, unless the cited papers beside it have no years either.
    totals = as_numbers(papers, TOTAL)
    has_only_total = np.isnan(citations).all(axis=1) & (totals >= 0)
    if len(files) > 1 and set(totals[has_only_total]) == {0}:
        citations = _with_zeros(papers, citations, has_only_total)

    is_list = all(histories.is_list for histories in files)
    papers, citations, on_traits = finish(papers, citations, request, is_list)
    original_names: dict[str, str] = {}
    for histories in files:
        original_names |= histories.papers.attrs.get("original_names", {})
    papers.attrs = {"original_names": original_names}
    return Corpus(papers, citations, name, graph=graph, account=Account((*entries, *on_traits)))


def finish(
    papers: pd.DataFrame, citations: np.ndarray, request: Request, is_list: bool = False
) -> tuple[pd.DataFrame, np.ndarray, list[Entry]]:
    """The papers by id, with their traits and the lumps last. Their counts. The traits' account."""
    entries: list[Entry] = []
    if (traits := request.traits) is not None:
        all_are_cited = bool((sum_with_lumps(papers, citations) > 0).all())
        uncited = joining.uncited_papers(papers, traits, all_are_cited, is_list, request)
        remarks = []
        if len(uncited):
            uncited = merging.merge_papers(uncited)
            papers, citations = _add_uncited(papers, citations, uncited)
            file, which = joining.file_of(traits), row_labels(uncited)
            sentence = f"A paper that only {file} lists was never cited, and has zeros."
            remarks = [Entry(file, Fate.REMARK, sentence, len(which), which=which)]
        papers, entries = joining.join(papers, traits, request)
        entries += remarks

    if COUNTED in papers and papers[COUNTED].isna().all():
        papers = papers.drop(columns=COUNTED)
    lumps = {
        lump: papers[lump].astype(float).fillna(0).astype(int) for lump in LUMPS if lump in papers
    }
    papers = papers.drop(columns=list(lumps)).assign(**lumps).set_index("paper_id")
    return papers, citations, entries


def _namesakes(papers: pd.DataFrame, file: str) -> list[Entry]:
    """Remarks on the papers that may have been counted twice."""
    dois = pd.Series(as_text(papers, "doi"), dtype=str)
    titles = pd.Series(as_text(papers, "title"), dtype=str).str.lower()
    share_doi = dois.str.startswith("10.") & dois.duplicated(keep=False)
    lack_doi = (dois == "").groupby(titles).transform("any")
    share_title = (titles != "") & titles.duplicated(keep=False) & lack_doi
    remarks = {
        "Records that share a DOI, but have their own ids or titles, stay apart.": share_doi,
        "Rows that share a title, but differ in other columns, stay apart.": share_title,
    }
    return [
        Entry(file, Fate.REMARK, sentence, len(which), which=which)
        for sentence, rows in remarks.items()
        if (which := row_labels(papers[rows.to_numpy()]))
    ]


def _merged_rows(
    rows: pd.DataFrame, paper_of_row: np.ndarray, row_totals: np.ndarray, totals: np.ndarray
) -> list[Entry]:
    """For each file, the rows whose paper came before, and the citations that they repeat."""
    so_far = pd.Series(row_totals).groupby(paper_of_row).cumsum().to_numpy()
    repeated = np.clip(so_far - totals[paper_of_row], 0, row_totals)
    # A first row with more than the paper is left with gives the excess to the paper's next row.
    place = pd.Series(paper_of_row).groupby(paper_of_row).cumcount().to_numpy()
    excess = np.bincount(paper_of_row, np.where(place == 0, repeated, 0))
    repeated = repeated + np.where(place == 1, excess[paper_of_row], 0)
    is_repeat, files = pd.Index(paper_of_row).duplicated(), rows.index.get_level_values(0)
    entries = []
    for file in files[is_repeat].unique():
        chosen = is_repeat & (files == file)
        reason, which = "the paper is listed before", row_labels(rows[chosen])
        citations = int(repeated[chosen].sum())
        entries.append(Entry(file, Fate.MERGED, reason, len(which), citations, which))
    return entries


def _add_uncited(
    papers: pd.DataFrame, citations: np.ndarray, uncited: pd.DataFrame
) -> tuple[pd.DataFrame, np.ndarray]:
    """These papers are taken to have been counted when the others were."""
    shared = {
        name: papers[name].mode().iloc[-1]
        for name in (COUNTED, COMPLETE)
        if name in papers and papers[name].notna().any()
    }
    if TOTAL in papers:
        shared[TOTAL] = 0
    uncited = uncited.astype({"published": int}).assign(**shared)
    # An id that was made from a title may be a namesake's already.
    with_year = uncited["paper_id"] + " (" + uncited["published"].astype(str) + ")"
    uncited["paper_id"] = with_year.where(
        uncited["paper_id"].isin(papers["paper_id"]), uncited["paper_id"]
    )
    is_new = np.arange(len(papers) + len(uncited)) >= len(papers)
    papers = pd.concat([papers, uncited.dropna(axis=1, how="all")])
    citations = np.pad(citations, ((0, len(uncited)), (0, 0)), constant_values=np.nan)
    return papers, _with_zeros(papers, citations, is_new)


def _with_zeros(papers: pd.DataFrame, citations: np.ndarray, uncited: np.ndarray) -> np.ndarray:
    """The counts, with zeros for the `uncited` papers in the years and ages that the others cover.

    Zeros beyond those would make the uncited papers the only ones known there.
    """
    published, known = papers["published"].to_numpy(dtype=int), ~np.isnan(citations)
    if not known.any():
        return citations
    years = published[:, None] + np.arange(citations.shape[1])
    has_years = known.any(axis=1)
    all_start_at_age_zero = known[has_years, 0].all()
    first = 0 if all_start_at_age_zero else years[known].min()
    last = years[known].max()
    # A file may instead follow every paper for the same number of years, and no longer.
    follows_to_the_end = published[has_years].min() + citations.shape[1] > last
    if follows_to_the_end:
        more_ages = max(last + 1 - published.min() - citations.shape[1], 0)
        citations = np.pad(citations, ((0, 0), (0, more_ages)), constant_values=np.nan)
        years = published[:, None] + np.arange(citations.shape[1])
    return np.where(uncited[:, None] & (years >= first) & (years <= last), 0, citations)


def _stack_counts(counts: list[np.ndarray], name: str) -> np.ndarray:
    if len(counts) == 1:
        return counts[0]
    ages = max(part.shape[1] for part in counts)
    check_size(sum(map(len, counts)), ages, name)
    padded = [
        np.pad(part, ((0, 0), (0, ages - part.shape[1])), constant_values=np.nan) for part in counts
    ]
    return np.vstack(padded)
