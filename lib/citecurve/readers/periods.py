"""The columns of a wide table: one for each calendar year, or for each age."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from citecurve.readers.names import key

_COUNT = "(?:n|num)?(?:citations?|cites?|cits?|cited|timescited|citedby|tc|c)?(?:counts?)?"
# R puts an X before a name that is a number.
YEARS = re.compile(rf"x?{_COUNT}(?:in|year|yr|y)?(?P<number>(?:1[6-9]|20)\d\d){_COUNT}")
AGES = re.compile(
    rf"x?{_COUNT}(?:at|in)?(?:age|year|yr|y|t)?(?P<number>\d{{1,3}})"
    rf"(?:years?(?:later|after)?)?{_COUNT}"
)
BEFORE = re.compile(r"(?:<|before|pre)\d{4}|previousyears")
AFTER = re.compile(r"(?:>|after|post)\d{4}|followingyears")


def families(columns: Iterable[str], kind: str, named: Mapping[str, str]) -> list[dict[str, int]]:
    """Each set of like-named columns that count citations by `kind`, 'years' or 'ages'."""
    if kind in named:
        pattern = re.compile(r"(?P<number>\d+)".join(map(re.escape, key(named[kind]).split("#"))))
    elif "years" in named or "ages" in named:
        return []
    else:
        pattern = YEARS if kind == "years" else AGES
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for column in columns:
        name = key(re.sub(r"(?<=\d)\.0+$|(?<=\d{4})-01-01$", "", column))
        if match := pattern.fullmatch(name):
            sign = -1 if kind == "ages" and re.search(r"(?:^|[\s_])-\d", column) else 1
            found[name.replace(match["number"], "#")][column] = sign * int(match["number"])
    least = 1 if kind == "years" or kind in named else 2
    return [family for family in found.values() if len(family) >= least]


def has_run(cells: Iterable[str]) -> bool:
    """Whether a row names consecutive years, as only a header does."""
    for family in families(cells, "years", {}):
        years = list(family.values())
        if len(years) > 1 and max(years) - min(years) == len(years) - 1:
            return True
    return False
