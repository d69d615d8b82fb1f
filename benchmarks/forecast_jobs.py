"""Times one of our models on a file of histories. forecast_speed.py runs it, in a fresh process."""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from citecurve.corpus import Corpus
from citecurve.forecast.history import History
from citecurve.forecast.interface import BOUNDS

WINDOW = HORIZON = 10


def quantile_trees(corpus: Corpus, most: int | None) -> Callable[[], object]:
    """LightGBM's default trees, untuned, for each bound and horizon, on the first `most` papers."""
    import lightgbm

    window, gains = corpus.citations[:, :WINDOW], corpus.citations[:most, WINDOW:].cumsum(axis=1)
    options = {"objective": "quantile", "num_threads": 1, "verbose": -1}

    def work() -> None:
        dataset = lightgbm.Dataset(window[:most], gains[:, 0], free_raw_data=False)
        for year in range(HORIZON):
            dataset.set_label(gains[:, year])
            for level in BOUNDS.values():
                lightgbm.train(options | {"alpha": level}, dataset).predict(window)

    return work


def job(name: str, corpus: Corpus) -> Callable[[], object]:
    """The work to time. Each job imports only what it needs, since start-up is counted."""
    if name.startswith("forecast"):
        from citecurve.forecast import outlook

        if name == "forecast":
            return lambda: outlook.forecast(corpus, HORIZON)
        return lambda: outlook.forecast(corpus, HORIZON).totals()
    history = History.at_age(corpus, WINDOW)
    if name == "citecurve":
        from citecurve.forecast.regression import shipped

        model = shipped.load().forecaster
        return lambda: model.train(corpus, history.ages).fit(history).forecast(HORIZON)
    if name.startswith("lightgbm"):
        return quantile_trees(corpus, 16_000 if name == "lightgbm-sampled" else None)
    if name == "hawkes":
        from citecurve.forecast.processes.hawkes import Hawkes

        return lambda: Hawkes().fit(history)
    if name == "xiao":
        from citecurve.forecast.processes.xiao import Xiao

        return lambda: Xiao().fit(history)
    from citecurve.forecast.processes.rpp import RPP

    return lambda: RPP(prior=name == "rpp-prior").fit(history)


def main(name: str, path: str) -> None:
    stored = np.load(path)
    papers = pd.DataFrame(stored["covariates"]).add_prefix("covariate_")
    work = job(name, Corpus(papers.assign(published=stored["published"]), stored["counts"]))
    start = time.process_time()
    work()
    seconds = time.process_time() - start
    # Linux's own high-water mark: `getrusage` would count the parent's memory too.
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    print(json.dumps({"start_up": start, "work": seconds, "peak_mb": peak}))


if __name__ == "__main__":
    main(*sys.argv[1:])
