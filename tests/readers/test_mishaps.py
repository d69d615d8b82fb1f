"""Random corpora in every layout, with several mishaps: read as the truth, or asked about."""

import os

import numpy as np
import pandas as pd
import pytest

from citecurve.errors import InputError
from citecurve.readers.reading import read

LAST = 2020
LAYOUTS = ("wide", "wide by age", "long", "long by age", "citations", "nested", "totals")
# The chance of each mishap.
MISHAPS = dict.fromkeys(["repeat", "running", "dip", "blanks", "partial", "total", "shuffle"], 0.5)
MISHAPS |= {"merged cells": 0.3, "repeated total": 0.15, "two files": 0.3, "no rows": 0.5}
# Only these may raise a question. The last is not drawn, but comes of a short year by chance.
DOUBTFUL = {"running", "blanks", "repeated total", "no rows", "uncited last year"}
FIRST_SEED = int(os.environ.get("MISHAP_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("MISHAP_FILES", 25)))


def draw_mishaps(rng, layout):
    """Some mishaps that this layout can have together."""
    mishaps = {mishap for mishap, chance in MISHAPS.items() if rng.random() < chance}
    if layout in ("citations", "nested", "totals"):
        mishaps -= {"running", "dip", "blanks", "repeated total"}
    if layout not in ("long", "long by age", "citations"):
        mishaps -= {"merged cells", "no rows"}
    if "repeated total" in mishaps:
        mishaps -= {"running", "dip", "blanks"}
    if "merged cells" in mishaps:
        mishaps -= {"shuffle"}
    # Only a second file can show a paper that has no rows.
    return mishaps if "two files" in mishaps else mishaps - {"no rows"}


def simulate(rng, partial):
    """A long table of the true counts. A partial year has seen between a month and five."""
    papers = rng.integers(15, 50)
    published, level = rng.integers(LAST - 11, LAST - 1, papers), rng.lognormal(1.2, 1, papers)
    level[-rng.integers(1, 5) :] = 0
    rows = [(n, year, y) for n, year in enumerate(published) for y in range(year, LAST + 1)]
    table = pd.DataFrame(rows, columns=["paper", "published", "year"])
    age = table["year"] - table["published"]
    rate = level[table["paper"]] * (age + 0.5) * np.exp(-age / 3) * rng.gamma(10, 0.1, len(table))
    share = np.where(partial & (table["year"] == LAST), rng.uniform(1, 5) / 12, 1)
    return table.assign(paper="p" + table["paper"].astype(str), citations=rng.poisson(rate * share))


def write(truth, layout, mishaps, rng):
    """The file's table, and the truth as far as a dip has left it."""
    truth, table = truth.copy(), truth.copy()
    table["Total"] = table.groupby("paper")["citations"].transform("sum")
    if "running" in mishaps:
        table["citations"] = table.groupby("paper")["citations"].cumsum()
        before = table.groupby("paper")["citations"].shift()
        if "dip" in mishaps:
            row = rng.choice(table.index[(before > 3) & (table["year"] < LAST)])
            table.loc[row, "citations"] = before[row] - 1
            truth.loc[row + 1, "citations"] += truth.loc[row, "citations"]
            truth.loc[row, "citations"] = 0
    if "repeated total" in mishaps:
        table["citations"] = table["Total"]
    if "no rows" in mishaps:
        table = table[table["Total"] > 0]
    fixed = ["paper", "published", *["Total"] * ("total" in mishaps)]
    table["age"] = table["year"] - table["published"]
    when = "age" if "age" in layout else "year"
    if layout == "totals":
        table = table.drop_duplicates("paper")[["paper", "published", "Total"]]
    elif layout == "citations":
        uncited = table[table["Total"] == 0].drop_duplicates("paper")[fixed]
        table = table.loc[table.index.repeat(table["citations"]), [*fixed, "year"]]
        table = table.rename(columns={"year": "citing_year"}).assign(citing=range(len(table)))
        table = pd.concat([table, uncited])
    elif layout == "nested":
        cells = table.groupby(fixed)[["year", "citations"]]
        cells = cells.apply(lambda one: str({year: n for year, n in one.to_numpy().tolist() if n}))
        table = cells.rename("cites_per_year").reset_index()
    elif "wide" in layout:
        table = table.pivot(index=fixed, columns=when, values="citations")
        table = (table.mask(table == 0) if "blanks" in mishaps else table).reset_index()
    else:
        keep = (table["citations"] > 0) | ("blanks" not in mishaps) | (table["Total"] == 0)
        table = table.loc[keep, [*fixed, when, "citations"]]
        table = table.rename(columns={"paper": rng.choice(["paper", "paper_id"])})
    if "repeat" in mishaps:
        table = pd.concat([table, table.sample(2, random_state=rng)])
    if "shuffle" in mishaps:
        table = table.sample(frac=1, random_state=rng)
    if "merged cells" in mishaps:
        table = table.sort_values(table.columns[0], kind="stable").reset_index(drop=True)
        below_first = table.iloc[:, 0].duplicated()
        merged = table.columns[: len(fixed)]
        table[merged] = table[merged].mask(below_first, axis=0)
    return table, truth


def second_file(truth, table, rng):
    """The counts' table, and a traits file that may have the totals, and take over the years."""
    traits = truth.groupby(["paper", "published"], as_index=False)["citations"].sum()
    traits["open"] = np.arange(len(traits)) % 2
    if rng.random() < 0.5:
        traits = traits.drop(columns="citations")
    return (table.drop(columns="published") if rng.random() < 0.5 else table), traits


def is_true(answer, mishaps):
    """Whether someone who knows the file would give this answer to a question."""
    if "columns" in answer:
        return "repeated total" in mishaps and "none" not in answer["columns"][-1]
    if "through" in answer:
        return "uncited last year" in mishaps
    if "yearly" in answer:
        return not mishaps & {"running", "repeated total"}
    return answer == {"unlisted": "zero"} or ("cumulative" in answer and "running" in mishaps)


def read_and_answer(path, options, mishaps, suggested):
    """The corpus, once each question has had the true answer among those that it offers."""
    try:
        return read(path, this_year=2024, **options), 0
    except InputError as error:
        answers = [answer for answer in suggested(error) if is_true(answer, mishaps)]
        assert answers and not answers[0].keys() & options.keys(), error
    corpus, questions = read_and_answer(path, options | answers[0], mishaps, suggested)
    return corpus, questions + 1


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_reads_as_the_truth_or_is_asked_about(
    layout, tmp_path, reads_back, balances, suggested
):
    for seed in SEEDS:
        rng = np.random.default_rng([seed, LAYOUTS.index(layout)])
        mishaps = draw_mishaps(rng, layout)
        # Google Scholar's last year is always partial. Any other stays as it is typed.
        is_export = layout == "nested"
        table, truth = write(simulate(rng, is_export or "partial" in mishaps), layout, mishaps, rng)
        if not truth.loc[truth["year"] == LAST, "citations"].any():
            mishaps.add("uncited last year")
        # Merging leaves nothing of a repeated row that had no citation.
        options, rows = {}, len(table.dropna(how="all"))
        if "two files" in mishaps:
            table, options["traits"] = second_file(truth, table, rng)
            rows += len(options["traits"])
        table.to_csv(tmp_path / "papers.csv", index=False)
        case = f"seed {seed}, {sorted(mishaps)}"

        corpus, questions = read_and_answer(tmp_path / "papers.csv", options, mishaps, suggested)
        assert not questions or mishaps & DOUBTFUL, case
        totals = truth.groupby("paper")["citations"].sum()
        assert dict(zip(corpus.papers.index, corpus.totals, strict=True)) == totals.to_dict(), case
        has_years = layout != "totals" and "repeated total" not in mishaps
        # An export lists only cited years, so the last of those stands for the year of the count.
        last_cited = truth.loc[truth["citations"] > 0, "year"].max()
        complete = truth[(truth["year"] <= (last_cited - 1 if is_export else LAST)) & has_years]
        as_read = corpus.to_long().dropna(subset="citations").iloc[:, :4]
        assert {*as_read.itertuples(index=False)} == {*complete.itertuples(index=False)}, case
        balances(corpus, rows)
        if seed % 5 == 0:
            reads_back(corpus)
