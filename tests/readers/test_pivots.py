"""Pivot tables and typed tables whose truth is known, and clean ones that must stay as they are."""

import numpy as np
import pandas as pd
import pytest

from citecurve.errors import InputError
from citecurve.readers.authors import members
from citecurve.readers.reading import read
from citecurve.sources import raff2022

YEARS = np.arange(2012, 2024)
COLUMNS = [str(year) for year in YEARS]


def wide(papers=30, last=1.0, seed=0, shape=lambda age: np.minimum(age + 0.4, 2) * 0.93**age):
    """Papers of 2012 to 2019, with `last` as the share of 2023's citations."""
    rng = np.random.default_rng(seed)
    published = np.sort(rng.integers(2012, 2020, papers))
    age = YEARS - published[:, None]
    rate = rng.lognormal(1, 0.8, (papers, 1)) * shape(np.maximum(age, 0)) * (age >= 0)
    counts = pd.DataFrame(rng.poisson(rate * np.where(YEARS == 2023, last, 1)), columns=COLUMNS)
    names = pd.DataFrame({"Paper": [f"p{n}" for n in range(papers)], "Year": published})
    return names.join(counts)


def subtotals(table):
    sums = table.groupby("Year")[COLUMNS].sum().reset_index()
    return pd.concat([table, sums.assign(Year=sums["Year"].astype(str) + " Total")])


@pytest.mark.parametrize(
    "change",
    [
        subtotals,
        lambda t: t.assign(Year=t["Year"].mask(t["Year"].duplicated())),
        lambda t: t[:3].replace(0, np.nan).assign(All=t[COLUMNS].sum(axis=1)),
        lambda t: t.assign(**t[COLUMNS].cumsum(axis=1), Gesamtergebnis=t[COLUMNS].sum(axis=1)),
        lambda t: t.assign(**t[COLUMNS].cumsum(axis=1)).rename(
            columns={year: f"Citations as of {year}" for year in COLUMNS}
        ),
        lambda t: t.assign(**t[COLUMNS].cumsum(axis=1)).rename(
            columns={year: f"Citations 31 Dec {year}" for year in COLUMNS}
        ),
        lambda t: t.rename(columns={"Year": "Año"} | {year: f"Citas {year}" for year in COLUMNS}),
    ],
)
def test_a_table_in_another_dress_has_the_same_counts(change, known):
    truth, changed = known(read(wide())), known(read(change(wide())))
    assert len(changed) in (3, 30) and changed.items() <= truth.items()


@pytest.mark.parametrize("name", ["≤2015", "2015 and earlier", "2012-2015", "Prior to 2016"])
def test_a_column_for_several_early_years_is_a_lump(name):
    table = wide()
    lump = table[COLUMNS[:4]].sum(axis=1)
    corpus = read(table.drop(columns=COLUMNS[:4]).assign(**{name: lump}))
    assert corpus.earlier.tolist() == lump.tolist()


@pytest.mark.parametrize(("name", "counted"), [("2023+", None), ("2023 (YTD)", "2023")])
def test_an_open_last_column_is_no_complete_year(name, counted):
    corpus = read(wide().rename(columns={"2023": name}))
    assert corpus.later.tolist() == wide()["2023"].tolist()
    assert set(corpus.papers.get("counted", [None])) == {counted}


@pytest.mark.parametrize("share", [0.05, 0.4, 0.68, 0.9])
def test_an_undated_last_year_is_kept_as_typed(share):
    corpus = read(wide(200, share))
    assert corpus.citations[corpus.years == 2023].sum() == wide(200, share)["2023"].sum()
    assert "counted" not in corpus.papers and "read as typed" in " ".join(corpus.notes)


@pytest.mark.parametrize("empty", [["2024"], ["2024", "2025"], ["2024", "2025", "2026", "2027"]])
def test_last_years_with_only_zeros_are_a_question(empty, known):
    padded = wide().assign(**dict.fromkeys(empty, 0))
    with pytest.raises(InputError, match="no citations at all from 2024 on"):
        read(padded, this_year=2026)

    for answer in ({"through": 2023}, {"through": 2021}, {"counted": "2023-09"}):
        ours, clean = read(padded, this_year=2026, **answer), read(wide(), **answer)
        assert ours.to_long().equals(clean.to_long())
    assert known(read(padded, this_year=2026, through=2024))["p0"][2024] == 0


def test_zeros_in_the_current_year_and_after_it_are_no_question(known):
    padded = wide().assign(**{"2024": 0, "2025": 0})
    assert known(read(padded, this_year=2024)) == known(read(wide()))


@pytest.mark.parametrize(
    "table",
    [
        wide(200, 0.6),
        wide(60, shape=lambda age: 4 * (age + 1.0) ** 1.2),
        wide().assign(**{"Grand Total": 1}),
    ],
)
def test_a_stored_long_table_with_no_date_opens_unchanged(table):
    stored = read(table, through=2023, yearly=True, columns={"total": "none"}).to_long()
    stored = stored.filter(regex="paper_id|published|year|^citations|Total")
    stored = stored.rename(columns=lambda name: name.removesuffix(" (as given)"))
    pd.testing.assert_frame_equal(read(stored).to_long(), stored)


def test_small_complete_long_tables_keep_their_last_year():
    for seed in range(40):
        stored = read(wide(8, seed=seed), through=2023).to_long().iloc[:, :4]
        assert read(stored).later.sum() == 0


def test_citecurves_column_names_do_not_hide_what_a_file_is(reads_back):
    long = read(wide()).to_long()
    total = long.groupby("paper_id")["citations"].transform("sum")
    blanks = long.assign(citations=long["citations"].replace(0, pd.NA), Total=total)
    assert read(blanks).known.sum() == len(long)
    assert read(long.assign(Total=total + 2)).undated.tolist() == [2] * 30
    reads_back(read(long.assign(Total=1), columns={"total": "none"}))
    totals = long.assign(citations=total).drop_duplicates("paper_id")
    with pytest.raises(InputError, match="total, or its citations in one year"):
        read(totals)
    assert read(totals, columns={"total": "citations"}).total_only.all()
    reads_back(read(totals, yearly=True))


def test_a_long_table_without_its_counts_is_no_list_of_citations():
    with pytest.raises(InputError, match="no counts of citations"):
        read(read(wide()).to_long().iloc[:, :3])


def test_uncited_last_years_of_the_oldest_papers_are_zeros():
    long = read(wide(40)[4:]).to_long()
    long = long.assign(age=long.pop("year") - long["published"])
    assert 2 <= (long["age"] == 11).sum() <= 5
    sparse = long[(long["citations"] > 0) & (long["age"] < 11)]
    assert read(sparse).known.sum() == len(long)
    assert read(sparse[sparse["age"] < 4]).citations.shape[1] == 4


def test_one_author_in_several_spellings():
    cells = [
        "Doe, J.A.",
        "DOE JA",
        "J. A. Doe",
        "Roe, Rick",
        "Rick Roe",
        "Wei Li; Li Wei",
        "张三、李四",
    ]
    papers = members(pd.DataFrame({"authors": cells}), "authors").value_counts().to_dict()
    once = dict.fromkeys(["Wei Li", "Li Wei", "张三", "李四"], 1)
    assert papers == {"Doe, J.A.": 3, "Roe, Rick": 2} | once


def test_real_histories_of_a_booming_field_read_as_they_are(published_data):
    field = raff2022.load("ML")
    most_cited = np.argsort(-field.totals)[:40]
    for seed in range(12):
        rows = np.random.default_rng(seed).choice(most_cited, (5, 10, 20)[seed % 3], replace=False)
        stored = field.select(rows).through(2020 - seed % 4).to_long().iloc[:, :4]
        assert read(stored).to_long().to_csv() == stored.to_csv()
