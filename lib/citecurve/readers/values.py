"""One cell as people type it, turned into text, a number, a date or a DOI."""

import datetime
import functools
import html
import re
import unicodedata
from collections.abc import Sequence
from itertools import takewhile
from math import isfinite, isnan, nan
from urllib.parse import unquote

import numpy as np
import pandas as pd

from citecurve.readers.options import FIRST_YEAR, LAST_YEAR

MISSING = {
    *("", "na", "n/a", "n.a.", "<na>", "nan", "null", "none", "unknown", "missing"),
    *("-", "--", "–", "—", ".", "?", "#n/a", "\\n"),
}
UNDATED = {"0", "-1", "n.d.", "nd", "in press", "forthcoming", "accepted", "submitted", "preprint"}
DOI = re.compile(r"10\.\d[\d.]*/\S+")
YES = "yes y true t 1 successful success succeeded replicated reproduced ✓ ✔"
NO = "no n false f 0 failed failure fail unsuccessful notreplicated notreproduced ✗ ✘"
SIDES = dict.fromkeys(YES.split(), "yes") | dict.fromkeys(NO.split(), "no")
# These mean other things too, so they are yes and no only in a column with nothing else.
PAIRS = [("+", "-"), ("+", "−"), ("+", "–"), ("ja", "nein"), ("oui", "non"), ("sí", "no")]
PAIRS += [("wahr", "falsch"), ("vrai", "faux")]
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
# A date like 3/4/2018, in which either of the first two parts may be the day.
SLASHED = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d{4}\b")
# A date like 3/14/19, 14-Mar-19 or Mar-19, with its year in the last two digits.
_SHORT_YEAR = re.compile(
    r"(?:(\d\d?)([-/.])(\d\d?)\2|\d\d?[- ][A-Za-z]{3,9}[- ]|[A-Za-z]{3}-)(\d\d)(?= \d\d?:|$)"
)
_ENTITY = re.compile(r"&#?\w+;")
_TAG = re.compile(r"""</?([a-zA-Z][\w:-]*)(?:\s+[\w:-]+=(?:"[^"]*"|'[^']*'|[^\s<>]+))*\s*/?>""")
# A terminal's colours, control characters, zero-width spaces and byte-order marks.
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")


def to_text(value: object) -> str:
    """Any cell of a spreadsheet, JSON record or DataFrame, as it would be typed."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if isinstance(value, list | tuple | np.ndarray):
        return "; ".join(map(to_text, value))
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value)


def clean(value: object) -> str:
    """A cell's text with single plain spaces, composed accents and no control characters."""
    text = to_text(value)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def without_markup(title: str) -> str:
    """'Ca<sup>2+</sup> &amp; K' as 'Ca2+ & K'. The signs in 'p<0.05' and 'List<T>' stay."""
    if "<" not in title and "&" not in title:
        return title
    # Some databases escape their markup, and then escape it again.
    while (plain := _ENTITY.sub(lambda entity: html.unescape(entity[0]), title)) != title:
        title = plain

    title = re.sub(r"<!\[CDATA\[(.*?)\]\]>", r"\1", title)

    def replacement(tag: re.Match[str]) -> str:
        if tag[1].lower() == "br":
            return " "
        is_closed = tag[0].endswith("/>") or f"</{tag[1].lower()}>" in title.lower()
        return "" if is_closed else tag[0]

    return clean(_TAG.sub(replacement, title))


def is_missing(text: str) -> bool:
    """True for a blank, and for the usual ways to write one. Na is a surname, and sodium."""
    return text.lower() in MISSING and text != "Na"


def side(text: str) -> str | None:
    """'yes' or 'no' for the ways to type them."""
    return SIDES.get(re.sub(r"[ _-](?=[a-z])|\.0*$", "", text.lower()))


def sides(text: pd.Series) -> pd.Series:
    """A column as 'yes' and 'no', and missing for all else."""
    words = text.dropna().unique()
    lower_case = {word.lower() for word in words}
    for yes, no in PAIRS:
        if lower_case <= {yes, no}:
            return text.map({word: "yes" if word.lower() == yes else "no" for word in words})
    return text.map({word: side(word) for word in words})


def meaning(text: str) -> str:
    """What two cells share if they differ only in case, or in how they spell yes, no or 1.50."""
    if yes_or_no := side(text):
        return yes_or_no
    as_number = number(text, ".")
    return text.casefold() if isnan(as_number) else repr(as_number)


def decimal_mark(cells: Sequence[str], separator: str) -> str:
    """The decimal mark that these cells show, or '' if nothing tells."""
    if separator == ",":
        return "."
    with_point = sum(not isnan(number(cell, ".")) for cell in cells)
    with_comma = sum(not isnan(number(cell, ",")) for cell in cells)
    if with_point != with_comma:
        return "." if with_point > with_comma else ","
    return "." if separator in ("\t", "|") else ""


def number(text: str, decimal: str) -> float:
    """A float, or NaN. With no known decimal mark, 1.234 and 1,234 are NaN."""
    if not decimal:
        with_point, with_comma = number(text, "."), number(text, ",")
        if isnan(with_point):
            return with_comma
        return with_point if isnan(with_comma) or with_point == with_comma else nan
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if not _number_pattern(decimal).fullmatch(text):
        return nan
    without_grouping = re.sub(rf"[^\deE+\-{decimal}]", "", text)
    return float(without_grouping.replace(",", "."))


def whole(text: str, decimal: str) -> float:
    """A whole number, or NaN. Here 1.234 can only be a thousand and more."""
    readings = [number(text, mark) for mark in decimal or ".,"]
    return max((reading for reading in readings if reading % 1 == 0), default=nan)


def year(text: str) -> float:
    """The year of a date, or NaN. Which part is the day and which the month does not matter."""
    text = unicodedata.normalize("NFKC", text)
    text = re.sub(r"^([12])[,. ](\d{3})$", r"\1\2", text)  # 2,018
    text = re.sub(r"^(\d{4})[01]\d[0-3]\d$", r"\1", text)  # 20180630
    if not isnan(as_number := whole(text, ".")):
        return as_number
    long_numbers = set(re.findall(r"\d{4,}", _without_time(text)))
    return float(long_numbers.pop()) if len(long_numbers) == 1 else nan


def with_centuries(cells: Sequence[str], this_year: int) -> list[str]:
    """A column with 3/14/19 as 3/14/2019. If each such date could begin with its year, none is."""
    matches = [_SHORT_YEAR.match(cell) for cell in cells]
    latest = (this_year + 1) % 100

    def could_begin_with_year(match: re.Match[str]) -> bool:
        first, _, month, last = match.groups()
        is_date = first and len(first) == 2 and int(month) <= 12 and 1 <= int(last) <= 31
        return bool(is_date) and not latest < int(first) <= 31

    if all(could_begin_with_year(match) for match in matches if match):
        return list(cells)
    whole_dates = list(cells)
    for row, match in enumerate(matches):
        if match:
            century = "20" if int(match[4]) <= latest else "19"
            whole_dates[row] = cells[row][: match.start(4)] + century + match[4]
    return whole_dates


def dates(cells: Sequence[str]) -> np.ndarray:
    """(cells, 3) year, month and day, or NaN. 3/4/2018 needs another cell to show the order."""
    slashed = [SLASHED.match(cell) for cell in cells]
    day_first = any(int(match[1]) > 12 for match in slashed if match)
    month_first = any(int(match[2]) > 12 for match in slashed if match)
    order_is_clear = day_first != month_first

    parsed = np.full((len(cells), 3), nan)
    years, months, days = parsed.T
    for row, (cell, match) in enumerate(zip(cells, slashed, strict=True)):
        years[row] = year(cell)
        if match and (order_is_clear or int(match[1]) == int(match[2])):
            months[row], days[row] = match.group(2, 1) if day_first else match.group(1, 2)
        else:
            months[row], days[row] = month_and_day(_without_time(cell).lower())
    parsed[(years < FIRST_YEAR) | (years > LAST_YEAR)] = nan
    no_month = ~((months >= 1) & (months <= 12))
    months[no_month] = days[no_month] = nan
    return parsed


def month_and_day(text: str) -> tuple[float, float]:
    """Of a date like 2018-06-30 or 30 june 2018."""
    if iso := re.fullmatch(r"\d{4}[-/.]?(\d\d?)(?:[-/.]?(\d\d?))?", text):
        return float(iso[1]), float(iso[2] or nan)
    if name := re.search(rf"\b({'|'.join(MONTHS)})[a-z]*", text):
        day = re.search(r"\b\d\d?\b", text)
        return MONTHS.index(name[1]) + 1, float(day[0]) if day else nan
    return nan, nan


def iso_date(parts: Sequence[float]) -> str:
    """A year, month and day as 2024-06-15, cut short where they are unknown."""
    return "-".join(f"{part:02.0f}" for part in takewhile(isfinite, parts))


def doi(text: str) -> str:
    """The bare, lower-case DOI in a cell, whether link, `doi:` or list of ids, or else ''."""
    if "10." not in text:
        return ""
    text = text.lower()
    if "%" in text and ("doi.org/" in text or text.startswith("http")):
        text = unquote(text)
    # A publisher's link has more of its path after the DOI.
    if link := re.match(r"https?://(?!\S*doi\.org/)\S*?/(10\.\d{4,}/[^\s?#]+)", text):
        return re.sub(r"(?:/full|/abstract|[/.]pdf)$", "", link[1])
    if bare := DOI.match(text):
        return bare[0].rstrip(".,;")
    if prefixed := re.search(rf"(?:doi\.org/|doi:? ?)({DOI.pattern})", text):
        return prefixed[1].rstrip(".,;")
    return ""


def fold(text: str) -> str:
    """A title without case, accents, markup and punctuation, for matching."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", without_markup(text)).casefold())


def _without_time(text: str) -> str:
    return re.sub(r"[T ]\d\d?:\d\d.*", "", text)


@functools.cache
def _number_pattern(decimal: str) -> re.Pattern[str]:
    grouping = "," if decimal == "." else "."
    digits = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+)"
    return re.compile(rf"[+-]?(?:{digits}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d\d?)?")
