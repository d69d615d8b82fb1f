"""Forecasts 3.5 million papers ten years ahead, the size of Xiao et al.'s computer science corpus.

    python benchmarks/forecast_scale.py

The histories are resampled from mag-sample, and cut at ages from 1 to 15.
"""

import resource
import time

import numpy as np
import pandas as pd

from citecurve import paths
from citecurve.corpus import Corpus
from citecurve.files import write_csv
from citecurve.forecast.outlook import forecast
from citecurve.parallel import parallel_map
from citecurve.sources import histories

PAPERS, AGES, THROUGH = 3_500_000, 15, 2015

rng = np.random.default_rng(0)
sample = histories.load("mag-sample").citations[:, :AGES]
papers = pd.DataFrame({"published": THROUGH - rng.integers(AGES, size=PAPERS)})
corpus = Corpus(papers, sample[rng.integers(len(sample), size=PAPERS)]).through(THROUGH)
start = time.perf_counter()
rows = len(forecast(corpus, map=parallel_map).table)
# Linux gives the peak in kilobytes.
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
result = {"papers": PAPERS, "rows": rows, "seconds": time.perf_counter() - start, "peak_gb": peak}
write_csv(pd.DataFrame([result]), paths.BENCHMARKS / "forecast_scale.csv", digits=3)
print(result)
