"""Cells as people type them, turned into text, numbers, years and DOIs."""

import datetime
from collections.abc import Iterable
from urllib.parse import unquote

import numpy as np
import pandas as pd

MISSING = [
    *("", "na", "n/a", "n.a.", "<na>", "nan", "null", "none", "unknown", "missing"),
    *("-", "--", "–", "—", ".", "?", "#n/a", "\\n"),
]
UNDATED = ["0", "-1", "n.d.", "nd", "in press", "forthcoming", "accepted", "submitted", "preprint"]
# Spelled out, since pandas leaves \d and \S to Python's much slower matcher.
DOI = r"10\.[0-9][0-9.]*/[^ ]+"
YES = "yes y true t 1 successful success succeeded replicated reproduced ✓ ✔ ja oui sí wahr vrai"
NO = "no n false f 0 failed failure fail unsuccessful notreplicated ✗ ✘ nein non falsch faux"
SIDES = dict.fromkeys(YES.split(), "yes") | dict.fromkeys([*NO.split(), "notreproduced"], "no")
_GROUPED = r"[1-9]\d{{0,2}}(?:[{} '’]\d{{3}})+"


def to_text(value: object) -> str:
    """Any cell of a spreadsheet, JSON record or DataFrame, as it would be typed."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | np.ndarray):
        return "; ".join(map(to_text, value))
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value)


def clean(text: pd.Series) -> pd.Series:
    """Text with single plain spaces, composed accents and no control characters."""
    odd = text.str.contains(r"[^ -~]|^ | $|  ").to_numpy(dtype=bool)
    if not odd.any():
        return text
    tidy = (
        text[odd]
        .str.replace("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]", "", regex=True)
        .str.replace("[\\s\x0b\x85\xa0\u2000-\u200a\u2028\u2029\u202f\u3000]+", " ", regex=True)
        .str.normalize("NFC")
        .str.strip()
    )
    return text.mask(odd, tidy)


def is_missing(text: pd.Series, also: Iterable[str] = ()) -> np.ndarray:
    """True for a blank, and for the usual ways to write one."""
    return text.str.lower().isin([*MISSING, *also]).to_numpy(dtype=bool)


def sides(text: pd.Series) -> pd.Series:
    """'yes' or 'no' for the ways to type them, and missing for all else."""
    return text.str.lower().str.replace("[ _-]([a-z])|[.]0*$", r"\1", regex=True).map(SIDES.get)


def decimal_mark(sample: pd.Series, separator: str) -> str:
    """The decimal mark of a text file, or '' if nothing in it tells."""
    if separator == ",":
        return "."
    point, comma = (~np.isnan(_parse(sample, mark)) for mark in ".,")
    if (comma & ~point).sum() > (point & ~comma).sum():
        return ","
    return "." if (point & ~comma).any() or separator != ";" else ""


def numbers(text: pd.Series, decimal: str) -> np.ndarray:
    """Floats, and NaN for the rest. With no known decimal mark, 1.234 and 1,234 are NaN."""
    if decimal:
        return _parse(text, decimal)
    point, comma = _parse(text, "."), _parse(text, ",")
    if (np.isnan(point) != np.isnan(comma)).any():
        return point if np.isnan(point).sum() <= np.isnan(comma).sum() else comma
    return np.where(point == comma, point, np.nan)


def whole_numbers(text: pd.Series, decimal: str) -> np.ndarray:
    """Whole numbers as floats, and NaN for the rest. Here 1.234 can only be a thousand and more."""
    found = np.full(len(text), np.nan)
    for mark in decimal or ".,":
        parsed = _parse(text, mark)
        found = np.fmax(found, np.where(parsed % 1 == 0, parsed, np.nan))
    return found


def years(text: pd.Series) -> np.ndarray:
    """The year of each date. Which part is the day and which the month does not matter."""
    text = text.str.normalize("NFKC").str.replace(r"^([12])[,. ](\d{3})$", r"\1\2", regex=True)
    text = text.str.replace(r"^(\d{4})[01]\d[0-3]\d$", r"\1", regex=True)
    found = text.str.replace(r"[T ]\d\d?:\d\d.*", "", regex=True).str.findall(r"\d{4,}")
    dated = [float(runs[0]) if len(set(runs)) == 1 else np.nan for runs in found]
    return np.where(np.isnan(plain := whole_numbers(text, ".")), dated, plain)


def dates(text: pd.Series) -> np.ndarray:
    """(cells, 3) year, month and day, or NaN. 3/4/2018 needs another cell to show the order."""
    parts = text.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b")
    day_first, month_first = (parts[[0, 1]].astype(float) > 12).any()
    month, day = (parts[1], parts[0]) if day_first else (parts[0], parts[1])
    clear = (day_first != month_first) | (month == day)
    spelled = text.mask(parts[2].notna(), (parts[2] + "-" + month + "-" + day).where(clear))
    found = pd.to_datetime(spelled, format="mixed", errors="coerce", utc=True).dt
    return np.column_stack([found.year, found.month, found.day]).astype(float)


def dois(text: pd.Series) -> pd.Series:
    """The bare, lower-case DOI in each cell, whether link, `doi:` or list of ids, or else ''."""
    text = text.str.lower()
    other = ~text.str.fullmatch(DOI) | text.str.endswith((".", ",", ";"))
    if not other.any():
        return text
    rest = text[other & text.str.contains("10.", regex=False)]
    if (encoded := rest.str.contains("doi[.]org/.*%")).any():
        rest = rest.mask(encoded, rest[encoded].map(unquote))
    pattern = f"^(?:.*?(?:doi[.]org/|doi:? ?))??({DOI}).*$"
    rest = rest[rest.str.match(pattern)].str.replace(pattern, r"\1", regex=True)
    return text.mask(other, rest.str.rstrip(".,;").reindex(text.index, fill_value=""))


def fold(text: pd.Series) -> pd.Series:
    """Titles or names without case, accents, markup and punctuation, for matching."""
    bare = text.fillna("").astype(str).str.normalize("NFKD").str.casefold()
    # Python's own regular expressions, since Arrow's know no letters beyond ASCII.
    return bare.astype(object).str.replace(r"</?\w+>|[\W_]", "", regex=True).astype(str)


def _parse(text: pd.Series, decimal: str) -> np.ndarray:
    text = text.str.normalize("NFKC").str.replace("−", "-")
    grouping = "," if decimal == "." else "."
    whole = rf"(?:\d+|{_GROUPED.format(grouping)})"
    pattern = rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d{{1,2}})?"
    fits = text.str.fullmatch(pattern).to_numpy(dtype=bool)
    plain = text[fits].str.replace(f"[{grouping} '’]", "", regex=True).str.replace(",", ".")
    found = np.full(len(text), np.nan)
    found[fits] = plain.astype(float)
    return found
