"""Bring a workspace up to today's format. Alembic would add a sixth of a second to each command."""

import sqlite3
from collections.abc import Callable
from functools import partial
from pathlib import Path

from embryo_core.storage import format_2, format_2_evaluations, format_2_frames, removals
from embryo_core.storage.database import FORMAT, format_of
from embryo_core.storage.workspace import Workspace

SCRIPTS = Path(__file__).with_name("migrations")


def _run(name: str, workspace: Workspace) -> None:
    """A statement at a time, since `executescript` would commit what came before."""
    statement = ""
    for line in (SCRIPTS / name).read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            workspace.db.execute(statement)
            statement = ""


STEPS: dict[int, list[Callable[[Workspace], None]]] = {
    1: [partial(_run, "001.sql")],
    2: [
        partial(_run, "002.sql"),
        format_2_frames.convert,
        format_2.fill,
        partial(_run, "002_after.sql"),
        format_2_evaluations.add_sides,
    ],
}
"""For each format, what leads to it from the one before."""


def migrate(workspace: Workspace) -> None:
    """All steps in one transaction, so that a failure leaves the release before still working."""
    db = workspace.db
    with workspace.lock("migration"):
        db.execute("PRAGMA journal_mode = WAL")
        # A table that is built anew must not take its children with it when the old is dropped.
        db.execute("PRAGMA foreign_keys = OFF")
        with workspace.writing():
            for version in range(format_of(db) + 1, FORMAT + 1):
                for step in STEPS[version]:
                    step(workspace)
            db.execute(f"PRAGMA user_version = {FORMAT}")
        db.execute("PRAGMA foreign_keys = ON")
        removals.mirror(workspace)
