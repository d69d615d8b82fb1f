"""Reading ten million rows with citecurve, beside pandas' own `read_csv` on the same file.

Run `python benchmarks/reading.py [ROWS]`. Both sides run in turn in one process, and the best wall
time and the best CPU time of each count.
"""

import gc
import json
import os
import platform
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from citecurve.readers.reading import present_counts, read

ROWS, YEARS, REPEATS = 10_000_000, 20, 6


def labels(prefix: str, numbers: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def long_table(rows: int, rng: np.random.Generator) -> tuple[pa.Table, int]:
    paper, counts = np.arange(rows) // YEARS, rng.poisson(5, rows)
    published = 1990 + paper % 15
    columns = {
        "paper_id": labels("10.5555/paper.", paper),
        "published": published,
        "year": published + np.arange(rows) % YEARS,
        "citations": counts,
    }
    return pa.table(columns), int(counts.sum())


def citation_rows(rows: int, rng: np.random.Generator) -> tuple[pa.Table, int]:
    paper = np.sort(rng.integers(0, rows // YEARS, rows))
    published = 1990 + paper % 15
    columns = {
        "cited": labels("10.5555/paper.", paper),
        "published": published,
        "citing": labels("10.5555/work.", rng.permutation(rows)),
        "citing_year": published + rng.integers(0, YEARS, rows),
    }
    return pa.table(columns), rows


def seconds(job: Callable[[Path], object], path: Path) -> tuple[float, float]:
    gc.collect()
    wall, cpu = time.perf_counter(), time.process_time()
    job(path)
    return time.perf_counter() - wall, time.process_time() - cpu


def measure(table: pa.Table, citations: int) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))
        assert present_counts(read(path)).sum() == citations
        times = [(seconds(pd.read_csv, path), seconds(read, path)) for _ in range(REPEATS)]
    theirs, mine = np.min(times, axis=0)
    found = {"read_csv_seconds": theirs, "citecurve_seconds": mine, "ratio": mine / theirs}
    return pd.DataFrame(found, ["wall", "cpu"]).round(2).to_dict("index")


def main(rows: int) -> None:
    rng = np.random.default_rng(0)
    result = {
        "rows": rows,
        "timing": f"best of {REPEATS}",
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        "versions": {"pandas": pd.__version__, "pyarrow": pa.__version__},
        "layouts": {f.__name__: measure(*f(rows, rng)) for f in (long_table, citation_rows)},
    }
    text = json.dumps(result, indent=2) + "\n"
    print(text)
    if rows == ROWS:
        (Path(__file__).parent / "results" / "reading.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else ROWS)
