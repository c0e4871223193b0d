"""A job's process, which the dashboard starts: `python -m ... WORKSPACE NUMBER ROLE`."""

import os
import sys
from pathlib import Path

from embryo_core.records.roles import Role
from embryo_core.reports.tables import ranking_row
from embryo_core.services import job_runner
from embryo_core.storage.workspace import Workspace

LOWER_PRIORITY = 10

if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(LOWER_PRIORITY)
    path, number, role = sys.argv[1:]
    job_runner.run(Workspace(Path(path)), int(number), Role(role), ranking_row)
