"""A Publish or Perish list of the works that cite one paper."""

from pathlib import Path

import numpy as np
import pandas as pd

from citecurve.readers import authors, citing, draft, long, names
from citecurve.readers.draft import Draft
from citecurve.readers.table import Table

# Google Scholar shows no more than 1,000 results, and often a few less.
NEAR_CAP = range(980, 1001)


def recognises(table: Table) -> bool:
    columns = set(map(names.key, table.columns))
    return {"cites", "year"} <= columns and bool({"gsrank", "querydate", "citesurl"} & columns)


def read(table: Table) -> Draft:
    if _is_one_authors_work(table):
        raise long.totals_only(table.name)
    cells, years = table.years(table.roles["year"])
    years = years[cells]
    found = pd.DataFrame(
        {"paper_id": Path(table.name).stem, "published": np.nan}, table.places(np.array([0]))
    )
    rows = np.zeros(len(table), int)
    layout = "a Publish or Perish list of citing works"
    result = citing.from_citations(table.name, layout, found, rows, years, table.options)
    result.exported = draft.last_cited(result.counts, result.start, table.options)
    for column in table.columns:
        if names.key(column) == "querydate":
            result.exported = int(np.fmax.reduce(table.years(column)[1], initial=0)) or None
    if len(table) in NEAR_CAP:
        result.notes.append("Google Scholar stops at 1,000 works, so this list is probably cut.")
    result.guess_published = True
    return result


def _is_one_authors_work(table: Table) -> bool:
    """A search for an author has the same columns, but its rows are not citations."""
    if "authors" not in table.roles or len(table) < 5:
        return False
    people = authors.split_authors(table.text(table.roles["authors"])).explode().dropna()
    surnames = people.str.split().str[-1].str.casefold()
    most = surnames.reset_index().drop_duplicates().iloc[:, 1].value_counts().max()
    return most >= 0.75 * len(table)
