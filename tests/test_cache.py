import importlib
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import citecurve
from citecurve import cache, paths, provenance
from citecurve.corpus import Corpus

MODEL = """
import time
from citecurve.toy_prior import SCALE
calls = []
def fit(corpus, seed=0):
    calls.append(seed)
    time.sleep(0.05)
    if seed < 0:
        raise KeyboardInterrupt
    return SCALE * corpus.citations.sum() + seed
"""


def corpus(count=1.0, field="x"):
    return Corpus(pd.DataFrame({"published": [2000], "field": [field]}), np.array([[count]]))


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """A citecurve model that imports its prior from a second module."""
    (tmp_path / "toy_model.py").write_text(MODEL)
    (tmp_path / "toy_prior.py").write_text("SCALE = 2")
    (tmp_path / "toy_figure.py").write_text("COLOUR = 'red'")
    (tmp_path / "corpus.py").write_text("")
    monkeypatch.setattr(paths, "PACKAGE", tmp_path)
    monkeypatch.setattr(citecurve, "__path__", [*citecurve.__path__, str(tmp_path)])
    monkeypatch.setenv("CITECURVE_FITS", str(tmp_path / "fits"))
    cache._module_hashes.cache_clear()
    yield importlib.import_module("citecurve.toy_model")
    cache._module_hashes.cache_clear()
    del sys.modules["citecurve.toy_model"], sys.modules["citecurve.toy_prior"]


def test_only_new_data_settings_or_versions_fit_again(toy, monkeypatch):
    fit = cache.cached(toy.fit)
    assert [fit(corpus()), fit(corpus(), 0), fit(corpus(), seed=0)] == [2, 2, 2]
    assert len(toy.calls) == 1
    assert [fit(corpus(3)), fit(corpus(), 1), fit(corpus(field="y"))] == [6, 3, 2]
    monkeypatch.setattr(provenance, "versions", lambda: {"jax": "next"})
    fit(corpus())
    assert len(toy.calls) == 5


def test_an_edit_to_the_model_fits_again_and_one_to_a_figure_does_not(toy, tmp_path):
    for edited, calls in [("toy_figure", 1), ("toy_figure", 1), ("toy_prior", 2)]:
        with (tmp_path / f"{edited}.py").open("a") as source:
            source.write("\nMORE = 1")
        cache._module_hashes.cache_clear()
        cache.cached(toy.fit)(corpus())
        assert len(toy.calls) == calls


def test_a_half_written_fit_is_never_used(toy):
    cache.cached(toy.fit)(corpus())
    (stored,) = paths.fits().glob("*.fit")
    stored.write_bytes(stored.read_bytes()[:-3])
    assert cache.cached(toy.fit)(corpus()) == 2
    assert len(toy.calls) == 2


def test_an_interrupted_fit_stores_nothing(toy):
    with pytest.raises(KeyboardInterrupt):
        cache.cached(toy.fit)(corpus(), -1)
    assert not list(paths.fits().glob("*.fit"))


def test_callers_at_the_same_time_share_one_fit(toy):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: cache.cached(toy.fit)(corpus()), range(4))) == [2] * 4
    assert len(toy.calls) == 1


def test_a_function_whose_changes_cannot_be_seen_is_refused():
    with pytest.raises(TypeError, match="could not tell when it changes"):
        cache.cached(lambda: 1)()
