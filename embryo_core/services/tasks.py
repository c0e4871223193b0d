"""What each kind of job does. Run as the job's process: `python -m ... WORKSPACE NUMBER`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from embryo_core.records.roles import Role, User
from embryo_core.services import cohorts, jobs, registry, research
from embryo_core.storage import rows
from embryo_core.storage.workspace import Workspace, explain
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings


def _train(
    workspace: Workspace, watch: TrainingProgress, dataset: str, settings: dict[str, Any]
) -> None:
    research.train(workspace, dataset, Settings.from_json(settings), watch)


def _study(
    workspace: Workspace,
    watch: TrainingProgress,
    study: str,
    dataset: str,
    settings: dict[str, Any],
    **options: Any,
) -> None:
    research.study(workspace, study, dataset, Settings.from_json(settings), watch, **options)


def _evaluate(
    workspace: Workspace,
    watch: TrainingProgress,
    model: str,
    dataset: str,
    target: dict[str, str] | None,
) -> None:
    from embryo_core.services.evaluations import evaluate

    evaluate(workspace, registry.find(workspace, model), dataset, target, watch.progress)


def _score(workspace: Workspace, watch: TrainingProgress, embryos: list[int]) -> None:
    cohorts.prepare(workspace, rows.load_ids(workspace, embryos), watch.progress)


def _demo(workspace: Workspace, watch: TrainingProgress) -> None:
    from embryo_core.services.demo import build

    build(workspace, watch)


TASKS: dict[str, Callable[..., None]] = {
    "train": _train,
    "study": _study,
    "evaluate": _evaluate,
    "score": _score,
    "demo": _demo,
}


def run(path: Path, number: int) -> None:
    workspace = Workspace(path)
    with workspace.lock(f"job-{number}"):
        started = "UPDATE jobs SET state = 'running' WHERE id = ? AND state = 'starting'"
        if not workspace.db.execute(started, (number,)).rowcount:
            return
        job, reporter = jobs.get(workspace, number), jobs.Reporter(workspace, number)
        # Rights were checked when the job was started. The name is for the trail.
        workspace.user = User(job.user, Role.ADMIN)
        state, message = jobs.State.DONE, ""
        try:
            reporter.progress("Starting", 0, 1)
            TASKS[job.kind](
                workspace, TrainingProgress(reporter.progress, reporter.curve), **job.arguments
            )
        except jobs.CancelledError:
            state = jobs.State.CANCELLED
        except Exception as error:
            state, message = jobs.State.FAILED, explain(error)
        jobs.finish(workspace, number, state, message)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    run(Path(sys.argv[1]), int(sys.argv[2]))
