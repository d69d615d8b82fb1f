"""A column of numbers as people type them: 1,234.5, 54%, $2,166 or 14 March 2019."""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from math import isnan, nan
from typing import NamedTuple

import numpy as np

from citecurve.readers import values

# Each currency's sign, by its code.
CURRENCIES = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_UNIT = r"%|[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|JPY|INR|CHF|CAD|AUD|CNY|RMB|SEK|NOK|DKK|PLN|BRL"
WITH_UNIT = re.compile(rf"([+\-−]?)(?:({_UNIT}) ?(.+)|(.+?) ?({_UNIT}))")
# After a sum of money, as in £41k.
POWERS_OF_TEN = {"k": 3, "m": 6, "bn": 9}
_MONTH = rf"(?:{'|'.join(values.MONTHS)})[a-z]{{0,6}}\.?"
_DATES = (
    r"\d{4}[-/](?:0[1-9]|1[0-2])",  # 2019-03
    r"\d{4}([-/.])\d\d?\1\d\d?",  # 2019-03-14
    r"\d\d?([-/.])\d\d?\2(?:\d\d){1,2}",  # 3/14/2019
    rf"(?:\d\d?\.?[- ]?)?{_MONTH}[- ]?(?:\d\d?,? )?(?:\d\d){{1,2}}",  # 14 March 2019
)
DATE = re.compile(rf"(?:{'|'.join(_DATES)})(?:[T ]\d\d?:\d\d.*)?", re.IGNORECASE)


class Numbers(NamedTuple):
    """Each cell's number, or NaN. `problem` says what is wrong with a cell that has none."""

    values: dict[str, float]
    unit: str
    problem: str


def is_number(cell: str) -> bool:
    """Whether a cell looks like a plain number, clear or not."""
    has_only_digits = re.fullmatch(r"[+-]?[\d.,]+(?:[eE][+-]?\d+)?", cell)
    return bool(has_only_digits) or not isnan(values.number(cell, ""))


def is_quantity(cell: str) -> bool:
    """Whether a cell looks like a number, a percentage, a sum of money or a date."""
    digits, _ = _split_unit(cell)
    return is_number(digits) or bool(DATE.fullmatch(cell))


def read(cells: Sequence[str], decimal: str) -> Numbers:
    """The distinct cells of one column. `decimal` is the decimal mark, or '' if it is unknown."""
    if sum(bool(DATE.fullmatch(cell)) for cell in cells) > len(cells) / 2:
        return _read_dates(cells)

    digits, units = zip(*map(_split_unit, cells), strict=True)
    unit, _ = Counter(filter(None, units)).most_common(1)[0] if any(units) else ("", 0)
    decimal = decimal or values.decimal_mark(digits, "")
    numbers = {}
    for cell, its_digits, its_unit in zip(cells, digits, units, strict=True):
        number = values.number(its_digits, decimal)
        if isnan(number) and not decimal and unit not in ("", "%"):
            # No price has three decimals, so $2,166 and 2.166 € are in the thousands.
            number = values.whole(its_digits, "")
        # Beside 54%, a bare 0.5 may be 0.5% or 50%.
        is_on_scale = its_unit == unit or number == 0 or (not its_unit and unit != "%")
        numbers[cell] = number if is_on_scale else nan

    example = f"54.5{unit}" if unit == "%" else f"{unit}1234.5"
    problem = f"is not a clear number. Write every one like {example}, or leave the cell empty"
    return Numbers(numbers, "percentage points" if unit == "%" else unit, problem)


def _split_unit(cell: str) -> tuple[str, str]:
    """'-$5k' as ('-5e3', '$'). The unit of a plain number is ''."""
    # Accountants write a loss in brackets.
    text = re.sub(r"^\((.+)\)$", r"-\1", unicodedata.normalize("NFKC", cell))
    if not (match := WITH_UNIT.fullmatch(text)):
        return cell, ""
    sign, unit_before, digits_after, digits_before, unit_after = match.groups()
    unit, digits = unit_before or unit_after, digits_after or digits_before
    digits = re.sub(r"(?i) ?(k|m|bn)$", lambda word: f"e{POWERS_OF_TEN[word[1].lower()]}", digits)
    return sign + digits, CURRENCIES.get(unit, unit)


def _read_dates(cells: Sequence[str]) -> Numbers:
    """Dates as years with fractions. A month, or a bare year, stands for its middle."""
    whole_dates = values.with_centuries(cells, datetime.date.today().year)
    years, months, days = values.dates(whole_dates).T
    numbers = years + (months - 1) / 12 + (np.nan_to_num(days, nan=15) - 1) / 365.25
    is_bare_year = [bool(re.fullmatch(r"\d{4}", cell)) for cell in cells]
    numbers = np.where(is_bare_year, years + 0.5, numbers)
    problem = "is not a clear date. Write every one like 2018-06-30, or leave the cell empty"
    return Numbers(dict(zip(cells, numbers, strict=True)), "years", problem)
