"""A folder with a citation graph: papers, authorships and citations."""

from pathlib import Path

import numpy as np
import pandas as pd

from citecurve.account import Entry, Fate
from citecurve.corpus import Graph
from citecurve.display.words import listing
from citecurve.errors import InputError
from citecurve.readers import names, values
from citecurve.readers.assembly import merging
from citecurve.readers.cells import loading
from citecurve.readers.cells.table import Table
from citecurve.readers.histories import Histories, account_of, as_text
from citecurve.readers.layouts.choosing import refuse_missing_columns
from citecurve.readers.layouts.papers import ids_in, one_per_row
from citecurve.readers.layouts.tabulating import REPEATS, tabulate_citations
from citecurve.readers.options import Request

PARTS = ("papers", "authorships", "citations")
# OpenAlex gives an author's position in words.
POSITIONS = {"first": 0, "middle": 1, "last": 2}


def parts(folder: Path) -> dict[str, Path]:
    """The graph's files, or none if the folder holds no graph."""
    paths = [path for path in loading.files_in(folder) if names.key(path.stem) in PARTS]
    by_part = {names.key(path.stem): path for path in paths}
    if len(by_part) < 2:
        return {}
    if len(by_part) < len(paths):
        files = listing((path.name for path in paths), most=10)
        raise InputError(f"{folder} has one table twice: {files}.")
    for part in ("papers", "citations"):
        if part not in by_part:
            raise InputError(f"{folder} needs a file called {part}, such as {part}.csv.")
    return by_part


def read(folder: Path, request: Request) -> tuple[Histories, Graph]:
    tables = {part: loading.load(path, path.name, request) for part, path in parts(folder).items()}
    refuse_missing_columns(list(tables.values()))
    paper_table = tables.pop("papers")
    paper_table.require("the papers' ids", "id", "doi")
    # The graph holds only some of a paper's citations, so a stated total is an ordinary column.
    paper_table.roles.pop("total", None)
    papers = merging.merge_papers(one_per_row(paper_table))
    citing, cited = _links(tables["citations"], papers, paper_table.name)

    authorships = pd.DataFrame({"paper_id": [], "author_id": []}, dtype=str)
    if "authorships" in tables:
        authorships = _authorships(tables["authorships"], papers)
        if "authors" not in papers:
            papers["authors"] = _author_lists(authorships).reindex(papers["paper_id"]).array

    citing_years = papers["published"].to_numpy(dtype=float)[citing]
    histories = tabulate_citations(
        paper_table, "a citation graph", papers, cited, citing_years, dates_are_given=True
    )
    histories.name = folder.resolve().name
    histories.account += [entry for table in tables.values() for entry in account_of(table)]
    return histories, _graph(papers, authorships, citing, cited)


def _graph(
    papers: pd.DataFrame, authorships: pd.DataFrame, citing: np.ndarray, cited: np.ndarray
) -> Graph:
    """The graph among the papers that have a year."""
    ids, years = pd.Index(papers["paper_id"]), papers["published"].to_numpy(dtype=float)
    dated = ~np.isnan(years)
    nodes = pd.DataFrame({"published": years, "venue": papers.get("journal")}, papers.index)
    nodes = nodes.set_axis(ids)[dated].astype({"published": int}).dropna(axis=1, how="all")
    both_dated = dated[citing] & dated[cited]
    citations = pd.DataFrame({"citing": ids[citing[both_dated]], "cited": ids[cited[both_dated]]})
    authorships = authorships[authorships["paper_id"].isin(nodes.index)].reset_index(drop=True)
    return Graph(nodes, authorships, citations)


def _links(table: Table, papers: pd.DataFrame, papers_file: str) -> tuple[np.ndarray, np.ndarray]:
    """The citing and the cited paper of each distinct citation, as positions among the papers."""
    citing = _paper_of_row(table, table.require("the citing paper", "citing", "id"), papers)
    cited = _paper_of_row(table, table.require("the cited paper", "cited"), papers)
    inside = (citing >= 0) & (cited >= 0)
    if not inside.any():
        raise InputError(
            f"No row of {table.name} links two papers of {papers_file}. Check the ids."
        )
    numbers, from_outside = table.cells.index, (cited >= 0) & (citing < 0)
    table.leave_out("they cite a paper that is not listed", numbers[cited < 0], harmless=True)
    table.leave_out("their citing paper is not listed", numbers[from_outside], from_outside.sum())
    # Each pair as one number, since numbers sort far faster than rows.
    all_pairs = citing[inside] * len(papers) + cited[inside]
    pairs = np.unique(all_pairs)
    if len(pairs) < len(all_pairs):
        repeats = numbers[inside][pd.Index(all_pairs).duplicated()]
        table.leave_out(REPEATS, repeats, len(repeats), harmless=True)
    table.account.append(Entry(table.name, Fate.READ, "", len(pairs)))
    return np.divmod(pairs, len(papers))


def _paper_of_row(table: Table, column: str, papers: pd.DataFrame) -> np.ndarray:
    """The paper that each row names by id or DOI, or -1."""
    positions: dict[str, int] = {}
    for attribute in ("doi", "paper_id"):
        keys = as_text(papers, attribute)
        positions |= {key: position for position, key in enumerate(keys) if key}
    codes, ids = ids_in(table, column)
    return np.array([positions.get(key, -1) for key in ids])[codes]


def _authorships(table: Table, papers: pd.DataFrame) -> pd.DataFrame:
    paper_of_row = _paper_of_row(table, table.require("the paper", "id", "doi"), papers)
    author = table.require("the author", "author_id", "authors")
    columns = {
        "paper_id": papers["paper_id"].array.take(paper_of_row),
        "author_id": table.text(author),
    }
    if column := table.column_for("position"):
        order = pd.Series(table.apply(column, lambda cell: POSITIONS.get(cell.lower(), np.nan)))
        if order.notna().all():
            columns["position"] = order.groupby(paper_of_row).rank(method="first")
        else:
            what = "a position in the list of authors"
            columns["position"] = table.whole_numbers(column, what, 0, 10**6).astype(float)
    if column := table.column_for("institution"):
        columns["institution"] = table.apply(column, lambda cell: cell or np.nan, object)
    is_unusable = (paper_of_row < 0) | table.apply(author, values.is_missing, bool)
    reason = "they name no listed paper or no author"
    table.leave_out(reason, table.cells.index[is_unusable], harmless=True)
    table.account.append(Entry(table.name, Fate.READ, "", int((~is_unusable).sum())))
    return pd.DataFrame(columns)[~is_unusable].drop_duplicates()


def _author_lists(authorships: pd.DataFrame) -> pd.Series:
    """Each paper's authors as one text, in their order and once each."""
    if "position" in authorships:
        authorships = authorships.sort_values("position", kind="stable")
    people: dict[str, list[str]] = {}
    for paper, author in authorships[["paper_id", "author_id"]].to_numpy(dtype=object):
        people.setdefault(paper, []).append(author)
    return pd.Series({paper: "; ".join(dict.fromkeys(each)) for paper, each in people.items()})
