"""Each job's row, its lock and its log. Times are in seconds, as `time.time` gives them."""

import json
import sqlite3
import time
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from embryo_core.storage.workspace import Workspace

MOST_LISTED = 20
LOGS = "logs"


class State(StrEnum):
    STARTING = "starting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class LiveCurve:
    """The learning curve of the head that is being trained."""

    slot: str
    points: dict[str, list[float]]


@dataclass
class JobProgress:
    """How far a job has come with its present task."""

    task: str = ""
    done: int = 0
    total: int = 1
    task_started: float = field(default_factory=time.time)
    curve: LiveCurve | None = None

    @property
    def seconds_left(self) -> float | None:
        """At the task's pace so far."""
        if not self.done:
            return None
        return (time.time() - self.task_started) * (self.total / self.done - 1)


@dataclass(frozen=True)
class Job:
    """Work in a process of its own, as it last reported."""

    id: int
    kind: str
    title: str
    arguments: str
    """Its request, as JSON."""
    user: str
    created: float
    state: State
    progress: JobProgress
    message: str
    """Why it failed."""
    cancelled: bool
    """Whether somebody has asked it to stop."""
    is_dismissed: bool
    """Whether somebody has read why it stopped."""

    @property
    def is_live(self) -> bool:
        return self.state in (State.STARTING, State.RUNNING)


def lock(workspace: Workspace, number: int, wait: bool = True) -> AbstractContextManager[Any]:
    """A live job holds this, and the system frees it however the process ends."""
    return workspace.lock(f"job-{number}", wait)


def add(workspace: Workspace, kind: str, title: str, arguments: str, user: str) -> int:
    insert = (
        "INSERT INTO jobs (kind, title, arguments, user, state, created, task_started)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6) RETURNING id"
    )
    return int(workspace.value(insert, kind, title, arguments, user, State.STARTING, time.time()))


def by_id(workspace: Workspace, number: int) -> Job:
    return _where(workspace, "id = ?", number)[0]


def of_kind(workspace: Workspace, kind: str) -> list[Job]:
    """The latest, newest first."""
    return _where(workspace, "kind = ?", kind)


def due_to_hold_lock(workspace: Workspace, created_before: float) -> list[Job]:
    """Those that are running, and those that have had time enough to start."""
    condition = "state = ? OR (state = ? AND created < ?)"
    return _where(workspace, condition, State.RUNNING, State.STARTING, created_before)


def mark_running(workspace: Workspace, number: int) -> bool:
    """Returns whether the job was still waiting to start."""
    update = "UPDATE jobs SET state = ? WHERE id = ? AND state = ?"
    return bool(workspace.db.execute(update, (State.RUNNING, number, State.STARTING)).rowcount)


def mark_ended(workspace: Workspace, number: int, state: State, message: str = "") -> None:
    """A job that has already ended stays as it ended."""
    workspace.db.execute(
        "UPDATE jobs SET state = ?, message = ? WHERE id = ? AND state IN (?, ?)",
        (state, message, number, State.STARTING, State.RUNNING),
    )


def cancel_all(workspace: Workspace) -> None:
    """For a copy of the database, in which no job is alive."""
    update = "UPDATE jobs SET state = ? WHERE state IN (?, ?)"
    workspace.db.execute(update, (State.CANCELLED, State.STARTING, State.RUNNING))


def ask_to_stop(workspace: Workspace, number: int) -> None:
    workspace.db.execute("UPDATE jobs SET cancelled = 1 WHERE id = ?", (number,))


def dismiss(workspace: Workspace, number: int) -> None:
    workspace.db.execute("UPDATE jobs SET is_dismissed = 1 WHERE id = ?", (number,))


def write_progress(workspace: Workspace, number: int, progress: JobProgress) -> bool:
    """Returns whether the job has been asked to stop."""
    fields = asdict(progress)
    (row,) = workspace.db.execute(
        "UPDATE jobs SET (task, done, total, curve, task_started)"
        " = (:task, :done, :total, :curve, :task_started) WHERE id = :id RETURNING cancelled",
        fields | {"curve": json.dumps(fields["curve"] or {}), "id": number},
    ).fetchall()
    return bool(row["cancelled"])


def log_path(workspace: Workspace, number: int) -> Path:
    return workspace.path / LOGS / f"job-{number}.log"


def write_log(workspace: Workspace, number: int, text: str) -> None:
    workspace.folder(LOGS)
    path = log_path(workspace, number)
    path.touch(0o600)
    path.write_text(text, encoding="utf-8")


def _where(workspace: Workspace, condition: str, *values: Any) -> list[Job]:
    query = f"SELECT * FROM jobs WHERE {condition} ORDER BY id DESC LIMIT {MOST_LISTED}"
    return [_job(row) for row in workspace.db.execute(query, values)]


def _job(row: sqlite3.Row) -> Job:
    curve = json.loads(row["curve"])
    return Job(
        id=row["id"],
        kind=row["kind"],
        title=row["title"],
        arguments=row["arguments"],
        user=row["user"],
        created=row["created"],
        state=State(row["state"]),
        progress=JobProgress(
            task=row["task"],
            done=row["done"],
            total=row["total"],
            task_started=row["task_started"],
            curve=LiveCurve(**curve) if curve else None,
        ),
        message=row["message"],
        cancelled=bool(row["cancelled"]),
        is_dismissed=bool(row["is_dismissed"]),
    )
