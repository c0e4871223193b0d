"""What the commands write out. If the workspace is the demo's, all of it says so."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from embryo_core.cli.console import say
from embryo_core.reports import simulated_files
from embryo_core.reports.spreadsheets import Row, write_csv
from embryo_core.services import demo_workspace
from embryo_core.storage.workspace import Workspace


def path_for(asked: Path) -> Path:
    """Where a file goes."""
    if not _is_simulated():
        return asked
    path = asked.parent / simulated_files.marked_name(asked.name)
    if path != asked:
        say(f"This workspace is simulated, so the file is named {path}.")
    return path


def content_for(name: str, content: bytes) -> bytes:
    """The name need only tell the format."""
    return simulated_files.marked_content(name, content) if _is_simulated() else content


def sheet_for(rows: Iterable[Row], columns: Sequence[str]) -> tuple[Iterable[Row], Sequence[str]]:
    if not _is_simulated():
        return rows, columns
    return simulated_files.marked_rows(rows), simulated_files.marked_columns(columns)


def print_csv(rows: Iterable[Row], columns: Sequence[str] = ()) -> None:
    rows, columns = sheet_for(rows, columns)
    write_csv(rows, sys.stdout, columns)


def print_json(text: str) -> None:
    print(content_for("output.json", text.encode()).decode().rstrip("\n"))


def _is_simulated() -> bool:
    workspace = Workspace.if_present()
    if workspace is None:
        return False
    with workspace:
        return demo_workspace.is_demo(workspace)
