"""What the dashboard sees to by itself: the daily backup, pending erasures, and litter."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

from filelock import Timeout

from embryo_core.records.roles import OWNER, Right, User
from embryo_core.services import backups, erasure, jobs, registry
from embryo_core.services.job_requests import BackupJob
from embryo_core.storage import home as homes
from embryo_core.storage.backups import restoring, snapshots
from embryo_core.storage.jobs import State
from embryo_core.storage.workspace import Workspace

SECONDS_BEFORE_FIRST_ROUND = 5
SECONDS_BETWEEN_ROUNDS = 30
SECONDS_BETWEEN_TRIES = 60 * 60
BACKING_UP = "Backing up"


@contextmanager
def kept_up(home: Path) -> Iterator[None]:
    """For as long as the dashboard runs, which also keeps a restore away."""
    Workspace(home).close()
    stopping = threading.Event()
    with homes.lock(home, f"dashboard-{os.getpid()}"):
        with homes.lock(home, restoring.RESTORING):
            threading.Thread(target=_do_rounds, args=(home, stopping), daemon=True).start()
        try:
            yield
        finally:
            stopping.set()


def do_round(workspace: Workspace) -> None:
    if _is_backup_due(workspace):
        jobs.start(workspace, OWNER, BACKING_UP, BackupJob())
    with suppress(Timeout), snapshots.lock(workspace, wait=False):
        snapshots.clear_unfinished(workspace)
    erasure.finish(workspace)


def worries(workspace: Workspace, user: User) -> list[str]:
    """What is wrong, for the top of every page of those who should know."""
    found = registry.passed_over(workspace)
    if not user.may(Right.ADMINISTER):
        return found
    found += erasure.worries(workspace)
    if backups.daily_folder(workspace):
        ended = [job for job, _ in jobs.recent(workspace, BackupJob) if not job.is_live]
        last = backups.last_good(workspace)
        if ended and ended[0].state is State.FAILED:
            found.append(f"The daily backup failed. {ended[0].message}")
        elif last and last.damaged and backups.still_damaged(workspace, user):
            found.append("The last backup found damaged files. Admin lists them, under Backups.")
    return found


def _do_rounds(home: Path, stopping: threading.Event) -> None:
    seconds = SECONDS_BEFORE_FIRST_ROUND
    while not stopping.wait(seconds):
        seconds = SECONDS_BETWEEN_ROUNDS
        # A full or busy disk must not end this for good.
        with suppress(Exception), Workspace(home) as workspace:
            do_round(workspace)


def _is_backup_due(workspace: Workspace) -> bool:
    if backups.daily_folder(workspace) is None:
        return False
    latest = next((job for job, _ in jobs.recent(workspace, BackupJob)), None)
    if latest is None:
        return True
    if latest.state is State.FAILED:
        # A clock that was set back is no reason to wait.
        return not 0 <= time.time() - latest.created < SECONDS_BETWEEN_TRIES
    return not latest.is_live and date.fromtimestamp(latest.created) != date.today()
