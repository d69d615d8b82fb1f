"""Nothing vanishes, a doubt is a question, and rows are one paper only on evidence."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from citecurve.cli import main
from citecurve.errors import InputError
from citecurve.readers.reading import read

CASES = Path(__file__).parents[1] / "cases"


def size(corpus):
    return len(corpus), corpus.totals.sum()


@pytest.mark.parametrize(
    ("name", "papers", "citations", "last_year", "counted"),
    [
        ("long-merged-cells.csv", 200, 8578, 2025, None),
        ("scholar-publications-by-id.json", 3, 100, 0, "2025-06-01"),
        ("openalex-empty-counts-by-year.csv", 8, 357, 0, None),
        ("by-age-one-paper-runs-ahead.csv", 40, 1522, 2020, None),
        ("same-title-own-links.json", 4, 53, 0, None),
        ("study-name-repeats.csv", 200, 8578, 0, None),
        ("wos-scielo-twin.csv", 4, 20, 0, None),
        ("wos-all-databases-tags.tsv", 3, 74, 0, None),
        ("openalexr-unnested.csv", 7, 357, 2024, "2025"),
        ("scival-publications.csv", 5, 63, 0, "2023-10-23"),
    ],
)
def test_files_that_need_no_option(name, papers, citations, last_year, counted, reads_back):
    corpus = read(CASES / name, this_year=2027)
    assert size(corpus) == (papers, citations)
    assert corpus.years[corpus.known].max(initial=0) == last_year
    assert corpus.known[corpus.years <= last_year].all()
    assert set(corpus.papers.get("counted", [None])) == {counted}
    assert "left out" not in set(corpus.account.table()["fate"])
    reads_back(corpus)


def test_scival_has_journals_and_yearly_columns_can_be_set_aside():
    assert read(CASES / "scival-publications.csv").papers["journal"].notna().all()
    assert size(read(CASES / "wos-all-databases-tags.tsv", columns=["years=none"])) == (3, 74)


# Nothing vanishes


def totals(years):
    return pd.DataFrame({"id": [f"p{n}" for n in range(len(years))], "year": years, "cites": 10})


def test_a_small_loss_is_counted_and_listed(balances):
    corpus = read(totals([2018] * 19 + [None]))
    balances(corpus, rows=20)
    assert "no year of publication (1 row with 10 citations)" in corpus.notes[1]
    assert corpus.account.table()["which"].iloc[-1].endswith("(p19)")


def test_a_large_loss_of_rows_or_of_citations_stops(balances):
    many_rows = totals([2018] * 10 + [None] * 3).assign(cites=[10] * 10 + [0] * 3)
    many_citations = totals([2018] * 19 + [None]).assign(cites=[1] * 19 + [50])
    for table in (many_rows, many_citations):
        with pytest.raises(InputError, match=r"no year of publication.*--leave-out"):
            read(table)
        balances(read(table, leave_out=True), len(table))


def test_merged_cells_that_were_sorted_afterwards_are_not_given_to_other_papers():
    table = pd.read_csv(CASES / "long-merged-cells.csv")
    with pytest.raises(InputError, match="would be left out"):
        read(table.sample(frac=1, random_state=0))
    named_once = table.assign(published=table["published"].ffill())
    assert size(read(named_once)) == (200, 8578)
    with pytest.raises(InputError, match="no paper's year of publication"):
        read(table.drop(columns="published"))


def test_a_missing_cell_does_not_let_one_paper_set_the_last_year():
    table = pd.read_csv(CASES / "by-age-one-paper-runs-ahead.csv")
    table.loc[1, "citcount_3"] = np.nan
    corpus = read(table)
    assert size(corpus) == (40, 1522) and corpus.years[corpus.known].max() == 2020


def test_papers_that_only_the_traits_list_with_no_citations_have_zeros(balances, reads_back):
    counts, papers = (pd.read_csv(CASES / f"uncited-{name}.csv") for name in ("counts", "papers"))
    corpus = read(counts, traits=papers)
    assert size(corpus) == (300, 1591)
    assert corpus.known[corpus.years <= 2024].all() and corpus.papers["shared"].notna().all()
    balances(corpus, len(counts) + len(papers))
    reads_back(corpus)
    # With many cited papers absent too, the uncited ones are no fair sample.
    some = counts[counts["pmid"] < 9100]
    with pytest.raises(InputError, match="match no one paper"):
        read(some, traits=papers)
    assert len(read(some, traits=papers, leave_out=True)) == some["pmid"].nunique()


def test_uncited_papers_need_a_year_but_no_name():
    counts, papers = (pd.read_csv(CASES / f"uncited-{name}.csv") for name in ("counts", "papers"))
    is_cited = papers["total_citations"] > 0
    nameless = papers.assign(pmid=papers["pmid"].where(is_cited))
    assert size(read(counts, traits=nameless)) == (300, 1591)
    undated = papers.assign(year=papers["year"].where(is_cited))
    with pytest.raises(InputError, match="no year of publication for 89 uncited papers"):
        read(counts, traits=undated)
    assert size(read(counts, traits=undated, published=2018)) == (300, 1591)


def test_a_list_of_a_trait_may_name_many_other_papers():
    retracted = pd.DataFrame({"id": ["p0", *"abcdefg"], "retracted": "yes"})
    corpus = read(totals([2018, 2019]), traits=retracted)
    assert corpus.papers["retracted"].tolist() == ["yes", "no"]
    assert "(7 rows)" in corpus.notes[1]


def test_the_command_writes_the_account_to_a_new_file(file, tmp_path, capsys):
    papers = file("id,year,cites\na,2018,40\nb,,1\n")
    assert main(["table", str(papers), "--account", str(tmp_path / "account.csv")]) == 0
    account = pd.read_csv(tmp_path / "account.csv").set_index("fate")
    assert account.loc["left out", ["rows", "citations", "which"]].tolist() == [1, 1, "row 3 (b)"]
    assert main(["table", str(papers), "--account", str(papers)]) == 1
    assert "exists already" in capsys.readouterr().err


def test_many_files_get_few_notes(published_data):
    corpus = read(Path(os.environ["CITECURVE_MIRROR"], "geoscience/public/author-data"))
    assert len(corpus.notes) <= 10 and max(map(len, corpus.notes)) < 200
    by_fate = corpus.account.table().groupby("fate")["citations"].sum()
    assert by_fate["read"] - by_fate["merged"] == corpus.totals.sum()


# A doubt is a question, and each answer that it offers gives the reading that it promises


def repeated_in_columns():
    long = pd.read_csv(CASES / "long-total-on-every-row.csv")
    table = long.pivot(index=["paper_id", "published"], columns="year", values="citations")
    return table.reset_index()


@pytest.mark.parametrize(
    ("source", "options", "readings"),
    [
        (CASES / "long-total-on-every-row.csv", {}, [(200, 8578), (200, 104154)]),
        (repeated_in_columns(), {}, [(200, 8578), (200, 104154)]),
        (CASES / "one-paper-running.csv", {}, [(1, 193), (1, 1676)]),
        (
            CASES / "uncited-counts.csv",
            {"traits": pd.read_csv(CASES / "uncited-papers.csv").iloc[:, :3]},
            [(300, 1591), (211, 1591)],
        ),
        ("doi,title,year,cites\n10.1/a,A,2018,4\n10.1/a,A,2018,5\n", {}, [(1, 5), (2, 9)]),
        ("id,year,cites\n7,2018,4\n7,2019,5\n8,2019,1\n9,2019,1\n", {}, [(4, 11)]),
        ("id,year,Citations 2020\na,2018,9\n", {}, [(1, 9), (1, 9)]),
        ("id,year,2018,2019,Total\na,2018,9,3,5\n", {}, [(1, 12)]),
        ("id,published,year,Total\na,2018,2018,20\na,2018,2019,5\n", {}, [(1, 5), (1, 25)]),
        ("id,published,year,hits\na,2018,2018,4\na,2018,2019,1\n", {}, [(1, 5)]),
    ],
)
def test_every_option_that_a_refusal_offers_works(source, options, readings, file, suggested):
    source = file(source) if isinstance(source, str) else source
    with pytest.raises(InputError) as refusal:
        read(source, **options)
    assert [size(read(source, **options, **way)) for way in suggested(refusal.value)] == readings


def test_the_long_tables_own_columns_do_not_hide_running_or_repeated_totals():
    running = read(CASES / "one-paper-running.csv", yearly=True).to_long().iloc[:, :4]
    with pytest.raises(InputError, match="--cumulative"):
        read(running)
    repeated = pd.read_csv(CASES / "long-total-on-every-row.csv")
    repeated = repeated[["paper_id", "published", "year", "citations"]]
    for table in (repeated, repeated.assign(Total=repeated["citations"])):
        with pytest.raises(InputError, match="same count in every year"):
            read(table)
        assert size(read(table, columns=["total=citations"])) == (200, 8578)


def by_year(*histories):
    table = pd.DataFrame(histories, columns=range(2015, 2015 + len(histories[0])))
    return table.assign(id=list("abc")[: len(table)], published=2015)


@pytest.mark.parametrize(
    ("histories", "totals"),
    [
        ([[120, 150]], [150]),
        ([[120, 150, 149, 170], [40, 39, 55, 70]], [170, 70]),
        ([[3, 20, 50, 0], [1, 9, 25, 0], [1, 2, 4, 0]], [50, 25, 4]),
        ([[3, 20, 0, 90], [1, 9, 0, 40], [1, 2, 0, 5]], [90, 40, 5]),
    ],
)
def test_dips_and_unfilled_years_do_not_hide_running_totals(histories, totals, reads_back):
    with pytest.raises(InputError, match="--cumulative"):
        read(by_year(*histories))
    assert read(by_year(*histories), cumulative=True).totals.tolist() == totals
    reads_back(read(by_year(*histories), yearly=True, through=2018))


def test_counts_are_is_obeyed_in_any_layout_and_is_no_trait():
    wide = by_year([3, 20, 50])
    printed = read(wide, yearly=True).to_long()
    for table, total in [
        (wide.assign(counts_are="Yearly"), 73),
        (wide.assign(counts_are="running totals"), 50),
        (printed.rename(columns=str.upper), 73),
        (printed.tail(1).drop(columns="year"), 50),
    ]:
        corpus = read(table)
        assert size(corpus) == (1, total) and corpus.papers.filter(regex="(?i)counts_are").empty


def test_rising_counts_read_back_beside_a_total_that_they_exceed(reads_back):
    printed = read(by_year([3, 20, 50, 90]), yearly=True).to_long().iloc[:, :4]
    reads_back(read(printed.assign(total_citations=120), yearly=True))


# Rows are one paper only on evidence


@pytest.mark.parametrize("name", ["Title", "Study"])
@pytest.mark.parametrize(
    ("column", "cells", "papers"),
    [
        ("url", ["https://x.org/1", "https://x.org/2"], 2),
        ("field", ["Physics", "Law"], 2),
        ("field", ["Physics", "PHYSICS"], 1),
        ("field", ["Physics", None], 1),
    ],
)
def test_namesakes_are_two_papers_if_anything_tells_them_apart(name, column, cells, papers):
    table = pd.DataFrame({name: "Doe et al.", "year": 2018, "citations": 4, column: cells})
    assert size(read(table)) == (papers, 4 * papers)


def test_namesakes_in_a_long_table(reads_back):
    long = pd.read_csv(CASES / "long-merged-cells.csv").ffill().rename(columns={"Title": "Study"})
    # P0 has its own year of publication, and the other two differ only in their traits.
    long.loc[long["Study"] == "P10", "journal"] = "Another"
    corpus = read(long.replace(["P0", "P1", "P10"], "Doe 2020"))
    assert size(corpus) == (200, 8578)
    reads_back(corpus)


def test_a_second_file_finds_the_right_one_of_two_namesakes(file):
    head = "title,year,citations,url\n"
    files = [
        file(head + "Editorial,2018,4,x.org/1\nEditorial,2018,4,x.org/2\n", "1.csv"),
        file(head + "Editorial,2018,4,x.org/2\n", "2.csv"),
    ]
    assert size(read(files)) == (2, 8)


def two_databases(twins):
    """Twenty papers with 210 citations, of which a second database finds one more for each twin."""
    first = pd.DataFrame({"doi": [f"10.1/{n}" for n in range(20)], "cites": np.arange(1, 21)})
    first = first.assign(title=first["doi"] + " soil", year=2018, source="Scopus")
    second = first[:twins].assign(cites=first["cites"] + 1, source="Scholar", open="yes")
    return first, second.assign(title=second["title"] + ": a review")


@pytest.mark.parametrize("twins", [1, 20])
@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize("in_one_file", [False, True])
def test_of_two_databases_records_of_a_doi_the_higher_count_stands(
    twins, has_ids, in_one_file, balances, reads_back
):
    first, second = two_databases(twins)
    if has_ids:
        first["id"] = "2-s2.0-" + first["cites"].astype(str)
        second = second.assign(id="WOS:" + second["cites"].astype(str), year=2019, title="Suelo")
    corpus = read(pd.concat([first, second]) if in_one_file else [first, second])
    assert size(corpus) == (20, 210 + twins)
    assert (corpus.papers["source"] == "Scholar").sum() == corpus.papers["open"].count() == twins
    balances(corpus, 20 + twins)
    reads_back(corpus)


def test_a_doi_with_and_without_its_subtitle_is_one_paper():
    table = pd.DataFrame({"doi": "10.1/a", "title": ["Soil", "Soil: a review"], "cites": 4})
    assert size(read(table.assign(year=2018))) == (1, 4)


def test_chapters_that_share_their_books_doi_stay_apart():
    chapters = {"doi": ["10.1/a", "10.1/b"] * 3, "title": list("UVWXYZ"), "cites": range(6)}
    assert size(read(pd.DataFrame(chapters).assign(year=2018))) == (6, 15)


def test_a_stored_tables_records_of_one_doi_stay_apart():
    stored = pd.DataFrame({"paper_id": ["2-s2.0-1", "WOS:1"], "published": 2018, "year": 2018})
    stored = stored.assign(citations=np.nan, doi="10.1/a", total_citations=[4, 5])
    assert size(read(stored.assign(earlier_citations=[4, 5]))) == (2, 9)


def test_two_databases_counts_with_no_dois_are_not_added_up(suggested):
    first, second = two_databases(20)
    table = pd.concat([first, second.assign(title=first["title"])]).drop(columns="doi")
    with pytest.raises(InputError, match="Most titles are listed several times") as refusal:
        read(table)
    assert len(read(table, **suggested(refusal.value)[0])) == 40


def test_a_total_of_zero_in_a_second_file_of_papers_gives_zeros(file, known, reads_back):
    counts = file("id,published,2018,2019\na,2018,3,1\n", "counts.csv")
    uncited = file("id,year,citations\nb,2018,0\n", "uncited.csv")
    corpus = read([counts, uncited])
    assert known(corpus)["b"] == {2018: 0, 2019: 0}
    reads_back(corpus)


def test_a_total_in_a_cell_merged_over_a_papers_years_is_no_yearly_count(file):
    rows = "a,2018,2018,40\na,2018,2019,\na,2018,2020,\nb,2018,2018,7\nb,2018,2019,\nb,2018,2020,\n"
    path = file("id,published,year,citations\n" + rows)
    with pytest.raises(InputError, match="--column total='citations'"):
        read(path)
    corpus = read(path, columns={"total": "citations"})
    assert corpus.total_only.all()
    assert corpus.totals.tolist() == [40, 7]
    assert read(path, yearly=True).citations[:, 0].tolist() == [40, 7]


def test_a_namesake_of_another_year_takes_no_traits():
    counts = pd.DataFrame({"title": ["Editorial", "Soil", "Water"], "year": [2015, 2016, 2016]})
    counts["citations"] = [5, 9, 11]
    traits = counts.assign(year=[2019, 2016, 2016], citations=[0, 9, 11], open=[*"yyn"])
    papers = read(counts, traits=traits).papers
    assert papers["published"].tolist() == [2015, 2016, 2016, 2019]
    assert papers["open"].fillna("").tolist() == ["", "y", "n", "y"]
    # Years that all differ are those of something else.
    assert size(read(counts, traits=counts.assign(year=2021, open="y"))) == (3, 25)


def test_a_column_of_ones_does_not_excuse_absent_papers():
    counts = pd.DataFrame({"id": [*"abc"], "year": 2015, "citations": [5, 9, 11]})
    traits = pd.DataFrame({"id": [*"abcwxyz"], "year": 2015, "arm": [*"ctctttc"], "trials": 1})
    with pytest.raises(InputError, match="--unlisted zero"):
        read(counts, traits=traits)
    assert size(read(counts, traits=traits, unlisted="zero")) == (7, 25)
    assert size(read(counts, traits=traits[:4], unlisted="zero")) == (4, 25)


def test_counts_are_takes_no_other_word():
    wide = pd.DataFrame({"id": ["a"], "published": 2018, "2018": 1, "2019": 5, "2020": 9})
    with pytest.raises(InputError, match="either yearly or cumulative"):
        read(wide.assign(counts_are="non-cumulative"))


@pytest.mark.parametrize(("name", "dated"), [("Variance", {"year": 2016}), ("Total", {})])
def test_a_name_alone_drops_no_cited_paper(name, dated):
    table = pd.DataFrame({"title": ["Soil", name, "Water"], "citations": [5, 90, 11], **dated})
    year = {} if dated else {"published": 2016}
    with pytest.raises(InputError, match="--subtotals keep"):
        read(table, **year)
    assert size(read(table, subtotals="keep", **year)) == (3, 106)
    assert size(read(table, subtotals="skip", **year)) == (2, 16)


def test_two_databases_share_a_paper_that_has_no_doi(reads_back):
    scopus = pd.DataFrame({"EID": ["2-s2.0-1", "2-s2.0-2", "2-s2.0-3"], "Cited by": [9, 1, 2]})
    scopus = scopus.assign(Title=["Soil", "Editorial", "Editorial"], Year=2018, Journal="Geoderma")
    science = pd.DataFrame({"UT": ["WOS:1", "WOS:2"], "Times cited": [7, 4]})
    science = science.assign(Title=["SOIL", "EDITORIAL"], Year=2018, Journal="GEODERMA")
    corpus = read([scopus, science])
    assert corpus.totals.tolist() == [9, 1, 2, 4]
    reads_back(corpus)
    apart = read([scopus, science.assign(Journal="Catena")])
    assert len(apart) == 5 and "share a title" in " ".join(apart.notes)


def test_a_long_title_and_a_year_are_evidence():
    title = "Soil carbon under four decades of tillage"
    scopus = pd.DataFrame({"EID": ["2-s2.0-1"], "Title": title, "Year": 2018, "Cited by": 9})
    typed = pd.DataFrame({"Title": [title.upper()], "Year": 2018, "Cites": 12})
    assert size(read([scopus.assign(Journal="The Lancet"), typed.assign(Journal="Lancet")])) == (
        1,
        12,
    )
    # A user's own ids still tell papers apart.
    assert size(read([typed.assign(id="a"), typed.assign(id="b")])) == (2, 24)

    for second_count in (12, np.nan):
        rows = [typed.assign(Author="Doe J"), typed.assign(Author="Roe R", Cites=second_count)]
        corpus = read(pd.concat(rows).assign(Unit=["Soil", "Water"]))
        assert corpus.papers["Unit"].item() == "Soil; Water"
        assert size(corpus) == (1, 12) and corpus.papers["authors"].item() == "Doe J; Roe R"


def test_a_row_for_each_paper_and_database(suggested):
    table = pd.DataFrame({"DOI": [f"10.1/{n}" for n in "aabbcc"], "Year": 2018})
    table = table.assign(Source=["Scopus", "Scholar"] * 3, Citations=[4, 6, 0, 0, 9, 8])
    assert size(read(table)) == (3, 15)
    unnamed = table.rename(columns={"Source": "Metric"})
    with pytest.raises(InputError, match="are one paper") as question:
        read(unnamed)
    assert size(read(unnamed, **suggested(question.value)[0])) == (3, 15)


@pytest.mark.parametrize("order", [1, -1])
def test_a_total_and_another_files_years_are_both_kept(order, balances, reads_back):
    total = pd.DataFrame({"doi": ["10.1/a"], "published": 2015, "citations": 20})
    years = pd.DataFrame({"doi": ["10.1/a"], "published": 2015, "2016": 5, "2017": 1})
    corpus = read([total, years][::order])
    assert (corpus.totals.item(), corpus.earlier.item()) == (20, 14)
    balances(corpus, 2)
    reads_back(corpus)

    # Another database's higher total does not erase a history.
    records = [total.assign(id="2-s2.0-1"), years.assign(id="W1234567", **{"2015": 9})]
    corpus = read(records[::order])
    assert corpus.citations.tolist() == [[9, 5, 1]]
    balances(corpus, 2)
    balances(read([total, years.assign(**{"2015": 9})][::order]), 2)


def test_two_outcomes_of_one_doi_are_no_two_databases():
    table = pd.DataFrame({"doi": "10.1/a", "year": 2015, "cites": [10, 12], "outcome": [*"yn"]})
    with pytest.raises(InputError, match="rows 1 and 2 are one paper"):
        read(table)


def test_a_list_of_retractions_may_give_reasons_and_other_papers():
    counts = pd.DataFrame({"id": [*"abc"], "year": 2015, "citations": [5, 9, 11]})
    retractions = pd.DataFrame({"id": [*"axyz"], "retracted": "yes", "reason": [*"pqrs"]})
    assert read(counts, traits=retractions).papers["retracted"].tolist() == ["yes", "no", "no"]


def test_a_rating_of_average_is_no_statistic():
    ratings = ["Average", "Good", "Average", "Poor"]
    table = pd.DataFrame({"Quality": ratings, "id": range(4), "Year": 2015, "Cites": [20, 8, 5, 3]})
    assert size(read(table)) == (4, 36)


def test_a_paper_in_press_takes_no_year_from_above():
    years = ["2015", "n.d.", "2016", "NA", "2017", "in press"]
    with pytest.raises(InputError, match="no year of publication"):
        read(pd.DataFrame({"Title": [*"ABCDEF"], "Year": years, "Cites": [5, 8, 3, 3, 4, 2]}))


def test_a_date_does_not_vouch_for_many_steep_running_totals():
    rows = [(f"p{n}", 2015, 2015 + age, 25 * age + n) for n in range(40) for age in range(9)]
    table = pd.DataFrame(rows, columns=["paper_id", "published", "year", "citations"])
    with pytest.raises(InputError, match="--cumulative"):
        read(table.assign(counted="2024-03-01"))
