"""A column as codes into its distinct values, however it is stored."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from citecurve.readers import values

# How Arrow stores text that repeats: each block of rows has its own list of values.
CODED = pa.dictionary(pa.int32(), pa.string())
BLOCK = 2**16


def factorize(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """(rows,) codes, and the text of each distinct value."""
    if chunks := _coded_chunks(cells):
        return _unify(chunks, len(cells))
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


def _unify(chunks: list[pa.DictionaryArray], rows: int) -> tuple[np.ndarray, pd.Series]:
    """One list for all blocks, without values that only a dropped row had, such as the header."""
    lists = []
    for chunk in chunks:
        used = np.zeros(len(chunk.dictionary), bool)
        used[chunk.indices.to_numpy().astype(np.intp)] = True
        lists.append((chunk.dictionary.filter(used), np.cumsum(used) - 1))
    merged = pa.concat_arrays([text for text, _ in lists]).dictionary_encode()
    numbers = merged.indices.to_numpy().astype(np.int16 if len(merged.dictionary) < 2**15 else "i4")
    codes = np.empty(rows, numbers.dtype)
    row = value = 0
    for chunk, (text, position) in zip(chunks, lists, strict=True):
        if len(chunk):
            part = codes[row : row + len(chunk)]
            numbers[value + position].take(chunk.indices.to_numpy(), out=part, mode="clip")
        row, value = row + len(chunk), value + len(text)
    return codes, pd.Series(merged.dictionary, dtype=str)
