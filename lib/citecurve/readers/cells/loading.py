"""From paths and DataFrames to tables of cells, whatever the kind of file."""

import os
import re
import struct
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from xml.etree import ElementTree

import pandas as pd
import pyarrow as pa
import python_calamine

from citecurve import ledger, paths
from citecurve.display.words import listing
from citecurve.errors import InputError
from citecurve.readers import names, values
from citecurve.readers.cells import bibliographies, delimited, records
from citecurve.readers.cells.header import SAMPLE_ROWS, column_labels, find_header, trim
from citecurve.readers.cells.table import Table
from citecurve.readers.options import Request

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
# The row and column of a merged cell's first and last corner.
Merge: TypeAlias = tuple[tuple[int, int], tuple[int, int]]


class Signature(NamedTuple):
    """A kind of file is known by a pattern for its first bytes, or by the end of its name."""

    first_bytes: bytes
    suffixes: tuple[str, ...] = ()


SIGNATURES = {
    "Parquet": Signature(rb"PAR1"),
    "spreadsheet": Signature(rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    "Stata": Signature(rb"<stata_dta>", (".dta",)),
    "JSON": Signature(rb"\s*(\[\s*)?\{\s*\"", (".json", ".jsonl")),
    "Web of Science": Signature(rb"FN .*\s+VR |PT [A-Z]\s*\n"),
    "RIS": Signature(rb"\s*TY  - ", (".ris",)),
    "BibTeX": Signature(rb"\s*(Scopus\s+EXPORT DATE.*\s+)?@[a-zA-Z]+\{", (".bib",)),
    # The rest are known only so that they can be refused by name.
    "an SPSS file": Signature(rb"\$FL[23]", (".sav", ".zsav", ".por")),
    "an R file": Signature(rb"RD[AX]\d\n", (".rds", ".rda", ".rdata")),
    "a SAS file": Signature(rb"HEADER RECORD\*", (".sas7bdat", ".xpt")),
    "a MATLAB file": Signature(rb"MATLAB \d", (".mat",)),
    "a Feather file": Signature(rb"ARROW1", (".feather",)),
    "a pickle": Signature(rb"\x80[\x02-\x05]", (".pkl", ".pickle")),
    "a web page or XML": Signature(rb"(?i)\s*<(\?xml|!doctype|html|table)"),
    "a PDF": Signature(rb"%PDF"),
    "a compressed file": Signature(rb"\x1f\x8b|BZh\d|\xfd7zXZ"),
}
# The kinds that are read, each with its largest size. A spreadsheet is measured unpacked.
MAX_BYTES = {
    "text": 4e9,
    "Parquet": 4e9,
    "Stata": 4e9,
    "spreadsheet": 1e9,
    "JSON": 1e9,
    "Web of Science": 1e9,
    "RIS": 1e9,
    "BibTeX": 1e9,
}
BIBLIOGRAPHIES = {
    "Web of Science": bibliographies.from_tags,
    "RIS": bibliographies.from_ris,
    "BibTeX": bibliographies.from_bibtex,
}
MAX_ROWS = 50_000_000
OPENDOCUMENT = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
# The files of a folder that are read.
SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".dta", ".parquet"}
SUFFIXES |= {".json", ".jsonl", ".ris", ".bib"}
# What the libraries raise for a damaged file.
DAMAGED = (
    python_calamine.CalamineError,
    zipfile.BadZipFile,
    ElementTree.ParseError,
    pa.ArrowException,
    struct.error,
    ValueError,
)


class NamedSource(NamedTuple):
    """A source, and what notes and errors call it."""

    source: Source
    name: str


class Sheet(NamedTuple):
    cells: pd.DataFrame
    merges: list[Merge]


# Which files to read


def name_of(source: Source) -> str:
    return "the DataFrame" if isinstance(source, pd.DataFrame) else Path(source).name


def files_in(folder: Path) -> list[Path]:
    """A folder's data files, without the hidden ones, Excel's locks and our own results."""
    results = ledger.results(folder)
    return [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in SUFFIXES
        and not path.name.startswith((".", "~"))
        and path.name not in results
    ]


def list_sources(
    sources: Source | Iterable[Source], keep_whole: Callable[[Path], object] = lambda folder: False
) -> list[NamedSource]:
    """Each source once, with a name of its own. A folder not kept whole stands for its files."""
    given: Any = sources
    if isinstance(sources, str | pd.DataFrame | dict) or not isinstance(sources, Iterable):
        given = [sources]

    distinct: dict[object, Source] = {}
    for source in given:
        if isinstance(source, pd.DataFrame):
            distinct[id(source)] = source
            continue
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"Give paths or DataFrames to read, not {type(source).__name__}.")
        path = paths.typed(source)
        files = files_in(path) if path.is_dir() and not keep_whole(path) else [path]
        if not files:
            raise InputError(f"The folder {path} holds no tables.")
        distinct |= {file.resolve(): file for file in files}
    if not distinct:
        raise InputError("Give at least one file to read.")

    uses = Counter(map(name_of, distinct.values()))
    named = []
    for number, source in enumerate(distinct.values(), 1):
        name = name_of(source)
        if uses[name] > 1:
            name = f"DataFrame {number}" if isinstance(source, pd.DataFrame) else str(source)
        named.append(NamedSource(source, name))
    return named


# One file


def load(source: Source, name: str, request: Request) -> Table:
    """The cells of a file or DataFrame."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, name, request)
    path = paths.typed(source)
    kind = _kind_of(path)
    _check_size(path.stat().st_size, kind, name)
    try:
        return _load_file(path, kind, name, request)
    except (InputError, MemoryError):
        # These can be among the errors below, and say more as they are.
        raise
    except UnicodeError:
        raise InputError(
            f"{name} is not {request.options.encoding} text. Save it as 'CSV UTF-8', or name its "
            "encoding: --encoding cp1252 for Excel's plain CSV in Western Europe and the Americas, "
            "--encoding utf-16 for its 'Unicode text'."
        ) from None
    except DAMAGED as error:
        raise InputError(
            f"{name} cannot be opened as a {kind} file ({error}). If it is an archive, unpack it."
        ) from None


def _kind_of(path: Path) -> str:
    if not path.is_file():
        problem = "is not a plain file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}.")
    with path.open("rb") as stream:
        start = stream.read(4096).removeprefix(b"\xef\xbb\xbf")
    if not start.strip():
        raise InputError(f"{path.name} is empty.")
    for kind, signature in SIGNATURES.items():
        if re.match(signature.first_bytes, start) or path.suffix.lower() in signature.suffixes:
            if kind not in MAX_BYTES:
                raise InputError(
                    f"{path.name} is {kind}, which citecurve does not read. Save or export its "
                    "table as a plain CSV file."
                )
            return kind
    return "text"


def _load_file(path: Path, kind: str, name: str, request: Request) -> Table:
    if kind == "text":
        return delimited.load(path, name, request)
    if kind == "spreadsheet":
        return _from_spreadsheet(path, name, request)
    if kind == "Parquet":
        return _from_frame(_read_parquet(path, name), name, request)
    if kind == "Stata":
        return _from_frame(pd.read_stata(path), name, request)

    text = path.read_text(encoding=request.use("encoding")).removeprefix("\ufeff")
    if kind == "JSON":
        rows = records.from_json(text, name, request.options.named())
    else:
        rows = BIBLIOGRAPHIES[kind](text, name)

    frame = pd.DataFrame(rows.records, dtype=object).dropna(axis=1, how="all")
    table = _from_frame(frame, name, request)
    table.notes += rows.notes
    table.counted = rows.counted
    if nulls := [number for number, record in enumerate(rows.records, 1) if not record]:
        table.leave_out("they hold no record", nulls)
    return table


def _from_frame(frame: pd.DataFrame, name: str, request: Request) -> Table:
    """A DataFrame's cells. Its index counts as columns if it has a name or holds text."""
    _check_rows(len(frame), name)
    if isinstance(frame.columns, pd.MultiIndex):
        frame = frame.set_axis([_innermost(levels) for levels in frame.columns], axis=1)
    frame = frame.set_axis([values.to_text(column) for column in frame.columns], axis=1)

    index = frame.index
    if any(index.names) and not set(index.names) & set(frame.columns):
        frame = frame.reset_index()
    elif index.inferred_type == "string" and "id" not in names.roles(frame.columns, {}):
        frame = frame.reset_index(names="paper_id")

    labels = column_labels(list(frame.columns), name, request.options.named())
    cells = frame.set_axis(labels, axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    return trim(Table(cells, (name,), request))


def _innermost(levels: tuple[object, ...]) -> object:
    """A pivot table's column ('citations', 2019) is 2019, and its ('title', '') is 'title'."""
    return next((level for level in reversed(levels) if level), "")


def _read_parquet(path: Path, name: str) -> pd.DataFrame:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        _check_rows(file.metadata.num_rows, name)
        return file.read().to_pandas(integer_object_nulls=True)


def _from_spreadsheet(path: Path, name: str, request: Request) -> Table:
    """The sheet whose header has the most recognised names, unless another lists papers too."""
    sheets, named = _read_sheets(path, name, request), request.options.named()
    headers = {
        title: find_header(sheet.cells[:SAMPLE_ROWS].map(values.to_text).values.tolist(), named)
        for title, sheet in sheets.items()
        if not sheet.cells.empty
    }
    if not headers:
        raise InputError(f"{name} is empty.")
    most_roles = max(header.score.roles for header in headers.values())
    best = [
        title
        for title, header in headers.items()
        if header.score.roles == most_roles or _has_papers_and_counts(header.names, named)
    ]
    if len(best) > 1:
        raise InputError(
            f"{name} has the sheets {listing(best, most=10)}. Pick one with --sheet NAME, or with "
            "--traits-sheet NAME for the file that --traits names. To read several sheets of "
            "papers, save each as a file of its own, and give them all."
        )

    (title,) = best
    header = headers[title]
    labels = column_labels(header.names, name, named)
    cells = sheets[title].cells.iloc[header.rows :, : len(labels)].set_axis(labels, axis=1)
    cells = _unmerged(cells, sheets[title].merges, names.roles(labels, named))
    table = Table(cells.set_axis(cells.index + 1), (name,), request)
    if len(headers) > 1:
        table.notes.append(f"Only the sheet {title!r} is read. --sheet picks another.")
    return trim(table, header)


def _has_papers_and_counts(columns: list[str], named: dict[str, str]) -> bool:
    roles = names.roles(columns, named).keys()
    has_counts = roles & {"citations", "total"} or names.families(columns, "years", named)
    return bool(has_counts and roles & {"id", "doi", "title"})


def _unmerged(cells: pd.DataFrame, merges: list[Merge], roles: dict[str, str]) -> pd.DataFrame:
    """The cells, with a value that is merged down a column given to each paper beside it.

    Names and counts stay in their first row, or else one paper could count as several.
    """
    if not merges:
        return cells
    naming = [roles[role] for role in ("cited", "id", "doi", "title") if role in roles]
    counting = [roles[role] for role in ("citations", "total") if role in roles]
    counting += [column for family in names.families(cells, "years", {}) for column in family]
    names_paper = (cells[naming] != "").any(axis=1).to_numpy() | (not naming)
    grid, first_row = cells.to_numpy(copy=True), cells.index.min()
    # From the bottom up and only into blanks, since pandas writes spans that are too long.
    for (top, left), (bottom, right) in sorted(merges, reverse=True):
        is_in_one_column = top >= first_row and left == right and left < cells.shape[1]
        if is_in_one_column and cells.columns[left] not in (*naming, *counting):
            rows = slice(top - first_row, bottom - first_row + 1)
            merged = grid[rows, left]
            merged[names_paper[rows] & (merged == "")] = merged[:1]
    return pd.DataFrame(grid, cells.index, cells.columns, dtype=object)


def _read_sheets(path: Path, name: str, request: Request) -> dict[str, Sheet]:
    """All sheets by their titles, or the one that --sheet names."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(part.file_size for part in archive.infolist()), "spreadsheet", name)
    with path.open("rb") as stream, python_calamine.load_workbook(stream) as book:
        worksheet = python_calamine.SheetTypeEnum.WorkSheet
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == worksheet]
        if wanted := request.use("sheet"):
            hint = names.did_you_mean(wanted, titles, "sheets")
            titles = [title for title in titles if names.key(title) == names.key(wanted)]
            if not titles:
                raise InputError(f"{name} has no sheet {wanted!r}. {hint}")
        return {title: _read_sheet(book, title, path) for title in titles}


def _read_sheet(book: python_calamine.CalamineWorkbook, title: str, path: Path) -> Sheet:
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merges = sheet.merged_cell_ranges
    except python_calamine.MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        merges = _merges_in_opendocument(path, title)
    return Sheet(pd.DataFrame(sheet.to_python(skip_empty_area=False), dtype=object), merges)


def _merges_in_opendocument(path: Path, title: str) -> list[Merge]:
    """A sheet's cells that span several rows, which calamine does not report for this format."""
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml")
    if b"number-rows-spanned" not in content:
        return []

    def number(element: ElementTree.Element, of_what: str) -> int:
        return max(int(element.get(f"{OPENDOCUMENT}number-{of_what}", 1)), 1)

    sheets = ElementTree.fromstring(content).iter(f"{OPENDOCUMENT}table")
    sheet = next(each for each in sheets if each.get(f"{OPENDOCUMENT}name") == title)
    merges, top = [], 0
    for row in sheet.iter(f"{OPENDOCUMENT}table-row"):
        left = 0
        for cell in row:
            rows, columns = number(cell, "rows-spanned"), number(cell, "columns-spanned")
            if rows > 1:
                merges.append(((top, left), (top + rows - 1, left + columns - 1)))
            left += number(cell, "columns-repeated")
        top += number(row, "rows-repeated")
    return merges


def _check_size(size: int, kind: str, name: str) -> None:
    if size > MAX_BYTES[kind]:
        raise InputError(
            f"{name} holds {size / 1e9:.1f} GB, and the limit for a {kind} file is "
            f"{MAX_BYTES[kind] / 1e9:g} GB. Keep only the papers and columns that you need."
        )


def _check_rows(rows: int, name: str) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"{name} has {rows:,} rows, and the limit is {MAX_ROWS:,}. "
            "Keep only the papers that you need."
        )
