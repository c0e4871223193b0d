"""Read an xlsx workbook's cells as the spreadsheet shows them."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import UNREADABLE
from embryo_core.intake.sheets.grid import (
    MOST_ROWS_WITH_BLANKS,
    TOO_LONG,
    TOO_WIDE,
    Cell,
    Grid,
    Uncomputed,
    Worksheet,
    tidy,
    within_limits,
)

# What zipfile and openpyxl raise.
DAMAGE = (*UNREADABLE, LookupError, ValueError, TypeError, SyntaxError)
STRICT_NAMESPACE = b"purl.oclc.org/ooxml"
# A part of the archive that gives another format away.
OTHER_FORMATS = {
    "content.xml": "an OpenDocument file",
    "xl/workbook.bin": "a binary workbook (xlsb)",
    "word/document.xml": "a Word document",
    "Index/Document.iwa": "a Numbers file",
}


def read_workbook(data: bytes) -> list[Worksheet]:
    try:
        _check_archive(zipfile.ZipFile(io.BytesIO(data)))
        with warnings.catch_warnings(action="ignore"):
            # Otherwise openpyxl makes an object for every cell of a merged range.
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False)
            return list(filter(None, map(_as_worksheet, workbook.worksheets)))
    except DAMAGE as error:
        raise UserError("It is not a readable xlsx workbook.") from error


def _as_worksheet(worksheet: Any) -> Worksheet | None:
    is_hidden = worksheet.sheet_state != "visible"
    try:
        return Worksheet(_read_worksheet(worksheet), worksheet.title, is_hidden)
    except UserError:
        # A hidden one that is past the limits is a program's working, and no table of embryos.
        if is_hidden:
            return None
        raise


def _check_archive(archive: zipfile.ZipFile) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > limits.SHEET_UNPACKED_BYTES:
        raise UserError("The workbook is too large. Save the sheet that you need as CSV.")
    for part in OTHER_FORMATS.keys() & archive.namelist():
        raise UserError(f"It is {OTHER_FORMATS[part]}. Save it as xlsx or CSV.")
    if STRICT_NAMESPACE in archive.read("_rels/.rels"):
        raise UserError("It is a Strict Open XML workbook. Save it as a plain Excel workbook.")


class _Parser(WorkSheetParser):
    """openpyxl's own, which alone gives merged ranges unexpanded. It blanks uncomputed formulas."""

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        # A formula whose result is empty text has the type "str".
        if cell["value"] is None and cell["data_type"] != "str":
            formula = element.find(FORMULA_TAG)
            if formula is not None:
                cell["value"] = Uncomputed(f"={formula.text or ''}")
        return cell


def _read_worksheet(worksheet: Any) -> Grid:
    workbook = worksheet.parent
    with worksheet._get_source() as source:
        parser = _Parser(
            source,
            worksheet._shared_strings,
            data_only=True,
            epoch=workbook.epoch,
            date_formats=workbook._date_formats,
            timedelta_formats=workbook._timedelta_formats,
        )
        grid = within_limits(_rows(parser, worksheet))
    width = max(map(len, grid), default=0)
    if width * sum(map(bool, grid)) > limits.SHEET_CELLS:
        raise UserError(TOO_WIDE)
    for row in filter(None, grid):
        row += [""] * (width - len(row))
    _fill_merged(grid, parser.merged_cells.mergeCell if parser.merged_cells else [])
    return grid


def _rows(parser: _Parser, worksheet: Any) -> Iterator[list[Cell]]:
    @cache
    def number_format(style: int) -> str:
        return str(ReadOnlyCell(worksheet, 1, 1, None, style_id=style).number_format)

    last_filled = 0
    for number, cells in parser.parse():
        # Only the cells with a value count: a stray formatted one may lie far out.
        shown = {
            cell["column"]: _as_shown(cell["value"], number_format(cell["style_id"] or 0))
            for cell in cells
            if cell["value"] is not None
        }
        if not any(shown.values()):
            continue
        if number > MOST_ROWS_WITH_BLANKS:
            raise UserError(TOO_LONG)
        yield from ([] for _ in range(last_filled + 1, number))
        yield [shown.get(column, "") for column in range(1, max(shown) + 1)]
        last_filled = number


def _fill_merged(grid: Grid, ranges: list[Any]) -> None:
    """A patient merged down several rows holds for each of them."""
    filled = 0
    for merged in ranges:
        top, column = (merged.min_row or 1) - 1, (merged.min_col or 1) - 1
        rows = grid[top : merged.max_row]
        filled += len(rows)
        if filled > limits.SHEET_CELLS:
            raise UserError(TOO_WIDE)
        if rows and column < len(rows[0]):
            for row in filter(None, rows):
                row[column] = rows[0][column]


def _as_shown(value: Any, number_format: str) -> Cell:
    if isinstance(value, Uncomputed):
        return value
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not is_number or value % 1 != 0:
        return tidy(str(value))
    digits = str(int(value))
    # The format 0000 is how a spreadsheet keeps an id's leading zeros.
    return digits.zfill(len(number_format)) if set(number_format) == {"0"} else digits
