"""Write a sheet to the file that an option names."""

import io
import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from embryo_core.cli import saving
from embryo_core.common.errors import UserError
from embryo_core.reports.spreadsheets import Row, write_csv, xlsx_bytes

SUFFIXES = (".csv", ".xlsx")


def check(*paths: Path) -> None:
    """Before any long work."""
    for path in paths:
        if path.suffix.lower() not in SUFFIXES:
            raise UserError(f"{path} must end in .csv or .xlsx.")
        if path.is_dir():
            raise UserError(f"{path} is a folder.")
        if not path.parent.is_dir():
            raise UserError(f"There is no folder {path.parent}.")
    if len({path.resolve() for path in paths}) < len(paths):
        raise UserError("Give each option a file of its own.")


def write(path: Path, rows: Iterable[Row], columns: Sequence[str]) -> None:
    """Whole or not at all, and for its owner alone to read."""
    path = saving.path_for(path)
    content = _content(path, *saving.sheet_for(rows, columns))
    # Hidden, so that whatever collects the folder's files passes over it.
    handle, draft = tempfile.mkstemp(".tmp", ".", path.parent)
    try:
        with os.fdopen(handle, "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _content(path: Path, rows: Iterable[Row], columns: Sequence[str]) -> bytes:
    """CSV is for other programs, and so has no byte-order mark."""
    if path.suffix.lower() == ".xlsx":
        return xlsx_bytes(list(rows), columns)
    text = io.StringIO()
    write_csv(rows, text, columns)
    return text.getvalue().encode(errors="replace")
