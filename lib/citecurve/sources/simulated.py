"""Simulated replication studies, shaped like the published ones, whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd

from citecurve.corpus import Corpus

LAST_YEAR = 2020
AGES = 12
# Field: papers, log citations a year, and the true log ratio for a replicated paper.
FIELDS = {
    "Economics": (20, 2.8, -0.3),
    "Psychology": (70, 1.8, 0.0),
    "Social": (20, 3.2, 0.0),
    "Medicine": (40, 4.0, 0.5),
}
ML_EFFECTS = {"Reproduced": 0.6, "Code available": 0.4, "References": 0.3, "Tables": 0.0}
# Share of papers, yearly multiplier, and the age at which it starts.
STYLES = np.array([(0.3, 0.85, 2.0), (0.4, 1.0, 0.0), (0.3, 1.2, 1.0)])
CONCENTRATION = 8.0
# In the library, failure itself costs nothing until a replication has shown it.
FALL_AFTER_FAILURE = -0.2


def effects(dataset: str) -> dict[str, float]:
    """The true β of each term of a simulated data set."""
    return ML_EFFECTS if dataset == "ML" else {name: row[2] for name, row in FIELDS.items()}


def studies(dataset: str, paper_sd: float = 0.0) -> Corpus:
    """A stand-in for one of Raff's data sets.

    paper_sd: how much papers differ in log level. At zero, Raff's model is the true one.
    """
    rng = np.random.default_rng(2022)
    papers, level = _machine_learning(rng) if dataset == "ML" else _science(rng)
    _, base, shift = STYLES[rng.choice(len(STYLES), len(papers), p=STYLES[:, 0])].T[..., None]
    level = level + paper_sd * rng.normal(size=len(papers))
    log_mean = level[:, None] + np.log(base) * np.maximum(np.arange(AGES) - shift, 0)
    # Two databases count the same papers with their own noise.
    citations = counts(np.random.default_rng(int(dataset == "GS")), log_mean)
    corpus = Corpus(papers, citations, dataset).through(LAST_YEAR)
    if dataset == "ML":
        return corpus
    corpus = corpus.assign(recorded_total=np.nansum(corpus.citations[:, :6], axis=1))
    return corpus if dataset == "SC+M" else corpus.select(papers["field"] != "Medicine")


def library(size: int = 400, seed: int = 0) -> Corpus:
    """A stand-in for FORRT's library, in which well-cited journals and early years fail more."""
    rng = np.random.default_rng(seed)
    journal = rng.integers(size // 10, size=size)
    prestige = rng.normal(size=size // 10)[journal]
    published = rng.integers(1998, 2012, size)
    failing = rng.logistic(size=size) < 1.2 * prestige - 0.15 * (published - 2005)
    outcome = np.where(rng.random(size) < 0.15, "mixed", np.where(failing, "failed", "successful"))
    attributes = {
        "published": published,
        "journal": [f"Journal {number}" for number in journal],
        "discipline": np.array(list(FIELDS))[journal % len(FIELDS)],
        "outcome": outcome,
        "replicated_in": published + rng.integers(5, 11, size),
    }
    papers = pd.DataFrame(attributes, index=[f"Paper {n + 1}" for n in range(size)])
    ages = np.arange(LAST_YEAR - published.min() + 1)
    level = 2 + 0.7 * prestige - 0.05 * (published - 2005) + 0.6 * rng.normal(size=size)
    trend = 0.04 * rng.normal(size=size)
    log_mean = level[:, None] + trend[:, None] * (ages - 2) - 1.5 * np.exp(-ages) - 0.02 * ages
    exposed = published[:, None] + ages > papers[["replicated_in"]].to_numpy()
    log_mean += FALL_AFTER_FAILURE * exposed * (outcome == "failed")[:, None]
    return replace(Corpus(papers, counts(rng, log_mean)).through(LAST_YEAR), name="flora")


def counts(rng: np.random.Generator, log_mean: np.ndarray) -> np.ndarray:
    """Negative binomial counts around exp(log_mean)."""
    return rng.poisson(rng.gamma(CONCENTRATION, np.exp(log_mean) / CONCENTRATION))


def _science(rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    sizes, intercepts, betas = np.array(list(FIELDS.values())).T
    field = np.repeat(np.arange(len(FIELDS)), sizes.astype(int))
    names = np.array(list(FIELDS))[field]
    replicated = rng.random(len(field)) < 0.5
    attributes = {
        "published": rng.integers(2006, 2014, len(field)),
        "field": names,
        "journal": [f"{name} {rng.choice(['A', 'B'])}" for name in names],
        "replicated": replicated,
    }
    papers = pd.DataFrame(attributes, index=[f"{name} {n + 1}" for n, name in enumerate(names)])
    return papers, intercepts[field] + betas[field] * replicated


def _machine_learning(rng: np.random.Generator, size: int = 150) -> tuple[pd.DataFrame, np.ndarray]:
    attributes = {
        "replicated": rng.random(size) < 0.6,
        "code": rng.random(size) < 0.5,
        "References": rng.gamma(4, 0.5, size),
        "Tables": rng.gamma(1, 0.2, size),
    }
    papers = pd.DataFrame(attributes, index=[f"ML {n + 1}" for n in range(size)])
    level = 1 + papers.to_numpy(dtype=float) @ np.array(list(ML_EFFECTS.values()))
    return papers.assign(published=rng.integers(2000, 2016, size)), level
