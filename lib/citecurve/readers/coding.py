"""A column as codes into its distinct values, however it is stored."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from citecurve.readers import values

# How Arrow stores text that repeats: each block of rows has its own list of values.
CODED = pa.dictionary(pa.int32(), pa.string())
BLOCK = 2**16
Result = TypeVar("Result")


def in_threads(job: Callable[[Any], Result], blocks: Collection[Any]) -> list[Result]:
    """`job` for each block, on all cores: NumPy and Arrow let other threads run meanwhile."""
    if len(blocks) < 2:
        return list(map(job, blocks))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(job, blocks))


def factorize(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """(rows,) codes, and the text of each distinct value."""
    if chunks := _coded_chunks(cells):
        return _unify(chunks)
    cells = cells.map(values.to_text) if cells.dtype == object else cells
    codes, found = pd.factorize(cells, use_na_sentinel=False)
    if isinstance(found.dtype, pd.StringDtype):
        return codes, pd.Series(found.array).fillna("").astype(str)
    return codes, pd.Series([values.to_text(value) for value in found], dtype=str)


def spread(found: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """`found[codes]`, in blocks that stay in the processor's cache."""
    rows = np.empty(len(codes), found.dtype)
    for start in range(0, len(codes), BLOCK):
        found.take(codes[start : start + BLOCK], out=rows[start : start + BLOCK], mode="clip")
    return rows


def recode(codes: np.ndarray, text: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """The same column, after some of its distinct values may have become equal."""
    merged, found = pd.factorize(text)
    return (codes if len(found) == len(text) else merged[codes]), pd.Series(found.array)


def blank(cells: pd.Series) -> np.ndarray:
    """(rows,) True for a cell with nothing but spaces."""
    if chunks := _coded_chunks(cells):
        marks = [pc.utf8_length(pc.utf8_ltrim_whitespace(c.dictionary)).to_numpy() for c in chunks]
        return np.concatenate(
            [
                np.zeros(len(chunk), bool) if mark.all() else (mark == 0)[chunk.indices.to_numpy()]
                for chunk, mark in zip(chunks, marks, strict=True)
            ]
        )
    if cells.dtype.kind in "biufM":
        return cells.isna().to_numpy()
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).map(values.to_text).astype(str)
    return (cells.isna() | (cells == "") | cells.str.isspace()).to_numpy(dtype=bool)


def _coded_chunks(cells: pd.Series) -> list[pa.DictionaryArray]:
    if cells.dtype != pd.ArrowDtype(CODED):
        return []
    column = pa.chunked_array(pa.array(cells.array))
    return [] if column.null_count else column.chunks


def _unify(chunks: list[pa.DictionaryArray]) -> tuple[np.ndarray, pd.Series]:
    """One list for all blocks, without values that only a dropped row had, such as the header."""

    def used(chunk: pa.DictionaryArray) -> np.ndarray:
        marks = np.zeros(len(chunk.dictionary), bool)
        marks[chunk.indices.to_numpy().astype(np.intp)] = True
        return marks

    marks = in_threads(used, chunks)
    kept = [chunk.dictionary.filter(mark) for chunk, mark in zip(chunks, marks, strict=True)]
    merged = pa.concat_arrays(kept).dictionary_encode()
    numbers = merged.indices.to_numpy().astype(np.int16 if len(merged.dictionary) < 2**15 else "i4")
    first_row, first_value = (np.cumsum([0, *map(len, parts)]) for parts in (chunks, kept))
    codes = np.empty(first_row[-1], numbers.dtype)

    def fill(k: int) -> None:
        own = numbers[first_value[k] + np.cumsum(marks[k]) - 1]
        part = codes[first_row[k] : first_row[k + 1]]
        own.take(chunks[k].indices.to_numpy(), out=part, mode="clip")

    in_threads(fill, np.flatnonzero(np.diff(first_row)))
    return codes, pd.Series(merged.dictionary, dtype=str)
