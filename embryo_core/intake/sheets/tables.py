"""Read CSV, TSV and xlsx files into rows of cells."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import UNREADABLE, File

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
HEADER_WITHIN = 30
TOO_WIDE = f"It has more than {limits.SHEET_COLUMNS} columns or {limits.SHEET_CELLS:,} cells."
# What spreadsheets save. Left to choose among all encodings, a short sheet is misread.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]

Cell = str | date
Rows = list[list[Cell]]


@dataclass
class Table:
    name: str
    header: list[str]
    rows: list[tuple[int, list[Cell]]]
    """Each with its number as a spreadsheet shows it."""


def read_tables(file: File, known: Callable[[str], object]) -> list[Table]:
    """One table for each worksheet. The header is the row with most cells that are `known`."""

    def fit(row: list[Cell]) -> tuple[int, int]:
        return sum(bool(known(str(cell))) for cell in row), sum(map(bool, row))

    tables = []
    for name, rows in read_rows(file, fit).items():
        if any(map(any, rows)):
            top = max(range(min(len(rows), HEADER_WITHIN)), key=lambda i: fit(rows[i]))
            body = [
                (i + 1, row)
                for i, row in enumerate(rows)
                if i > top and any(row) and row != rows[top]
            ]
            tables.append(Table(name, [str(cell) for cell in rows[top]], body))
    if not tables:
        raise UserError(f"{file.name} is empty.")
    return tables


def read_rows(file: File, fit: Callable[[list[Cell]], Any] = len) -> dict[str, Rows]:
    """The rows of each worksheet. Of a text file's separators, the best `fit` is taken."""
    try:
        data = file.read(limits.SHEET_BYTES)
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            raise UserError("It is an old .xls file or has a password. Save it as plain xlsx.")
        if data.startswith(b"PK\x03\x04"):
            sheets = _worksheets(data)
            return {file.name + f" ({n})" * (len(sheets) > 1): rows for n, rows in sheets.items()}
        return {file.name: _text_rows(data, fit)}
    except UserError as error:
        raise UserError(f"{file.name}: {error}") from error


def _text_rows(data: bytes, fit: Callable[[list[Cell]], Any]) -> Rows:
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=ENCODINGS, threshold=1)
    # The library may rank a code page above valid UTF-8, which is never so by accident.
    text = str(min(readings, key=lambda own: "utf_8" not in own.could_be_from_charset, default=""))

    def rows(separator: str) -> Iterable[list[Cell]]:
        lines = io.StringIO(text.lstrip("\ufeff"), newline=None)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        return ([_tidy(cell) for cell in row] for row in reader)

    def best_row(separator: str) -> Any:
        head = text[:20_000].splitlines()[:HEADER_WITHIN] or [""]
        return max(fit([_tidy(c.strip('" ')) for c in line.split(separator)]) for line in head)

    try:
        return _within_limits(rows(max(";\t|,", key=best_row)))
    except csv.Error as error:
        raise UserError(f"It is not a well-formed table: check its quotes ({error}).") from error


def _worksheets(data: bytes) -> dict[str, Rows]:
    import openpyxl

    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > limits.SHEET_UNPACKED_BYTES:
            raise UserError("The workbook is too large. Save the sheet that you need as CSV.")
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(io.BytesIO(data), data_only=True, keep_links=False)
    except (*UNREADABLE, KeyError, ValueError, TypeError, SyntaxError) as error:
        raise UserError("It is not a readable xlsx workbook.") from error
    return {s.title: _worksheet_rows(s) for s in workbook.worksheets if s.sheet_state == "visible"}


def _worksheet_rows(sheet: Any) -> Rows:
    # Only the cells that exist: iter_rows would walk out to one stray formatted cell.
    cells = {at: _cell(cell) for at, cell in sheet._cells.items() if cell.value is not None}
    height, width = (max((at[axis] for at in cells), default=0) for axis in (0, 1))
    if width > limits.SHEET_COLUMNS or height * width > limits.SHEET_CELLS:
        raise UserError(TOO_WIDE)
    for merged in sheet.merged_cells.ranges:
        # A patient merged down several rows holds for each of them.
        for row in range(merged.min_row + 1, min(merged.max_row, height) + 1):
            cells[row, merged.min_col] = cells.get((merged.min_row, merged.min_col), "")
    return _within_limits(
        [cells.get((row, column), "") for column in range(1, width + 1)]
        for row in range(1, height + 1)
    )


def _cell(cell: Any) -> Cell:
    value = cell.value
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        # The format 0000 is how a spreadsheet keeps an id's leading zeros.
        return str(int(value)).zfill(len(cell.number_format) * (set(cell.number_format) == {"0"}))
    return _tidy(str(value))


def _tidy(text: str) -> str:
    text = " ".join(text.translate({0: None, 0x200B: None, 0xFEFF: None}).split())
    # ="007" and '=x are how exports, ours too, keep a cell as text.
    if text[:1] in ("=", "'") and (kept := re.fullmatch(r"""="(.*)"|'([=+@\d-].*)""", text)):
        return kept[1] or kept[2] or ""
    return text


def _within_limits(rows: Iterable[list[Cell]]) -> Rows:
    kept, cells, filled = [], 0, 0
    for row in rows:
        kept.append(row[: limits.SHEET_COLUMNS] if any(row) else [])
        cells, filled = cells + len(kept[-1]), filled + bool(kept[-1])
        if any(row[limits.SHEET_COLUMNS :]) or cells > limits.SHEET_CELLS:
            raise UserError(TOO_WIDE)
        # A spreadsheet may save its million empty rows too.
        if filled > limits.SHEET_ROWS or len(kept) > 8 * limits.SHEET_ROWS:
            raise UserError(f"It has more than {limits.SHEET_ROWS:,} rows. Split it.")
    return kept
