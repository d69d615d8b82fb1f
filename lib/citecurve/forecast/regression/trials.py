"""Forecasts made at past dates, which measure the error that papers share and test the totals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from citecurve.corpus import Corpus
from citecurve.forecast import evaluation, tasks
from citecurve.forecast.history import last_year
from citecurve.forecast.interface import BOUNDS
from citecurve.forecast.regression import model, totals
from citecurve.forecast.regression.distribution import Gain

YEARS_APART = 4
SIZES = (5, 20, 100)
HORIZONS = np.array([3, totals.REFERENCE_YEARS])


def cut_years(corpus: Corpus, window: int, horizon: int, cuts: int) -> list[int]:
    """The last year in which papers aged `window` can be scored, and every fourth before it."""
    last = min(last_year(corpus) - horizon, corpus.published.max() + window - 1)
    return [int(last) - YEARS_APART * k for k in reversed(range(cuts))]


def pretrain_without(corpora: Sequence[Corpus], name: str, year: int = 9999) -> model.Citecurve:
    """The forecaster from all corpora but one, as they stood at the end of `year`."""
    return model.pretrain([corpus.through(year) for corpus in corpora if corpus.name != name])


@dataclass(frozen=True, eq=False)
class Trial:
    """One corpus's papers, forecast at the end of `year`. gain, gained: (papers, HORIZONS)."""

    corpus: str
    year: int
    adapted: bool
    papers: pd.Index
    gain: Gain
    gained: np.ndarray


def run(corpora: Sequence[Corpus], cuts: int = 3) -> list[Trial]:
    """Trials of every corpus, with and without adaptation, on papers that it did not train on."""
    return [
        trial
        for corpus in corpora
        for year in cut_years(corpus, 10, HORIZONS[-1], cuts)
        for trial in _at(corpora, replace(corpus, graph=None), year)
    ]


def _at(corpora: Sequence[Corpus], corpus: Corpus, year: int) -> Iterator[Trial]:
    horizon, columns = HORIZONS[-1], HORIZONS - 1
    youngest = int(corpus.papers["selected_at"].max()) if "selected_at" in corpus.papers else 1
    halves = evaluation.split(tasks.by_year(corpus, year, horizon, range(youngest, 26)), folds=2)
    base = pretrain_without(corpora, corpus.name, year)
    papers = pd.concat(half.history.papers for half in halves).index
    gained = np.concatenate([h.actual[:, columns] - h.history.to_date[:, None] for h in halves])
    for adapted in (False, True):
        models = [base.train(half.past, half.history.ages) if adapted else base for half in halves]
        gains = (
            m.fit(h.history).gain(horizon)[:, columns] for m, h in zip(models, halves, strict=True)
        )
        yield Trial(corpus.name, year, adapted, papers, Gain.join(gains), gained)


def shock(trials: Sequence[Trial], adapted: bool) -> float:
    """The root mean square, over trials, of the log factor by which all papers missed alike."""
    random, squares = np.random.default_rng(0), []
    for trial in (trial for trial in trials if trial.adapted == adapted):
        # A whole count covers a slice of probability, so its place in that slice is drawn.
        below, upto = (trial.gain.cdf(trial.gained - less)[:, -1] for less in (1, 0))
        place = below + random.random(below.shape) * (upto - below)
        score, sd = special.ndtri(place.clip(1e-4, 1 - 1e-4)), totals.log_sd(trial.gain)
        information = (sd**-2.0).sum()
        squares.append(((score / sd).sum() / information) ** 2 - 1 / information)
    return float(np.sqrt(max(np.mean(squares), 0)))


def total_coverage(
    trials: Sequence[Trial], corpora: Sequence[Corpus], seed: int = 0
) -> pd.DataFrame:
    """Whether each set's total fell in its intervals, with shared and with independent draws.

    The shock's size comes from the other corpora's trials. The sets are random ones, and the
    real authors with five papers or more.
    """
    random, graphs, rows = np.random.default_rng(seed), {c.name: c.graph for c in corpora}, []
    for trial in trials:
        members = {}
        for size in (size for size in SIZES if size <= len(trial.papers)):
            picks = [random.choice(len(trial.papers), size, replace=False) for _ in range(50)]
            members[f"{size} papers"] = np.concatenate(picks), np.arange(50).repeat(size)
        if (graph := graphs[trial.corpus]) is not None:
            works = graph.authorships.drop_duplicates(["paper_id", "author_id"])
            works = works[works["paper_id"].isin(trial.papers)]
            works = works[works.groupby("author_id")["paper_id"].transform("size") >= 5]
            if len(works):
                positions = trial.papers.get_indexer(pd.Index(works["paper_id"]))
                members["An author's papers"] = positions, pd.factorize(works["author_id"])[0]
        shared = shock([t for t in trials if t.corpus != trial.corpus], trial.adapted)
        labels = {"corpus": trial.corpus, "year": trial.year, "adapted": trial.adapted}
        for kind, (papers, sets) in members.items():
            actual = pd.DataFrame(trial.gained[papers]).groupby(sets).sum().to_numpy()
            for draws, common in (("shared", shared), ("independent", 0.0)):
                loadings = totals.loading(trial.gain, common)
                found = totals.set_bounds(trial.gain, papers, sets, loadings, 200, seed)
                table = pd.DataFrame(found.reshape(-1, len(BOUNDS)), columns=list(BOUNDS))
                table = table.assign(actual=actual.ravel(), horizon=np.tile(HORIZONS, len(found)))
                rows.append(table.assign(**labels, kind=kind, draws=draws))
    table = pd.concat(rows, ignore_index=True)
    inside = {
        f"coverage{level}": table["actual"].between(table[f"lower{level}"], table[f"upper{level}"])
        for level in (80, 95)
    }
    return table.assign(**inside)
