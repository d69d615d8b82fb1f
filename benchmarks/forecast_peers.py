"""Times one outside library on a file of histories. forecast_speed.py runs it, in its own Python.

The peers fit one paper at a time in continuous time, so a year's citations get random times in it.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from importlib import metadata

import numpy as np

Fitter = Callable[[np.ndarray, float], object]


def hawkespylib() -> Fitter:
    from HawkesPyLib.inference import ExpHawkesProcessInference

    return ExpHawkesProcessInference(np.random.default_rng(0)).estimate


def hawkesbook() -> Fitter:
    from hawkesbook import exp_mle_with_grad

    return exp_mle_with_grad


def tick() -> Fitter:
    from tick.hawkes import HawkesExpKern

    # tick cannot learn the decay. One fixed value, and no search, is the case that favours it.
    return lambda events, end: HawkesExpKern(1.0).fit([events])


def pyscisci() -> Fitter:
    import pandas as pd
    from pyscisci.methods.longtermimpact import _fit_predicted_citations

    return lambda events, end: _fit_predicted_citations(pd.DataFrame({"DateDelta": events}))


def main(name: str, path: str) -> None:
    warnings.simplefilter("ignore")
    counts, random = np.load(path)["counts"].astype(int), np.random.default_rng(0)
    years = counts.shape[1]
    papers = [np.sort(np.repeat(np.arange(years), y) + random.random(y.sum())) for y in counts]
    fit = globals()[name]()
    fit(papers[0], float(years))
    start = time.process_time()
    for events in papers:
        fit(events, float(years))
    work = time.process_time() - start
    print(json.dumps({"start_up": start, "work": work, "version": metadata.version(name)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
