"""Scopus's and Web of Science's bibliographies as rows: RIS, BibTeX and tagged plain text."""

import functools
import re
from collections.abc import Callable

from citecurve.errors import InputError
from citecurve.readers import names, values
from citecurve.readers.cells.records import Rows
from citecurve.readers.cells.services import Record

# Web of Science's tags that belong to the file, and those that have one item on each line.
FILE_TAGS = ("FN", "VR", "EF")
LIST_TAGS = ("AU", "AF", "C1", "CR")
# Each column's fields, best first, as rispy names those of RIS.
RIS_FIELDS = {
    "paper_id": ["accession_number"],
    "published": ["year", "publication_year"],
    "doi": ["doi"],
    "title": ["title", "primary_title"],
    "authors": ["authors", "first_authors"],
    "journal": ["secondary_title", "journal_name", "alternate_title3"],
    "type": ["type_of_work"],
    "month": ["date"],
    "issue": ["number"],
    "page_start": ["start_page"],
}
BIBTEX_FIELDS = {
    "paper_id": ["unique-id"],
    "published": ["year", "date"],
    "doi": ["doi"],
    "title": ["title"],
    "authors": ["author"],
    "journal": ["journal", "journaltitle", "booktitle"],
    "type": ["document_type", "type"],
    "month": ["month"],
    "issue": ["number"],
    "references": ["number-of-cited-references"],
    "total_citations": ["times-cited"],
    "counted": ["da"],
}
EXPORT_DATE = re.compile(r"(?i)export date: *([^;\n]+)")
# Neither format has a field for a count, so the databases write it in a note, or in a link.
IN_NOTES = {
    "paper_id": re.compile(r"eid=(2-s2\.0-\d+)"),
    "total_citations": re.compile(
        r"(?i)(?:cited by|times cited(?: in [a-z ]+)?)(?: \(since \d+\))?[ :]*(\d+(?:,\d{3})*)"
        # Publish or Perish and Zotero put the number first.
        r"|^(\d+) cit(?:es|ations)\b"
    ),
    "references": re.compile(r"Cited Reference Count: *(\d+)"),
    "counted": EXPORT_DATE,
    "open_access": re.compile(r"(All Open Access)"),
}


def from_tags(text: str, name: str) -> Rows:
    """Web of Science's plain text: a line starts with a tag, or goes on with the one above."""
    rows: list[Record] = []
    row: Record = {}
    tag = ""
    for line in text.split("\n"):
        if line.startswith("ER"):
            rows.append(row)
            row = {}
        elif re.match(r"[A-Z][A-Z\d]\s", line) and line[:2] not in FILE_TAGS:
            tag = line[:2]
            row[tag] = line[3:]
        elif line[:1].isspace() and tag in row:
            separator = "; " if tag in LIST_TAGS else " "
            row[tag] += separator + line.strip()
    if row:
        raise _breaks_off(name)
    return Rows(rows)


def from_ris(text: str, name: str) -> Rows:
    import rispy

    entries = rispy.loads(text, skip_unknown_tags=True)
    # The parser passes over a record that has no end.
    if len(entries) != len(re.findall(r"(?m)^\s*TY  -", text)):
        raise _breaks_off(name)
    for entry in entries:
        if entry.get("accession_number", "").startswith("WOS:") and "custom6" in entry:
            entry["early_access_date"] = entry.pop("custom6")
    return Rows(_rows(entries, RIS_FIELDS))


def from_bibtex(text: str, name: str) -> Rows:
    import bibtexparser
    from bibtexparser.model import Entry, ParsingFailedBlock
    from pylatexenc.latex2text import LatexNodes2Text

    to_text = LatexNodes2Text().latex_to_text
    entries = []
    for block in bibtexparser.parse_string(text).blocks:
        entry: object = block
        # Scopus repeats keys and fields, which BibTeX forbids. Such an entry is whole all the same.
        while isinstance(entry, ParsingFailedBlock):
            entry = entry.ignore_error_block
        if entry is None:
            raise InputError(
                f"{name}, line {(block.start_line or 0) + 1}: this entry is no valid BibTeX. Look "
                "for a brace that is not closed, or export the list as CSV."
            )
        if isinstance(entry, Entry):
            fields = {field.key.lower(): str(field.value) for field in entry.fields}
            entries.append(_without_latex(fields, to_text))

    # Scopus dates its export above the first entry.
    stated = EXPORT_DATE.search(text.partition("@")[0])
    counted = values.iso_date(values.dates([stated[1].strip()])[0]) if stated else ""
    return Rows(_rows(entries, BIBTEX_FIELDS), counted=counted)


def _without_latex(fields: dict[str, str], to_text: Callable[[str], str]) -> Record:
    plain = {}
    for key, text in fields.items():
        text = " ".join(text.split())
        if key == "author":
            # An "and" within braces is part of a name, unless they enclose the whole list.
            text = re.sub(r"^\{+([^{}]* and [^{}]*,[^{}]*)\}+$", r"\1", text)
            text = re.sub(r" and (?![^{]*\})", "; ", text).replace("; others", "; et al.")
        if key in ("title", "author", "journal", "booktitle") and "\\" in text:
            # Scopus leaves % and & bare, where LaTeX would take the rest for a comment.
            plain[key] = to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", text))
        else:
            plain[key] = re.sub(r"[{}]|\\+(?=[_%&#$])", "", text).strip('"')
    return plain


def _rows(entries: list[Record], fields: dict[str, list[str]]) -> list[Record]:
    """The entries under the usual names of columns. Their other fields keep their own."""
    rows = []
    for entry in entries:
        notes = values.to_text([entry.pop("note", ""), entry.pop("notes", "")])
        notes += "; " + values.to_text(entry.get("url") or entry.get("urls"))
        row: Record = {}
        for column, keys in fields.items():
            given = [entry.pop(key) for key in keys if key in entry]
            row[column] = next(filter(None, given), None)
        for column, pattern in IN_NOTES.items():
            if not row.get(column) and (match := pattern.search(notes)):
                row[column] = next(filter(None, match.groups()))
        # A field such as `references` or `id` is not what a column of that name would be.
        rows.append(row | {key: entry[key] for key in entry if not _has_role(key)})

    # Scopus writes no count for a paper that was never cited.
    if any(row.get("total_citations") for row in rows):
        for row in rows:
            is_from_scopus = "Scopus" in (row.get("name_of_database"), row.get("source"))
            if is_from_scopus and not row.get("total_citations"):
                row["total_citations"] = 0
    return rows


@functools.cache
def _has_role(field: str) -> bool:
    return bool(names.roles([field], {}))


def _breaks_off(name: str) -> InputError:
    return InputError(f"{name} breaks off in the middle of a record. Export it again.")
