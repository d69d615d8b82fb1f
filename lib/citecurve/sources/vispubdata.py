"""The papers of IEEE VIS, 1990–2024: a whole citation graph with authors and affiliations."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from citecurve.corpus import Corpus, Graph
from citecurve.sources import download

LAST_YEAR = 2024
VENUES = {"tvcg": "TVCG", "visual": "Vis", "infvis": "InfoVis", "vast": "VAST", "scivis": "SciVis"}
AUTHORSHIP = {
    "Paper DOI": "paper_id",
    "Author Names": "author_id",
    "PositionNumber": "position",
    "Affiliation": "institution",
}


def load() -> Corpus:
    """Every dated paper, with the citations that it got from the others.

    Attributes: `venue`, and `kind`, which is journal for TVCG and conference for the rest.
    """
    folder = download.fetch("vispubdata")
    results = folder / "vispubdata-update" / "results"
    listed = pd.read_csv(results / "citations_references_vispubdata.csv")
    listed.index = listed["DOI"].str.lower()
    stems = listed.index.str.extract(r"/([a-z]*)", expand=False)
    papers = pd.DataFrame({"published": _years(folder), "venue": pd.Series(stems, listed.index)})
    papers = papers.dropna().astype({"published": int}).rename_axis("paper_id")
    papers["venue"] = papers["venue"].map(VENUES)
    papers["kind"] = papers["venue"].eq("TVCG").map({True: "journal", False: "conference"})

    cited = listed["citedPapers"].str.lower().str.split(";").explode()
    links = pd.DataFrame({"citing": cited.index, "cited": cited.to_numpy()}).drop_duplicates()
    inside = links["citing"].isin(papers.index) & links["cited"].isin(papers.index)
    links = links[inside & (links["citing"] != links["cited"])].reset_index(drop=True)

    authors = pd.read_csv(results / "DedupedAuthors-Papers-Position-Affiliation.csv")
    authors = authors.rename(columns=AUTHORSHIP)[list(AUTHORSHIP.values())]
    authors["paper_id"] = authors["paper_id"].str.lower()
    authors = authors[authors["paper_id"].isin(papers.index) & authors["author_id"].notna()]

    citing_years = links["citing"].map(papers["published"])
    corpus = Corpus.from_citing_years(papers, links["cited"], citing_years, LAST_YEAR)
    return replace(corpus, name="vispubdata", graph=Graph(papers, authors, links)).noting(
        f"{len(listed) - len(papers):,} papers with no year in DBLP are left out.",
        f"Only the {len(links):,} citations from one VIS paper to another are counted.",
    )


def _years(folder: Path) -> pd.Series:
    # Rows start with a key that the header does not name, which pandas takes as the index.
    articles = pd.read_csv(folder / "dblp-data-extraction" / "data" / "VIS-author-articles.csv")
    dois = articles["ee"].str.lower().str.extract(r"//doi\.org/(.+?)(?:::|$)", expand=False)
    return articles["year"].groupby(dois).min()
