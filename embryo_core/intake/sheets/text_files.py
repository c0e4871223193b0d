"""Read a CSV or TSV file, in whichever encoding and with whichever separator it was saved."""

import csv
import io
from contextlib import suppress
from typing import Any

from embryo_core.common.errors import UserError
from embryo_core.intake.sheets.grid import HEADER_WITHIN, HeaderFit, Worksheet, tidy, within_limits

# What spreadsheets save. Left to choose among all encodings, a short sheet is misread.
ENCODINGS = ["cp1252", "utf_16", "utf_32", "cp1251", "cp932", "gb18030", "cp949"]
# Of two that fit equally well, the earlier is taken.
SEPARATORS = (";", "\t", "|", ",")
SAMPLED_CHARACTERS = 20_000


def read_text_file(data: bytes, fit: HeaderFit, code_page: str | None = None) -> Worksheet:
    """The file's rows, split at the separator that gives the best header."""
    encoding = code_page or _likeliest_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise UserError(f"It is not text in {encoding}. Save it as UTF-8 or xlsx.") from error
    separator = _best_separator(text, fit)
    lines = io.StringIO(text.lstrip("\N{BYTE ORDER MARK}"), newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        grid = within_limits([tidy(cell) for cell in row] for row in reader)
    except csv.Error as error:
        raise UserError(f"It is not a well-formed table: check its quotes ({error}).") from error
    return Worksheet(grid, code_page=None if encoding.startswith("utf") else encoding)


def _likeliest_encoding(data: bytes) -> str:
    # The library may rank a code page above valid UTF-8, which is never so by accident.
    with suppress(UnicodeDecodeError):
        data.decode()
        return "utf_8"
    from charset_normalizer import from_bytes

    likeliest = from_bytes(data, cp_isolation=ENCODINGS, threshold=1).best()
    return likeliest.encoding if likeliest else ENCODINGS[0]


def _best_separator(text: str, fit: HeaderFit) -> str:
    first_lines = text[:SAMPLED_CHARACTERS].splitlines()[:HEADER_WITHIN] or [""]

    def best_fit(separator: str) -> Any:
        rows = (line.split(separator) for line in first_lines)
        return max((fit([tidy(cell.strip('" ')) for cell in row]), len(row)) for row in rows)

    return max(SEPARATORS, key=best_fit)
