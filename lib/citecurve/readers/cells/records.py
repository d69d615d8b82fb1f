"""JSON as the rows of a table, by one rule for all services.

A record can say three things of a paper: which it is, when it appeared, and how often it was cited.
The papers are the records that say the most, however deep they are nested.
"""

import functools
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from citecurve.display.words import listing
from citecurve.errors import InputError
from citecurve.readers import names, values
from citecurve.readers.cells import services
from citecurve.readers.cells.services import Record

# The roles that say each of the three things.
FACTS = (
    {"id", "doi", "title", "cited"},
    {"published", "year", "date", "citing_year"},
    {"citations", "total", "history", "citing"},
)
# A nested record, such as an author, goes by the first of these that it has.
MAIN_FIELDS = ("display_name", "full_name", "fullName", "name", "title", "value")
# Under these names, a title or a count is that of something other than the paper.
OTHER_THINGS = re.compile(r"author|journal|venue|source|institution|topic|reference|citing", re.I)
# The roles whose names can also head a list of papers.
HEADINGS = {"published", "journal", "id", "title"}
# The first title or DOI is the paper's own, and the rest are translations or versions.
ONLY_THE_FIRST = ("title", "doi", "journal")
# How many papers all pages of a list have.
SIZES = ("count", "total", "totalresults", "numfound", "hitcount")
# This has a field for every word.
ABSTRACT = "abstract_inverted_index"
NESTED = (dict, list)


@dataclass
class Rows:
    """What a file of records holds. A null, or anything else that is no record, is empty.

    counted: the date of the count, if the file gives one for all its records.
    """

    records: list[Record]
    notes: list[str] = field(default_factory=list)
    counted: str = ""


@dataclass
class Papers:
    """The likeliest papers in one part of a file, and how many of the FACTS they give."""

    rows: list[Record]
    facts: int


def from_json(text: str, name: str, named: Mapping[str, str]) -> Rows:
    """A row for each paper, with its nested fields as columns."""
    items = _decode(text, name)
    if not all(item is None or isinstance(item, NESTED) for item in items):
        raise InputError(f"{name} is JSON, but not a list of records.")
    search = _Search(name, tuple(named.items()))
    try:
        is_one_record = len(items) == 1 and text.lstrip().startswith("{")
        papers = (
            search.in_record(items[0], is_file=True) if is_one_record else search.in_list(items)
        )
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{name} is not laid out as its database writes it ({type(error).__name__}: {error}). "
            "Use the file as it was downloaded."
        ) from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a list of papers.") from None
    if any({"works_count", "counts_by_year"} <= row.keys() for row in papers.rows):
        raise services.lacks_years(name)

    notes = list(dict.fromkeys(search.notes))
    if search.stated_size > len(papers.rows):
        share = f"{len(papers.rows):,} of {search.stated_size:,} papers"
        notes.append(f"This is only one page of a longer list: {share}.")
    elif search.has_next_page:
        notes.append("This is only one page of a longer list: more papers follow.")
    return Rows(papers.rows, notes, search.counted)


def _decode(text: str, name: str) -> list[Any]:
    """The items of one JSON value, or of several in a row as in JSON Lines."""
    decoder, not_space = json.JSONDecoder(), re.compile(r"\S")
    items: list[Any] = []
    position = 0
    try:
        while start := not_space.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            items += value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}. Download it again.") from None
    return items


# Finding the papers


@dataclass
class _Search:
    """A walk through one file, which notes what the pages around the papers say."""

    name: str
    named: tuple[tuple[str, str], ...]
    notes: list[str] = field(default_factory=list)
    counted: str = ""
    stated_size: int = 0
    has_next_page: bool = False

    def roles(self, fields: Iterable[str]) -> dict[str, str]:
        return _roles(tuple(fields), self.named)

    def facts(self, fields: Iterable[str]) -> int:
        return _facts(tuple(fields), self.named)

    def in_nested(self, value: Record | list[Any]) -> Papers:
        return self.in_list(value) if isinstance(value, list) else self.in_record(value)

    def in_list(self, items: list[Any]) -> Papers:
        """Every record of a list is kept, even one that says less than the others."""
        papers, fields_of_papers = Papers([], 0), None
        for item in items:
            if not isinstance(item, NESTED):
                papers.rows.append({})
            elif isinstance(item, dict) and tuple(item) == fields_of_papers and self.is_flat(item):
                # It has the fields of the paper before it, so it is one too.
                papers.rows.append(item)
            else:
                part = self.in_nested(item)
                papers.rows += part.rows
                papers.facts = max(papers.facts, part.facts)
                fields_of_papers = tuple(item) if part.rows == [item] else None
        return papers

    def is_flat(self, record: Record) -> bool:
        nested = [key for key, value in record.items() if isinstance(value, NESTED)]
        return not record.get("error") and all(self.stays_whole(key, record[key]) for key in nested)

    def in_record(self, record: Record, is_file: bool = False) -> Papers:
        """The record itself, unless what it holds says more of papers than its own fields do."""
        if (row := services.paper(record, self.name)) is not None:
            return Papers([self.with_plain_fields(row, record)], len(FACTS))
        fields = tuple(record)
        own_facts = self.facts(fields)
        if record.get("error") and own_facts < 2:
            error = str(record["error"])[:200]
            raise InputError(f"{self.name} holds an error, not papers: {error!r}.")
        if own_facts > 1 and (records := _from_columns(record)):
            return self.in_list(records)
        # A whole file may have a title, a date and a sum of its own, but it has no DOI.
        roles = self.roles(fields).keys()
        has_title_and_year = "title" in roles and not roles.isdisjoint({"published", "year"})
        is_paper = own_facts == len(FACTS) or has_title_and_year
        if is_paper and (not is_file or "doi" in roles):
            row = self.flat_row(record)
            return Papers([row], self.facts(row))

        parts = self.parts_of(record)
        most_facts = max((part.facts for part in parts.values()), default=0)
        best = [key for key, part in parts.items() if part.facts == most_facts]
        if most_facts == len(FACTS):
            return self.unwrapped(record, parts, best)

        row = self.flat_row(record)
        holds_list = any(isinstance(record[key], list) or len(parts[key].rows) != 1 for key in best)
        is_page = most_facts > own_facts or (not own_facts and holds_list)
        if is_page and (holds_list or self.facts(row) <= most_facts):
            return self.unwrapped(record, parts, best)
        return Papers([row], self.facts(row))

    def parts_of(self, record: Record) -> dict[str, Papers]:
        """The likeliest papers under each key.

        What stands under a role's name, such as `authors` or `citations`, describes the record.
        But `published` or `journal` may head a list of whole papers, beside `preprints`.
        """
        parts = {}
        for key, value in record.items():
            if not isinstance(value, NESTED) or key == ABSTRACT:
                continue
            roles = self.roles([key]).keys()
            if not roles:
                parts[key] = self.in_nested(value)
            elif isinstance(value, list) and roles <= HEADINGS:
                part = self.in_list(value)
                if part.facts == len(FACTS):
                    parts[key] = part
        return parts

    def unwrapped(self, page: Record, parts: dict[str, Papers], best: list[str]) -> Papers:
        """The papers under a page's `best` keys."""
        first = page[best[0]]
        if isinstance(first, dict):
            # Among records that are keyed by id, one may lack its year or its count.
            best = [key for key in parts if key in best or _are_alike(page[key], first)]
        for key, part in parts.items():
            is_other_list = key not in best and isinstance(page[key], list) and part.facts >= 2
            if is_other_list and "title" in self.roles(part.rows[0]):
                self.notes.append(f"The list {key!r} is not read: it lacks years or counts.")

        lists = [key for key in best if isinstance(page[key], list) and parts[key].rows]
        if len(lists) > 1:
            self.notes.append(f"Read as one list: {listing(map(repr, lists), most=5)}.")
        rows: list[Record] = []
        for key in best:
            if key in lists and len(lists) > 1:
                rows += [row | {"list": key} if row else row for row in parts[key].rows]
            elif key in lists or len(parts[key].rows) != 1:
                rows += parts[key].rows
            elif len(best) > 1:
                rows.append({"key": key} | parts[key].rows[0])
            else:
                rows.append(self.with_plain_fields(parts[key].rows[0], page))
        self.read_page(page, is_of_list=bool(lists) or len(rows) > 1)
        return Papers(rows, max(parts[key].facts for key in best))

    def read_page(self, page: Record, is_of_list: bool) -> None:
        """What a page says of its whole list: how long it is, and when it was counted."""
        meta = page["meta"] if isinstance(page.get("meta"), dict) else {}
        for key, value in (page | meta).items():
            if names.key(key.rpartition(":")[2]) in SIZES and str(value).isdecimal():
                self.stated_size = max(self.stated_size, int(value))
            is_date = key in ("updated", "last_updated") or "counted" in self.roles([key])
            # Around one paper, it is only the day on which that record was last edited.
            if is_date and is_of_list and isinstance(value, str):
                self.counted = max(self.counted, values.iso_date(values.dates([value])[0]))
        self.has_next_page = bool(page.get("next"))

    # A record as a flat row

    def with_plain_fields(self, row: Record, record: Record) -> Record:
        """A row with those plain fields of its record that tell something new."""
        plain = [key for key, value in record.items() if not isinstance(value, NESTED)]
        return row | {key: record[key] for key in _new_fields(tuple(row), tuple(plain), self.named)}

    def flat_row(self, record: Record) -> Record:
        """A nested field is called by its path, unless it fills a role that is still free."""
        row = self.flatten(record)
        if row.keys() <= record.keys():
            return row
        nested = [path for path in row if "." in path and path not in record]
        for path in sorted(nested, key=lambda path: path.count(".")):
            parents, _, last = path.rpartition(".")
            for role in self.roles([last]):
                is_free = self.roles(row).keys().isdisjoint(_same_fact(role))
                in_list = isinstance(record.get(path.partition(".")[0]), list)
                is_of_paper = not in_list and not OTHER_THINGS.search(parents)
                # A source's name and year of publication are the paper's too.
                if is_free and (is_of_paper or role == "journal" or path.startswith("source.pub")):
                    row[last] = row.pop(path)
        return row

    def flatten(self, record: Record) -> Record:
        """{'a': {'b': 1}} as {'a.b': 1}. A list of records gives a list for each of its fields."""
        row: Record = {}
        for key, value in zip(_unprefixed(tuple(record)), record.values(), strict=True):
            if not isinstance(value, NESTED) or self.stays_whole(key, value):
                row[key] = value
            elif key != ABSTRACT:
                row |= self.flatten_field(key, value)
        return row

    def stays_whole(self, key: str, value: Record | list[Any]) -> bool:
        """Whether a nested value fits in one cell: a history, or a plain list such as of names."""
        roles = _roles((key,), self.named).keys()
        is_plain_list = type(value) is list and bool(value) and dict not in map(type, value)
        return "history" in roles or (is_plain_list and roles.isdisjoint(ONLY_THE_FIRST))

    def flatten_field(self, key: str, value: Record | list[Any]) -> Record:
        roles = self.roles([key]).keys()
        if isinstance(value, dict):
            inner = {f"{key}.{path}": cell for path, cell in self.flatten(value).items()}
            main = _main_field(value) if roles else ""
            return {key: inner.pop(f"{key}.{main}")} | inner if main else inner

        if value and isinstance(value[0], dict) and (history := self.history(value)):
            return {"citations_by_year": history}
        items = value if roles.isdisjoint(ONLY_THE_FIRST) else value[:1]
        columns: dict[str, list[Any]] = {}
        for item in items:
            if not isinstance(item, dict):
                columns.setdefault(key, []).append(item)
            elif main := _main_field(item):
                columns.setdefault(key, []).append(item[main])
            else:
                for path, cell in self.flatten(item).items():
                    columns.setdefault(f"{key}.{path}", []).append(cell)
        return columns

    def history(self, items: list[Any]) -> Record:
        """[{'year': 2019, 'count': 4}] as {'2019': 4}. It is empty for any other list."""
        counts = {}
        for item in items:
            roles = self.roles(item) if isinstance(item, dict) and len(item) == 2 else {}
            if roles.keys() != {"year", "citations"} or str(item[roles["year"]]) in counts:
                return {}
            counts[str(item[roles["year"]])] = item[roles["citations"]]
        return counts


@functools.lru_cache(4096)
def _roles(fields: tuple[str, ...], named: tuple[tuple[str, str], ...]) -> dict[str, str]:
    """Most records of a file have the same fields, so each set is looked at once."""
    return names.roles(fields, dict(named))


@functools.lru_cache(4096)
def _unprefixed(fields: tuple[str, ...]) -> list[str]:
    """Scopus puts a prefix before its names, as in dc:title."""
    return [key.removeprefix("dc:").removeprefix("prism:") for key in fields]


@functools.lru_cache(4096)
def _facts(fields: tuple[str, ...], named: tuple[tuple[str, str], ...]) -> int:
    return sum(not fact.isdisjoint(_roles(fields, named)) for fact in FACTS)


@functools.lru_cache(4096)
def _new_fields(
    columns: tuple[str, ...], fields: tuple[str, ...], named: tuple[tuple[str, str], ...]
) -> list[str]:
    """The fields that take neither the name nor the role of a column."""
    taken = {other for role in _roles(columns, named) for other in _same_fact(role)}
    return [key for key in fields if key not in columns and taken.isdisjoint(_roles((key,), named))]


def _same_fact(role: str) -> set[str]:
    """A year and a date say the same, and so do two counts. A title is not a DOI."""
    for roles in ({"published", "year", "date"}, {"citations", "total"}):
        if role in roles:
            return roles
    return {role}


def _from_columns(table: Record) -> list[Record]:
    """The records of a table that was saved column by column, as pandas does, or else none."""
    if not {dict, list}.issuperset(map(type, table.values())):
        return []
    columns = {
        name: dict(enumerate(cells)) if isinstance(cells, list) else cells
        for name, cells in table.items()
    }
    first, *others = columns.values()
    if any(column.keys() != first.keys() for column in others):
        return []
    return [{name: column[row] for name, column in columns.items()} for row in first]


def _main_field(record: Record) -> str:
    return next((key for key in MAIN_FIELDS if isinstance(record.get(key), str | int)), "")


def _are_alike(one: object, other: Record) -> bool:
    return isinstance(one, dict) and len(one.keys() & other.keys()) >= len(other) / 3
