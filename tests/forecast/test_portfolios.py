from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from citecurve.corpus import Corpus, Graph
from citecurve.forecast import portfolios
from citecurve.forecast.interface import BOUNDS
from citecurve.forecast.regression import shipped


@pytest.fixture(scope="module")
def steady():
    """Ada wrote six papers of 2000 and Bo four. Each gets 3 citations a year."""
    papers = pd.DataFrame({"published": 2000}, [f"p{k}" for k in range(10)])
    works = pd.DataFrame({"paper_id": papers.index, "author_id": ["Ada"] * 6 + ["Bo"] * 4})
    return Corpus(papers, np.full((10, 15), 3), graph=Graph(papers, works, pd.DataFrame()))


def test_an_author_needs_five_of_the_papers(steady):
    random, papers = np.random.default_rng(0), steady.papers.index
    sets = portfolios.draw(papers, steady.graph, 3, random)
    assert [list(own) for own in sets["An author's papers"]] == [[0, 1, 2, 3, 4, 5]]
    assert [len(set(own)) for own in sets["5 papers"]] == [5, 5, 5]
    assert list(portfolios.draw(papers[2:], steady.graph, 3, random)) == ["5 papers"]


def test_a_set_alone_is_forecast_without_its_future(steady):
    boom = replace(steady, citations=np.where(steady.years > 2009, 300, steady.citations))
    calm, surprised = (portfolios.alone(c, 2009, 5, shipped.load(), 1) for c in (steady, boom))
    pd.testing.assert_frame_equal(calm[list(BOUNDS)], surprised[list(BOUNDS)])
    assert calm["actual"].tolist() == [5 * 15 * 3, 6 * 15 * 3]
    both = pd.concat([calm.assign(future="calm"), surprised.assign(future="boom")])
    assert portfolios.coverage(both, ["future"])["coverage95"].tolist() == [1, 0]
