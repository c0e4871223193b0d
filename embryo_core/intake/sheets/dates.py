"""Read a date as people and spreadsheets write it."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from embryo_core.intake.sheets.grid import Cell

NUMERIC_DATE = re.compile(
    r"(?P<first>\d{1,2})(?P<separator>[./-]) ?(?P<second>\d{1,2})(?P=separator)"
    r" ?(?:\d{4}|\d{2})(?: .*)?"
)
# A spreadsheet counts days from its epoch, with the time of day as a fraction.
SERIAL_DATE = re.compile(r"(?P<days>[1-6]\d{4})(?:[.,]\d+)?")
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


def day_comes_first(cells: Iterable[Cell]) -> bool | None:
    """Whether a column of dates like 01/02/2024 starts with the day, if any of them shows it.

    >>> day_comes_first(["01/02/2024", "13/02/2024"]), day_comes_first(["01/02/2024"])
    (True, None)
    """
    shows_day_first = False
    shows_month_first = False
    for cell in cells:
        numeric = NUMERIC_DATE.fullmatch(str(cell))
        if numeric is None:
            continue
        if int(numeric["first"]) > LAST_MONTH or numeric["separator"] == ".":
            shows_day_first = True
        if int(numeric["second"]) > LAST_MONTH:
            shows_month_first = True
    return None if shows_day_first == shows_month_first else shows_day_first


def read_date(text: str, day_first: bool | None, is_birth: bool = False) -> date:
    """`day_first` is what the rest of the column shows. A doubtful date raises ValueError."""
    read = _as_written(text, day_first)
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


def _as_written(text: str, day_first: bool | None) -> date:
    if serial := SERIAL_DATE.fullmatch(text):
        return SPREADSHEET_EPOCH + timedelta(days=int(serial["days"]))
    numeric = NUMERIC_DATE.fullmatch(text)
    if numeric is None:
        return _whole_date(text, day_first=False)
    order_matters = int(numeric["first"]) != int(numeric["second"])
    if day_first is None and order_matters:
        day_first = day_comes_first([text])
        if day_first is None:
            raise ValueError("could be day/month or month/day; write dates as 2024-12-31")
    return _whole_date(text, bool(day_first))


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
