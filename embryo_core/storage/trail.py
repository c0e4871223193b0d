"""The audit trail's rows. The database refuses to change or delete one."""

from dataclasses import dataclass
from datetime import datetime

from embryo_core.storage.workspace import Workspace, local, now


@dataclass(frozen=True)
class TrailEntry:
    at: datetime
    user: str
    action: str
    subject: str


def append(workspace: Workspace, user: str, action: str, subject: str) -> None:
    workspace.db.execute(
        "INSERT INTO trail (at, user, action, subject) VALUES (?, ?, ?, ?)",
        (now(), user, action, subject),
    )


def entries(workspace: Workspace, limit: int, offset: int) -> list[TrailEntry]:
    """Newest first."""
    rows = workspace.db.execute(
        "SELECT * FROM trail ORDER BY id DESC LIMIT ? OFFSET ?", (limit, offset)
    )
    return [
        TrailEntry(local(row["at"]), row["user"], row["action"], row["subject"]) for row in rows
    ]


def length(workspace: Workspace) -> int:
    return int(workspace.value("SELECT coalesce(MAX(id), 0) FROM trail"))


def last_time(workspace: Workspace) -> datetime | None:
    stamp = workspace.value("SELECT at FROM trail ORDER BY id DESC LIMIT 1")
    return local(stamp) if stamp else None
