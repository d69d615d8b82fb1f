"""Tables as people type them: merged cells, sparse lists, and a study's two files."""

import json

import numpy as np
import pandas as pd
import pytest

from citecurve.errors import InputError
from citecurve.readers.authors import standard_lists
from citecurve.readers.reading import read

HISTORIES = pd.DataFrame(
    [
        (title, published, published + age, count)
        for title, published, counts in [("Soil", 2018, [1, 6, 3, 4]), ("River", 2019, [0, 5, 2])]
        for age, count in enumerate(counts)
    ],
    columns=["Title", "Published", "Year", "Cites"],
)
# Most of these are cited in one year only, and the last three never.
PAPERS = pd.DataFrame({"Title": list("ABCDEFGHIJK"), "Year": 2015, "open": [*"yn" * 5, "y"]})
SPARSE = pd.DataFrame(
    {"Title": list("ABCDEFGHABC"), "Year": [2017] * 8 + [2018] * 3, "Cites": [2] * 8 + [1] * 3}
)


def size(corpus):
    return len(corpus), corpus.totals.sum()


def only_in_first_rows(*columns):
    is_first = ~HISTORIES["Title"].duplicated()
    return HISTORIES.assign(**{name: HISTORIES[name].where(is_first) for name in columns})


def test_a_year_of_publication_in_the_first_row_only():
    assert size(read(only_in_first_rows("Published"))) == (2, 21)


def test_a_doi_in_the_first_row_only():
    dois = ("10.1/" + HISTORIES["Title"]).mask(HISTORIES["Title"].duplicated())
    assert size(read(HISTORIES.assign(DOI=dois))) == (2, 21)


def test_a_year_that_heads_its_papers_totals():
    years = [2015, None, None, 2016, None, 2018, None]
    corpus = read(pd.DataFrame({"Year": years, "Title": list("ABCDEFG"), "Cites": 3}))
    assert corpus.published.tolist() == [2015, 2015, 2015, 2016, 2016, 2018, 2018]


def test_a_sparse_trait_is_not_filled_down():
    funders = ["NSF", "", "", "ERC", ""]
    table = pd.DataFrame({"Funder": funders, "Title": [*"ABCDE"], "Year": 2018, "Cites": range(5)})
    assert read(table).papers["Funder"].fillna("").tolist() == funders


def test_no_sheet_of_papers_is_passed_over(tmp_path):
    papers = pd.DataFrame({"Title": ["A", "B"], "Year": 2018, "Cites": [4, 7]})
    with pd.ExcelWriter(tmp_path / "units.xlsx") as book:
        papers.assign(Journal="Geoderma").to_excel(book, sheet_name="Soil", index=False)
        papers[:1].to_excel(book, sheet_name="Water", index=False)
    with pytest.raises(InputError, match="Soil and Water"):
        read(tmp_path / "units.xlsx")
    assert size(read(tmp_path / "units.xlsx", sheet="Water")) == (1, 4)


def test_a_stored_paper_may_be_called_mean():
    stored = HISTORIES.set_axis(["paper_id", "published", "year", "citations"], axis=1)
    assert size(read(stored.replace("Soil", "Mean"))) == (2, 21)


def test_a_date_of_publication_stands_in_for_a_blank_year():
    table = pd.DataFrame({"id": list("ab"), "year": [2015, None], "cites": [9, 1]})
    assert read(table.assign(pub_date="2016-03-01")).published.tolist() == [2015, 2016]
    assert read(table.assign(date="2024-03-01")).published.tolist() == [2015]


def test_merged_names_under_an_unknown_heading_are_asked_about(suggested):
    table = only_in_first_rows("Title", "Published").rename(columns={"Title": "Article"})
    with pytest.raises(InputError, match="does 'Article' say which paper") as refusal:
        read(table)
    assert size(read(table, **suggested(refusal.value)[0])) == (2, 21)


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_merged_cells_hold_for_each_paper_beside_them(tmp_path, suffix):
    table = pd.DataFrame(
        {"Group": list("aabbcc"), "Year": 2015, "Title": list("UVWXYZ"), "Cites": range(6)}
    )
    groups, long = tmp_path / f"groups.{suffix}", tmp_path / f"long.{suffix}"
    table.set_index(["Group", "Year", "Title"]).to_excel(groups, startrow=2)
    corpus = read(groups)
    assert size(corpus) == (6, 15) and corpus.papers["Group"].tolist() == list("aabbcc")

    HISTORIES.set_index(["Title", "Published", "Year"]).to_excel(long)
    assert size(read(long)) == (2, 21)


@pytest.mark.parametrize("mark", ['"', "〃", "ditto"])
def test_a_ditto_mark_is_the_cell_above(file, mark):
    table = only_in_first_rows("Title", "Published").astype(object).fillna(mark)
    assert size(read(file(table.to_csv(index=False)))) == (2, 21)


@pytest.mark.parametrize(
    "subtotal", ["{0} Total,,,{2}", "Total {0},{1},,{2}", "{0},{1},Total,{2}", ",,Subtotal,{2}"]
)
def test_each_papers_subtotal_in_a_long_table(load, balances, subtotal):
    lines = ["Title,Published,Year,Cites\n"]
    for (title, published), rows in HISTORIES.groupby(["Title", "Published"]):
        lines.append(rows.to_csv(header=False, index=False))
        lines.append(subtotal.format(title, published, rows["Cites"].sum()) + "\n")
    corpus = load("".join(lines) + "Grand Total,,,21\n")
    assert size(corpus) == (2, 21)
    balances(corpus, rows=10)


@pytest.mark.parametrize(
    ("last_row", "expected"),
    [
        ("Total hip,2020,11", (3, 23)),
        ("Total,2020,12", (2, 12)),
        ("All papers (n = 2),2019,12", (2, 12)),
        ("Soil total,,12", (2, 12)),
        ("Total,2019,7", (2, 12)),
        ("Total,,9", (2, 12)),
        ("Total,4037,12", (2, 12)),
    ],
)
def test_two_signs_show_a_sum_and_a_word_in_a_title_is_none(load, last_row, expected):
    assert size(load(f"Title,Year,Cites\nA,2018,5\nB,2019,7\n{last_row}\n")) == expected


@pytest.mark.parametrize("last_row", ["Total,2020,9", "Total,2020,13", "Total hip,2020,12"])
def test_a_name_or_a_count_alone_raises_a_question(load, suggested, last_row):
    text = f"Title,Year,Cites\nA,2018,5\nB,2019,7\n{last_row}\n"
    with pytest.raises(InputError, match="row 4 could hold the sum") as refusal:
        load(text)
    assert [len(load(text, **way)) for way in suggested(refusal.value)] == [2, 3]


def with_sums(place, label, keeps_year):
    """Six papers with 63 citations, and rows of sums whose name is in no list of ours."""
    papers = pd.DataFrame({"Title": list("ABCDEF"), "Year": [2015, 2016, 2017] * 2})
    papers["Cites"] = [3, 20, 1, 8, 14, 17]
    parts = []
    for _, rows in papers.groupby("Year") if "each year" in place else [(None, papers)]:
        sums = rows.tail(1).assign(Title=label, Cites=rows["Cites"].sum())
        sums = sums if keeps_year else sums.assign(Year=np.nan)
        parts += [sums, rows] if "above" in place else [rows, sums]
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("place", ["above", "below", "above each year", "below each year"])
@pytest.mark.parametrize("label", ["Yhteensä", "", "Σ"])
def test_a_sum_under_any_name_is_no_paper(place, label, suggested, balances):
    undated = with_sums(place, label, keeps_year=False)
    assert size(read(undated)) == (6, 63)
    balances(read(undated), len(undated))

    dated = with_sums(place, label, keeps_year=True)
    with pytest.raises(InputError, match="could hold the sum") as refusal:
        read(dated)
    sizes = [size(read(dated, **way)) for way in suggested(refusal.value)]
    assert sizes == [(6, 63), (len(dated), 126)]


def test_a_paper_with_authors_may_be_called_average(load):
    assert size(load("Title,Authors,Year,Cites\nA,Doe,2018,5\nAverage,Roe,2019,7\n")) == (2, 12)


@pytest.mark.parametrize("name", ["Title", "id"])
@pytest.mark.parametrize("label", ["Total", "Sub-total", "Total {}", "{} total", "All", "Mean"])
@pytest.mark.parametrize("first", [False, True])
def test_each_years_subtotal_may_have_that_year(load, balances, name, label, first):
    lines = [f"Journal,{name},Year,Cites,Pages"]
    for year, counts in {2015: (4, 5), 2016: (3, 1)}.items():
        rows = [f"J,paper {count},{year},{count},12" for count in counts]
        rows.insert(0 if first else 2, f",{label.format(year)},{year},{sum(counts)},12")
        lines += rows
    # A mean that has a year, and is not that of all papers, is in doubt.
    corpus = load("\n".join(lines), subtotals="skip" if label == "Mean" else None)
    assert size(corpus) == (4, 13)
    balances(corpus, rows=6)


@pytest.mark.parametrize(
    "header",
    ["Paper,Published,Citing title,Citing year,Cited by", "cited,published,title,year,cites"],
)
def test_the_citations_of_citing_works_are_not_the_papers(load, header):
    rows = "\na,2015,X,2016,40\na,2015,Y,2017,3\na,2015,Z,2018,2\nb,2016,X,2016,40\n"
    assert load(header + rows).totals.tolist() == [3, 1]


@pytest.mark.parametrize("titles", ["AABB", ["A", "", "B", ""]])
def test_a_cited_papers_own_title_names_no_citing_work(titles):
    rows = {"cited_id": list("aabb"), "title": list(titles), "year": [2015, 2016] * 2}
    table = pd.DataFrame(rows).assign(published=2015, citations=[3, 1, 0, 4])
    assert size(read(table)) == (2, 8)


def test_rows_with_years_and_no_counts_may_be_citations(suggested):
    table = HISTORIES.drop(columns="Cites")
    with pytest.raises(InputError, match="If each row is one citation") as refusal:
        read(table)
    assert size(read(table, **suggested(refusal.value)[0])) == (2, 7)
    assert size(read(table.loc[table.index.repeat(HISTORIES["Cites"])])) == (2, 21)


def test_years_after_those_of_the_traits_file_are_citing_years():
    for counts, citations in [(SPARSE, 19), (SPARSE[:9], 17)]:
        corpus = read(counts, traits=PAPERS, unlisted="zero")
        assert size(corpus) == (11, citations) and set(corpus.published) == {2015}


def test_many_names_with_several_years_are_asked_about(suggested):
    with pytest.raises(InputError, match="no paper's year of publication") as refusal:
        read(SPARSE)
    assert size(read(SPARSE, **suggested(refusal.value)[-1])) == (11, 19)
    # Their own journals show that they are papers.
    assert size(read(SPARSE.assign(Journal=list("XXXXXXXXYYY")))) == (11, 19)


def test_a_wide_table_may_lack_the_uncited_papers_too(suggested):
    wide = SPARSE.pivot_table("Cites", "Title", "Year", fill_value=0).assign(published=2015)
    with pytest.raises(InputError, match="3 papers with no counts") as refusal:
        read(wide, traits=PAPERS)
    sizes = [size(read(wide, traits=PAPERS, **way)) for way in suggested(refusal.value)]
    assert sizes == [(11, 19), (8, 19)]


@pytest.mark.parametrize(
    ("histories", "question"),
    [
        ([[80, 80, 80]], "the same count in every year"),
        ([range(step, 7 * step, step) for step in (30, 45, 60)], "could hold running totals"),
    ],
)
def test_citecurves_own_columns_do_not_silence_a_question(histories, question):
    rows = [
        (f"p{paper}", 2015, 2015 + age, count)
        for paper, counts in enumerate(histories)
        for age, count in enumerate(counts)
    ]
    with pytest.raises(InputError, match=question):
        read(pd.DataFrame(rows, columns=["paper_id", "published", "year", "citations"]))


@pytest.mark.parametrize("heading", ["journal", "published", "paper"])
def test_a_list_of_papers_under_the_name_of_a_column(file, heading):
    soil, river = ({"title": title, "year": 2019, "citations": 4} for title in ("Soil", "River"))
    path = file(json.dumps({heading: [soil], "preprints": [river]}), "cv.json")
    assert size(read(path)) == (2, 8)


def test_semantic_scholars_count_may_be_a_citation_ahead_of_a_short_list(file):
    paper = {"paperId": "a", "year": 2019, "citationCount": 10, "citations": [{"year": 2020}] * 9}
    assert size(read(file(json.dumps([paper]), "papers.json"))) == (1, 10)


@pytest.mark.parametrize(
    ("typed", "standard"),
    [
        ("Van Dyke, Mary Ann", "Van Dyke, Mary Ann"),
        ("Smith, John and Doe, Jane", "Smith, John; Doe, Jane"),
        ("Doe, Jane, Rob Roe, and Al Poe", "Doe, Jane; Rob Roe; Al Poe"),
    ],
)
def test_authors_are_split_alike_whatever_the_other_rows_have(typed, standard):
    assert standard_lists([typed]) == [standard]
    assert standard_lists([typed, "Lee, A.; Kim, B."])[0] == standard


BY_YEAR = pd.DataFrame({"Title": ["A", "B"], "Year": 2018, "2019": [9, 4], "2020": [3, 1]})


@pytest.mark.parametrize("name", ["(Jan-Jun)", "(to June)", "H1", "(as of 30 June)", "(6 months)"])
def test_a_year_that_names_its_months_is_partial(name):
    corpus = read(BY_YEAR.assign(**{f"2021 {name}": [2, 5]}))
    assert (corpus.totals.tolist(), corpus.later.tolist()) == ([14, 10], [2, 5])


def test_counts_beside_the_years_do_not_vanish(suggested):
    earlier = BY_YEAR.copy()
    earlier.insert(2, "Earlier", [20, 0])
    assert read(earlier).totals.tolist() == [32, 5]
    unclear = BY_YEAR.assign(**{"2021 provisional": [2, 5]})
    with pytest.raises(InputError, match="does '2021 provisional' count") as question:
        read(unclear)
    (answer,) = suggested(question.value)
    assert size(read(unclear, **answer)) == (2, 17)
    with pytest.raises(InputError, match="does '2021 H2' count"):
        read(BY_YEAR.assign(**{"2021 H1": [2, 5], "2021 H2": [1, 1]}))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (BY_YEAR.rename(columns={"2019": "2019/20", "2020": "2020/21"}), "span two years"),
        (HISTORIES.astype({"Year": str}).replace("2018", "<2019"), "several years"),
        (
            pd.DataFrame({"Year": [2018, 2019]} | {f"Doe{n} (2018)": [n, 1] for n in range(4)}),
            "transpose",
        ),
    ],
)
def test_a_refusal_names_the_cause(table, cause):
    with pytest.raises(InputError, match=cause):
        read(table)


def test_a_row_for_each_further_author(load, balances):
    corpus = load(
        "Title,Author,Unit,Year,Cites\nA,Doe J,Soil,2018,5\n,Roe R,Water,,\n"
        "B,Poe E,Soil,2019,7\n,Doe J,Soil,,\n"
    )
    assert corpus.papers["authors"].tolist() == ["Doe J; Roe R", "Poe E; Doe J"]
    assert corpus.papers["Unit"].tolist() == ["Soil; Water", "Soil"]
    balances(corpus, 4)


def test_one_workbook_may_hold_the_counts_and_the_traits(tmp_path):
    path = tmp_path / "study.xlsx"
    with pd.ExcelWriter(path) as book:
        HISTORIES.to_excel(book, sheet_name="Counts", index=False)
        traits = pd.DataFrame({"Title": ["Soil", "River"], "Year": [2018, 2019], "Open": [1, 0]})
        traits.to_excel(book, sheet_name="Papers", index=False)
    corpus = read(path, traits=path, traits_sheet="Papers")
    assert (size(corpus), corpus.papers["Open"].tolist()) == ((2, 21), [1, 0])
