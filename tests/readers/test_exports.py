"""Files laid out as each database writes them, and graph folders."""

import json
import os
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from citecurve import paths, safe_csv
from citecurve.errors import InputError
from citecurve.readers.reading import present_counts, read

SCOPUS = """,Author: A

,,,<2020,2020,2021,subtotal,>2021,total
Publication Year,Document Title,Journal Title,5,3,6,9,{later},15
2020,One,J,0,1,2,3,{later},4
2017,Two,J,5,2,4,6,0,11
"""


def test_scopus_keeps_lumps_apart_and_its_last_year_is_partial(load, known):
    complete, partial = load(SCOPUS.format(later=1)), load(SCOPUS.format(later=0))
    assert known(complete) == {"One": {2020: 1, 2021: 2}, "Two": {2020: 2, 2021: 4}}
    assert complete.papers["earlier_citations"].tolist() == [0, 5]
    assert present_counts(complete).tolist() == [4, 11]
    assert known(partial) == {"One": {2020: 1}, "Two": {2020: 2}}
    busy = load(SCOPUS.format(later=1).replace("5,2,4,6,0,11", "5,2,20,22,0,27"))
    assert known(busy)["Two"] == {2020: 2, 2021: 20}


@pytest.mark.parametrize("ahead", [0, 1])
@pytest.mark.parametrize("excel", [False, True])
def test_web_of_science_lists_years_past_the_export(tmp_path, known, ahead, excel):
    head = ["Title", "Publication Year", "DOI", "Total Citations", "Average per Year"]
    rows = [["AUTOR: A"], [], [*head, *range(2012, 2019)]]
    rows.append(["One", 2014, "10.1/a", 63 + ahead, (63 + ahead) / 3, 0, 1, 2, 30, 30, ahead, 0])
    path = tmp_path / ("savedrecs.xlsx" if excel else "savedrecs.txt")
    frame = pd.DataFrame([dict(enumerate(row)) for row in rows], dtype=object)
    (frame.to_excel if excel else frame.to_csv)(path, header=False, index=False)
    corpus = read(path)
    assert known(corpus) == {"10.1/a": {2014: 3, 2015: 30}}
    assert present_counts(corpus).tolist() == [63 + ahead]


def test_a_report_in_excels_older_format(known):
    """The file holds invented papers, and was written with xlwt."""
    corpus = read(Path(__file__).with_name("savedrecs.xls"))
    assert known(corpus)["10.5555/f.2"] == {2021: 1, 2022: 9, 2023: 14}
    assert corpus.later.tolist() == [1, 0]


def work(name, published, total, counts):
    by_year = [{"year": year, "cited_by_count": count} for year, count in counts.items()]
    return {
        "id": f"https://openalex.org/{name}",
        "publication_year": published,
        "cited_by_count": total,
        "counts_by_year": by_year,
        "updated_date": "2022-05-01T10:00:00.123456",
    }


@pytest.mark.parametrize(
    ("date", "month"),
    [("2020-03-05", 3), ("5 Mar 2020", 3), ("3/5/2020", 0), ("2020-01-01", 0), ("2020", 0)],
)
def test_an_openalex_month_is_right_or_unknown(file, date, month):
    record = work("W1", 2020, 3, {2020: 3}) | {"publication_date": date}
    papers = read(file(json.dumps(record), "work.json")).papers
    assert papers.reindex(columns=["month"])["month"].fillna(0).tolist() == [month]


def test_openalex_years_are_unknown_only_before_the_window_and_short_of_the_total(file, known):
    works = [
        work("W1", 2020, 9, {2019: 2, 2020: 3, 2022: 4}),
        work("W2", 2010, 8, {2015: 3}),
        work("W3", 2010, 3, {2015: 3}),
    ]
    corpus = read(file(json.dumps({"meta": {"count": 7}, "results": works}), "page.json"))
    histories = known(corpus)
    assert histories["W1"] == {2020: 5, 2021: 0}
    assert (min(histories["W2"]), min(histories["W3"]), histories["W2"][2014]) == (2012, 2010, 0)
    assert present_counts(corpus).tolist() == [9, 8, 3]
    assert "one page of a longer list: 3 of 7" in " ".join(corpus.notes)
    assert known(read(file("\n".join(map(json.dumps, works)), "works.jsonl"))) == histories


def test_opencitations_dates_the_paper_from_timespans(file, known):
    rows = [("2016-02-10", "P0Y2M20D"), ("2017", "P2Y"), ("2018-01", "P2Y2M"), ("", "")]
    records = [
        {"citing": f"10.2/{n}", "cited": "omid:br/1 doi:10.1/a", "creation": when, "timespan": span}
        for n, (when, span) in enumerate(rows)
    ]
    as_csv = file(pd.DataFrame(records).to_csv(index=False))
    for path in (as_csv, file(json.dumps(records), "a.json")):
        assert known(corpus := read(path)) == {"10.1/a": {2015: 0, 2016: 1, 2017: 1}}
        assert present_counts(corpus).tolist() == [4]


@pytest.mark.parametrize(
    "dates",
    [("10/02/2016", "24/02/2017"), ("2/10/2016 0:00", "2/24/2017"), ("10 Feb 2016", "Feb 2017")],
)
def test_opencitations_dates_as_a_spreadsheet_saves_them(load, dates):
    rows = "citing,cited,creation,timespan\n10.2/x,10.1/a,{},P0Y3M\n10.2/y,10.1/a,{},P1Y3M\n"
    assert load(rows.format(*dates)).published.tolist() == [2015]
    with pytest.raises(InputError, match="no clear day and month"):
        load(rows.format("10/02/2016", "11/02/2017"))


def test_semantic_scholar_needs_the_whole_list(file, known):
    citing = [{"year": year} for year in (2018, 2020, None)]
    paper = {"paperId": "s", "year": 2018, "citationCount": 3, "citations": citing}
    assert known(read(file(json.dumps(paper), "a.json"))) == {"s": {2018: 1, 2019: 0}}
    with pytest.raises(InputError, match="only 3 of the 5,000"):
        read(file(json.dumps(paper | {"citationCount": 5000}), "a.json"))


def test_publish_or_perish(file, known):
    def listing(authors, link=""):
        rows = zip(authors, [2017, 2017, 2018, "", 2020], strict=True)
        lines = "".join(f"9,{author},T{author},{year},2020-03-11,{link}\n" for author, year in rows)
        return file("Cites,Authors,Title,Year,QueryDate,RelatedURL\n" + lines, "study.csv")

    corpus = read(listing("ABCDE", "scholar?q=related:x&scioq=&hl=en"))
    assert corpus.papers["counted"].tolist() == ["2020-03-11"]
    assert known(corpus) == {"study": {2017: 2, 2018: 1, 2019: 0}}
    assert "1 citation of no known year" in " ".join(corpus.notes)
    assert read(listing("ABCDE"), published=2015).published.tolist() == [2015]
    traits = pd.DataFrame({"id": ["study"], "year": [2016]})
    assert read(listing("ABCDE"), traits=traits).published.tolist() == [2016]
    assert read(listing("AAAAA")).totals.tolist() == [9, 9, 9]
    with pytest.raises(InputError, match=r"total=Cites.*--published"):
        read(listing("ABCDE"))
    assert read(listing("ABCDE"), columns=["total=Cites"]).total_only.all()


def test_a_graph_folder(file, known):
    folder = file("id,year,venue\na,2018,V\nb,2019,V\nc,2020,W\n", "g/papers.csv").parent
    file("citing,cited\nb,a\nc,a\nc,a\nelsewhere,a\n", "g/Citations.csv")
    file("paper_id\tauthor_id\tposition\na\tY\t2\na\tX\t1\nb\tX\t1\n", "g/authorships.tsv")
    corpus = read(folder)
    assert known(corpus) == {
        "a": {2018: 0, 2019: 1, 2020: 1},
        "b": {2019: 0, 2020: 0},
        "c": {2020: 0},
    }
    assert corpus.graph.citations.to_numpy().tolist() == [["b", "a"], ["c", "a"]]
    assert corpus.graph.papers["venue"].tolist() == ["V", "V", "W"]
    assert corpus.graph.authorships["position"].tolist() == [2, 1, 1]
    assert corpus.papers.loc["a", "authors"] == "X; Y"


def test_the_examples_come_from_their_script_and_hold_the_planted_effect(tmp_path):
    folder = paths.DATA / "examples"
    script = runpy.run_path(str(folder / "make.py"))
    script["main"](tmp_path)
    for name in ("studies.csv", "author.csv"):
        assert (tmp_path / name).read_text() == (folder / name).read_text()
    studies, author = read(folder / "studies.csv"), read(folder / "author.csv")
    logs = pd.Series(np.log(studies.citations[:, :9].sum(axis=1)), studies.papers.index)
    means = logs.groupby([studies.papers["replicated"], studies.papers["field"]]).mean()
    assert np.exp((means["yes"] - means["no"]).mean()) == pytest.approx(script["RATIO"], rel=0.15)
    assert present_counts(author).tolist() == author.papers["total_citations"].tolist()


def test_an_authors_record_and_icites_citing_years(file, known):
    record = {"details": {"id": "A1"}, "works": [work("W1", 2020, 7, {2020: 3, 2022: 4})]}
    assert known(read(file(json.dumps(record), "a.json"))) == {"W1": {2020: 3, 2021: 0}}
    citing = [{"1": 2019}, {"2": 2019}, {"3": 2021}]
    page = {"data": [{"pmid": 9, "year": 2018, "citation_count": 3, "citedByPmidsByYear": citing}]}
    assert known(read(file(json.dumps(page), "b.json"))) == {"9": {2018: 0, 2019: 2, 2020: 0}}


def test_a_long_table_of_the_first_release_reads_unchanged(file, tmp_path):
    """It kept a second total beside a whole history, a blank, and columns that now have roles."""
    head = "paper_id,published,year,citations,Publication Date,Document Type,total_citations\n"
    rows = [f"a,2018,{cell},2018-05-02,Review,400\n" for cell in ("2018,0", "2019,7", "2020,8")]
    rows += [f"b,2019,{cell},2019-07-01,Letter,4\n" for cell in ("2019,4", "2020,")]
    path = file(head + "".join(rows))
    safe_csv.write(read(path).to_long(), tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == path.read_bytes()
    assert "385 more than the whole histories" in " ".join(read(path).notes)
    with_lump = read(path, columns={"total": "total_citations"}, yearly=True)
    assert with_lump.totals.tolist() == [400, 4]


def test_a_stored_total_above_a_history_that_starts_late_is_kept(load, reads_back):
    rows = "".join(f"a,2018,{cell},400\n" for cell in ("2018,", "2019,7", "2020,8"))
    corpus = load("paper_id,published,year,citations,total_citations\n" + rows)
    assert (corpus.earlier.tolist(), corpus.totals.tolist()) == ([385], [400])
    reads_back(corpus)


def test_one_work_in_two_downloads_keeps_the_fuller_history(file, known):
    early = work("W1", 2020, 7, {2020: 3, 2022: 4})
    late = early | {"updated_date": "2023-02-01"}
    corpus = read([file(json.dumps(early), "1.json"), file(json.dumps(late), "2.json")])
    assert known(corpus) == {"W1": {2020: 3, 2021: 0, 2022: 4}}
    assert (corpus.totals[0], corpus.papers["counted"].iloc[0]) == (7, "2023-02-01")


def test_the_published_files_of_authors_and_of_citing_works(published_data):
    mirror = Path(os.environ["CITECURVE_MIRROR"])
    files = sorted(mirror.glob("geoscience/public/author-data/*.json"))[:3]
    authors = read(files)
    works = {work["id"] for path in files for work in json.loads(path.read_bytes())["works"]}
    assert len(authors) == len(works)
    assert (authors.totals >= authors.papers["total_citations"]).all()
    citing = read(next(mirror.glob("raff2022/PP_NHB/study_2_*.xlsx")))
    assert (citing.totals.tolist(), citing.undated.tolist()) == ([499], [28])


def test_an_average_that_fits_no_number_of_years_does_not_date_a_report(load, known):
    head = "Title,Publication Year,Total Citations,Average per Year,2014,2015,2016,2017\n"
    for row in ("A,2014,63,9.5,3,30,30,0\n", "A,2014,64,9.5,3,30,30,1\n"):
        assert known(load(head + row)) == {"A": {2014: 3, 2015: 30, 2016: 30}}
