"""Forecasts made at past dates, which measure the error that papers share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from citecurve.corpus import Corpus
from citecurve.forecast import evaluation, tasks
from citecurve.forecast.history import last_year
from citecurve.forecast.regression import model, totals
from citecurve.forecast.regression.distribution import Gain

YEARS_APART = 4
HORIZONS = np.array([3, totals.REFERENCE_YEARS])


def cut_years(corpus: Corpus, window: int, horizon: int, cuts: int) -> list[int]:
    """The last year in which papers aged `window` can be scored, and every fourth before it."""
    last = min(last_year(corpus) - horizon, corpus.published.max() + window - 1)
    return [int(last) - YEARS_APART * k for k in reversed(range(cuts))]


def standing_at(corpus: Corpus, year: int, horizon: int) -> tasks.Task:
    """Every paper up to 25 years old, except at ages before it was chosen for its citations."""
    youngest = int(corpus.papers["selected_at"].max()) if "selected_at" in corpus.papers else 1
    return tasks.by_year(replace(corpus, graph=None), year, horizon, range(youngest, 26))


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
        for trial in _at(corpora, corpus, year)
    ]


def _at(corpora: Sequence[Corpus], corpus: Corpus, year: int) -> Iterator[Trial]:
    horizon, columns = HORIZONS[-1], HORIZONS - 1
    halves = evaluation.split(standing_at(corpus, year, horizon), folds=2)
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
