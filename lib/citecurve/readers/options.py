"""How to read a user's files. Every value is plain, so it can be a notebook parameter."""

import codecs
import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from citecurve.errors import InputError
from citecurve.readers.names import ROLES, suggestion

FIRST_YEAR = 1600
PATTERNS = ("years", "ages")


@dataclass(frozen=True)
class Options:
    """What a file cannot say for itself.

    through: the last complete year of citations.
    columns: "ROLE=NAME" for each column that is not recognised, or a mapping of the same.
    traits: a second file, whose columns are joined to the papers.
    published: the year of publication of every paper that has none.
    unlisted: "zero" or "unknown", for the years before and after a paper's rows in a long table.
    first_age: the number, 0 or 1, that a wide table's columns give the year of publication.
    yearly: the counts are yearly, however much they look like running totals.
    sheet, encoding: of spreadsheets and of text files.
    this_year: the current year, which is never complete.
    """

    through: int | None = None
    columns: Sequence[str] | Mapping[str, str] = ()
    traits: str | None = None
    published: int | None = None
    unlisted: str | None = None
    first_age: int | None = None
    yearly: bool = False
    sheet: str | None = None
    encoding: str = "utf-8"
    this_year: int = field(default_factory=lambda: datetime.date.today().year)

    def __post_init__(self) -> None:
        for name in ("through", "published"):
            year = getattr(self, name)
            if year is not None and year not in range(FIRST_YEAR, self.this_year + 1):
                raise InputError(
                    f"--{name} must be a year from {FIRST_YEAR} to {self.this_year}, not {year!r}."
                )
        if self.unlisted not in (None, "", "zero", "unknown"):
            raise InputError(f"--unlisted must be zero or unknown, not {self.unlisted!r}.")
        if self.first_age not in (None, 0, 1):
            raise InputError(f"--first-age must be 0 or 1, not {self.first_age!r}.")
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise InputError(f"There is no encoding {self.encoding!r}. Try cp1252.") from None
        self.named()

    def named(self) -> dict[str, str]:
        """The column that the user named for each role."""
        if isinstance(self.columns, Mapping):
            pairs = [(role, str(name)) for role, name in self.columns.items()]
        else:
            given = [self.columns] if isinstance(self.columns, str) else self.columns
            pairs = [pair.partition("=")[::2] for pair in given]
        named = {role.strip().lower(): name.strip() for role, name in pairs}
        for role, name in named.items():
            if role not in (*ROLES, *PATTERNS):
                raise InputError(
                    f"--column takes ROLE=NAME, and {role!r} is not a role. "
                    + suggestion(role, [*ROLES, *PATTERNS], "roles")
                )
            if not name or (role in PATTERNS and name.count("#") != 1):
                example = "cites_#, with # for the number" if role in PATTERNS else "NAME"
                raise InputError(f"--column {role} needs a column's name: {role}={example}.")
        return named
