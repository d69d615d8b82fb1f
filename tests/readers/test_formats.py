"""From bytes to cells: nested records, bibliographies, quotes, and rows that are no papers."""

import json
from pathlib import Path

import pandas as pd
import pytest

from citecurve import api
from citecurve.api.questions import pose
from citecurve.errors import InputError
from citecurve.readers.authors import members
from citecurve.readers.openalex_work import TRAITS
from citecurve.readers.reading import read
from citecurve.readers.traits import read_trait

CASES = Path(__file__).parents[1] / "cases"


def cells(corpus, *columns):
    return corpus.papers[list(columns)].astype(object).fillna("?").to_numpy().tolist()


@pytest.mark.parametrize(
    ("name", "totals", "first_year", "counted"),
    [
        ("stray-quotes.tsv", [120, 50, 4, 3], 2015, None),
        ("backslash-quotes.csv", [6, 2, 9], 2010, None),
        ("mean-row.csv", [120, 50, 10], 2015, None),
        ("two-digit-years.csv", [10, 5, 7], 2019, None),
        ("ads-api.json", [1, 11, 21], 2010, None),
        ("inspire-api.json", [1, 11, 21], 2010, None),
        ("europepmc-api.json", [1, 11, 21], 2010, None),
        ("scopus.ris", [50, 20, 4], 2012, "2020-07-03"),
        ("scopus.bib", [50, 20, 4], 2012, "2020-07-03"),
    ],
)
def test_cases(name, totals, first_year, counted, reads_back):
    corpus = read(CASES / name)
    assert (corpus.totals.tolist(), corpus.published[0]) == (totals, first_year)
    assert set(corpus.papers.get("counted", [None])) == {counted}
    reads_back(corpus)


# Nested records

PAPERS = [
    {"title": "One", "year": 2018, "citations": 5},
    {"title": "Two", "year": 2019, "citations": 7},
]
CHART = [{"year": 2019, "citations": 4}, {"year": 2020, "citations": 8}]


@pytest.mark.parametrize(
    "content",
    [
        {"a": {"b": {"c": PAPERS}}, "chart": CHART, "coauthors": [{"id": 1, "citations": 99}]},
        {"title": "My papers", "date": "2024-01-01", "citations": 12, "articles": PAPERS},
        {"name": "A. Doe", "citedby": 12, "papers": {"x": PAPERS[0], "y": PAPERS[1]}},
        pd.DataFrame(PAPERS).to_dict(),
        pd.DataFrame(PAPERS).to_dict("list"),
        {"2018": PAPERS[:1], "2019": PAPERS[1:]},
        [{"results": PAPERS[:1]}, {"results": PAPERS[1:]}, {"results": []}],
        [{"id": n, "name": "A", "works": [paper]} for n, paper in enumerate(PAPERS)],
        {"hits": {"hits": [{"_id": n, "_source": paper} for n, paper in enumerate(PAPERS)]}},
        [
            {
                "title": paper["title"],
                "journal": {"title": "J", "year": 1900, "citations": 9000},
                "info": {"year": paper["year"]},
                "metrics": {"citation_count": paper["citations"]},
            }
            for paper in PAPERS
        ],
        [paper | {"cited_in": [], "related": [PAPERS[0] | {"title": "Else"}]} for paper in PAPERS],
        [paper | {"citations": {"value": paper["citations"], "link": "x"}} for paper in PAPERS],
    ],
)
def test_the_papers_are_found_wherever_they_are_nested(file, content):
    corpus = read(file(json.dumps(content), "a.json"))
    expected = [["One", 2018, 5], ["Two", 2019, 7]]
    assert cells(corpus, "title", "published", "total_citations") == expected


def test_a_nested_list_of_years_is_a_history(file, known):
    paper = {"id": "a", "year": 2019, "chart": [*CHART, {"year": 2021, "citations": 1}]}
    assert known(read(file(json.dumps([paper]), "a.json"))) == {"a": {2019: 4, 2020: 8, 2021: 1}}


def test_the_works_that_cite_a_paper_are_not_taken_for_the_papers(file):
    for key in ("citations", "related"):
        with pytest.raises(InputError):
            read(file(json.dumps([{"title": "A", "year": 2015, key: PAPERS}]), "a.json"))


ADS = {
    "bibcode": "2018Inv..1",
    "id": "77",
    "title": ["Ca<SUP>2+</SUP>"],
    "author": ["Doe, J.", "Roe, R."],
    "year": "2018",
    "pubdate": "2018-03-00",
    "doi": ["10.5555/a", "10.48550/arXiv.1"],
    "pub": "Journal A",
    "citation_count": 4,
    "[citations]": {"num_references": 9, "num_citations": 4},
    "property": ["REFEREED", "ARTICLE"],
}
INSPIRE = {
    "titles": [{"title": "Ca2+", "source": "A"}, {"title": "Calcium"}],
    "authors": [{"full_name": "Doe, J.", "ids": [{"value": "D.1"}]}, {"full_name": "Roe, R."}],
    "dois": [{"value": "10.5555/a"}],
    "earliest_date": "2018-03-05",
    "publication_info": [{"journal_title": "Journal A", "year": 2019}],
    "references": [{"reference": {"title": {"title": "Else"}}}],
    "citation_count": 4,
    "citation_count_without_self_citations": 3,
}
EUROPE_PMC = {
    "id": "1",
    "doi": "10.5555/a",
    "title": "Ca&lt;sup&gt;2+&lt;/sup&gt;",
    "authorString": "Doe J, Roe R.",
    "authorList": {"author": [{"fullName": "Doe J"}, {"fullName": "Roe R"}]},
    "journalInfo": {"yearOfPublication": 2019, "journal": {"title": "Journal A", "issn": "1"}},
    "pubYear": "2018",
    "firstPublicationDate": "2018-03-05",
    "citedByCount": 4,
}


@pytest.mark.parametrize(
    "reply",
    [
        {"responseHeader": {"params": {"q": "a"}}, "response": {"numFound": 9, "docs": [ADS]}},
        {"hits": {"total": 9, "hits": [{"id": "1", "updated": "2020-01-01", "metadata": INSPIRE}]}},
        {"hitCount": 9, "request": {"queryString": "a"}, "resultList": {"result": [EUROPE_PMC]}},
    ],
)
def test_replies_with_the_fields_that_each_service_documents(file, reply):
    corpus = read(file(json.dumps(reply), "a.json"))
    columns = ("title", "doi", "journal", "published", "month", "total_citations")
    assert cells(corpus, *columns) == [["Ca2+", "10.5555/a", "Journal A", 2018, 3, 4]]
    assert len(members(corpus.papers, "authors")) == 2
    assert "counted" not in corpus.papers
    assert "1 of 9 papers" in " ".join(corpus.notes)


def test_a_nested_field_goes_by_its_last_part_and_a_null_is_accounted_for(file):
    records = [paper | {"access": {"is_open": n == 0}} for n, paper in enumerate(PAPERS)]
    corpus = read(file(json.dumps([*records, None]), "a.json"))
    assert read_trait(corpus.papers, "is_open").values.tolist() == [True, False]
    assert corpus.account.table().query("reason == 'they hold no record'")["rows"].tolist() == [1]


def test_openalex_traits_serve_effects_and_groups_and_never_the_forecast(file, reads_back):
    works = json.loads((CASES / "openalex-works-with-traits.json").read_text())
    for n, work in enumerate(works):
        places = [{"display_name": f"Unit {k}, North", "country_code": "NO"} for k in (0, n % 3)]
        work["authorships"][0] |= {"institutions": places, "countries": ["SE"]}
        work |= {"language": "en", "grants": [{"funder_display_name": "Fund"}], "mine": n}
    corpus = read(file(json.dumps(works), "works.json"))
    assert (len(corpus), corpus.totals.sum()) == (8, 357)
    assert cells(corpus, *TRAITS, "mine")[1] == [
        *("yes", "gold", "no", "en", "SE; NO", "Unit 0, North; Unit 1, North", "Fund", 1)
    ]
    reads_back(corpus)
    assert pose(corpus, "is_oa")[0].papers["is_oa"].sum() == 4

    grouped = api.forecast(corpus, horizon=2, by="institutions")
    assert {"Unit 0, North", "Unit 2, North"} <= set(grouped.indicators["group"])
    without = api.forecast(corpus.assign(**dict.fromkeys(TRAITS)), horizon=2)
    pd.testing.assert_frame_equal(grouped.table, without.table)


def test_the_forecaster_sees_the_same_authors_however_they_are_separated():
    teams = [["Jane Doe", "Rick Roe"], ["Jane Doe"], ["Rick Roe", "Pat Poe", "Mo Moe"]] * 2
    papers = pd.DataFrame({"id": list("abcdef"), "year": 2018, "citations": [9, 40, 2, 5, 70, 0]})

    def forecast(separator):
        table = papers.assign(authors=[separator.join(team) for team in teams])
        return api.forecast(table, horizon=1, counted="2023-12-31").table

    pd.testing.assert_frame_equal(forecast(", "), forecast("; "))


# Bibliographies

SCOPUS_BIBTEX = r"""Scopus
EXPORT DATE: 03 July 2020

@ARTICLE{O'Doe 2012,
 author = {M\"{u}ller, J. and {Art and Law Group}},
 title = {A 5% rise in \emph{E. coli} &amp; p<0.05},
 year = {2012},
 url = {https://www.scopus.com/inward/record.uri?eid=2-s2.0-1&partnerID=40},
 references = {Roe, R., (1999) Else},
 funding_details = {A},
 funding_details = {B},
 funding_text 1 = {C},
 source = {Scopus},
 note = {cited By 1,050; All Open Access, Green}
}
@CONFERENCE{O'Doe 2012,
 author = {Doe, J.},
 title = {From $5 to $10},
 year = {2012},
 source = {Scopus},
}
"""
WOS_BIBTEX = r"""
@article{ WOS:000001,
Author = {Doe, Jane and
   Roe, Rick},
Title = {{Soil \& water
   {[}a note{]}}},
Journal = {{JOURNAL A}},
Year = {{2018}},
Month = {{MAR 5}},
Type = {{Review}},
DOI = {{10.5555/a\_1}},
Number-of-Cited-References = {{31}},
Times-Cited = {{12}},
Usage-Count-Since-2013 = {{4}},
Unique-ID = {{WOS:000001}},
DA = {{2021-05-04}},
}
"""
WOS_RIS = """TY  - JOUR
AU  - Doe, Jane
AU  - Roe, Rick
TI  - Soil & water [a note]
T2  - JOURNAL A
M3  - Review
DA  - MAR 5
PY  - 2018
DO  - 10.5555/a_1
AN  - WOS:000001
N1  - Times Cited in Web of Science Core Collection:  12
Total Times Cited:  15
Cited Reference Count:  31
ER  -
"""


def test_scopus_breaks_the_rules_of_bibtex_and_writes_no_zero(file):
    corpus = read(file(SCOPUS_BIBTEX, "scopus.txt"))
    assert cells(corpus, "title", "total_citations", "counted") == [
        ["A 5% rise in E. coli & p<0.05", 1050, "2020-07-03"],
        ["From $5 to $10", 0, "2020-07-03"],
    ]
    assert corpus.papers.loc["2-s2.0-1", "authors"].startswith("Müller, J.; Art and Law")
    assert read_trait(corpus.papers, "open access").values.tolist() == [True, False]


@pytest.mark.parametrize(("name", "text"), [("a.bib", WOS_BIBTEX), ("a.ris", WOS_RIS)])
def test_web_of_science(file, name, text):
    corpus = read(file("\ufeff" + text.replace("\n", "\r\n"), name))
    assert corpus.papers.index.tolist() == ["WOS:000001"]
    assert cells(corpus, "title", "authors", "doi", "journal", "type") == [
        ["Soil & water [a note]", "Doe, Jane; Roe, Rick", "10.5555/a_1", "JOURNAL A", "Review"]
    ]
    assert cells(corpus, "published", "month", "references", "total_citations") == [
        [2018, 3, 31, 12]
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ris", WOS_RIS.replace("ER  -", "") + WOS_RIS, "breaks off"),
        ("a.bib", WOS_BIBTEX.replace("{{2018}}", "{{2018") + WOS_BIBTEX, "line 2.*brace"),
        ("a.bib", "@book{a, title={A}, year=2018, doi={10.1/a}}", "no counts.*citecurve fetch"),
    ],
)
def test_unusable_bibliographies(file, name, text, message):
    with pytest.raises(InputError, match=message):
        read(file(text, name))


# Tables


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("Ca<sup>2+</sup> &amp; K", "Ca2+ & K"),
        ("<![CDATA[Soil & water]]>", "Soil & water"),
        ("&amp;lt;i&amp;gt;Mus&amp;lt;/i&amp;gt;<br>again", "Mus again"),
        ("<mml:math xmlns:mml='http://a/b'><mml:mi>B</mml:mi></mml:math> decay", "B decay"),
        ("a<b and c>d", "a<b and c>d"),
        ("<i>p</i> < 0.05 in List<T>", "p < 0.05 in List<T>"),
        ("R&D&notes", "R&D&notes"),
    ],
)
def test_titles_lose_their_markup_and_nothing_else(load, typed, shown):
    assert cells(load(f"title,year,citations\n{typed},2018,3\n"), "title") == [[shown]]


def test_quotes(load):
    head = "Title,Year,Citations\n"
    with pytest.raises(InputError, match="rows 2 to 4 are read as one"):
        load(head + '"Soil,2015,120\nRiver,2018,50\nMoss",2020,4\n')
    with pytest.raises(InputError, match="row 2 has a cell that holds several rows"):
        load(head + '"Soil\t2015\t120\nRiver\t2018\t50\nMoss",2020,4\n')
    assert load(head + '"Soil, sand, and\nrock",2015,120\n').totals.tolist() == [120]
    late = "".join(f"{'long ' * 40}{n},2015,1\n" for n in range(700)) + '"\\"A\\", b",2015,9\n'
    assert load(head + late).papers["title"].iloc[-1] == '"A", b'
    assert cells(load(head + '"C:\\",2015,1\n'), "title") == [["C:\\"]]


def test_statistics_and_footnotes_are_no_papers(load):
    head, papers = "Title,Year,Citations\n", ["A,2018,5\n", "N,2019,7\n"]
    ends = [
        "Total (n = 2),,12\n",
        "Mean citations per paper,#DIV/0!,6\nSD,0.7,1.4\nMax,2019,7\n",
        "Median,2018,6\nSource: a database\n",
        "\nCompiled by the library\n",
    ]
    for end in ends:
        corpus = load(head + "".join(papers) + end)
        assert corpus.totals.tolist() == [5, 7]
        skipped = corpus.account.table().query("fate == 'skipped'")
        assert skipped["rows"].sum() == len(end.strip().split("\n"))
    assert len(load("Title,Year,Citations,Remark\nA,2018,5,x\nMean,2.018e3,5,by hand\n")) == 1
    assert load(head + "Mean,2018,6\n".join(papers)).totals.tolist() == [5, 7]
    with pytest.raises(InputError, match="--subtotals skip"):
        load(head + "Mean,2018,5\n".join(papers))


def test_two_digit_years_need_a_date_that_shows_where_the_year_is(load):
    def years(*dates):
        rows = "".join(f"p{n},{date},1\n" for n, date in enumerate(dates))
        return load("id,date,citations\n" + rows).published.tolist()

    assert years("14/03/19", "30/11/98") == [2019, 1998]
    assert years("14-Mar-19", "Nov-20") == [2019, 2020]
    with pytest.raises(
        InputError, match=r"'19/03/14' could begin or end with its year.*four digits"
    ):
        years("19/03/14", "20/11/02")


def test_a_percentage_or_a_price_adjusts_as_the_plain_number_does():
    corpus = read(CASES / "percent-adjuster.csv")
    papers = pose(corpus, "open", adjust=["oa_share", "apc", "plain"])[0].papers
    assert papers["oa_share"].tolist() == papers["plain"].tolist()
    assert papers["apc"].tolist() == pytest.approx((40 * papers["plain"]).tolist(), abs=1)
