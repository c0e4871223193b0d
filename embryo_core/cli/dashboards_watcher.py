"""The process that watches a folder for the dashboard: `python -m ... WORKSPACE`."""

import os
import sys
import threading
from pathlib import Path

from embryo_core.cli.watch import keep_looking
from embryo_core.common.failures import explain
from embryo_core.records.roles import OWNER
from embryo_core.services.watching import folders
from embryo_core.services.watching.watcher import watching
from embryo_core.storage import watched_folders
from embryo_core.storage.workspace import Workspace

LOWER_PRIORITY = 10


def _end_with_the_server() -> None:
    """The server holds our input open, and even a kill closes that. A round may end anywhere."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


def main(workspace: Workspace) -> None:
    folder = folders.switched_on(workspace)
    if folder is None:
        return
    try:
        with watching(workspace, OWNER, folder.path) as watcher:
            keep_looking(watcher)
    except Exception as error:
        watched_folders.note_look(workspace, folder.id, explain(error), folder.of_erased)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(LOWER_PRIORITY)
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    main(Workspace(Path(sys.argv[1])))
    os._exit(0)
