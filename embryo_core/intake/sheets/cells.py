"""Read one cell as people write it. What is unclear raises ValueError and is never guessed.

The error's message goes on from the cell's text: `"350" is outside 15 to 60`.
"""

import re
import unicodedata
from datetime import date
from functools import cache

from embryo_core.common import limits
from embryo_core.common.text import fold
from embryo_core.intake.sheets.barring import read_barring
from embryo_core.intake.sheets.choices import choice_spelled, read_choice
from embryo_core.intake.sheets.dates import Order, read_date
from embryo_core.intake.sheets.grades import EXAMPLES, read_grade, read_iets_code
from embryo_core.intake.sheets.grid import Cell
from embryo_core.records.columns import COLUMNS, NO, PMOL_PER_NG, YES, Column, Facts, Value
from embryo_core.records.events import TIMINGS
from embryo_core.records.unread import BARRING

BLANKS = {"", "na", "nan", "nd", "null", "none", "unknown", "pending", "notdone", "tbc", "ongoing"}
LONGEST_VALUE = 400
DASHES = re.compile("[‐-―−]")
ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+")
# Such as 2-Jan, Jan.26 and 1/2/2024.
DATE_LIKE = re.compile(
    r"\d+[./ -]+[^\W\d]{3,}\.?([./ -]*\d+)?|[^\W\d]{3,}[./ -]+\d+|\d+([./-])\d+\2\d+.*"
)
TURNED_TO_DATE = "looks like a number that a spreadsheet turned into a date"

# No value here reaches 1,000, so a comma is always a decimal one.
DIGITS = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?"
NUMBER_ALONE = re.compile(DIGITS)
# What may stand before and after the digits, in each column.
PREFIXES = {"day": "d|day", "iets": "grade|code"}
BOUNDS = dict.fromkeys(("amh_ng_ml", "amh_pmol_l", "day3_fragments"), "[<>≤≥]?=?")
UNITS = {
    "age": "y|yr|yrs|years?",
    "bmi": "kg/m2",
    "amh_ng_ml": "ng/ml|[uμ]g/l",
    "amh_pmol_l": "pmol/l",
    "day3_cells": "c|cells?",
    "day3_fragments": "%",
    "diameter_um": "[uμ]m",
    **dict.fromkeys(TIMINGS, "h|hrs?|hours|hpi"),
}

# What yes and no mean in a column where other labs count.
COUNTED_OR_NOT: dict[str, dict[bool, Facts]] = {
    "heartbeats": {True: {"heartbeats": YES}, False: {"heartbeats": 0}},
    "babies_born": {True: {"live_birth": YES}, False: {"live_birth": NO}},
}


def read_cell(name: str, cell: Cell, order: Order | None = None) -> Facts:
    """The facts in one cell: none if it is blank, and three for a whole Gardner grade.

    `name` is one of COLUMNS. `order` says how to read a date like 01/02/2024, if that is known.

    >>> read_cell("gardner", "4 ab-")
    {'expansion': '4', 'icm': 'A', 'te': 'B-'}
    """
    column = COLUMNS[name]
    if column.kind in ("id", "text"):
        return {name: _read_text(column, str(cell))} if cell else {}
    if isinstance(cell, date) and column.kind != "date":
        raise ValueError(TURNED_TO_DATE)
    if len(str(cell)) > LONGEST_VALUE:
        raise ValueError(f"is longer than {LONGEST_VALUE} characters")
    text = DASHES.sub("-", unicodedata.normalize("NFKC", str(cell))).strip()
    if name in BARRING and text:
        return read_barring(name, text)
    if fold(text) in BLANKS and text != "+":
        return {}
    if column.kind == "grade":
        return _read_grade(name, text)
    if name == "iets" and (code := read_iets_code(text)):
        return code
    if column.kind == "date":
        return {name: read_date(text, order, name == "date_of_birth").isoformat()}
    if column.kind == "choice":
        return {name: read_choice(column, text)}
    if (
        name in COUNTED_OR_NOT
        and not text[:1].isdigit()
        and (answer := yes_or_no(text)) is not None
    ):
        return dict(COUNTED_OR_NOT[name][answer])
    if name == "day3_fragments":
        return {name: _read_fragments(column, text)}
    value = _read_number(column, text)
    if name == "amh_pmol_l":
        return {"amh_ng_ml": round(value / PMOL_PER_NG, 3)}
    return {name: value}


def read_amh(cell: Cell) -> Facts:
    """Read AMH from a column with no unit, where each cell must then give its own."""
    name = "amh_pmol_l" if "pmol" in str(cell).lower() else "amh_ng_ml"
    return read_cell(name, cell)


def yes_or_no(value: Value) -> bool | None:
    """Read any column as an outcome. Yes, excellent and good are positive, and fair is neither.

    >>> yes_or_no("Good"), yes_or_no(0), yes_or_no("maybe")
    (True, False, None)
    """
    text = str(value)
    answer = choice_spelled("live_birth", text) or choice_spelled("quality", text)
    return None if answer in (None, "fair") else answer in ("yes", "excellent", "good")


def _read_text(column: Column, text: str) -> str:
    if column.kind == "id":
        if len(text) > limits.ID_LENGTH:
            raise ValueError(f"is longer than {limits.ID_LENGTH} characters")
        if ROUNDED_ID.fullmatch(text):
            raise ValueError("is an id that a spreadsheet has rounded")
    return unicodedata.normalize("NFC", text)


@cache
def _number_pattern(name: str) -> re.Pattern[str]:
    prefix = PREFIXES.get(name, "")
    bound = BOUNDS.get(name, "")
    unit = UNITS.get(name, "")
    return re.compile(rf"(?:{prefix})?(?P<bound>{bound}) ?(?P<digits>{DIGITS}) ?(?:{unit})?")


def _read_number(column: Column, text: str) -> float:
    number = _number_pattern(column.name).fullmatch(text.lower())
    if number is None:
        raise _misfit(text, "a number")
    value = float(number["digits"].replace(",", "."))
    if number["bound"].startswith(("<", "≤")):
        # The usual stand-in for a result under the assay's limit.
        value /= 2
    if not column.low <= value <= column.high:
        raise ValueError(f"is outside {column.low:g} to {column.high:g}")
    if value.is_integer():
        return int(value)
    if column.kind == "count":
        raise ValueError("is not a whole number")
    return value


def _read_fragments(column: Column, text: str) -> float:
    """Per cent. A range such as 10-20% gives its middle."""
    ends = [_read_number(column, end.strip()) for end in text.split("-", 1)]
    value = sum(ends) / len(ends)
    # A cell that a spreadsheet shows as 15% holds 0.15.
    if 0 < value < 1 and NUMBER_ALONE.fullmatch(text):
        value *= 100
    return int(value) if float(value).is_integer() else round(value, 1)


def _read_grade(name: str, text: str) -> Facts:
    grade = read_grade(name, text)
    if grade is None:
        raise _misfit(text, f"a grade like {EXAMPLES[name]}")
    return grade


def _misfit(text: str, expected: str) -> ValueError:
    return ValueError(TURNED_TO_DATE if DATE_LIKE.fullmatch(text) else f"is not {expected}")
