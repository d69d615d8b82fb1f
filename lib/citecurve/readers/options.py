"""How to read a user's files. Every value is plain, so it can be a notebook parameter."""

import codecs
import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

from citecurve.errors import InputError
from citecurve.options import Option, check
from citecurve.readers.names import ROLES, did_you_mean

if TYPE_CHECKING:
    import pandas as pd

    from citecurve.account import Entry

FIRST_YEAR, LAST_YEAR = 1600, 2100
# The roles that a set of columns plays, which are named by a pattern such as cites_#.
PATTERNS = ("years", "ages")
# Why an option that was given may have had no use.
CANNOT_APPLY = {
    "sheet": "no file is a spreadsheet",
    "traits_sheet": "--traits names no spreadsheet",
    "encoding": "no file is text",
    "first_age": "no table counts citations by age",
    "published": "every paper has its year of publication already",
    "yearly": "no table has counts for several dates",
    "cumulative": "no table has counts for several dates",
    "subtotals": "no row is in doubt",
    "unlisted": "a list of citations has no blanks",
}


@dataclass(frozen=True)
class Options:
    """What a file cannot say for itself."""

    through: Annotated[int | None, Option("The last complete year of citations.", "YEAR")] = None
    columns: Annotated[
        Sequence[str] | Mapping[str, str],
        Option(
            "Name a column that is not recognised, as in published='Pub. yr' or years='c_#'. "
            "The name `none` leaves a role empty. "
            f"The roles are {', '.join([*ROLES, *PATTERNS])}.",
            "ROLE=NAME",
            flag="--column",
            repeated=True,
        ),
    ] = ()
    traits: Annotated[
        str | None, Option("A file with more columns, joined by DOI, title or id.", "FILE")
    ] = None
    published: Annotated[
        int | None, Option("The year of publication of papers whose file gives none.", "YEAR")
    ] = None
    unlisted: Annotated[
        str | None,
        Option("What a blank, or a year with no row, means.", choices=["zero", "unknown"]),
    ] = None
    first_age: Annotated[
        int | None,
        Option("The number that a table's ages give the year of publication.", choices=[0, 1]),
    ] = None
    yearly: Annotated[bool, Option("The counts are yearly, though they look like totals.")] = False
    cumulative: Annotated[bool, Option("The counts are running totals.")] = False
    counted: Annotated[
        str | int | datetime.date | None,
        Option("When the citations were counted, such as 2024-06-15, 2024-06 or 2024.", "DATE"),
    ] = None
    leave_out: Annotated[
        bool, Option("Go on, although much of a file, or the lower of two counts, is left out.")
    ] = False
    subtotals: Annotated[
        str | None,
        Option("What to do with rows that could be sums of others.", choices=["skip", "keep"]),
    ] = None
    sheet: Annotated[str | None, Option("The sheet of a spreadsheet.", "NAME")] = None
    traits_sheet: Annotated[
        str | None, Option("The sheet of the file that --traits names.", "NAME")
    ] = None
    encoding: Annotated[str, Option("The encoding of text files.", "NAME")] = "utf-8"
    this_year: Annotated[
        int, Option("The current year, which is never complete.", python_only=True)
    ] = datetime.date.today().year

    def __post_init__(self) -> None:
        check(Options, vars(self))
        for name in ("through", "published"):
            year = getattr(self, name)
            if year is not None and year not in range(FIRST_YEAR, self.this_year + 1):
                raise InputError(
                    f"--{name} must be a year from {FIRST_YEAR} to {self.this_year}, not {year!r}."
                )
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise InputError(f"There is no encoding {self.encoding!r}. Try cp1252.") from None
        if self.yearly and self.cumulative:
            raise InputError("Counts are either --yearly or --cumulative. Give one of the two.")
        if self.counted is not None and not self._is_past(str(self.counted)):
            raise InputError(
                f"--counted must be a past date like 2024-06-15, 2024-06 or 2024, not "
                f"{self.counted!r}."
            )
        # This refuses a role that does not exist.
        self.named()

    def _is_past(self, text: str) -> bool:
        try:
            # A year or a month stands for its first day.
            date = datetime.date.fromisoformat(f"{text}-01-01"[:10])
        except ValueError:
            return False
        return FIRST_YEAR <= date.year <= self.this_year and str(date).startswith(text[:10])

    def named(self) -> dict[str, str]:
        """The column that the user named for each role."""
        named = {}
        if isinstance(self.columns, Mapping):
            for role, name in self.columns.items():
                named[role.strip().lower()] = str(name).strip()
        else:
            for pair in [self.columns] if isinstance(self.columns, str) else self.columns:
                role, _, name = pair.partition("=")
                named[role.strip().lower()] = name.strip()
        for role, name in named.items():
            if role not in (*ROLES, *PATTERNS):
                raise InputError(
                    f"--column takes ROLE=NAME, and {role!r} is not a role. "
                    + did_you_mean(role, [*ROLES, *PATTERNS], "roles")
                )
            if not name or (role in PATTERNS and name.count("#") != 1 and name != "none"):
                example = "cites_#, with # for the number" if role in PATTERNS else "NAME"
                raise InputError(f"--column {role} needs a column's name: {role}={example}.")
        return named


@dataclass(eq=False)
class Request:
    """What the user gave beside the files, and which of the options have had a use so far.

    traits: the rows of the traits file.
    traits_account: what was left out of that file before they were matched to papers.
    """

    options: Options
    traits: "pd.DataFrame | None" = None
    traits_account: "list[Entry]" = field(default_factory=list)
    used: set[str] = field(default_factory=set)

    def use(self, option: str) -> Any:
        """An option's value, asked for at a place where it applies."""
        self.used.add(option)
        return getattr(self.options, option)

    def refuse_unused(self) -> None:
        """An option that changed nothing shows that the file was not read as the user expects."""
        for option, reason in CANNOT_APPLY.items():
            is_given = getattr(self.options, option) != getattr(Options, option)
            if is_given and option not in self.used:
                flag = option.replace("_", "-")
                raise InputError(f"--{flag} cannot apply, as {reason}. Leave it out.")
