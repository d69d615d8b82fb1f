"""Invented files with one total for each paper, in the shapes that people bring."""

import json

import pandas as pd
import pytest

from citecurve.errors import InputError
from citecurve.readers.reading import read

WOS = (
    'Publication Type,Article Title,Document Type,Cited Reference Count,"Times Cited, WoS Core",'
    "Publication Date,Publication Year,Early Access Date,Date of Export,UT (Unique WOS ID)\n"
    "J,A,Review,40,4,NOV 1,2018,,2023-05-06,WOS:1\nJ,B,Article,9,0,,,APR 2020,2023-05-06,WOS:2\n"
)
DIMENSIONS = (
    '"About the data: Exported on Nov 04, 2023. Criteria: newts.",,,\n'
    "Rank,Publication ID,Title,PubYear,Times cited,Recent citations\n"
    "1,pub.1,A,2018,4,1\n2,pub.2,B,2020,0,0\n"
)
CROSSREF = [
    {"DOI": f"10.1/{n}", "issued": {"date-parts": [[year]]}, "is-referenced-by-count": n}
    for year, n in ((2018, 4), (2020, 0))
]


@pytest.mark.parametrize(
    ("text", "counted"),
    [
        (WOS, "2023-05-06"),
        (DIMENSIONS, "2023-11-04"),
        ("Title,Year,Source title,Cited by,EID\nA,2018,J,4,2-s2.0-1\nB,2020,J,,2-s2.0-2\n", None),
        ("doi,Year,Cited by,EID\n10.1/a,2018,4,2-s2.0-1\n10.1/a,2020,0,2-s2.0-2\n", None),
        ("Lens ID,Publication Year,Citing Works Count\n1,2018,4\n2,2020,0\n", None),
        ("pmid,year,citation_count,cited_by\n1,2018,4,5 6 7 8\n2,2020,0,\n", None),
        ("id,title,cites,year\nSCHOLAR,A,4,2018\nSCHOLAR,B,0,2020\n", None),
        ("TITLE\tCITED BY\tYEAR\nA\t4*\t2018\nB\t0\t2020\n", None),
        ("id,year,cited_by_count,updated_date\nW1,2018,4,2023-01-09\nW2,2020,0,\n", "2023-01-09"),
        ("Study,Year,Citations (as of March 2021)\nA,2018,4\nB,2020,0\n", "2021-03"),
        ("Study,Year,count,Paper citations\nA,2018,120,4\nB,2020,80,0\n", None),
        ("Study,Year,Total,citations\nA,2018,120,4\nB,2020,80,0\n", None),
        ("Title,Year,Cited\nA,2018,4\nB,2020,0\n", None),
        ("year,citations,open\n2018,4,yes\n2020,0,no\n", None),
        ("id,year,age,citations\na,2018,5,4\nb,2020,3,0\n", None),
        ("id,year,c3,c5,citations\na,2018,1,2,4\nb,2020,0,0,0\n", None),
        ("id,year,t1,t2,citations\na,2018,2.1,0.3,4\nb,2020,1.9,1.1,0\n", None),
        ("id,year,y2018,y2019,y2020,citations\na,2018,1,0,0,4\nb,2020,0,0,1,0\n", None),
        (json.dumps({"message": {"items": CROSSREF}}), None),
    ],
)
def test_totals_as_databases_and_studies_give_them(load, text, counted, reads_back):
    corpus = load(text)
    assert (corpus.published.tolist(), corpus.totals.tolist()) == ([2018, 2020], [4, 0])
    assert corpus.total_only.all()
    assert set(corpus.papers.get("counted", [None])) == {counted}
    reads_back(corpus)


def test_web_of_sciences_month_type_and_references(load):
    first = load(WOS).papers.iloc[0]
    assert first[["month", "type", "references"]].tolist() == [11, "Review", 40]


@pytest.mark.parametrize(("header", "column"), [("member", "member"), ("Author", "authors")])
def test_a_paper_listed_for_each_of_its_authors_keeps_them_all(load, header, column):
    rows = "".join(f"{n},2018,{n},{name}\n" for name in "XY" for n in (1, 2, 3))
    corpus = load(f"id,year,citations,{header}\n" + rows)
    assert (corpus.totals.tolist(), set(corpus.papers[column])) == ([1, 2, 3], {"X; Y"})


def test_two_spellings_of_a_list_of_authors_are_not_joined(load):
    corpus = load("id,year,citations,authors\na,2018,4,J Doe; R Roe\na,2018,4,Jo Doe; Rob Roe\n")
    assert corpus.papers["authors"].tolist() == ["J Doe; R Roe"]


def test_a_date_that_the_data_contradicts_is_not_used(load):
    corpus = load("Exported 2018-01-02\nid,year,2018,2019,2020\na,2018,4,9,5\n")
    assert (corpus.later[0], "counted" in corpus.papers) == (0, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("doi,year,crossref_citations,scholar_citations\n10.1/a,2018,4,9\n", "which column"),
        ("doi,year,citations_2018,citations_2023\n10.1/a,2015,4,9\n", "--cumulative"),
        ("doi,published,year,citations\n10.1/a,2015,2023,12\n", "total, or .* one year"),
        ("Authors,Title,Publication,Year\nA,B,C,2018\n", "no counts.*citecurve fetch"),
        ("paper_id,year,citations\na,2018,\n", "holds no counts"),
        ("Year,Paper A,Paper B\n2018,1,\n2019,4,2\n", "transpose"),
    ],
)
def test_what_cannot_be_told_is_asked(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_stata_and_opendocument(tmp_path):
    dates = pd.to_datetime(["2018-03-14", "2020-11-02"])
    frame = pd.DataFrame({"id": ["a", "b"], "pub_date": dates, "cites": [4.0, 0.0]})
    frame["open"] = pd.Categorical(["yes", "no"])
    frame.to_stata(tmp_path / "new.dta", write_index=False, version=118)
    frame.to_stata(tmp_path / "old.dta", write_index=False, version=114)
    frame.to_excel(tmp_path / "a.ods", index=False)
    for path in tmp_path.iterdir():
        papers = read(path).papers[["published", "month", "total_citations", "open"]]
        assert papers.to_numpy().tolist() == [[2018, 3, 4, "yes"], [2020, 11, 0, "no"]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.sav", "$FL2", "an SPSS file"),
        ("a.rds", "x", "an R file"),
        ("a.sas7bdat", "x", "a SAS file"),
        ("a.txt", "TY  - JOUR\n", "breaks off"),
        ("a.dta", "<stata_dta>", "cannot be opened as a Stata file"),
    ],
)
def test_other_formats_are_named(file, name, text, message):
    with pytest.raises(InputError, match=message):
        read(file(text, name))


def test_a_crossref_work_may_lack_a_date_of_issue_and_have_a_consortium(file):
    authors = [{"name": "The Soil Consortium"}, {"family": "Doe", "given": "Jane"}]
    work = {"DOI": "10.1/a", "published": {"date-parts": [[2018, 3]]}, "author": authors}
    corpus = read(file(json.dumps([work | {"is-referenced-by-count": 4}]), "works.json"))
    assert corpus.published.tolist() == [2018]
    assert corpus.papers["authors"].tolist() == ["The Soil Consortium; Doe, Jane"]
