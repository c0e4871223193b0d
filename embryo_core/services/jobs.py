"""Long work, in a process of its own, with its state in the database."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from filelock import Timeout

from embryo_core.common.errors import UserError
from embryo_core.records.roles import Right
from embryo_core.services import registry
from embryo_core.storage.workspace import Workspace

# A job that has not taken its lock by then never started.
SECONDS_TO_START = 20
UPDATE_SECONDS = 0.4
CLINICAL_KINDS = ("score",)


class State(StrEnum):
    STARTING = "starting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    title: str
    arguments: dict[str, Any]
    user: str
    state: State
    task: str
    done: int
    total: int
    curve: dict[str, Any]
    message: str
    created: float
    task_started: float
    cancelled: bool

    @property
    def is_live(self) -> bool:
        return self.state in (State.STARTING, State.RUNNING)

    @property
    def seconds_left(self) -> float | None:
        """Of the current task, at its pace so far."""
        return (
            (time.time() - self.task_started) * (self.total / self.done - 1) if self.done else None
        )


def _right(kind: str) -> Right | None:
    return (
        None if kind == "demo" else Right.SEE_PATIENTS if kind in CLINICAL_KINDS else Right.RESEARCH
    )


def start(workspace: Workspace, kind: str, title: str, **arguments: Any) -> int:
    """Run the task of that kind from `tasks`. The same work is not started twice at once."""
    if right := _right(kind):
        workspace.require(right)
    text = json.dumps(arguments)
    with workspace.writing() as db:
        for job in recent(workspace, kind):
            if job.is_live and json.dumps(job.arguments) == text:
                return job.id
        number = db.execute(
            "INSERT INTO jobs (kind, title, arguments, user, state, created, task_started) VALUES"
            " (?, ?, ?, ?, ?, ?6, ?6)",
            (kind, title, text, workspace.user.name, State.STARTING, time.time()),
        ).lastrowid
    subprocess.Popen(
        [
            sys.executable,
            "-P",
            "-m",
            "embryo_core.services.tasks",
            str(workspace.path),
            str(number),
        ],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        # Apart from the server, and behind it when both want the processor.
        start_new_session=os.name != "nt",
        creationflags=sum(
            getattr(subprocess, flag, 0)
            for flag in ("CREATE_NO_WINDOW", "BELOW_NORMAL_PRIORITY_CLASS")
        ),
    )
    return number or 0


def _read(workspace: Workspace, where: str, *values: Any) -> list[Job]:
    query = f"SELECT * FROM jobs WHERE {where} ORDER BY id DESC LIMIT 20"
    readers: dict[str, Any] = {"state": State, "arguments": json.loads, "curve": json.loads}
    return [
        Job(**dict(row) | {name: read(row[name]) for name, read in readers.items()})
        for row in workspace.db.execute(query, values)
    ]


def get(workspace: Workspace, number: int) -> Job:
    _notice_deaths(workspace)
    return _read(workspace, "id = ?", number)[0]


def recent(workspace: Workspace, *kinds: str) -> list[Job]:
    _notice_deaths(workspace)
    return _read(workspace, "kind IN (SELECT value FROM json_each(?))", json.dumps(kinds))


def _notice_deaths(workspace: Workspace) -> None:
    """A live job holds its lock, and the system frees it however the process ends."""
    late = time.time() - SECONDS_TO_START
    for job in _read(workspace, "state = 'running' OR (state = 'starting' AND created < ?)", late):
        try:
            with workspace.lock(f"job-{job.id}", wait=False):
                finish(
                    workspace,
                    job.id,
                    State.FAILED,
                    "Its process was stopped before it had finished.",
                )
                registry.clear_unfinished(workspace)
        except Timeout:
            continue


def finish(workspace: Workspace, number: int, state: State, message: str) -> None:
    workspace.db.execute(
        "UPDATE jobs SET state = ?, message = ? WHERE id = ? AND state IN ('starting', 'running')",
        (state, message, number),
    )


def cancel(workspace: Workspace, job: Job) -> None:
    if right := _right(job.kind):
        workspace.require(right)
    workspace.db.execute("UPDATE jobs SET cancelled = 1 WHERE id = ?", (job.id,))


class CancelledError(UserError):
    pass


class Reporter:
    """A running job's side: writes its progress, and stops it when the user has cancelled."""

    def __init__(self, workspace: Workspace, number: int) -> None:
        self.workspace, self.number = workspace, number
        self.state: dict[str, Any] = {
            "task": "",
            "done": 0,
            "total": 1,
            "curve": {},
            "task_started": time.time(),
        }
        self.written = 0.0

    def progress(self, task: str, done: int, total: int) -> None:
        if task != self.state["task"]:
            self.state["task_started"], self.written = time.time(), 0
        self.state |= {"task": task, "done": done, "total": max(total, 1)}
        self._write()

    def curve(self, slot: str, curve: dict[str, list[float]]) -> None:
        self.state["curve"] = {"slot": slot, "points": curve}
        self._write()

    def _write(self) -> None:
        if time.monotonic() - self.written < UPDATE_SECONDS:
            return
        self.written = time.monotonic()
        cancelled = self.workspace.db.execute(
            "UPDATE jobs SET (task, done, total, curve, task_started) = (:task, :done, :total,"
            " :curve, :task_started) WHERE id = :id RETURNING cancelled",
            self.state | {"curve": json.dumps(self.state["curve"]), "id": self.number},
        ).fetchall()
        if cancelled[0][0]:
            raise CancelledError("Cancelled.")
