"""Read an xlsx workbook's cells as the spreadsheet shows them."""

import io
import warnings
import zipfile
from datetime import date
from typing import Any

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import UNREADABLE
from embryo_core.intake.sheets.grid import TOO_WIDE, Cell, Grid, tidy, within_limits

# What zipfile and openpyxl raise.
DAMAGE = (*UNREADABLE, KeyError, ValueError, TypeError, SyntaxError)


def read_workbook(data: bytes) -> dict[str, Grid]:
    """The rows of each visible worksheet, by its title."""
    import openpyxl

    try:
        entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(entry.file_size for entry in entries) > limits.SHEET_UNPACKED_BYTES:
            raise UserError("The workbook is too large. Save the sheet that you need as CSV.")
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(io.BytesIO(data), data_only=True, keep_links=False)
    except DAMAGE as error:
        raise UserError("It is not a readable xlsx workbook.") from error
    return {
        worksheet.title: _read_worksheet(worksheet)
        for worksheet in workbook.worksheets
        if worksheet.sheet_state == "visible"
    }


def _read_worksheet(worksheet: Any) -> Grid:
    # Only the cells that exist: iter_rows would walk out to one stray formatted cell.
    cells: dict[tuple[int, int], Cell] = {
        row_and_column: _as_shown(cell)
        for row_and_column, cell in worksheet._cells.items()
        if cell.value is not None
    }
    height = max((row for row, _ in cells), default=0)
    width = max((column for _, column in cells), default=0)
    if width > limits.SHEET_COLUMNS or height * width > limits.SHEET_CELLS:
        raise UserError(TOO_WIDE)

    # A patient merged down several rows holds for each of them.
    for merged in worksheet.merged_cells.ranges:
        top_cell = cells.get((merged.min_row, merged.min_col), "")
        for row in range(merged.min_row + 1, min(merged.max_row, height) + 1):
            cells[row, merged.min_col] = top_cell

    return within_limits(
        [cells.get((row, column), "") for column in range(1, width + 1)]
        for row in range(1, height + 1)
    )


def _as_shown(cell: Any) -> Cell:
    value = cell.value
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not is_number or value % 1 != 0:
        return tidy(str(value))
    digits = str(int(value))
    # The format 0000 is how a spreadsheet keeps an id's leading zeros.
    if set(cell.number_format) == {"0"}:
        return digits.zfill(len(cell.number_format))
    return digits
