"""Start, watch and cancel long work, which runs in a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from filelock import Timeout

from embryo_core.records.roles import User
from embryo_core.services.access import require
from embryo_core.services.job_requests import REQUEST_TYPES, DemoJob, JobRequest
from embryo_core.storage import bundles, jobs
from embryo_core.storage.jobs import Job, State
from embryo_core.storage.workspace import Workspace

JOB_COMMAND = "embryo_core.cli.job"
# A job that has not taken its lock by then never started.
SECONDS_TO_START = 20
# For training while the pages are in use. On a busy computer, torch's threads spend most of their
# time waiting for each other.
ONE_THREAD = {"OMP_NUM_THREADS": "1"}

Request = TypeVar("Request", bound=JobRequest)


class RequestedJob(NamedTuple, Generic[Request]):
    job: Job
    request: Request


def start(workspace: Workspace, user: User, title: str, request: JobRequest) -> int:
    """Returns the job's number. The same work is not started twice at once."""
    _require_right(user, type(request))
    with workspace.writing():
        for other in recent(workspace, type(request)):
            if other.job.is_live and other.request == request:
                return other.job.id
        number = jobs.add(workspace, request.kind, title, request.model_dump_json(), user.name)
    _spawn(workspace, number, user, ONE_THREAD if isinstance(request, DemoJob) else {})
    return number


def get(workspace: Workspace, number: int) -> Job:
    _notice_deaths(workspace)
    return jobs.by_id(workspace, number)


def recent(workspace: Workspace, request_type: type[Request]) -> list[RequestedJob[Request]]:
    """The latest jobs of a kind, newest first."""
    _notice_deaths(workspace)
    return [
        RequestedJob(job, request_type.model_validate_json(job.arguments))
        for job in jobs.of_kind(workspace, request_type.kind)
    ]


def cancel(workspace: Workspace, user: User, job: Job) -> None:
    """The job stops when it next reports its progress, and keeps nothing."""
    _require_right(user, REQUEST_TYPES[job.kind])
    jobs.ask_to_stop(workspace, job.id)


def stopped_short(newest_first: Sequence[Job]) -> list[Job]:
    """Those that failed or were cancelled, until they are dismissed or started again."""
    latest = {job.title: job for job in reversed(newest_first)}
    ended_early = (State.FAILED, State.CANCELLED)
    return [job for job in latest.values() if job.state in ended_early and not job.is_dismissed]


def dismiss(workspace: Workspace, user: User, job: Job) -> None:
    _require_right(user, REQUEST_TYPES[job.kind])
    jobs.dismiss(workspace, job.id)


def _require_right(user: User, request_type: type[JobRequest]) -> None:
    if request_type.right:
        require(user, request_type.right)


def _spawn(workspace: Workspace, number: int, user: User, variables: dict[str, str]) -> None:
    """Apart from the server, and behind it when both want the processor."""
    windows_flags = ("CREATE_NO_WINDOW", "BELOW_NORMAL_PRIORITY_CLASS")
    subprocess.Popen(
        [sys.executable, "-P", "-m", JOB_COMMAND, str(workspace.path), str(number), user.role],
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=os.name != "nt",
        creationflags=sum(getattr(subprocess, flag, 0) for flag in windows_flags),
    )


def _notice_deaths(workspace: Workspace) -> None:
    """A job whose lock is free has died."""
    for job in jobs.due_to_hold_lock(workspace, created_before=time.time() - SECONDS_TO_START):
        try:
            with jobs.lock(workspace, job.id, wait=False):
                message = "Its process was stopped before it had finished."
                jobs.mark_ended(workspace, job.id, State.FAILED, message)
                bundles.clear_unfinished(workspace)
        except Timeout:
            continue
