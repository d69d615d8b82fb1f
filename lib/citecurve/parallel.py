"""The one parallel map: this machine's cores, or a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import joblib

from citecurve.errors import CitecurveError

T = TypeVar("T")
R = TypeVar("R")
SCHEDULER = "CITECURVE_SCHEDULER"


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, with results in order. It uses the cluster that CITECURVE_SCHEDULER names, if any."""
    if address := os.environ.get(SCHEDULER):
        return _on_cluster(function, items, address)
    # JAX and NumPy release the GIL, and threads share one compilation.
    pool = joblib.Parallel(n_jobs=-1, backend="threading", return_as="generator")
    return pool(joblib.delayed(function)(item) for item in items)


def _on_cluster(function: Callable[[T], R], items: Iterable[T], address: str) -> Iterator[R]:
    try:
        from distributed import Client
    except ImportError as error:
        raise CitecurveError("A cluster needs Dask: install citecurve[cluster].") from error
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CitecurveError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        futures = [client.submit(function, item, pure=False) for item in items][::-1]
        while futures:
            yield futures.pop().result()
