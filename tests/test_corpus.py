from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from citecurve.corpus import Corpus
from citecurve.errors import InputError

PAPERS = pd.DataFrame({"published": [2000, 2003, 2006]}, index=["a", "b", "c"])


@given(st.lists(st.tuples(st.sampled_from("abcz"), st.integers(1995, 2010))))
def test_citing_years_match_a_plain_count(pairs):
    cited, years = [paper for paper, _ in pairs], [year for _, year in pairs]
    table = Corpus.from_citing_years(PAPERS, cited, years, through=2005).to_long()
    born = PAPERS["published"]
    expected = Counter(
        (paper, max(year, born[paper])) for paper, year in pairs if paper in "ab" and year <= 2005
    )
    known = table.dropna()
    assert len(known) == 6 + 3
    assert all(row.citations == expected[row.paper_id, row.year] for row in known.itertuples())
    assert table.loc[table["paper_id"] == "c", "citations"].isna().tolist() == [True]


def test_years_beyond_a_history_are_unknown_and_not_zero():
    corpus = Corpus(PAPERS, np.ones((3, 2))).first_years(3).through(2006)
    assert corpus.known.tolist() == [[True, True, False], [True, True, False], [True, False, False]]


@pytest.mark.parametrize(
    ("papers", "counts", "message"),
    [
        (PAPERS, np.ones((2, 2)), "one row per paper"),
        (PAPERS, -np.ones((3, 2)), "not negative"),
        (PAPERS.set_axis(["a", "a", "b"]), np.ones((3, 2)), "'a' is used twice"),
        (PAPERS.rename(columns={"published": "year"}), np.ones((3, 2)), "published"),
    ],
)
def test_a_malformed_corpus_is_refused(papers, counts, message):
    with pytest.raises(InputError, match=message):
        Corpus(papers, counts)
