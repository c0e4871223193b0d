"""The folders that are watched, and how each last fared."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from embryo_core.storage.workspace import Workspace, local, now


@dataclass(frozen=True)
class WatchedFolder:
    id: int
    path: Path
    dataset: str
    is_on: bool
    """Whether the dashboard watches it. The command needs no switch."""
    looked_at: datetime | None
    imported_at: datetime | None
    trouble: str
    """Why the last look failed, if it did."""
    of_erased: int
    """How many files the last look passed over, as they are of erased patients."""


def listed(workspace: Workspace) -> list[WatchedFolder]:
    """The one that is switched on comes first, and then the latest."""
    rows = workspace.db.execute("SELECT * FROM watched_folders ORDER BY is_on DESC, id DESC")
    return [
        WatchedFolder(
            id=row["id"],
            path=Path(row["path"]),
            dataset=row["dataset"],
            is_on=bool(row["is_on"]),
            looked_at=row["looked_at"] and local(row["looked_at"]),
            imported_at=row["imported_at"] and local(row["imported_at"]),
            trouble=row["trouble"],
            of_erased=row["of_erased"],
        )
        for row in rows
    ]


def by_id(workspace: Workspace, number: int) -> WatchedFolder | None:
    return next((folder for folder in listed(workspace) if folder.id == number), None)


def put(workspace: Workspace, path: Path, dataset: str) -> WatchedFolder:
    workspace.db.execute(
        "INSERT INTO watched_folders (path, dataset) VALUES (?1, ?2)"
        " ON CONFLICT (path) DO UPDATE SET dataset = ?2",
        (str(path), dataset),
    )
    return next(folder for folder in listed(workspace) if folder.path == path)


def switch_to(workspace: Workspace, number: int | None) -> None:
    """Switch that one on, and any other off."""
    workspace.db.execute("UPDATE watched_folders SET is_on = (id IS ?)", (number,))


def note_look(workspace: Workspace, number: int, trouble: str, of_erased: int) -> None:
    update = "UPDATE watched_folders SET looked_at = ?, trouble = ?, of_erased = ? WHERE id = ?"
    workspace.db.execute(update, (now(), trouble, of_erased, number))


def note_import(workspace: Workspace, number: int) -> None:
    workspace.db.execute("UPDATE watched_folders SET imported_at = ? WHERE id = ?", (now(), number))
