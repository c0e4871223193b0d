"""Find the tables in a CSV, TSV or xlsx file: each a header and the rows under it."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.common.text import some_of
from embryo_core.intake.sheets.grid import (
    HEADER_WITHIN,
    TOO_LONG,
    Cell,
    Grid,
    HeaderFit,
    Worksheet,
    shortened,
)
from embryo_core.intake.sheets.text_files import read_text_file
from embryo_core.records.profile import UNHEADED

MOST_HEADERS_SHOWN = 12
SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
# A file's first bytes say what it is, whatever its suffix.
XLSX_START = b"PK\x03\x04"
OTHER_STARTS = {
    b"\xd0\xcf\x11\xe0": "It is an old .xls file or has a password. Save it as plain xlsx.",
    b"%PDF": "It is a PDF, which cannot be read. Give its results in a CSV or xlsx sheet.",
}
FILE_NAME = re.compile(r".+\.(?:jpe?g|jfif|png|tiff?|bmp|webp|hei[cf]|avi|mp4|mov)", re.IGNORECASE)


class TableRow(NamedTuple):
    number: int
    """As a spreadsheet shows it."""
    cells: list[Cell]


@dataclass(eq=False)
class Table:
    """A text file or a worksheet, without its titles, blank rows and repeated headers."""

    name: str
    written: list[str]
    """Its headers as they stand, which may be blank or repeated."""
    rows: list[TableRow]
    code_page: str | None = None
    """What its bytes were taken to be in, unless they are Unicode."""
    title: str = ""
    """A worksheet's."""
    is_hidden: bool = False

    @property
    def headers_listed(self) -> str:
        return some_of([shortened(header) for header in self.header], MOST_HEADERS_SHOWN)

    @cached_property
    def header(self) -> list[str]:
        """A name of its own for each column.

        >>> Table("", ["Division", "", "Division"], []).header
        ['Division', 'column 2', 'Division (2)']
        """
        counts: Counter[str] = Counter()
        names = []
        for number, written in enumerate(self.written, 1):
            name = written or UNHEADED.format(number)
            counts[name.casefold()] += 1
            count = counts[name.casefold()]
            names.append(f"{name} ({count})" if count > 1 else name)
        return names

    def filled(self, index: int) -> list[str]:
        """The text of each of a column's cells that is not blank."""
        return [str(cells[index]) for _, cells in self.rows if index < len(cells) and cells[index]]

    def first_values(self, index: int, most: int) -> list[str]:
        values: dict[str, None] = {}
        for _, cells in self.rows:
            if index < len(cells) and cells[index]:
                values[str(cells[index])] = None
            if len(values) == most:
                break
        return list(values)


def names_a_file(cell: Cell) -> bool:
    return FILE_NAME.fullmatch(str(cell)) is not None


def read_tables(
    file: File, is_known: Callable[[str], bool], code_page: str | None = None
) -> list[Table]:
    """One table for each worksheet. Its header is the row with most known cells."""

    def fit(row: list[Cell]) -> tuple[int, int]:
        known = sum(is_known(str(cell)) for cell in row)
        filled = sum(map(bool, row))
        return known, filled

    worksheets = [each for each in _read_worksheets(file, fit, code_page) if any(each.grid)]
    is_alone = sum(not each.is_hidden for each in worksheets) == 1
    tables = [
        _table(
            file.name if is_alone and not each.is_hidden else f"{file.name} ({each.title})",
            each,
            fit,
        )
        for each in worksheets
    ]
    if all(table.is_hidden for table in tables):
        raise UserError(f"{file.name} is empty.")
    return tables


def read_first_grid(file: File) -> Grid:
    """All rows of a text file or of a workbook's first worksheet, for a table with no header."""
    return next((each.grid for each in _read_worksheets(file, len) if not each.is_hidden), [])


def _read_worksheets(file: File, fit: HeaderFit, code_page: str | None = None) -> list[Worksheet]:
    try:
        data = file.read(limits.SHEET_BYTES)
        for start, refusal in OTHER_STARTS.items():
            if data.startswith(start):
                raise UserError(refusal)
        if not data.startswith(XLSX_START):
            return [read_text_file(data, fit, code_page)]
        # Loaded only now, since openpyxl takes a tenth of a second.
        from embryo_core.intake.sheets.workbooks import read_workbook

        return read_workbook(data)
    except UserError as error:
        raise UserError(f"{file.name}: {error}") from error


def _table(name: str, worksheet: Worksheet, fit: HeaderFit) -> Table:
    grid = worksheet.grid
    header = max(grid[:HEADER_WITHIN], key=fit)
    header_number = grid.index(header) + 1
    known_cells, _ = fit(header)
    if not known_cells:
        header, header_number = _likeliest_header(grid)
    rows = [
        TableRow(number, cells)
        for number, cells in enumerate(grid[header_number:], header_number + 1)
        if cells and cells != header
    ]
    if len(rows) > limits.SHEET_ROWS:
        raise UserError(f"{name}: {TOO_LONG}")
    written = [str(cell) for cell in header]
    return Table(name, written, rows, worksheet.code_page, worksheet.title, worksheet.is_hidden)


def _likeliest_header(grid: Grid) -> tuple[list[Cell], int]:
    """With its row's number. It is the first row that is nearly full, unless that names a file."""
    filled = [sum(map(bool, row)) for row in grid[:HEADER_WITHIN]]
    index = next(
        index
        for index, count in enumerate(filled)
        if 2 * count > max(filled) or count == max(filled)
    )
    if any(map(names_a_file, grid[index])):
        return [""] * max(map(len, grid)), index
    return grid[index], index + 1
