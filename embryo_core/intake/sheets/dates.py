"""Read a date as people and spreadsheets write it."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from enum import StrEnum

from embryo_core.intake.sheets.grid import Cell
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice, Question

NUMERIC_DATE = re.compile(
    r"(?P<first>\d{1,2})(?P<separator>[./-]) ?(?P<second>\d{1,2})(?P=separator)"
    r" ?(?:\d{4}|\d{2})(?: .*)?"
)
# Such as 010224 and 01022024, but not 20240102.
DIGITS_ALONE = re.compile(r"(?!(?:19|20)\d\d[01]\d[0-3]\d)(\d\d)(\d\d)(\d\d|\d{4})")
# A spreadsheet counts days from its epoch, with the time of day as a fraction.
SERIAL_DATE = re.compile(r"(?P<days>[1-6]\d{4})(?:[.,]\d+)?")
SERIAL_DIGITS = 5
SPREADSHEET_EPOCH = date(1899, 12, 30)
IMPLAUSIBLE = "is not a whole, plausible date"
LAST_MONTH = 12
FIRST_IVF_YEAR = 1978
# In years. A more recent date of birth is a baby's.
YOUNGEST_PATIENT = 12
OLDEST_PATIENT = 100
# The parser fills in a missing day, month or year. Two defaults show up that it did.
DEFAULT = datetime(2000, 1, 1)
OTHER_DEFAULT = datetime(2004, 3, 3)


class Order(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"
    YEAR_FIRST = "year-first"
    SERIAL = "day-count"
    """A spreadsheet's, which has no order."""


class UnknownOrderError(ValueError):
    def __init__(self) -> None:
        super().__init__("could be day/month or month/day; write dates as 2024-12-31")


def order_shown_by(cells: Iterable[str]) -> Order | None:
    """That of a column of dates like 01/02/2024, if any of them shows it.

    >>> print(order_shown_by(["01/02/2024", "13/02/2024"]), order_shown_by(["01/02/2024"]))
    day-first None
    """
    shows_day_first = False
    shows_month_first = False
    for cell in cells:
        numeric = NUMERIC_DATE.fullmatch(cell)
        if numeric is None:
            continue
        if int(numeric["first"]) > LAST_MONTH or numeric["separator"] == ".":
            shows_day_first = True
        if int(numeric["second"]) > LAST_MONTH:
            shows_month_first = True
    if shows_day_first == shows_month_first:
        return None
    return Order.DAY_FIRST if shows_day_first else Order.MONTH_FIRST


class DateColumn:
    """What a column's cells, taken together, show of how it writes its dates."""

    def __init__(self, cells: Collection[str], is_birth: bool) -> None:
        self._order = order_shown_by(cells)
        numbers = [cell for cell in cells if cell.isdecimal()]
        self._lengths = set(map(len, numbers))
        # A spreadsheet's counts of days have five digits, as has 010224 without its zero.
        self._may_be_serials = self._lengths == {SERIAL_DIGITS} and all(
            is_a_date(f"0{number}", is_birth) for number in numbers
        )

    def order_of(self, cell: Cell) -> Order | None:
        return None if str(cell).isdecimal() else self._order

    def padded(self, cell: Cell) -> Cell:
        """With the first zero that a spreadsheet may have dropped."""
        text = str(cell)
        is_short = text.isdecimal() and len(text) % 2 == 1
        is_padded = self._may_be_serials or len(text) + 1 in self._lengths
        return f"0{text}" if is_short and is_padded else cell

    def question(self, table: str, header: str, example: str) -> Question:
        choices: dict[str, str] = {Order.DAY_FIRST: "Day, month, year"}
        choices[Order.MONTH_FIRST] = "Month, day, year"
        if example.isdecimal():
            choices[Order.YEAR_FIRST] = "Year, month, day"
        if self._may_be_serials:
            choices[Order.SERIAL] = "It is a spreadsheet's count of days"
        choices[Choice.HOLD] = "Cannot say: keep only the text"
        text = f'{table}: in which order does the column "{header}" write a date such as {example}?'
        return Question(
            Topic.DATES,
            text,
            choices,
            subject=f"{header} (digits)" if example.isdecimal() else header,
        )


def is_a_date(text: str, is_birth: bool = False) -> bool:
    """In any order."""
    for order in Order:
        with suppress(ValueError):
            return bool(read_date(text, order, is_birth))
    return False


def read_date(text: str, order: Order | None, is_birth: bool = False) -> date:
    """`order` is what the column shows, or the lab has said. A doubtful date raises ValueError."""
    read = _as_written(text, order)
    this_year = date.today().year
    earliest, latest = FIRST_IVF_YEAR, this_year + 1
    if is_birth:
        earliest, latest = this_year - OLDEST_PATIENT, this_year - YOUNGEST_PATIENT
        if read.year > this_year + 1 and str(read.year) not in text:
            # The parser takes "75" for the nearest such year.
            read = read.replace(year=read.year - 100)
    if not earliest <= read.year <= latest:
        raise ValueError(IMPLAUSIBLE)
    return read


def _as_written(text: str, order: Order | None) -> date:
    if serial := SERIAL_DATE.fullmatch(text):
        return SPREADSHEET_EPOCH + timedelta(days=int(serial["days"]))
    if digits := DIGITS_ALONE.fullmatch(text):
        if order is None or order is Order.SERIAL:
            raise UnknownOrderError
        return _in_order(digits.groups(), order)
    numeric = NUMERIC_DATE.fullmatch(text)
    if numeric is None:
        return _whole_date(text, day_first=False)
    if order is None and int(numeric["first"]) != int(numeric["second"]):
        order = order_shown_by([text])
        if order is None:
            raise UnknownOrderError
    return _whole_date(text, day_first=order is Order.DAY_FIRST)


def _in_order(parts: tuple[str, ...], order: Order) -> date:
    """The parser would swap a day and a month that do not fit."""
    first, second, third = parts
    day, month, year = {
        Order.DAY_FIRST: (first, second, third),
        Order.MONTH_FIRST: (second, first, third),
        Order.YEAR_FIRST: (third, second, first),
    }[order]
    read = _whole_date(f"{day}/{month}/{year}", day_first=True)
    if (read.day, read.month) != (int(day), int(month)):
        raise ValueError(IMPLAUSIBLE)
    return read


def _whole_date(text: str, day_first: bool) -> date:
    parsed = _parse(text, day_first, DEFAULT)
    if parsed != _parse(text, day_first, OTHER_DEFAULT):
        raise ValueError(IMPLAUSIBLE)
    return parsed


def _parse(text: str, day_first: bool, default: datetime) -> date:
    from dateutil import parser

    try:
        return parser.parse(text, default=default, dayfirst=day_first, ignoretz=True).date()
    except (ValueError, OverflowError) as error:
        raise ValueError("is not a date") from error
