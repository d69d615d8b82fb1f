"""Totals, dates and options: what the file's own evidence settles, and what must be asked."""

import numpy as np
import pandas as pd
import pytest

from citecurve import api, ledger
from citecurve.corpus import Corpus
from citecurve.errors import InputError
from citecurve.readers.reading import read

TOTALS = "doi,year,citations\n10.1/a,2018,40\n10.1/b,2019,0\n"
YEARS = "id,published,2018,2019,2020\na,2018,1,5,3\nb,2019,,2,4\n"
NAMES = "name,year,cites\nx,2018,1\nx,2019,2\nx,2020,1\ny,2019,1\ny,2020,3\n"
RISING = "id,year," + ",".join(map(str, range(2010, 2020))) + "\n"
RISING += "".join(f"p{k},2010,{','.join(str(k * n) for n in range(1, 11))}\n" for k in (1, 2, 3))


def test_totals_are_data(load, reads_back):
    corpus = load(TOTALS, counted="2023-06")
    assert corpus.total_only.all() and not corpus.known.any()
    assert corpus.earlier.tolist() == corpus.papers["total_citations"].tolist() == [40, 0]
    assert corpus.counted[0].tolist() == [2023, 2023]
    assert "citecurve fetch" in " ".join(corpus.notes)
    reads_back(corpus)


def test_a_total_never_carries_the_future_of_a_cut(load, file, reads_back):
    with pytest.raises(InputError, match=r"cannot be cut off at 2020.*--counted"):
        load(TOTALS, through=2020)
    assert load(TOTALS, through=2020, counted=2020).total_only.all()
    mixed = read([file(TOTALS, "1.csv"), file(YEARS, "2.csv")])
    cut = read(mixed, through=2019)
    assert cut.earlier.sum() == 0 and not cut.total_only.any()
    assert cut.later.tolist() == [40, 0, 3, 4]
    reads_back(cut)
    assert read(mixed, unlisted="zero").total_only[0]
    young = "id,published,2018,2019,Total\na,2018,1,5,6\nb,2019,,0,0\n"
    assert not load(young, through=2018).total_only.any()
    lump = "id,published,2018,2019,Total\na,2010,5,1,50\n"
    assert [load(lump, through=year).earlier[0] for year in (2016, 2017)] == [0, 44]


def test_counted_tells_a_partial_year_from_years_cut_off(load, reads_back):
    assert "counted" not in load(YEARS).papers
    for options, counted, later in [
        ({"through": 2018}, "2020-12-31", 14),
        ({"counted": "2020-03-15"}, "2020-03-15", 7),
        ({"counted": "2020-12-31"}, "2020-12-31", 0),
        ({"counted": 2020, "through": 2020}, None, 0),
        ({"this_year": 2020}, "2020", 7),
    ]:
        corpus = load(YEARS, **options)
        assert (set(corpus.papers.get("counted", [None])), corpus.later.sum()) == ({counted}, later)
        reads_back(corpus)


def test_what_the_user_said_stays_settled_in_the_long_table(load, reads_back):
    drop = "id,published,2017,2018,2019,2020\na,2015,90,100,110,9\n"
    assert np.isnan(load(drop).complete_through).all()
    assert load(drop, through=2020).complete_through.tolist() == [2020]
    assert read(load(drop), through=2020).complete_through.tolist() == [2020]
    reads_back(load(drop))
    reads_back(load(drop, through=2020))
    reads_back(load(RISING, yearly=True))


def test_running_totals_with_no_total_are_asked_about(load):
    with pytest.raises(InputError, match=r"--cumulative.*--yearly"):
        load(RISING)
    assert load(RISING, cumulative=True).citations.tolist() == [[k] * 10 for k in (1, 2, 3)]
    assert load(RISING, yearly=True).totals.tolist() == [55, 110, 165]


@pytest.mark.parametrize(("papers", "years"), [(1, 4), (2, 3), (9, 2)])
def test_counts_that_never_fall_are_asked_about_however_small_the_file(load, papers, years):
    head = "id,published," + ",".join(str(2015 + age) for age in range(years))
    rows = [f"p{k},2015," + ",".join(str(k + 3 * n) for n in range(years)) for k in range(papers)]
    with pytest.raises(InputError, match=r"--cumulative.*--yearly"):
        load("\n".join([head, *rows]))


def in_layout(histories, layout):
    rows = [
        (f"p{paper}", 2015, 2015 + age, count)
        for paper, counts in enumerate(histories)
        for age, count in enumerate(counts)
    ]
    table = pd.DataFrame(rows, columns=["paper_id", "published", "year", "citations"])
    if layout == "wide":
        keys = ["paper_id", "published"]
        return table.pivot(index=keys, columns="year", values="citations").reset_index()
    return table if layout == "printed" else table.rename(columns={"paper_id": "id"})


@pytest.mark.parametrize("layout", ["wide", "long", "printed"])
@pytest.mark.parametrize(
    "histories",
    [
        [[40, 90, 150]],
        [[40, 90], [3, 5]],
        [[40, 90, 150, 20, 260]],
        [[40, 90, 150, 210], [5, 30, 70, 25]],
        [[2, 5, 9, 8, 12, 15, 19, 22], [1, 4, 4, 7, 11, 3, 16, 18]],
    ],
)
def test_short_or_dropping_running_totals_are_asked_about(histories, layout, reads_back):
    table = in_layout(histories, layout)
    with pytest.raises(InputError, match=r"--cumulative.*--yearly"):
        read(table)
    assert read(table, cumulative=True).totals.tolist() == [counts[-1] for counts in histories]
    reads_back(read(table, yearly=True))


@pytest.mark.parametrize("layout", ["wide", "long", "printed"])
@pytest.mark.parametrize(
    "histories",
    [[[1, 9]], [[3, 10, 14, 9]], [[2, 8, 15, 12, 9]], [[0, 1, 0, 2], [1, 1, 0, 0]]],
)
def test_small_yearly_files_are_not_asked_about(histories, layout):
    assert read(in_layout(histories, layout)).citations.tolist() == histories


@pytest.mark.parametrize("layout", ["wide", "long"])
@pytest.mark.parametrize(
    "counts", [[1, 2, 4], [5, 12], [7, 7], [1, 5, 9, 12, 4], [2, 5, 4, 8, 12, 11, 15]]
)
def test_tiny_or_dipping_totals_are_asked_about(counts, layout):
    with pytest.raises(InputError, match="add --yearly"):
        read(in_layout([counts], layout))
    assert read(in_layout([counts], layout), yearly=True).citations.tolist() == [counts]


def test_many_papers_in_their_first_years_are_not_asked_about():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(0.5, 1, (200, 1)) * [0.3, 1.5, 2])
    assert read(in_layout(counts, "wide")).citations.sum() == counts.sum()


@pytest.mark.parametrize("beside", [{"counted": "2030-01-05"}, {"total_citations": 9000}])
@pytest.mark.parametrize("rise", [0, 3])
def test_a_date_or_a_larger_total_does_not_hide_many_totals(beside, rise):
    histories = [[paper + 1 + rise * age for age in range(6)] for paper in range(10)]
    with pytest.raises(InputError, match="add --yearly"):
        read(in_layout(histories, "printed").assign(**beside), this_year=2030)


def test_a_table_with_a_partial_year_was_not_printed_by_citecurve():
    table = in_layout([[1, 2, 4]], "printed")
    with pytest.raises(InputError, match="--cumulative"):
        read(table.assign(counted="2017-06-01"))
    assert read(table.assign(counted="2017-12-31")).totals.tolist() == [7]


def test_a_short_list_of_citations_with_the_total_in_each_row_is_asked_about(load, suggested):
    text = "id,published,citing_year,citations\na,2015,2016,2\na,2015,2017,2\nb,2015,2016,3\n"
    text += "b,2015,2017,3\nb,2015,2018,3\n"
    with pytest.raises(InputError, match="same count in every year") as refusal:
        load(text)
    assert load(text, **suggested(refusal.value)[0]).totals.tolist() == [2, 3]


def test_whatever_corpus_is_printed_reads_back_with_no_question():
    rng = np.random.default_rng(0)
    for _ in range(60):
        papers, ages = rng.integers(1, 5, 2)
        counts = rng.poisson(rng.choice([1, 40]) * np.arange(1, ages + 1), (papers, ages))
        years = pd.DataFrame({"published": 2010 + np.arange(papers)}, list("abcd")[:papers])
        printed = Corpus(years, counts).to_long()
        assert read(printed).to_long().to_csv() == printed.to_csv()


def test_a_total_that_the_counts_exceed_does_not_vouch_for_them():
    with pytest.raises(InputError, match="--cumulative"):
        read(in_layout([[40, 90, 150]], "printed").assign(total_citations=160))


def test_a_repeated_total_with_one_slip_names_its_rows(suggested):
    table = in_layout([[10 + paper] * 4 for paper in range(11)] + [[7, 7, 8, 7]], "long")
    with pytest.raises(InputError, match="same count in every year") as refusal:
        read(table)
    with pytest.raises(InputError, match="rows 45 and 47 are about one paper"):
        read(table, **suggested(refusal.value)[0])


@pytest.mark.parametrize("layout", ["long", "wide"])
def test_ages_from_one_are_asked_about(load, known, layout):
    text = "id,published,age_1,age_2,age_3\na,2015,20,25,12\n"
    if layout == "long":
        text = "id,published,age,citations\na,2015,1,20\na,2015,2,25\na,2015,3,12\n"
    with pytest.raises(InputError, match="--first-age 1"):
        load(text)
    assert [min(known(load(text, first_age=n))["a"]) for n in (0, 1)] == [2016, 2015]


def test_the_rise_of_a_running_total_over_a_gap_belongs_to_no_year(load, known):
    corpus = load("id,year,2016,2017,2018,2019,2020\na,2012,30,34,,41,41\n", cumulative=True)
    assert known(corpus) == {"a": {2017: 4, 2020: 0}}
    assert corpus.earlier.tolist() == [37]


@pytest.mark.parametrize(
    "text",
    [
        "id,year,date,citations\na,2018,2018-06-30,2\na,2018,2019-06-30,10\na,2018,2020-06-30,30\n",
        "id,year,2018-06-30,2019-06-30,2020-06-30\na,2018,2,10,30\n",
        "key,pub date,months,citations\na,2018-01-20,5.5,2\na,2018-01-20,17.5,10\na,,29.4,30\n",
    ],
)
def test_running_totals_at_irregular_dates(load, known, text, reads_back):
    corpus = load(text)
    assert known(corpus) == {"a": {2018: 6, 2019: 14}}
    assert (corpus.later[0], corpus.papers["counted"].iloc[0]) == (10, "2020-06")
    reads_back(corpus)


def test_a_total_that_only_sums_the_columns_says_nothing_of_earlier_years(load, known):
    corpus = load("id,published,2019,2020,Total\na,2015,2,,2\nb,2015,1,3,4\n")
    assert known(corpus) == {"a": {2019: 2, 2020: 0}, "b": {2019: 1, 2020: 3}}
    corpus = load("id,published,2019,2020,Total\na,2017,2,,2\nb,2017,1,3,9\n")
    assert known(corpus) == {"a": {2017: 0, 2018: 0, 2019: 2, 2020: 0}, "b": {2019: 1, 2020: 3}}


@pytest.mark.parametrize(
    ("text", "options", "message", "answer", "total"),
    [
        ("id,year,2018,2019,Total\na,2018,9,3,5\n", {}, "12 .* 5.*total=none", "total=none", 12),
        ("id,year,Citations 2020\na,2018,9\n", {}, "total=.*--yearly", "total=citations 2020", 9),
        ("id,year,gs_cites,wos_cites\na,2018,9,4\n", {}, "which column", "total=wos_cites", 4),
        (NAMES, {"published": 2018}, "id='name'", "id=name", 8),
    ],
)  # fmt: skip
def test_two_readings_are_refused_with_the_option_that_chooses(
    load, text, options, message, answer, total
):
    with pytest.raises(InputError, match=message):
        load(text, **options)
    assert load(text, columns=[answer], **options).totals.sum() == total


def test_blanks_that_nothing_explains_are_asked_about(load):
    text = "id,year,2018,2019,2020\na,2018,1,,1\nb,2018,,1,\nc,2018,2,4,1\n"
    with pytest.raises(InputError, match=r"--unlisted zero.*--unlisted unknown"):
        load(text)
    assert [load(text, unlisted=what).known.sum() for what in ("zero", "unknown")] == [9, 6]


def test_an_authors_yearly_sums_are_not_taken_for_papers(load, known):
    text = "Year,Citations\n2015,5\n2016,14\n2017,11\n"
    with pytest.raises(InputError, match="names no paper"):
        load(text)
    assert load(text, published=2015).citations.tolist() == [[5, 14, 11]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (YEARS, {"published": 2000}, "--published cannot apply"),
        (YEARS, {"first_age": 0}, "--first-age cannot apply"),
        (YEARS, {"sheet": "Data"}, "--sheet cannot apply"),
        (TOTALS, {"cumulative": True}, "--cumulative cannot apply"),
        ("cited,published,citing_year\na,2018,2019\n", {"unlisted": "zero"}, "--unlisted cannot"),
        (YEARS, {"yearly": True, "cumulative": True}, "one of the two"),
        (YEARS, {"counted": "June"}, "--counted must be"),
        (YEARS, {"counted": "2031"}, "--counted must be a past date"),
        (YEARS, {"counted": "2017"}, "runs to 2020"),
        ("id,year,2018,2019,Total\na,2018,1,3,4\n", {"cumulative": True}, "add up to"),
        ("id,year,2018,2019,Total\na,2018,1,3,3\n", {"yearly": True}, "end at"),
    ],
)
def test_an_option_that_cannot_apply_is_an_error(load, text, options, message):
    with pytest.raises(InputError, match=message):
        load(text, **options)


@pytest.fixture
def folder(file):
    file("citing,cited\nb,10.1/A\nc,10.1/a\nc,b\n", "g/citations.csv")
    return file("id,year,outlet\n10.1/A,2018,V\nb,2019,V\nc,2020,W\n", "g/papers.csv").parent


@pytest.mark.parametrize(
    "options",
    [
        {"through": 2019},
        {"counted": "2021-02"},
        {"unlisted": "zero"},
        {"yearly": True},
        {"this_year": 2030},
        {"columns": {"journal": "outlet"}},
        {"traits": pd.DataFrame({"id": ["B", "b"], "open": ["yes", "no"]})},
    ],
)
def test_a_corpus_keeps_its_name_graph_and_notes_under_any_option(folder, options):
    corpus = api.read(folder).noting("A note of the user's.").assign(flag=[True, False, True])
    again = (read if "traits" in options else api.read)(corpus, **options)
    assert (again.name, again.graph) == ("g", corpus.graph)
    assert again.notes[: len(corpus.notes)] == corpus.notes
    assert list(again.papers.index) == list(again.graph.papers.index)
    assert again.papers["flag"].dtype == bool
    assert again.totals.tolist() == [2, 1, 0]
    assert np.nansum(again.citations) == (1 if "through" in options else 3)
    assert api.read(corpus) is corpus


def test_a_corpus_that_was_cut_does_not_get_its_future_back_from_its_total(load):
    cut = load("id,published,2018,2019,2020,Total\na,2015,1,5,3,20\n").through(2018)
    assert read(cut, unlisted="unknown").earlier.tolist() == [11]


def test_a_folder_never_yields_our_own_results(folder, file):
    result = file("paper_id,published,year,citations\nx,2018,2018,5\n", "result.csv")
    ledger.publish(folder, {"forecast": {"authorships.csv": result}})
    assert read(folder).graph.authorships.empty
    plain = file(YEARS, "plain/data.csv").parent
    ledger.publish(plain, {"forecast": {"papers.csv": result, "citations.csv": result}})
    assert list(read(plain).papers.index) == ["a", "b"]


@pytest.mark.parametrize("head", ["cited,published,citing_year,n", "id,published,citing_year,n"])
def test_counts_beside_citing_years_are_not_taken_for_single_citations(load, head):
    text = head + "\na,2015,2016,4\na,2015,2017,9\na,2015,2018,3\nb,2016,2017,2\n"
    with pytest.raises(InputError, match=r"citations='n'.*citations=none"):
        load(text)
    assert load(text, columns=["citations=n"], unlisted="zero").totals.tolist() == [16, 2]
    assert load(text, columns=["citations=none"]).totals.tolist() == [3, 1]


@pytest.mark.parametrize("own_counts", [{}, {"Cited by": [40, 3, 7]}])
def test_the_works_that_cite_one_paper_are_not_taken_for_papers(own_counts, suggested):
    works = pd.DataFrame({"Title": list("XYZ"), "citing_year": [2016, 2017, 2019]} | own_counts)
    with pytest.raises(InputError, match="the works that cite one paper") as refusal:
        read(works, published=2015)
    one_paper, three_papers = (
        read(works, published=2015, **way) for way in suggested(refusal.value)
    )
    assert (one_paper.totals.tolist(), len(three_papers)) == ([3], 3)


def test_ages_that_give_the_year_of_publication_may_start_at_one(load):
    text = "id,year,age,citations\na,2015,1,4\na,2016,2,9\na,2017,3,3\n"
    with pytest.raises(InputError, match="--first-age 1"):
        load(text)
    assert [load(text, first_age=first).published[0] for first in (0, 1)] == [2014, 2015]


def test_a_name_can_say_that_rising_counts_are_yearly():
    long, wide = (in_layout([[40, 90, 150]], layout) for layout in ("long", "wide"))
    for table in (
        long.rename(columns={"citations": "yearly_citations"}),
        long.assign(cumulative_citations=long["citations"].cumsum()),
        wide.rename(columns={year: f"cites_in_{year}" for year in (2015, 2016, 2017)}),
    ):
        assert read(table).totals.tolist() == [280]


@pytest.mark.parametrize(
    "ids", [("W1000000", "W2000000"), ("001-222-333-444-555", "172-222-333-444-555")]
)
def test_one_databases_two_records_of_a_doi_stay_two_however_their_ids_start(ids):
    table = pd.DataFrame({"id": ids, "doi": "10.1/a", "year": 2018, "cites": 4})
    assert read(table).totals.tolist() == [4, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,published,year,cites\na,2018,2018,4\na,2018,2019,1\na,2018,,5\n", "but no 'year'"),
        ("cited,published,citing,citing_year\na,2018,x,\n", "no citation has a year"),
        ("cited,citing\na,x\n", "links papers but gives no years"),
        ("id,year,k_2018,k_2019,k_2020\na,2018,4,9,1\n", "years='k_#'"),
        ("id,year,2018,2019,cites_2018,cites_2019\na,2018,4,1,5,2\n", "more than one set"),
        ('id,year,cites_per_year\na,2018,"{218: 4}"\n', "not a list of years"),
        ("id,2018-06-30,2019-06-30\na,2,10\n", "no paper with both a year of publication"),
        ("id,year,2018-06,2019-06,2020-06,2021-06\na,2018,9,7,4,1\n", "fall too often"),
        ("id,year,date,source,cites\na,2018,2019-06,X,9\na,2018,2020-06,Y,12\n", "mixes"),
    ],
)
def test_tables_that_would_be_misread_are_refused(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_a_row_of_totals_that_the_papers_do_not_reach_is_remarked_on(load):
    assert "has 9 for 2019, and the papers have 7" in " ".join(load(YEARS + "Total,,1,9,7\n").notes)


def test_numbered_records_that_share_a_doi_read_back(load, reads_back):
    rows = "1,10.1/a,Soil,2015,3\n2,10.1/A,Suelo,2015,1\n3,10.1/b,X,2016,1\n"
    reads_back(load("id,doi,title,year,cites\n" + rows))


def test_a_repeated_total_is_taken_from_a_year_that_every_paper_has(load, suggested):
    text = "id,published,2015,2016,2017\na,2015,40,40,40\nb,2016,0,7,7\nc,2017,0,0,2\n"
    with pytest.raises(InputError, match="same count in every year") as refusal:
        load(text)
    assert load(text, **suggested(refusal.value)[0]).totals.tolist() == [40, 7, 2]
