import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citecurve.corpus import Corpus, Graph
from citecurve.errors import InputError
from citecurve.forecast import covariates, tasks


def random_graph(seed, years=range(2000, 2008), size=40, prefix="p"):
    random = np.random.default_rng(seed)
    ids = [f"{prefix}{k}" for k in range(size)]
    papers = pd.DataFrame(
        {"published": random.choice(years, size), "venue": random.choice(list("ABC"), size)}, ids
    )
    authorships = pd.DataFrame(
        {
            "paper_id": random.choice(ids, 2 * size),
            "author_id": random.integers(15, size=2 * size),
            "institution": random.choice(list("xyz"), 2 * size),
        }
    )
    links = pd.DataFrame(random.choice(ids, (4 * size, 2)), columns=["citing", "cited"])
    return Graph(papers, authorships, links.drop_duplicates())


@settings(max_examples=6, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000), year=st.integers(2002, 2006))
def test_changing_the_future_changes_no_covariate(seed, year):
    graph = random_graph(seed)
    old = graph.papers.index[graph.papers["published"] <= year]
    other = random_graph(seed + 1, range(year + 1, 2012), prefix="new")
    praise = pd.DataFrame({"citing": other.papers.index, "cited": np.resize(old[:3], 40)})
    changed = Graph(
        pd.concat([graph.papers.loc[old], other.papers]),
        pd.concat([graph.authorships, other.authorships]),
        pd.concat([graph.citations, other.citations, praise]),
    )
    then, later = pd.Series(year, old), pd.Series(2012, old)
    pd.testing.assert_frame_equal(*(covariates.known_by(g, then) for g in (graph, changed)))
    assert not covariates.known_by(graph, later).equals(covariates.known_by(changed, later))


def test_a_task_takes_each_papers_covariates_at_the_end_of_its_window():
    graph = random_graph(0)
    years = graph.citations["citing"].map(graph.papers["published"])
    counted = Corpus.from_citing_years(graph.papers, graph.citations["cited"], years, 2007)
    papers = tasks.by_age(
        Corpus(counted.papers, counted.citations, graph=graph), 2, 1
    ).history.papers
    for paper, row in papers.iloc[:5].iterrows():
        alone = covariates.known_by(graph, pd.Series({paper: row["published"] + 1}))
        np.testing.assert_allclose(row.filter(like="covariate_").astype(float), alone.iloc[0])


def test_values_match_brute_force():
    graph = random_graph(3)
    table = covariates.known_by(graph, pd.Series(2010, graph.papers.index))
    wrote = graph.authorships.groupby("author_id")["paper_id"].agg(set)
    cited = graph.citations["cited"].tolist()
    for paper, row in table.iterrows():
        team = [name for name, works in wrote.items() if paper in works]
        h = [
            max(h for h in range(40) if sum(cited.count(p) >= h for p in wrote[a]) >= h)
            for a in team
        ]
        peers = [sum(bool(works & wrote[a]) for works in wrote) - 1 for a in team]
        assert row["team_size"] == len(team)
        assert row["h_index"] == max(h, default=0)
        assert row["coauthors"] == max(peers, default=0)
        assert row["productivity"] == max((len(wrote[a]) for a in team), default=0)
        assert row["references"] == (graph.citations["citing"] == paper).sum()


def test_a_bare_graph_gives_what_it_can():
    graph = random_graph(0)
    bare = Graph(
        graph.papers[["published"]], graph.authorships.iloc[:0, :2], graph.citations.iloc[:0]
    )
    table = covariates.known_by(bare, bare.papers["published"])
    assert "venue_rank" not in table and (table["h_index"] == 0).all()
    with pytest.raises(InputError, match="no paper"):
        covariates.known_by(bare, pd.Series({"absent": 2005}))
