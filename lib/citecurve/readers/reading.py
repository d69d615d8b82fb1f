"""Reading a user's files or DataFrames into one Corpus, or into a list of DOIs to look up."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from citecurve.account import Account
from citecurve.corpus import COMPLETE, COUNTS_ARE, LUMPS, TOTAL, Corpus, Graph
from citecurve.display.words import listing
from citecurve.errors import OUT_OF_MEMORY, InputError
from citecurve.readers import accounting, authors, names, values
from citecurve.readers.assembly import combining, merging
from citecurve.readers.assembly.years import complete_years
from citecurve.readers.cells import loading
from citecurve.readers.cells.loading import Source
from citecurve.readers.cells.table import Table
from citecurve.readers.checks import check
from citecurve.readers.histories import BLANK, Histories, account_of, as_text, check_size, sum_known
from citecurve.readers.layouts import choosing, graph
from citecurve.readers.layouts.papers import (
    PUBLICATION,
    drop_shared_id,
    identify,
    one_per_row,
    varies,
)
from citecurve.readers.options import Options, Request


def read(
    sources: Corpus | Source | Iterable[Source],
    options: Options | None = None,
    *,
    traits: Source | None = None,
    **settings: Any,
) -> Corpus:
    """Read files, folders or DataFrames. `settings` are fields of `Options`, such as `through`.

    The corpus holds complete years only, and its notes say what was read and left out.
    Its `account` has the lists.
    """
    request = Request(replace(options or Options(), **settings))
    if not isinstance(traits, pd.DataFrame):
        traits = traits or request.options.traits or None
    try:
        if traits is not None:
            request.traits = _read_traits(traits, request)
        if isinstance(sources, Corpus):
            return _read_again(sources, request)
        return _read_files(sources, request)
    except MemoryError:
        raise InputError(OUT_OF_MEMORY) from None


def present_counts(corpus: Corpus) -> pd.Series:
    """Each paper's citations as its export counts them: lumps and the partial year included."""
    return pd.Series(corpus.totals, corpus.papers.index)


def _read_files(sources: Source | Iterable[Source], request: Request) -> Corpus:
    files, citation_graph = _read_histories(sources, request)
    counts = []
    for histories in files:
        _refuse_large_loss(histories, request.options)
        check(histories, request)
        counts.append(complete_years(histories, request.options))
    corpus = combining.assemble(files, counts, request, citation_graph)
    request.refuse_unused()
    return corpus.noting(*accounting.notes(corpus))


def _refuse_large_loss(histories: Histories, options: Options) -> None:
    """Before the checks, whose questions would mislead if the layout is wrong."""
    totals = histories.attribute(TOTAL)
    citations = np.where(np.isnan(totals), sum_known(histories.counts), totals).sum()
    remedy = (
        f"It was taken for {histories.layout}. If another column has the years of publication, "
        "name it with --column published=NAME. A second file can give them, with --traits FILE. "
        "If it stacks two exports that have their own columns, give each as a file."
    )
    accounting.refuse_large_loss(histories.account, histories.rows, citations, remedy, options)


def _read_histories(
    sources: Source | Iterable[Source], request: Request
) -> tuple[list[Histories], Graph | None]:
    """Stages 1 and 2: what each file says. A folder that holds a citation graph gives that too."""
    listed = loading.list_sources(sources, keep_whole=graph.parts)
    for source, _ in listed:
        if isinstance(source, Path) and source.is_dir():
            if len(listed) > 1:
                raise InputError(f"{source} holds a citation graph, which must be read on its own.")
            histories, citation_graph = graph.read(source, request)
            return [histories], citation_graph
    tables = [loading.load(source, name, request) for source, name in listed]
    return choosing.read(tables), None


def _read_traits(source: Source, request: Request) -> pd.DataFrame:
    """One row for each row of the traits file."""
    # The traits have their own sheet, and take no year of publication from --published.
    options = request.options
    for_traits = Request(replace(options, sheet=options.traits_sheet, published=None))
    table = loading.load(source, loading.name_of(source), for_traits)
    request.used |= for_traits.used & {"encoding", "subtotals"}
    if "sheet" in for_traits.used:
        request.use("traits_sheet")
    table.require("a DOI, title or id to join on", "doi", "title", "id")
    # Its totals stay an ordinary column. A copy shows which of its papers were never cited.
    count = table.column_for("total", "citations")
    table.roles.pop("total", None)
    traits = one_per_row(table, [table.column_called(names.key(COUNTS_ARE))])
    if count and table.is_count(count) and names.speaks_of_citations(count):
        traits[TOTAL] = np.where(table.counts(count) < 0, np.nan, table.counts(count))
    # A paper with no name matches none, but it may be one of those that were never cited.
    is_nameless = np.all([as_text(traits, name) == "" for name in ("paper_id", "doi", "title")], 0)
    rows = traits.index.get_level_values(1)[is_nameless]
    traits.loc[is_nameless, "paper_id"] = [f"row {row} of {table.name}" for row in rows]
    request.traits_account = account_of(table)
    return traits


# A corpus that is read already


def _read_again(corpus: Corpus, request: Request) -> Corpus:
    """A corpus under other options. Its papers, their ids and its graph stay as they are."""
    if not len(corpus) or (request.options == Options() and request.traits is None):
        return corpus
    histories = _as_histories(corpus)
    for role, name in request.options.named().items():
        if role in (*names.STABLE, *names.DERIVED) and role != "total":
            histories.papers[role] = histories.papers[names.look_up(name, list(corpus.papers))]
            if role == "authors":
                lists = authors.standard_lists(list(map(values.clean, histories.papers[role])))
                histories.papers[role] = [people or np.nan for people in lists]
        elif request.traits is None:
            raise InputError(f"--column {role} cannot apply to a corpus that is read already.")

    check(histories, request)
    citations = complete_years(histories, request.options)
    request.refuse_unused()

    papers, citations, on_traits = combining.finish(histories.papers, citations, request)
    papers.attrs = corpus.papers.attrs
    account = Account((*corpus.account.entries, *histories.account, *on_traits))
    again = replace(corpus, papers=papers, citations=citations, account=account)
    return again.noting(*(note for note in accounting.notes(again) if note not in corpus.notes))


def _as_histories(corpus: Corpus) -> Histories:
    """The corpus by calendar year, as its long table would be read."""
    start = int(corpus.published.min())
    span = int(corpus.published.max()) - start + corpus.citations.shape[1]
    check_size(len(corpus), span, corpus.name)
    counts = np.full((len(corpus), span), BLANK, float)
    by_age = np.nan_to_num(corpus.citations, nan=BLANK)
    np.put_along_axis(counts, corpus.years - start, by_age, axis=1)

    name = corpus.name or "the corpus"
    places = pd.MultiIndex.from_product([[name], range(1, len(corpus) + 1)])
    papers = corpus.papers.reset_index().set_axis(places)
    return Histories(name, "", papers, counts, start, has_our_shape=True, says_yearly=True)


# A table of DOIs, which needs no citations


def read_dois(
    sources: Source | Iterable[Source], options: Options
) -> tuple[pd.DataFrame, list[str]]:
    """One row for each paper, with `paper_id`, `doi` and the user's columns, and notes."""
    request = Request(options)
    tables = [loading.load(source, name, request) for source, name in loading.list_sources(sources)]
    choosing.refuse_missing_columns(tables)
    rows = merging.stack_papers([_papers_to_look_up(table) for table in tables])
    papers = merging.merge_papers(rows, options.leave_out)
    request.refuse_unused()
    return papers, [f"{table.name}: {note}" for table in tables for note in table.notes]


def _papers_to_look_up(table: Table) -> pd.DataFrame:
    dois = _column_of_dois(table)
    table.roles = {role: column for role, column in table.roles.items() if column != dois}
    table.roles["doi"] = dois
    drop_shared_id(table)
    skip = _columns_of_old_history(table)
    # OpenAlex dates the papers, and a year of the user's own stays an ordinary column.
    for role in PUBLICATION:
        table.roles.pop(role, None)
    return one_per_row(table, skip)


def _column_of_dois(table: Table) -> str:
    candidates = [table.roles["doi"]] if "doi" in table.roles else table.columns
    columns = [name for name in candidates if any(map(values.doi, table.coded(name).texts))]
    if len(columns) != 1:
        what = f"DOIs in the columns {listing(columns, most=10)}" if columns else "no DOIs"
        raise InputError(
            f"{table.name} has {what}. A DOI looks like 10.1234/abc, and --column doi=NAME names "
            "the column to use."
        )
    return columns[0]


def _columns_of_old_history(table: Table) -> list[str]:
    """Any history that the table has, with its lumps, makes way for the one that is fetched."""
    columns = [*LUMPS, COMPLETE, COUNTS_ARE, table.column_for("history")]
    if table.has_our_columns:
        fetched_before = [column for column in table.columns if column.startswith("openalex_")]
        columns += ["published", "year", "citations", *fetched_before]
    elif {"published", "year", "citations"} <= table.roles.keys():
        year, citations = table.roles["year"], table.roles["citations"]
        has_several_years = varies(identify(table, "").codes, table.coded(year).codes)
        if has_several_years.mean() > 1 / 2:
            columns += [year, citations]
    return columns
