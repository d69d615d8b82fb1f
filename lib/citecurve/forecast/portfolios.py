"""Backtests of the totals for sets of papers: random sets, and real authors' papers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from citecurve.corpus import Corpus, Graph
from citecurve.forecast import outlook
from citecurve.forecast.interface import BOUNDS
from citecurve.forecast.regression import totals, trials
from citecurve.forecast.regression.shipped import Parameters

SIZES = (5, 20, 100)


def draw(
    papers: pd.Index, graph: Graph | None, repeats: int, random: np.random.Generator
) -> dict[str, list[np.ndarray]]:
    """Up to `repeats` sets of each kind, as positions. An author needs five of these papers."""
    sets = {
        f"{size} papers": [random.choice(len(papers), size, replace=False) for _ in range(repeats)]
        for size in SIZES
        if size <= len(papers)
    }
    if graph is not None:
        works = graph.authorships.drop_duplicates(["paper_id", "author_id"])
        rows = pd.Series(papers.get_indexer(pd.Index(works["paper_id"])), works["author_id"])
        own = [own.to_numpy() for _, own in rows[rows >= 0].groupby(level=0) if len(own) >= 5]
        if own:
            sets["An author's papers"] = [own[k] for k in random.permutation(len(own))[:repeats]]
    return sets


def in_corpus(
    past: Sequence[trials.Trial], corpora: Sequence[Corpus], repeats: int = 50, seed: int = 0
) -> pd.DataFrame:
    """Each set's total beside its bounds, when the forecaster adapted to its corpus or to nothing.

    Draws are shared or independent. The shock's size comes from the other corpora's trials.
    """
    random, graphs, rows = np.random.default_rng(seed), {c.name: c.graph for c in corpora}, []
    for trial in past:
        shared = trials.shock([t for t in past if t.corpus != trial.corpus], trial.adapted)
        labels = {"corpus": trial.corpus, "adapted_to": "corpus" if trial.adapted else "nothing"}
        for kind, members in draw(trial.papers, graphs[trial.corpus], repeats, random).items():
            papers = np.concatenate(members)
            sets = np.arange(len(members)).repeat([len(own) for own in members])
            actual = np.concatenate([trial.gained[own].sum(axis=0) for own in members])
            for draws, shock in (("shared", shared), ("independent", 0.0)):
                loadings = totals.loading(trial.gain, shock)
                found = totals.set_bounds(trial.gain, papers, sets, loadings, 200, seed)
                table = pd.DataFrame(found.reshape(-1, len(BOUNDS)), columns=list(BOUNDS))
                table = table.assign(actual=actual, horizon=np.tile(trials.HORIZONS, len(found)))
                rows.append(table.assign(**labels, kind=kind, draws=draws))
    return pd.concat(rows, ignore_index=True)


def alone(
    corpus: Corpus,
    year: int,
    horizon: int,
    parameters: Parameters,
    repeats: int = 15,
    seed: int = 0,
) -> pd.DataFrame:
    """Like `in_corpus`, for a user who brought only the set's own papers at the end of `year`."""
    task = trials.standing_at(corpus, year, horizon)
    papers, rows = task.history.papers.index, []
    for kind, members in draw(papers, corpus.graph, repeats, np.random.default_rng(seed)).items():
        for own in members:
            theirs = task.past.select(task.past.papers.index.get_indexer(papers[own]))
            result = outlook.forecast(theirs, horizon, through=year, parameters=parameters)
            total = result.totals(seed=seed).tail(1)[list(BOUNDS)]
            rows.append(total.assign(actual=task.actual[own, -1].sum(), kind=kind))
    labels = {"corpus": corpus.name, "adapted_to": "own papers", "draws": "shared"}
    return pd.concat(rows, ignore_index=True).assign(horizon=horizon, **labels)


def coverage(outcomes: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """The number of `sets`, and the shares whose total fell inside each interval."""
    inside = {
        f"coverage{n}": outcomes["actual"].between(outcomes[f"lower{n}"], outcomes[f"upper{n}"])
        for n in (80, 95)
    }
    groups = outcomes.assign(**inside).groupby(list(by), sort=False)
    return groups[list(inside)].mean().assign(sets=groups.size()).reset_index()
