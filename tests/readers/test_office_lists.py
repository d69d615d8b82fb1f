"""A research office's own lists: stacked databases, a row for each member of staff, and footers."""

import numpy as np
import pandas as pd
import pytest

from citecurve.errors import InputError
from citecurve.readers.reading import read

YEARS = [str(year) for year in range(2015, 2023)]
COUNTS = np.random.default_rng(0).poisson(4, (12, len(YEARS)))
PAPERS = pd.DataFrame(
    {
        "Title": [f"A long enough study of the soil under plot {plot}" for plot in "ABCDEFGHIJKL"],
        "Year": 2015,
        "Citations": COUNTS.sum(axis=1),
    }
)


def assert_is_true(corpus):
    assert corpus.totals.tolist() == PAPERS["Citations"].tolist()


@pytest.fixture
def answers(suggested):
    """Asserts that a table is asked about, and returns the ways out."""

    def ask(table, question):
        with pytest.raises(InputError, match=question) as refusal:
            read(table)
        return suggested(refusal.value)

    return ask


@pytest.mark.parametrize("dois", [0, 6])
def test_two_databases_in_one_sheet_count_each_paper_once(dois, reads_back, balances):
    scopus = PAPERS.assign(Database="Scopus", DOI=pd.Series([f"10.1/{n}" for n in range(dois)]))
    wos = scopus[4:9].assign(Database="WoS", Title=lambda t: t["Title"].str.upper(), Citations=3)
    corpus = read(pd.concat([scopus, wos]))
    assert_is_true(corpus)
    balances(corpus, 17)
    reads_back(corpus)


def test_a_source_that_is_a_journal_tells_namesakes_apart():
    preprints = PAPERS[:2].assign(Source="arXiv", Citations=3)
    assert len(read(pd.concat([PAPERS.assign(Source="Soil Biology"), preprints]))) == 14


def per_member():
    return PAPERS.loc[PAPERS.index.repeat(2)].assign(Staff=["Doe", "Roe"] * 12)


def test_an_id_that_numbers_the_rows_of_repeated_titles_is_a_question(answers):
    table = per_member().assign(ID=range(1, 25))
    only_numbers_rows, names_papers = answers(table, "most titles are listed several times")
    assert_is_true(read(table, **only_numbers_rows))
    assert len(read(table, **names_papers)) == 24


def test_coauthors_who_report_different_counts_are_a_question(answers):
    table = per_member().reset_index(drop=True)
    table.loc[3, "Citations"] -= 1
    keep_the_higher, _ = answers(table, "are one paper, but disagree")
    assert_is_true(read(table, **keep_the_higher))


def test_running_totals_beside_their_sum_are_a_question(answers):
    running = pd.DataFrame(COUNTS.cumsum(axis=1), columns=YEARS)
    table = PAPERS[["Title", "Year"]].join(running).assign(Total=running.sum(axis=1))
    yearly, cumulative = answers(table, "hardly ever fall")
    assert_is_true(read(table, **cumulative))
    assert read(table, **yearly).totals.tolist() == table["Total"].tolist()


def test_dates_of_counting_under_an_unknown_name_are_a_question(answers):
    table = pd.concat(
        PAPERS.assign(Citations=totals, Checked=f"{year}-12-31")
        for year, totals in zip(YEARS, COUNTS.cumsum(axis=1).T, strict=True)
    )
    are_dates, _ = answers(table, "'Checked' says when")
    np.testing.assert_array_equal(read(table, **are_dates).citations, COUNTS)


@pytest.mark.parametrize("row", ["Keskiarvo,,31.5", "Average for Biology,,30.7", "% uncited,,5%"])
def test_a_row_with_no_year_and_a_fraction_is_no_paper(row, load):
    assert_is_true(load(PAPERS.to_csv(index=False) + row))


def test_a_fraction_beside_a_year_is_still_refused(load):
    with pytest.raises(InputError, match="not a number of citations"):
        load(PAPERS.to_csv(index=False) + "Clay,2016,3.5")


def test_a_last_row_of_sums_is_not_the_header(load):
    with pytest.raises(InputError, match="year of publication"):
        load("Row Labels,Sum of Citations\nSoil,3\nClay,4\nGrand Total,7\n")


def test_uncited_namesakes_in_two_journals_are_two_papers(load):
    rows = "".join(
        f"{paper},2019,{2019 + age},{count}\n"
        for paper, counts in {"Editorial,A": "00", "Editorial,B": "00", "Soil,A": "52"}.items()
        for age, count in enumerate(counts)
    )
    assert load("Title,Journal,Published,Year,Citations\n" + rows).totals.tolist() == [0, 0, 7]


@pytest.mark.parametrize("note", ["62 cites: a link", "62 citations (Crossref) [2025-03-01]"])
def test_a_bibtex_note_may_start_with_the_count(note, file):
    entry = "@article{a, title = {Soil}, year = {2018}, note = {" + note + "}}"
    assert read(file(entry, "papers.bib")).totals.tolist() == [62]
