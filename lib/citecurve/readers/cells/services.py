"""The services whose records need more than their fields' names to be understood."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from citecurve.errors import InputError
from citecurve.readers import openalex_work
from citecurve.readers.accounting import is_large_part

Record = dict[str, Any]
# Semantic Scholar cuts a list of citations off at one of these lengths.
SEMANTIC_SCHOLAR_CAPS = (100, 1000, 9999, 10_000)


def paper(record: Record, name: str) -> Record | None:
    """A known service's paper as a row, or None. Each is known by a field that only it has."""
    if "citingPaper" in record:
        raise lacks_years(name)
    if "publication_year" in record and record.keys() & {"counts_by_year", "authorships"}:
        return _openalex(record)
    if "paperId" in record:
        return _semantic_scholar(record, name)
    if "bib" in record:
        return _scholarly(record)
    if "is-referenced-by-count" in record:
        return _crossref(record)
    if "citedByPmidsByYear" in record:
        return _icite(record)
    return None


def lacks_years(name: str) -> InputError:
    """The error for a list of citing works, or for the yearly sums of an author or a journal."""
    return InputError(
        f"{name} lacks the papers' own years. Download works from OpenAlex, or papers from "
        "Semantic Scholar with year and citations.year."
    )


def _openalex(work: Record) -> Record:
    counts = ("cited_by_count", "counts_by_year", "updated_date")
    row = openalex_work.attributes(work) | openalex_work.traits(work)
    return row | {key: work[key] for key in counts if key in work}


def _icite(paper: Record) -> Record:
    # Each citing work is {PMID: year}.
    years = [year for work in paper["citedByPmidsByYear"] or [] for year in work.values()]
    single_values = {key: value for key, value in paper.items() if not isinstance(value, list)}
    return single_values | {"cites_per_year": _by_year(years)}


def _by_year(years: Iterable[int | None]) -> dict[int, int]:
    """Under Google Scholar's name for it, `cites_per_year`, a history is read as an export's."""
    return dict(Counter(int(year) for year in years if year))


def _semantic_scholar(paper: Record, name: str) -> Record:
    works, total = paper.get("citations"), paper.get("citationCount")
    row = {
        "paper_id": paper["paperId"],
        "published": paper.get("year"),
        "publication_date": paper.get("publicationDate"),
        "doi": (paper.get("externalIds") or {}).get("DOI"),
        "title": paper.get("title"),
        "authors": [author.get("name") for author in paper.get("authors") or []],
        "journal": (paper.get("journal") or {}).get("name") or paper.get("venue"),
        "field": (paper.get("fieldsOfStudy") or [None])[0],
        "type": (paper.get("publicationTypes") or [None])[0],
        "references": paper.get("referenceCount"),
        "total_citations": len(works) if total is None and works is not None else total,
    }
    if works is None:
        return row
    # The count is refreshed apart from the list, so a few citations may be left without a year.
    ends_at_cap = len(works) in SEMANTIC_SCHOLAR_CAPS and len(works) != total
    if ends_at_cap or is_large_part((total or 0) - len(works), len(works)):
        of_how_many = f"{total:,} " if total else ""
        raise InputError(
            f"{name} lists only {len(works):,} of the {of_how_many}"
            f"citations of {paper.get('title') or paper['paperId']!r}, so its yearly counts "
            "would be wrong. Get the whole list, or give its DOI to `citecurve fetch`."
        )
    if works and not any("year" in work for work in works):
        raise InputError(f"{name} has no citing years. Ask for the field citations.year.")
    return row | {"cites_per_year": _by_year(work.get("year") for work in works)}


def _scholarly(paper: Record) -> Record:
    bib = paper["bib"]
    row = {
        "paper_id": paper.get("author_pub_id"),
        "published": bib.get("pub_year"),
        "title": bib.get("title"),
        "authors": bib.get("author"),
        "journal": bib.get("journal") or bib.get("conference") or bib.get("venue"),
        "total_citations": paper.get("num_citations"),
    }
    if "cites_per_year" in paper:
        row["cites_per_year"] = paper["cites_per_year"]
    return row


def _crossref(work: Record) -> Record:
    # A date is [year], [year, month] or [year, month, day].
    date = work.get("issued") or work.get("published") or {"date-parts": [[None]]}
    year, month = [*date["date-parts"][0], None][:2]
    # A consortium has only a name.
    parts = ("name", "family", "given")
    people = [map(author.get, parts) for author in work.get("author", [])]
    return {
        "doi": work.get("DOI"),
        "published": year,
        "month": month,
        "title": work.get("title", [])[:1],
        "authors": [", ".join(filter(None, person)) for person in people],
        "journal": work.get("container-title", [])[:1],
        "type": work.get("type"),
        "references": work.get("references-count"),
        "total_citations": work["is-referenced-by-count"],
    }
