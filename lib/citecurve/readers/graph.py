"""A folder with a citation graph: papers, authorships and citations."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from citecurve.corpus import Graph
from citecurve.errors import InputError
from citecurve.readers import citing, loading, merging, names, papers, values
from citecurve.readers.draft import Draft
from citecurve.readers.options import Options
from citecurve.readers.table import Table

PARTS = ("papers", "authorships", "citations")


def parts(folder: Path) -> dict[str, Path]:
    """The graph's files, or none if the folder holds no graph."""
    paths = [path for path in loading.files_in(folder) if names.key(path.stem) in PARTS]
    found = {names.key(path.stem): path for path in paths}
    if len(found) < 2:
        return {}
    if len(found) < len(paths):
        raise InputError(f"{folder} has one table twice: {names.listing(p.name for p in paths)}.")
    for part in ("papers", "citations"):
        if part not in found:
            raise InputError(f"{folder} needs a file called {part}, such as {part}.csv.")
    return found


def read(folder: Path, options: Options) -> tuple[Draft, Graph]:
    tables = {
        part: loading.load_table(path, path.name, options) for part, path in parts(folder).items()
    }
    listed = tables["papers"]
    listed.need("the papers' ids", "id", "doi")
    published = listed.need("the year of publication", "published", "year", "date")
    found = papers.one_per_row(listed, published, ())
    found = merging.merge(found, np.empty((len(found), 0)))[0]
    index = pd.Index(found["paper_id"])
    years = found["published"].to_numpy(dtype=float)

    links = tables["citations"]
    source = _rows(links, links.need("the citing paper", "citing", "id"), found)
    target = _rows(links, links.need("the cited paper", "cited"), found)
    inside = (source >= 0) & (target >= 0)
    if not inside.any():
        raise InputError(
            f"No row of {links.name} links two papers of {listed.name}. Check the ids."
        )
    pairs = np.unique(source[inside] * len(found) + target[inside])
    source, target = np.divmod(pairs, len(found))
    name = folder.resolve().name
    result = citing.from_citations(name, "a citation graph", found, target, years[source], options)
    # The graph covers every year in which it has papers.
    span = int(np.nanmax(years)) - result.start + 1
    result.counts = np.pad(result.counts, ((0, 0), (0, max(span - result.counts.shape[1], 0))))
    _note_outside(result, links, inside)
    if again := inside.sum() - len(pairs):
        result.notes.append(f"Left out, as repeats: {names.counted(again, 'citation')}.")

    authorships = pd.DataFrame({"paper_id": [], "author_id": []}, dtype=str)
    if "authorships" in tables:
        authorships = _authorships(tables["authorships"], found, result)
        if "authors" not in found:
            found["authors"] = _author_lists(authorships).reindex(index).array
    dated = ~np.isnan(years)
    whole = pd.DataFrame({"published": years, "venue": found.get("journal")}, found.index)
    whole = whole.set_axis(index)[dated].astype({"published": int}).dropna(axis=1, how="all")
    both = dated[source] & dated[target]
    citations = pd.DataFrame({"citing": index[source[both]], "cited": index[target[both]]})
    authorships = authorships[authorships["paper_id"].isin(whole.index)].reset_index(drop=True)
    result.notes += [f"{t.name}: {note}" for t in tables.values() for note in t.notes]
    return result, Graph(whole, authorships, citations)


def _rows(table: Table, column: str, found: pd.DataFrame) -> np.ndarray:
    """The paper that each row names by id or DOI, or -1."""
    codes, ids = papers.ids(table, column)
    rows = pd.Index(found["paper_id"]).get_indexer(ids)
    if "doi" in found:
        by_doi = pd.Series(np.arange(len(found)), found["doi"].array)[found["doi"].notna().array]
        rows = np.where(rows < 0, by_doi.reindex(ids, fill_value=-1), rows)
    return rows[codes]


def _note_outside(result: Draft, table: Table, inside: np.ndarray) -> None:
    if not inside.all():
        rows = np.flatnonzero(~inside)
        result.notes.append(
            f"Left out, as they name no listed paper or author: {names.counted(len(rows), 'row')}, "
            f"such as {table.where(*rows[:5])}."
        )


def _authorships(table: Table, found: pd.DataFrame, result: Draft) -> pd.DataFrame:
    rows = _rows(table, table.need("the paper", "id", "doi"), found)
    people = table.text(table.need("the author", "author_id", "authors"))
    columns = {"paper_id": found["paper_id"].array.take(rows), "author_id": people}
    if column := table.first("position"):
        words = table.text(column).str.lower()
        if words.isin(["first", "middle", "last"]).all():
            order = words.map({"first": 0, "middle": 1, "last": 2})
            columns["position"] = order.groupby(rows).rank(method="first").astype(float)
        else:
            columns["position"] = table.whole(column, 10**6, "a position in the list of authors")
    if column := table.first("institution"):
        columns["institution"] = table.text(column).replace("", np.nan)
    inside = (rows >= 0) & ~values.is_missing(people)
    _note_outside(result, table, inside)
    return pd.DataFrame(columns)[inside].drop_duplicates()


def _author_lists(authorships: pd.DataFrame) -> pd.Series:
    if "position" in authorships:
        authorships = authorships.sort_values("position", kind="stable")
    pairs = pa.Table.from_pandas(authorships[["paper_id", "author_id"]].drop_duplicates())
    lists = pairs.group_by("paper_id", use_threads=False).aggregate([("author_id", "list")])
    joined = pc.binary_join(lists["author_id_list"].cast(pa.list_(pa.string())), "; ")
    return pd.Series(joined, pd.Index(lists["paper_id"], dtype=str), dtype=str)
