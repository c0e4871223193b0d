"""Keep a watcher running for the dashboard, in a process of its own, so that no page waits."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from embryo_core.records.roles import OWNER
from embryo_core.services.watching import folders
from embryo_core.storage.workspace import Workspace

COMMAND = "embryo_core.cli.dashboards_watcher"
SECONDS_BETWEEN_CHECKS = 2
SECONDS_BEFORE_RESTART = 30


@contextmanager
def kept_running(home: Path) -> Iterator[None]:
    """It follows the switch under Admin, and takes over from a command that has stopped."""
    stopping = threading.Event()
    threading.Thread(target=_follow_switch, args=(home, stopping), daemon=True).start()
    try:
        yield
    finally:
        stopping.set()


def _follow_switch(home: Path, stopping: threading.Event) -> None:
    process, watched, started = None, None, 0.0
    while not stopping.wait(SECONDS_BETWEEN_CHECKS):
        # A workspace that is busy or being restored must not end this for good.
        with suppress(Exception), Workspace(home) as workspace:
            folder = folders.switched_on(workspace)
            wanted = folder and (folder.path, folder.dataset)
            is_due = time.monotonic() - started > SECONDS_BEFORE_RESTART
            if process and (wanted != watched or (process.poll() is not None and is_due)):
                _stop(process)
                process = None
            if folder and not process and not folders.states(workspace, OWNER)[0].is_watched:
                process, watched, started = _spawn(home), wanted, time.monotonic()
    if process:
        _stop(process)


def _spawn(home: Path) -> subprocess.Popen[bytes]:
    windows_flags = ("CREATE_NO_WINDOW", "BELOW_NORMAL_PRIORITY_CLASS")
    return subprocess.Popen(
        [sys.executable, "-P", "-m", COMMAND, str(home)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=os.name != "nt",
        creationflags=sum(getattr(subprocess, flag, 0) for flag in windows_flags),
    )


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()
