"""How often the reader asks needlessly, and how often it counts citations several times over.

Run `python benchmarks/questions.py`. Each file is a random sample of real histories. It is typed as
it is, changed into totals, or summed.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from citecurve import api
from citecurve.corpus import Corpus
from citecurve.errors import InputError
from citecurve.sources import histories

CORPORA = ("mag-sample", "vispubdata", "synergy", "graphics")
SIZES = (1, 3, 6, 30, 200)
FILES_PER_CORPUS = 50
RESULTS = Path(__file__).parent / "results" / "questions.csv"

Change = Callable[[pd.DataFrame, np.random.Generator], pd.Series]


def yearly(table: pd.DataFrame, rng: np.random.Generator) -> pd.Series:
    return table["citations"]


def running(table: pd.DataFrame, rng: np.random.Generator) -> pd.Series:
    return table.groupby("paper_id")["citations"].cumsum()


def running_with_dips(table: pd.DataFrame, rng: np.random.Generator) -> pd.Series:
    """One total in ten is up to a fifth short, as when a database drops some citations."""
    lost = rng.uniform(0, 0.2, len(table)) * (rng.random(len(table)) < 0.1)
    return (running(table, rng) * (1 - lost)).round().astype(int)


def repeated_total(table: pd.DataFrame, rng: np.random.Generator) -> pd.Series:
    return table.groupby("paper_id")["citations"].transform("sum")


CHANGES: tuple[Change, ...] = (yearly, running, running_with_dips, repeated_total)


def lists_of_totals(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A row for each paper, the most cited first. A sum below has a name that no rule knows."""
    totals = table.groupby(["paper_id", "published"], as_index=False)["citations"].sum()
    totals = totals.sort_values("citations", ascending=False)
    totals.columns = ["Title", "Year", "Citations"]
    row_of_sums = pd.DataFrame({"Title": ["Yhteensä"], "Citations": totals["Citations"].sum()})
    with_sum = pd.concat([totals, row_of_sums])
    return {
        "no_sum": totals,
        "sum": with_sum,
        "sum_with_year": with_sum.fillna({"Year": totals["Year"].max()}),
    }


def outcome(table: pd.DataFrame, citations: int) -> str:
    """What reading the table comes to, if its papers have that many citations."""
    try:
        return "right" if api.read(table).totals.sum() == citations else "misread"
    except InputError:
        return "asked"


def whole_histories(name: str) -> Corpus:
    """The cited papers whose years are known from publication on, for two years at least."""
    corpus = histories.load(name)
    is_whole = corpus.known[:, :2].all(axis=1) & (np.nansum(corpus.citations, axis=1) > 0)
    return corpus.select(np.flatnonzero(is_whole))


def main() -> None:
    rng = np.random.default_rng(0)
    records = []
    for name in CORPORA:
        corpus = whole_histories(name)
        for papers in np.repeat(SIZES, FILES_PER_CORPUS):
            sample = corpus.select(rng.choice(len(corpus), papers, replace=False))
            table = sample.to_long().iloc[:, :4].dropna().astype({"citations": int})
            citations = table["citations"].sum()
            for change in CHANGES:
                as_printed = table.assign(citations=change(table, rng))
                as_typed = as_printed.rename(columns={"paper_id": "id"})
                for layout, file in {"typed": as_typed, "as printed": as_printed}.items():
                    records.append((layout, change.__name__, papers, outcome(file, citations)))
            for kind, file in lists_of_totals(table).items():
                records.append(("totals", kind, papers, outcome(file, citations)))

    files = pd.DataFrame(records, columns=["layout", "counts", "papers", "outcome"])
    shares = files.groupby(["layout", "counts", "papers"])["outcome"].value_counts(normalize=True)
    shares = shares.unstack(fill_value=0).round(4)
    shares.to_csv(RESULTS)
    print(shares.to_string())


if __name__ == "__main__":
    main()
