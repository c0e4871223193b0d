"""Read one cell as people write it. What is unclear raises ValueError and is never guessed."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from embryo_core.common import limits
from embryo_core.intake.matching.names import moment_named
from embryo_core.intake.sheets.headers import fold
from embryo_core.intake.sheets.tables import Cell
from embryo_core.records.columns import COLUMNS, PMOL_PER_NG, Column, Facts, Value
from embryo_core.records.words import GARDNER_PARTS

BLANKS = {"", "na", "nan", "nd", "null", "none", "unknown", "pending", "notdone", "tbc", "ongoing"}
YES = "y|true|t|1|ja|j|oui|si|sí|sim|да|positive|pos"
NO = "n|false|f|0|nein|non|não|nao|нет|negative|neg"
SPELLINGS = {
    "live_birth": {
        "yes": f"{YES}|born|live birth|lb",
        "no": f"{NO}|no birth|not pregnant|miscarriage",
    },
    "species": {"human": "homo sapiens", "bovine": "cow|cattle"},
    "egg_source": {
        "own": "autologous|self|patient|own eggs",
        "donor": "donated|donor egg|donor eggs",
    },
    "day3_grade": {"A": "1|i", "B": "2|ii", "C": "3|iii", "D": "4|iv"},
    "quality": {"good": "g|high", "poor": "p|bad|low|not good"},
    "fate": {
        "transferred": "transfer|et|fet|fresh transfer|frozen transfer",
        "frozen": "freeze|vitrified|cryo|cryopreserved|stored",
        "discarded": "discard|avoid",
    },
    "transfer_type": {"fresh": "fresh et", "frozen": "fet|thawed|frozen thawed"},
    "twins": {"boy_girl": "girl boy|mf|fm|male female", "same_sex": "mm|ff|boy boy|girl girl"},
    "pgt": {
        "euploid": "normal|eup|46xx|46xy|euploid xx|euploid xy",
        "untested": "not tested|not biopsied|no biopsy",
        "no_result": "inconclusive|no call|no amplification|failed amplification|no dna",
        "mosaic": (
            "low mosaic|high mosaic|low level mosaic|high level mosaic|mosaic low|mosaic high"
        ),
        "aneuploid": "abnormal|complex aneuploid|complex abnormal|segmental aneuploid|chaotic",
        "affected": "pgt m affected",
    },
}
_CHOICES = {
    column.name: {
        fold(spelling): choice
        for choice in column.choices
        for spelling in (choice, *SPELLINGS.get(column.name, {}).get(choice, choice).split("|"))
    }
    for column in COLUMNS.values()
}
# Only findings that lower an embryo's tier are read out of free text.
PGT_PHRASES = {
    "affected": r"(?<!un)(?<!not )(?<!non-)affected",
    "mosaic": r"^(?!.*aneuploid).*mosaic",
    "aneuploid": r"(?<!no )(aneuploid|trisomy|monosomy|triploid)|^4[3-57-9], ?x|^\+\d",
}
UNITS = {
    "age": "y|yr|yrs|years?",
    "bmi": "kg/m2",
    "amh_ng_ml": "ng/ml|[uμ]g/l",
    "amh_pmol_l": "pmol/l",
    "pronuclei": "pn",
    "day3_cells": "c|cells?",
    "diameter_um": "[uμ]m",
}
LETTER = r"[A-D][+-]?(?:/[A-D][+-]?)?"
EXPANSION = r"[1-6](?:[-/][1-6])?"
GRADES = {"expansion": EXPANSION, "icm": LETTER, "te": LETTER}
DATE_LIKE = re.compile(
    r"\d+[./ -]+[^\W\d]{3,}\.?([./ -]*\d+)?|[^\W\d]{3,}[./ -]+\d+|\d+([./-])\d+\2\d+.*"
)
NUMERIC_DATE = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?: .*)?")
TURNED_TO_DATE = "looks like a number that a spreadsheet turned into a date"
SPREADSHEET_EPOCH = date(1899, 12, 30)


def read_cell(name: str, cell: Cell, day_first: bool | None = None) -> Facts:
    """The facts in one cell: none if it is blank, and three for a whole Gardner grade.

    >>> read_cell("gardner", "4 ab-")
    {'expansion': '4', 'icm': 'A', 'te': 'B-'}
    """
    column = COLUMNS[name]
    if column.kind in ("id", "text"):
        return {name: _text(column, str(cell))} if cell else {}
    if isinstance(cell, date) and column.kind != "date":
        raise ValueError(TURNED_TO_DATE)
    text = re.sub("[‐-―−]", "-", unicodedata.normalize("NFKC", str(cell))).strip()
    if fold(text) in BLANKS and text != "+":
        return {}
    if column.kind == "grade":
        return _grade(name, text)
    if column.kind == "date":
        return {name: _date(text, day_first).isoformat()}
    if column.kind == "choice":
        return {name: _choice(column, text)}
    value = _number(column, text)
    return {"amh_ng_ml": round(value / PMOL_PER_NG, 3)} if name == "amh_pmol_l" else {name: value}


def read_amh(cell: Cell) -> Facts:
    """Read AMH from a column with no unit, where each cell must then give its own."""
    unit = "amh_pmol_l" if "pmol" in str(cell).lower() else "amh_ng_ml"
    return read_cell(unit, cell)


def yes_or_no(value: Value) -> bool | None:
    """Read any column as an outcome. Yes and good are positive."""
    word = fold(re.sub(r"[.,]0+$", "", str(value)))
    answer = _CHOICES["live_birth"].get(word) or _CHOICES["quality"].get(word)
    return None if answer is None or str(value).startswith("-") else answer in ("yes", "good")


def _text(column: Column, text: str) -> str:
    if column.kind == "id" and len(text) > limits.ID_LENGTH:
        raise ValueError(f"is longer than {limits.ID_LENGTH} characters")
    if column.kind == "id" and re.fullmatch(r"\d[.,]\d+E\+\d+", text):
        raise ValueError("is an id that a spreadsheet has rounded")
    return unicodedata.normalize("NFC", text)


def _choice(column: Column, text: str) -> str:
    choice = _CHOICES[column.name].get(fold(re.sub(r"[.,]0+$", "", text)))
    if column.name == "pgt":
        found = (name for name, words in PGT_PHRASES.items() if re.search(words, text.lower()))
        choice = choice or next(found, None)
    if column.name == "moment":
        choice = choice or moment_named(text.lower().removesuffix("s"))
    if choice is None or text.startswith("-") or text.endswith("?"):
        raise ValueError(f"is not one of {', '.join(column.choices)}")
    return str(choice)


def _number(column: Column, text: str) -> float:
    # No value here reaches 1,000, so a comma is always a decimal one.
    before = {"day": "(?:d|day)?", "iets": "(?:grade|code)?"}.get(column.name, "")
    bound = "[<>≤≥]?=?" if column.name.startswith("amh") else ""
    digits = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?"
    unit = UNITS.get(column.name, "h|hrs?|hours|hpi" if column.label.endswith("(h)") else "")
    match = re.fullmatch(rf"{before}({bound}) ?({digits}) ?(?:{unit})?", text.lower())
    if not match:
        raise ValueError(TURNED_TO_DATE if DATE_LIKE.fullmatch(text) else "is not a number")
    value = float(match[2].replace(",", "."))
    if match[1].startswith(("<", "≤")):
        # The usual stand-in for a result under the assay's limit.
        value /= 2
    if not column.low <= value <= column.high:
        raise ValueError(f"is outside {column.low:g} to {column.high:g}")
    if column.kind == "count" and value % 1:
        raise ValueError("is not a whole number")
    return value if value % 1 else int(value)


def _grade(name: str, text: str) -> Facts:
    packed = re.sub(r"^(\d)[.,]0+$", r"\1", text.upper().replace(" ", ""))
    if name == "gardner":
        match = re.fullmatch(rf"({EXPANSION})(?:[,-]?({LETTER}),?({LETTER}))?", packed)
        parts = dict(zip(GARDNER_PARTS, match.groups(), strict=True)) if match else {}
    else:
        parts = {name: packed} if re.fullmatch(GRADES[name], packed) else {}
    if not parts:
        example = {"gardner": "4AB", "expansion": "3 or 1-2"}.get(name, "A, B- or B/C")
        raise ValueError(
            TURNED_TO_DATE if DATE_LIKE.fullmatch(text) else f"is not a grade like {example}"
        )
    return {p: g.replace("/", "-") if p == "expansion" else g for p, g in parts.items() if g}


def day_comes_first(cells: Iterable[Cell]) -> bool | None:
    """Whether a column of dates like 01/02/2024 starts with the day, if any of them shows it."""
    dates = [match for cell in cells if (match := NUMERIC_DATE.fullmatch(str(cell)))]
    day_first = any(int(match[1]) > 12 or match[2] == "." for match in dates)
    month_first = any(int(match[3]) > 12 for match in dates)
    return day_first if day_first != month_first else None


def _date(text: str, day_first: bool | None) -> date:
    from dateutil import parser

    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):
        return SPREADSHEET_EPOCH + timedelta(days=int(text[:5]))
    numeric = NUMERIC_DATE.fullmatch(text)
    if numeric and day_first is None and int(numeric[1]) != int(numeric[3]):
        day_first = day_comes_first([text])
        if day_first is None:
            raise ValueError("could be day/month or month/day; write dates as 2024-12-31")
    try:
        # Two defaults show up a date with a part missing.
        first, second = (
            parser.parse(
                text, default=default, dayfirst=bool(numeric and day_first), ignoretz=True
            ).date()
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
    except (ValueError, OverflowError) as error:
        raise ValueError("is not a date") from error
    if first != second or not 1978 <= first.year <= date.today().year + 1:
        raise ValueError("is not a whole, plausible date")
    return first
