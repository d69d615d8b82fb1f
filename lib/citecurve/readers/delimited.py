"""CSV, TSV and their relatives."""

import csv
import io
import mmap
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from citecurve.errors import InputError
from citecurve.readers import coding, header, names, values
from citecurve.readers.options import Options
from citecurve.readers.table import Table

SEPARATORS = ",\t;|"
SAMPLE_CHARACTERS = 120_000
# Also the length of the longest row.
BLOCK_BYTES = 2**21


def load(path: Path, name: str, options: Options) -> Table:
    """A text file's cells, all as text."""
    with path.open(encoding=options.encoding, newline="") as stream:
        start = stream.read(SAMPLE_CHARACTERS).removeprefix("\ufeff")
    samples = {separator: _sample(start, separator) for separator in SEPARATORS}
    headers = {separator: header.find(rows, options) for separator, rows in samples.items()}
    separator = max(SEPARATORS, key=lambda separator: headers[separator].score)
    found = headers[separator]
    body = samples[separator][found.rows :]
    labels = header.label(found.names or ["doi"], name, options)
    # Where every row ends in a separator that the header lacks, that is the table's width.
    usual = Counter(map(len, body)).most_common(1)
    width = max(len(labels), usual[0][0] if usual else 0)

    # Columns that repeat their values are stored as codes, which saves most of the memory.
    few = [len({tuple(row[n : n + 1]) for row in body}) < len(body) / 2 for n in range(width)]
    cells, odd = _parse(path, name, separator, few, options)
    cells = cells.loc[found.rows + 1 :]
    if ragged := {row: text for row, text in odd.items() if row > found.rows and text.strip()}:
        split = {row: _split(text, separator, f"{name}, row {row}") for row, text in ragged.items()}
        extra = pd.DataFrame(
            [dict(enumerate(row)) for row in split.values()], list(split), dtype=str
        )
        cells = pd.concat([cells.astype(str), extra]).sort_index().fillna("")
    for position in cells.columns[len(labels) :]:
        if (filled := ~coding.blank(cells[position])).any():
            raise InputError(
                f"{name}, row {cells.index[filled.argmax()]} has more cells than the header. "
                f"Put quotes around text that holds {separator!r}, or name every column."
            )
    cells = cells.iloc[:, : len(labels)].set_axis(labels, axis=1)
    if len(cells) and re.search(r"[\r\n]", cells.iloc[-1, -1]) and not _ends_in_quote(path):
        raise InputError(f"{name}, row {cells.index[-1]} opens a quote that is never closed.")
    if f'{separator} "' in start:
        cells = cells.astype(str).apply(_unquote)
    short = [row for row in ragged if 1 < len(split[row]) < len(labels)]
    note = f"Rows with fewer cells than the header end in blanks: {names.listing(short)}."
    sample = values.clean(pd.Series([cell for row in body for cell in row], dtype=str))
    decimal = values.decimal_mark(sample, separator)
    return Table(cells, (name,), options, decimal, escaped=True, notes=(note,) if short else ())


def _sample(text: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return [row for _, row in zip(range(header.SAMPLE_ROWS), rows, strict=False)]


def _parse(
    path: Path, name: str, separator: str, few: list[bool], options: Options
) -> tuple[pd.DataFrame, dict[int, str]]:
    """The rows that have a cell for each column, and the text of all others, both by row number."""
    odd: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd[row.number] = row.text
        return "skip"

    types = {
        str(n): coding.CODED if repeats else pa.large_string() for n, repeats in enumerate(few)
    }
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as raw:
        quoted = raw.find(b'"') >= 0

    def parse(threads: bool) -> pa.Table:
        return arrow_csv.read_csv(
            pa.input_stream(path, compression=None),
            arrow_csv.ReadOptions(
                use_threads=threads,
                block_size=BLOCK_BYTES,
                column_names=list(types),
                encoding=options.encoding,
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=None if threads else set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=types),
        )

    try:
        try:
            table = parse(threads=True)
        except pa.ArrowInvalid:
            # Uneven rows have numbers only on one thread.
            table = parse(threads=False)
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise UnicodeError from None
        raise InputError(
            f"{name} cannot be split into rows. Look for a quote that is never closed, or name "
            "its encoding with --encoding."
        ) from None
    rows = pd.RangeIndex(1, len(table) + len(odd) + 1)
    index = rows.delete(np.array(list(odd)) - 1) if odd else rows
    cells = table.to_pandas(types_mapper={coding.CODED: pd.ArrowDtype(coding.CODED)}.get)
    return cells.set_axis(index).set_axis(range(len(few)), axis=1), odd


def _split(text: str, separator: str, place: str) -> list[str]:
    try:
        lines = io.StringIO(text, newline="")
        (row,) = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    except (csv.Error, ValueError):
        raise InputError(
            f"{place} has a quote that is never closed, or one inside quoted text that is not "
            "doubled."
        ) from None
    return row


def _ends_in_quote(path: Path) -> bool:
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - 100, 0))
        return stream.read().rstrip(b"\0\r\n ").endswith(b'"')


def _unquote(column: pd.Series) -> pd.Series:
    """Arrow takes a quote after a separator and a space for part of the text."""
    quoted = column.str.fullmatch(r' +"(?:[^"]|"")*" *')
    return column.mask(quoted, column.str.strip().str.slice(1, -1).str.replace('""', '"'))
