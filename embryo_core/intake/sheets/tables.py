"""Find the tables in a CSV, TSV or xlsx file: each a header and the rows under it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake.sheets.grid import HEADER_WITHIN, Cell, Grid, HeaderFit
from embryo_core.intake.sheets.text_files import read_text_file
from embryo_core.intake.sheets.workbooks import read_workbook

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
# A file's first bytes say what it is, whatever its suffix.
XLSX_START = b"PK\x03\x04"
XLS_OR_LOCKED_START = b"\xd0\xcf\x11\xe0"


class TableRow(NamedTuple):
    number: int
    """As a spreadsheet shows it."""
    cells: list[Cell]


@dataclass
class Table:
    """A text file or a worksheet, without its titles, blank rows and repeated headers."""

    name: str
    header: list[str]
    rows: list[TableRow]

    def column(self, index: int) -> list[Cell]:
        """One cell from each row. A row that is too short gives a blank."""
        return [row.cells[index] if index < len(row.cells) else "" for row in self.rows]


def read_tables(file: File, is_known: Callable[[str], bool]) -> list[Table]:
    """One table for each worksheet. Its header is the row with most known cells."""

    def fit(row: list[Cell]) -> tuple[int, int]:
        known = sum(is_known(str(cell)) for cell in row)
        filled = sum(map(bool, row))
        return known, filled

    grids = _read_grids(file, fit)
    tables = [_table(name, grid, fit) for name, grid in grids.items() if any(grid)]
    if not tables:
        raise UserError(f"{file.name} is empty.")
    return tables


def read_first_grid(file: File) -> Grid:
    """All rows of a text file or of a workbook's first worksheet, for a table with no header."""
    return next(iter(_read_grids(file, fit=len).values()), [])


def _read_grids(file: File, fit: HeaderFit) -> dict[str, Grid]:
    """The rows of each worksheet, by the name that messages give it."""
    try:
        data = file.read(limits.SHEET_BYTES)
        if data.startswith(XLS_OR_LOCKED_START):
            raise UserError("It is an old .xls file or has a password. Save it as plain xlsx.")
        if not data.startswith(XLSX_START):
            return {file.name: read_text_file(data, fit)}
        worksheets = read_workbook(data)
    except UserError as error:
        raise UserError(f"{file.name}: {error}") from error
    if len(worksheets) == 1:
        (grid,) = worksheets.values()
        return {file.name: grid}
    return {f"{file.name} ({title})": grid for title, grid in worksheets.items()}


def _table(name: str, grid: Grid, fit: HeaderFit) -> Table:
    header = max(grid[:HEADER_WITHIN], key=fit)
    header_number = grid.index(header) + 1
    rows = [
        TableRow(number, cells)
        for number, cells in enumerate(grid[header_number:], header_number + 1)
        if cells and cells != header
    ]
    return Table(name, [str(cell) for cell in header], rows)
