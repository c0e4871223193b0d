"""Tidy cells in rows, as a text file and a workbook both give them."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from typing import Any, NamedTuple

from embryo_core.common import limits
from embryo_core.common.errors import UserError

Cell = str | date
Grid = list[list[Cell]]
"""Rows of cells. Rows may differ in length, and a blank one is empty."""
HeaderFit = Callable[[list[Cell]], Any]
"""A sort key for rows: the higher, the more the row looks like the header."""

# How many rows down the header may lie, under titles and notes.
HEADER_WITHIN = 30
# A spreadsheet may save its million empty rows too, so the limit with those is this much higher.
BLANK_ROW_ALLOWANCE = 8
MOST_ROWS_WITH_BLANKS = BLANK_ROW_ALLOWANCE * limits.SHEET_ROWS
MOST_CHARACTERS_SHOWN = 60
TOO_LONG = f"It has more than {limits.SHEET_ROWS:,} rows. Split it."
TOO_WIDE = f"It has more than {limits.SHEET_COLUMNS} columns or {limits.SHEET_CELLS:,} cells."
INVISIBLE = re.compile("[\0\N{ZERO WIDTH SPACE}\N{BYTE ORDER MARK}]")
# ="007" and '=x are how exports, ours too, keep a cell as text.
KEPT_AS_TEXT = re.compile(r"""="(?P<quoted>.*)"|'(?P<marked>[=+@\d-].*)""")
# Such as #N/A, #REF! and #DIV/0!, also in other languages, and a column that was too narrow.
ERROR = re.compile(r"#(?:[¡¿]?[^\W\d]+(?:/0)?[!?]|[^\W\d]/[^\W\d]|NV|#{2,})|Err:\d{3}")


class Worksheet(NamedTuple):
    """One of a workbook's, or a whole text file."""

    grid: Grid
    title: str = ""
    is_hidden: bool = False
    code_page: str | None = None
    """What a text file's bytes were taken to be in, unless they are Unicode."""


class Uncomputed(str):
    """A formula whose result the workbook does not hold, as when a program wrote it."""


def is_error(cell: Cell) -> bool:
    """
    >>> is_error("#N/A"), is_error("#3")
    (True, False)
    """
    return isinstance(cell, str) and ERROR.fullmatch(cell) is not None


def shortened(cell: Cell) -> str:
    """For a message."""
    text = str(cell)
    return text if len(text) <= MOST_CHARACTERS_SHOWN else f"{text[:MOST_CHARACTERS_SHOWN]}…"


def tidy(text: str) -> str:
    """A cell's text as it was meant, with single spaces.

    >>> tidy(" 4   AB "), tidy('="007"')
    ('4 AB', '007')
    """
    text = " ".join(INVISIBLE.sub("", text).split())
    if kept := KEPT_AS_TEXT.fullmatch(text):
        return kept["quoted"] or kept["marked"] or ""
    return text


def within_limits(rows: Iterable[list[Cell]]) -> Grid:
    """Collect the rows, and refuse them as soon as they pass a limit."""
    grid: Grid = []
    cell_count = 0
    filled_rows = 0
    for row in rows:
        if any(row):
            grid.append(row[: limits.SHEET_COLUMNS])
            cell_count += len(grid[-1])
            filled_rows += 1
        else:
            grid.append([])
        if any(row[limits.SHEET_COLUMNS :]) or cell_count > limits.SHEET_CELLS:
            raise UserError(TOO_WIDE)
        # Titles and the header are among them.
        if filled_rows > limits.SHEET_ROWS + HEADER_WITHIN or len(grid) > MOST_ROWS_WITH_BLANKS:
            raise UserError(TOO_LONG)
    return grid
