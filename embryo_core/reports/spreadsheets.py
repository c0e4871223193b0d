"""Write rows as CSV or xlsx, so that no cell can run as a formula."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Row = Mapping[str, Any]


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def write_csv(rows: Iterable[Row], stream: TextIO, columns: Sequence[str] = ()) -> None:
    """A row at a time. With no `columns`, they are those of the first row."""
    writer = csv.writer(stream, lineterminator="\n")
    if columns:
        writer.writerow(map(_as_text, columns))
    for row in rows:
        if not columns:
            columns = list(row)
            writer.writerow(map(_as_text, columns))
        writer.writerow(_as_text(row.get(column)) for column in columns)


def csv_bytes(rows: Iterable[Row], columns: Sequence[str] = ()) -> bytes:
    """With the byte-order mark, without which Excel misreads names."""
    text = io.StringIO()
    write_csv(rows, text, columns)
    return text.getvalue().encode("utf-8-sig")


def xlsx_bytes(rows: Sequence[Row], columns: Sequence[str] = ()) -> bytes:
    """A workbook of one sheet, in which all text is marked as text."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Embryos")
    sheet.freeze_panes = "A2"
    columns = columns or list(rows[0])

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value))
        text.data_type = "s"
        return text

    sheet.append([cell(column) for column in columns])
    for row in rows:
        sheet.append([cell(row.get(column)) for column in columns])
    saved = io.BytesIO()
    workbook.save(saved)
    return saved.getvalue()
