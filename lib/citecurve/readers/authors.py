"""Lists of authors, or of units, as each database spells them."""

import re

import pandas as pd

from citecurve.readers import names, traits, values

INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.[ -]*|[^\W\d_](?:[ -]+|$))+")
SUFFIX = re.compile(r"(?:Jr|Sr|II|III|IV|2nd|3rd)\.?")
CUT_SHORT = re.compile(
    r"…|\.\.\.|,? \bet\.? al\b\.?|\band others$|^\[No author.*\]$|^\[?Anonymous\]?$"
)


def split_authors(lists: pd.Series) -> pd.Series:
    """Each cell as a list of names.

    A column that separates any names with semicolons does so throughout, so there
    'Garcia Marquez, Gabriel' is one person. Elsewhere commas and 'and' separate names too.
    """
    text = lists.astype("string").fillna("")
    strict = text.str.contains("[;|]").any()
    return text.astype(object).map(lambda cell: _split(CUT_SHORT.sub("", cell), strict))


def members(papers: pd.DataFrame, column: str) -> pd.Series:
    """One entry for each paper and author, or unit, indexed like `papers`.

    Names that differ only in case, accents or punctuation get one spelling. Only authors are
    split at commas and 'and', which the name of a unit may hold. Blanks have no entry.
    """
    column = traits.find_column(papers, column)
    text = papers[column].astype(object).map(values.to_text)
    of_people = re.search(r"author(?!id|it|keyword|affil)", names.key(column))
    lists = split_authors(text) if of_people else text.map(lambda cell: _split(cell, strict=True))
    found = lists.explode().dropna().astype(str)
    found = found.groupby(values.fold(found).to_numpy()).transform("first")
    return found[~found.reset_index(name="").duplicated().to_numpy()].rename(column)


def _split(cell: str, strict: bool) -> list[str]:
    if strict:
        found = re.split(r"[;|]", cell)
    else:
        parts = re.split(r",? (?:and|&) ", cell)
        found = [name for part in parts for name in _at_commas(part)]
    found = [name.strip(" ,") for name in found]
    return [name for name in found if name.lower() not in values.MISSING]


def _at_commas(text: str) -> list[str]:
    """'Doe, J., Roe, R.' and 'J Doe, R Roe' are two people, and 'van Doe, Jane' is one."""
    found: list[str] = []
    wants_given = False
    pieces = [piece.strip() for piece in text.split(",") if piece.strip()]
    for piece in pieces:
        bare_initials = piece.isupper() and (INITIALS.fullmatch(piece) or len(piece) <= 3)
        one_word = len(pieces) == 2 and " " not in piece
        if found and (wants_given or bare_initials or one_word or SUFFIX.fullmatch(piece)):
            found[-1] += f", {piece}"
            wants_given = False
        else:
            found.append(piece)
            wants_given = len(pieces) % 2 == 0 and (" " not in piece or piece[0].islower())
    return found
