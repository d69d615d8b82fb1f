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
    assert corpus.account.table()["which"].tolist()[-2:] == ["10.1/c", "row 4 (10.1/z)"]
    with pytest.raises(InputError, match="rows 2 and 5 are one paper"):
        load(PAPERS, traits=file(rows + "10.1/a,,no\n", "traits.csv"))


def test_columns_are_found_by_any_of_their_names(load):
    papers = load(PAPERS, columns=["journal=Outlet"]).papers
    asked = ["outlet", "Journal ", "document_title", "Source Title", "Year"]
    meant = ["journal", "journal", "title", "journal", "published"]
    assert [find_column(papers, name) for name in asked] == meant
    with pytest.raises(InputError, match="Did you mean 'journal'"):
        find_column(papers, "jurnal")


def test_outcomes_as_people_type_them():
    held_up = trait(["Yes", "no", "TRUE", 1, "successful", "failed", 0.0, " ", None, "NA"])
    assert held_up.kind == "yes/no"
    assert held_up.values.tolist() == [True, False, True, True, True, False, False] + [pd.NA] * 3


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
    ("cells", "numbers"),
    [
        (["54%", "7.5 %", "0", "-3%"], [54, 7.5, 0, -3]),
        (["54,5%", "7%"], [54.5, 7]),
        (["$2,166", "$950", "USD 12,000", "-$5", "40"], [2166, 950, 12000, -5, 40]),
        (["$2,166.50", "$1,000"], [2166.5, 1000]),
        (["£41k", "£1.2m", "(£1,200)", "£2 bn"], [41e3, 1.2e6, -1200, 2e9]),
        (["2.166 €", "950 EUR"], [2166, 950]),
        (["2019-01-01", "2020-07-01T10:00:00", "2021"], [2019, 2020.5, 2021.5]),
        (["1/7/2019", "31/12/2019"], [2019.5, 2020]),
        (["7/1/19", "12/31/19"], [2019.5, 2020]),
        (["1 July 2019", "Jan 1, 2020", "1-Jul-21"], [2019.5, 2020, 2021.5]),
        (pd.to_datetime(["2019-01-01", "2020-07-01"]), [2019, 2020.5]),
    ],
)
def test_percentages_money_and_dates_are_numbers(cells, numbers):
    assert trait(cells).values.tolist() == pytest.approx(numbers, abs=0.005)


def test_one_value_beside_blanks_is_a_tick():
    for tick in ("x", "yes", 1, "Preregistered"):
        ticked = trait([tick, None, " ", tick, "unknown"])
        assert ticked.values.tolist() == [True, False, False, True, pd.NA]
        assert "2 blanks as no" in ticked.notes[0]
    assert trait(["x", "X", ""]).kind == "yes/no"
    marks_no = trait(["no", "", "No"])
    assert marks_no.values.tolist() == [False, True, False]
    assert "1 blank as yes" in marks_no.notes[0]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["yes", "TRUE", "NA"], "same value"),
        (["54%", "0.5", "12%"], "'0.5'.*54.5%"),
        (["$5", "$7", "€6"], "'€6'"),
        (["01/02/2024", "03/02/2024"], "'01/02/2024'.*2018-06-30"),
        (["2019-03-01", "2020-04-01", "2021-05-01", "2022-06-01", "spring"], "'spring'"),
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


def test_reading_leaves_one_form_of_authors(load, reads_back):
    cells = [
        "Doe, J., Roe, R.",
        "Jane Doe, Rick Roe",
        "J Doe, R Roe…",
        "[No author name]",
        "Doe J & Roe R",
    ]
    rows = "".join(f'p{n},2018,3,"{cell}"\n' for n, cell in enumerate(cells))
    corpus = load("id,year,citations,authors\n" + rows)
    assert corpus.papers["authors"].fillna("?").tolist() == [
        *("Doe, J.; Roe, R.", "Jane Doe; Rick Roe", "J Doe; R Roe; et al.", "?", "Doe J; Roe R")
    ]
    assert members(corpus.papers, "authors")["p2"].tolist() == ["Doe, J.", "Roe, R."]
    reads_back(corpus)


def test_members_have_one_spelling_and_units_keep_their_commas():
    columns = {
        "authors": ["Author, A.; AUTHOR, A", "author a"],
        "unit": ["Art, Law and Life", None],
    }
    papers = pd.DataFrame(columns, ["p", "q"])
    assert list(members(papers, "Author").items()) == [("p", "Author, A."), ("q", "Author, A.")]
    assert members(papers, "unit").tolist() == ["Art, Law and Life"]


def test_a_year_in_a_title_is_not_the_year_of_publication(load, file):
    papers = "id,title,published,2020,2021\na,Report,2019,1,2\nb,Report 2019,2020,4,3\n"
    corpus = load(papers, traits=file("title,open\nReport 2019,no\n", "traits.csv"))
    assert corpus.papers["open"].fillna("?").tolist() == ["?", "no"]


def test_a_list_of_only_the_papers_that_have_a_trait(load, file):
    for text, column in [("10.1/C\n", "retracted"), ("doi,Open data\n10.1/c,yes\n", "Open data")]:
        papers = load(PAPERS, traits=file(text, "retracted.txt")).papers
        assert read_trait(papers, column).values.tolist() == [False, False, True]


def test_labels_are_not_renamed():
    for cells in (
        ["ja", "no", "en"],
        ["ja", "no"],
        ["N", "Y", "A"],
        ["+", "-", "+/-"],
        ["Na", "K"],
        ["2018-19", "2019-20"],
        ["May", "June"],
        ["<5%", "5-10%"],
    ):
        assert trait(cells).values.tolist() == cells
    for cells in (["+", "-"], ["Ja", "nein"]):
        assert trait([*cells, ""]).values.tolist() == [True, False, pd.NA]


def test_month_references_and_type_have_roles_of_their_own(load, reads_back):
    head = "Title,Publication Date,Document Type,Type,Cited Reference Count,Venue,Times cited\n"
    corpus = load(head + "A,14/03/2019,Review,treated,80,J,5\nB,2020,Article,control,,J,1\n")
    derived = corpus.papers[["published", "month", "references", "type", "journal"]]
    assert derived.to_csv(header=False).split() == ["A,2019,3,80,Review,J", "B,2020,,,Article,J"]
    assert read_trait(corpus.papers, "type").values.tolist() == ["treated", "control"]
    reads_back(corpus)


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("month", ["6", "36"]),
        ("references", ["Doe 2001; Roe 2003", "Poe 1999"]),
        ("references", ["0", "1"]),
        ("counted", ["by hand", "by machine"]),
    ],
)
def test_a_column_that_only_shares_a_roles_name_is_neither_misread_nor_lost(
    load, reads_back, column, cells
):
    corpus = load(f"id,year,citations,{column}\na,2018,3,{cells[0]}\nb,2018,5,{cells[1]}\n")
    assert column not in corpus.papers
    assert corpus.papers[find_column(corpus.papers, column)].astype(str).tolist() == cells
    reads_back(corpus)


def test_a_date_of_publication_outweighs_a_month_that_contradicts_it(load):
    papers = load("id,pub date,month,citations\na,2018-03-05,6,3\nb,2018-09-09,12,5\n").papers
    assert papers[["month", "month (as given)"]].to_numpy().tolist() == [[3, 6], [9, 12]]
