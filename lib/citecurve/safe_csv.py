"""CSV in which users' text stays text when a spreadsheet opens it."""

from pathlib import Path
from typing import BinaryIO

import pandas as pd

from citecurve.files import replacing

# Text that already starts with the mark gets another, so that `unescape` is exact.
FORMULA = r"'*[=+\-@\t\r]"
NUMBER = r"[+-]?\d+(?:\.\d+)?"


def escape(text: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    risky = text.str.match(FORMULA, na=False) & ~text.str.fullmatch(NUMBER, na=False)
    return text.mask(risky, "'" + text)


def unescape(text: pd.Series) -> pd.Series:
    """Undo `escape`."""
    if not text.str.startswith("'", na=False).any():
        return text
    return text.mask(text.str.match("'" + FORMULA, na=False), text.str.slice(1))


def write(table: pd.DataFrame, target: Path | BinaryIO, digits: int | None = None) -> None:
    """Write a table as UTF-8, without its index. A path is replaced whole or not at all."""
    if isinstance(target, Path):
        with replacing(target) as scratch, scratch.open("wb") as stream:
            write(table, stream, digits)
        return
    safe = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = escape(table[name].astype("string"))
    safe.columns = pd.Index(escape(table.columns.to_series().astype("string")))
    safe.to_csv(
        target,
        index=False,
        encoding="utf-8",
        lineterminator="\n",
        float_format=f"%.{digits}g" if digits else None,
    )
