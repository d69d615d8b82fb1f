"""Joining, finding and reading the papers' attributes."""

import pandas as pd
import pytest

from citecurve.errors import InputError
from citecurve.readers.authors import members, split_authors
from citecurve.readers.traits import find_column, read_trait

PAPERS = """DOI,Document Title,Outlet,Year,2019
10.1/a,One,J,2019,1
,The Café,J,2019,2
10.1/c,C,J,2019,3
"""


def trait(cells, *kind):
    return read_trait(pd.DataFrame({"x": cells}), "X", *kind)


def test_traits_join_by_doi_or_title_and_the_rest_is_listed(load, file):
    rows = "doi,title,Open data\nhttps://doi.org/10.1/A,,yes\n,the cafe.,no\n10.1/z,C,yes\n"
    corpus = load(PAPERS, traits=file(rows, "traits.csv"))
    assert corpus.papers["Open data"].fillna("?").tolist() == ["yes", "no", "?"]
    assert "row 4 (10.1/z)" in corpus.notes[-2]
    assert "10.1/c" in corpus.notes[-1]
    with pytest.raises(InputError, match="rows 2, 5 are one paper"):
        load(PAPERS, traits=file(rows + "10.1/a,,no\n", "traits.csv"))


def test_columns_are_found_by_any_of_their_names(load):
    papers = load(PAPERS, columns=["journal=Outlet"]).papers
    asked = ["outlet", "Journal ", "document_title", "Source Title", "Year"]
    found = ["journal", "journal", "title", "journal", "published"]
    assert [find_column(papers, name) for name in asked] == found
    with pytest.raises(InputError, match="Did you mean 'journal'"):
        find_column(papers, "jurnal")


def test_outcomes_as_people_type_them():
    found = trait(["Yes", "no", "TRUE", 1, "successful", "failed", 0.0, " ", None, "NA"])
    assert found.kind == "yes/no"
    assert found.values.tolist() == [True, False, True, True, True, False, False] + [pd.NA] * 3


def test_a_third_value_is_never_folded_into_a_side():
    cells = ["Yes", "successful", "failed", "mixed", "Mixed"]
    assert trait(cells).values.tolist() == ["yes", "yes", "no", "mixed", "mixed"]
    with pytest.raises(InputError, match="'mixed'"):
        trait(cells, "yes/no")


def test_numbers(load):
    assert trait([0, 1, 2]).kind == "number"
    assert trait(["1,5", "2"]).values.tolist() == [1.5, 2]
    papers = load("id;year;2019;n;code\na;2019;1;1.234,5;007\nb;2019;1;0,5;1\n").papers
    assert papers[["n", "code"]].to_numpy().tolist() == [[1234.5, "007"], [0.5, "1"]]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["yes", "TRUE", ""], "same value"),
        (["", None], "empty"),
        (["2", "3", "4", "5", "about 6"], "about 6"),
        (["1.234", "850"], "1.234"),
    ],
)
def test_unusable_traits(cells, message):
    with pytest.raises(InputError, match=message):
        trait(cells)


@pytest.mark.parametrize(
    ("cell", "people"),
    [
        ("Author, A.; Author, B.C.", ["Author, A.", "Author, B.C."]),
        ("Author, A., Author, B.-C., Jr.", ["Author, A.", "Author, B.-C., Jr."]),
        ("Author A., Author B.C.", ["Author A.", "Author B.C."]),
        ("AB Author, C Author…", ["AB Author", "C Author"]),
        ("Author, First and van Author, Second", ["Author, First", "van Author, Second"]),
        ("First Author|Second Author", ["First Author", "Second Author"]),
        ("Author, AB et al.", ["Author, AB"]),
        (None, []),
    ],
)
def test_author_lists(cell, people):
    assert split_authors(pd.Series([cell])).tolist() == [people]


def test_members_have_one_spelling_and_units_keep_their_commas():
    columns = {
        "authors": ["Author, A.; AUTHOR, A", "author a"],
        "unit": ["Art, Law and Life", None],
    }
    papers = pd.DataFrame(columns, ["p", "q"])
    assert list(members(papers, "Author").items()) == [("p", "Author, A."), ("q", "Author, A.")]
    assert members(papers, "unit").tolist() == ["Art, Law and Life"]


def test_a_year_in_a_title_is_not_the_year_of_publication(load, file):
    papers = "id,title,published,2020,2021\na,Report,2019,1,2\nb,Report 2019,2020,3,4\n"
    corpus = load(papers, traits=file("title,open\nReport 2019,yes\n", "traits.csv"))
    assert corpus.papers["open"].fillna("?").tolist() == ["?", "yes"]
