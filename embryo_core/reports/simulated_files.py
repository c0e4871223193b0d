"""Make a file that is saved from the demo say so, in its name and inside."""

import csv
import io
import json
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePath

from embryo_core.intake.profile_files import SIMULATED_NOTE
from embryo_core.records.words import SIMULATED
from embryo_core.reports.spreadsheets import Row
from embryo_core.services.demo_workspace import FROM_THE_DEMO

MARK = "simulated"
"""In a file's name, and as the heading of a sheet's last column."""


def marked_name(name: str) -> str:
    """
    >>> marked_name("roc.csv"), marked_name("Simulated ROC.csv")
    ('simulated-roc.csv', 'Simulated ROC.csv')
    """
    return name if MARK in name.casefold() else f"{MARK}-{name}"


def marked_content(name: str, content: bytes) -> bytes:
    """A PDF, report, figure or film is left as it is: its mark is drawn with the rest of it."""
    mark = _BY_SUFFIX.get(PurePath(name).suffix.lower())
    return mark(content) if mark else content


def marked_rows(rows: Iterable[Row]) -> Iterator[Row]:
    return ({**row, MARK: SIMULATED} for row in rows)


def marked_columns(columns: Sequence[str]) -> list[str]:
    """None stay none, since they are then taken from the rows."""
    return list(dict.fromkeys([*columns, MARK])) if columns else []


def _marked_csv(content: bytes) -> bytes:
    header, *rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))) or [[]]
    if MARK in header:
        return content
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([[*header, MARK], *([*row, SIMULATED] for row in rows)])
    return text.getvalue().encode("utf-8-sig")


def _marked_xlsx(content: bytes) -> bytes:
    from openpyxl import load_workbook

    workbook = load_workbook(io.BytesIO(content))
    for sheet in workbook:
        header = [cell.value for cell in sheet[1]]
        if MARK not in header:
            for row in range(1, sheet.max_row + 1):
                sheet.cell(row, len(header) + 1, MARK if row == 1 else SIMULATED)
    saved = io.BytesIO()
    workbook.save(saved)
    return saved.getvalue()


def _marked_zip(content: bytes) -> bytes:
    saved = io.BytesIO(content)
    with zipfile.ZipFile(saved, "a") as archive:
        archive.comment = FROM_THE_DEMO.encode()
    return saved.getvalue()


def _marked_onnx(content: bytes) -> bytes:
    import onnx

    model = onnx.load_from_string(content)
    model.doc_string = f"{FROM_THE_DEMO} {model.doc_string}"
    return bytes(model.SerializeToString())


def _marked_json(content: bytes) -> bytes:
    noted = {SIMULATED_NOTE: FROM_THE_DEMO} | json.loads(content)
    return (json.dumps(noted, ensure_ascii=False, indent=2) + "\n").encode()


_BY_SUFFIX: dict[str, Callable[[bytes], bytes]] = {
    ".csv": _marked_csv,
    ".xlsx": _marked_xlsx,
    ".zip": _marked_zip,
    ".onnx": _marked_onnx,
    ".json": _marked_json,
}
