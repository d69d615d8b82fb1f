"""The names that columns usually go by.

A *role* is what a column is for, such as `published` or `citations`. `named` is always the columns
that the user gave roles to, with --column.
"""

import difflib
import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from citecurve.display.words import listing
from citecurve.errors import InputError

# Each role's names, best first. Case, spaces and punctuation do not matter.
_NAMES = {
    "id": "paper_id, paper, article_id, work_id, publication_id, pub_id, document_id, study_id, "
    "bibcode, id, openalex_id, eid, ut, ut_unique_wos_id, lens_id, accession_number, study, "
    "study_num, ut_unique_id, study_number, pmid, pubmed_id, author_pub_id, key",
    "doi": "doi, paper_doi, article_doi, original_doi, doi_o, dois, doi_link, doi_url, di",
    "title": "title, document_title, article_title, paper_title, study_title, display_name, ti, "
    "titles, titel, titre, título, titolo, 标题",
    "authors": "authors, author, author_names, author_full_names, au, "
    "author_string, authorships.author.display_name",
    "journal": "journal, journal_title, source_title, journal_name, venue, journal_o, "
    "publication_name, scopus_source_title, primary_location.source.display_name, pub",
    "published": "published, publication_year, pub_year, year_published, published_year, "
    "year_of_publication, publish_year, year_pub, paper_year, cited_year, cited_pub_year, "
    "year_o, py, erscheinungsjahr, année_de_publication, año_de_publicación, 发表年份",
    "date": "publication_date, pub_date, date_published, published_date, cover_date, "
    "date_of_publication, publication_date_online, first_publication_date, earliest_date, "
    "date",
    "citing_year": "citing_year, citation_year, cite_year, year_cited, year_of_citation, cited_in, "
    "citing_pub_year, citing_publication_year, creation, citing_date, citation_date",
    "year": "year, calendar_year, yr, jahr, année, año, ano, anno, 年份",
    "age": "age, years_since_publication, years_later, paper_age, citation_age",
    "months": "months_since_publication, age_in_months, age_months, months",
    "citations": "citations, n_citations, num_citations, number_of_citations, citation_count, "
    "citation_counts, citations_count, yearly_citations, annual_citations, cites, n_cites, "
    "cited_by_count, times_cited, citing_works_count, cited_by, count, counts, "
    "zitationen, citas, citações, citazioni, 被引次数",
    "total": "total_citations, total, citations_total, total_cites, grand_total, "
    "times_cited_all_databases, times_cited_wos_core, tc, cumulative_citations, cum_citations, "
    "citations_to_date",
    "history": "counts_by_year, cites_per_year, citations_by_year, counts_by_year.year",
    "cited": "cited, cited_id, cited_doi, cited_paper, cited_paper_id, cited_work, reference_id, "
    "paper_reference_id",
    "citing": "citing, citing_id, citing_doi, citing_paper, citing_paper_id, citing_work, "
    "citing_article, citing_title, citing_paper_title, citing_article_title",
    "timespan": "timespan",
    "counted": "counted, date_counted, query_date, date_of_export, export_date, date_retrieved, "
    "retrieved, retrieved_at, as_of, snapshot_date, scrape_date",
    "month": "publication_month, pub_month, month_published, month",
    "type": "document_type, publication_type, article_type, paper_type, doc_type, pub_type, type",
    "references": "n_references, num_references, number_of_references, reference_count, "
    "references_count, cited_reference_count, referenced_works_count, n_refs, references",
    "team_size": "team_size, n_authors, num_authors, number_of_authors, author_count",
    "author_id": "author_id",
    "position": "position, author_position, author_order, author_sequence_number",
    "institution": "institution, institution_id, affiliation, affiliation_id",
}
WEB_OF_SCIENCE_TAGS = {"pt", "au", "ti", "so", "py", "tc", "ut"}
# Among Web of Science's tags, these have a role too, and ID holds keywords.
TAG_ROLES = {"journal": "SO", "type": "DT", "references": "NR", "month": "PD", "counted": "DA"}
# The attributes that have one name, whatever the file calls them.
STABLE = {role: role for role in ("doi", "title", "authors", "journal")}
STABLE["total"] = "total_citations"
# These attributes are worked out from a column, which stays beside them.
DERIVED = ("month", "type", "references", "team_size", "counted")
LONG_TABLE = ("paper_id", "published", "year", "citations")
# After the name of a user's column that would otherwise pass for one of ours.
AS_GIVEN = " (as given)"
# What pivot tables call their margins.
SUMS = {"total", "totals", "totalcitations", "grandtotal", "sum", "all", "summe", "gesamt"}
SUMS |= {"gesamtergebnis", "totalgénéral", "totalgeneral", "总计", "合计"}
# After the name of the year that was still running, as in '2024 (YTD)' or '2024 Jan-Jun'.
_PART_OF_YEAR = (
    r"ytd|(?:year )?to date|so far|partial|h1|(?:q1\W*)?q[1-3]|\d\d? ?months"
    r"|(?:jan\w*\W+(?:to )?|(?:up )?to |until |through |as of )(?:\d\d? )?"
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov)[a-z]*(?: \d\d?)?"
)
SO_FAR = re.compile(rf"(?i)(?<=\d{{4}})[\W_]*(?:{_PART_OF_YEAR})\W*$")

# The names of numbered columns, as keys: cites2019, y2019, age3, 3yearslater and the like.
_WORD = "citations?|cites?|cits?|cited|timescited|citedby|citas|zitationen|tc|c"
_COUNT = f"(?:n|num)?(?:{_WORD})?(?:counts?)?"
_PERIODS = {
    # R puts an X before a name that is a number.
    "years": rf"x?(?:cum|cumulative)?{_COUNT}(?:in|asof|year|yr|y)?"
    rf"(?P<number>(?:1[6-9]|20)\d\d)年?{_COUNT}",
    "ages": rf"x?(?:cum|cumulative)?{_COUNT}(?:at|in)?(?:age|year|yr|y|t)?(?P<number>\d{{1,3}})"
    rf"(?:years?(?:later|after)?)?{_COUNT}",
}


@functools.lru_cache(4096)
def key(name: object) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[^\w<>#]|_", "", unicodedata.normalize("NFKC", str(name)).casefold())


ROLES = {role: [key(name) for name in names.split(", ")] for role, names in _NAMES.items()}


def roles(columns: Iterable[str], named: Mapping[str, str]) -> dict[str, str]:
    """The column that plays each role. What the user named comes before the usual names."""
    # Reversed, so that of two columns with one key the first is kept.
    free = {key(column): column for column in reversed(list(columns))}
    chosen = {
        role: free[key(name)] for role, name in named.items() if role in ROLES and key(name) in free
    }
    for column in chosen.values():
        free.pop(key(column), None)

    usual = {}
    if len(free.keys() & WEB_OF_SCIENCE_TAGS) >= 4:
        free.pop("id", None)
        usual = {role: free[key(tag)] for role, tag in TAG_ROLES.items() if key(tag) in free}
    for role, usual_names in ROLES.items():
        for name in usual_names:
            if name in free:
                usual[role] = free[name]
                break
    return {role: column for role, column in usual.items() if role not in named} | chosen


def families(columns: Iterable[str], kind: str, named: Mapping[str, str]) -> list[dict[str, int]]:
    """Each set of like-named columns that count citations by `kind`, 'years' or 'ages'.

    A family gives each column's number, as in {'cites_2019': 2019, 'cites_2020': 2020}.
    """
    if kind in named:
        pattern = r"(?P<number>\d+)".join(map(re.escape, key(named[kind]).split("#")))
    elif named.keys() & _PERIODS:
        # The user named columns of the other kind.
        return []
    else:
        pattern = _PERIODS[kind]

    by_pattern: dict[str, dict[str, int]] = defaultdict(dict)
    for column in columns:
        # A spreadsheet may have stored the year as 2019.0, or as 2019-01-01.
        name = key(re.sub(r"(?<=\d)\.0+$|(?<=\d{4})-01-01$", "", SO_FAR.sub("", column)))
        if column not in named.values() and (match := re.fullmatch(pattern, name)):
            number = int(match["number"])
            # A key has no punctuation, so the minus of a negative age is not in it.
            if kind == "ages" and re.search(r"(?:^|[\s_])-\d", column):
                number = -number
            by_pattern[name.replace(match["number"], "#")][column] = number
    fewest = 1 if kind == "years" or kind in named else 2
    return [family for family in by_pattern.values() if len(family) >= fewest]


def speaks_of_citations(column: str) -> bool:
    # TC is Web of Science's "times cited".
    return bool(re.search(r"(?i)cit(?:ation|e|s\b|_)", column)) or key(column) == "tc"


def says_yearly(column: str) -> bool:
    """Whether a name such as yearly_citations or cites_in_2019 rules out running totals."""
    return bool(re.search(rf"yearly|annual|peryear|^(?:{_WORD})in(?:year|\d{{4}})", key(column)))


def did_you_mean(wanted: str, names: Sequence[str], kind: str = "columns") -> str:
    """A sentence that helps someone who asked for a name that is not there."""
    by_key = {key(name): name for name in names}
    close = difflib.get_close_matches(key(wanted), by_key, n=1)
    hint = f"Did you mean {by_key[close[0]]!r}? " if close else ""
    return f"{hint}The {kind} are {listing(names, most=30)}."


def look_up(wanted: str, names: Sequence[str], originals: Mapping[str, str] | None = None) -> str:
    """The one of `names` that is meant. `originals` gives a renamed column's name in the file."""
    originals = originals or {}
    stable_names = [STABLE.get(role, role) for role in roles([wanted], {})]
    best_first = [
        [name for name in names if key(name) == key(wanted + AS_GIVEN)],
        [name for name in names if name == wanted],
        [name for name in names if key(name) == key(wanted)],
        [name for name in names if key(originals.get(name, name)) == key(wanted)],
        [name for name in names if name in stable_names],
    ]
    for matches in best_first:
        if len(matches) > 1:
            raise InputError(
                f"{wanted!r} could mean {listing(matches, most=10)}. Type its exact name."
            )
        if matches:
            return matches[0]
    raise InputError(f"There is no column {wanted!r}. {did_you_mean(wanted, names)}")
