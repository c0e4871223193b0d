"""A job's own side: do what was requested, report the progress, and note how it ended."""

import time
from collections.abc import Callable
from contextlib import suppress

from embryo_core.common.errors import UserError
from embryo_core.common.failures import explain, stack_of
from embryo_core.records.decision import ShownRow
from embryo_core.records.roles import Role, User
from embryo_core.scoring.results import Result
from embryo_core.services import backups, datasets, ranking, registry, studies
from embryo_core.services.job_requests import (
    REQUEST_TYPES,
    BackupJob,
    DemoJob,
    EvaluationJob,
    EventsJob,
    InUseJob,
    JobRequest,
    ScoringJob,
    StudyJob,
    TrainingJob,
)
from embryo_core.storage import jobs
from embryo_core.storage.jobs import JobProgress, LiveCurve, State
from embryo_core.storage.workspace import Workspace
from embryo_core.training.progress import TrainingProgress

SECONDS_BETWEEN_REPORTS = 0.4


class CancelledError(UserError):
    """Raised from a progress report, to stop the work wherever it is."""


def run(
    workspace: Workspace, number: int, role: Role, row_of: Callable[[Result], ShownRow]
) -> None:
    """Run a job with the role of whoever started it. `row_of` is for the demo's decision."""
    with jobs.lock(workspace, number):
        if not jobs.mark_running(workspace, number):
            return
        job = jobs.by_id(workspace, number)
        reporter = _Reporter(workspace, number)
        try:
            reporter.progress("Starting", 0, 1)
            request = REQUEST_TYPES[job.kind].model_validate_json(job.arguments)
            progress = TrainingProgress(reporter.progress, reporter.curve)
            _do(workspace, User(job.user, role), request, progress, row_of)
        except CancelledError:
            jobs.mark_ended(workspace, number, State.CANCELLED)
        except Exception as error:
            # A full disk may be why it failed, and the job must still end.
            with suppress(OSError):
                jobs.write_log(workspace, number, f"A {job.kind} job failed: {stack_of(error)}")
            jobs.mark_ended(workspace, number, State.FAILED, explain(error))
        else:
            jobs.mark_ended(workspace, number, State.DONE)


def _do(
    workspace: Workspace,
    user: User,
    request: JobRequest,
    progress: TrainingProgress,
    row_of: Callable[[Result], ShownRow],
) -> None:
    """The heavier services are imported only by the jobs that need them."""
    match request:
        case ScoringJob():
            models = registry.active_models(workspace)
            ranking.prepare(workspace, user, models, request.embryos, progress.progress)
        case EventsJob():
            datasets.members_with_events(workspace, user, request.dataset, progress.progress)
        case StudyJob():
            studies.run(workspace, user, request, progress)
        case TrainingJob():
            from embryo_core.services.training import train

            train(workspace, user, request.dataset, request.settings, progress)
            if request.activates:
                registry.activate(workspace, user, request.settings.name)
        case EvaluationJob():
            from embryo_core.services.evaluating import evaluate

            bundle = registry.find(workspace, request.model)
            evaluate(workspace, user, bundle, request.dataset, request.target, progress.progress)
        case InUseJob():
            from embryo_core.services.in_use.review import work_out

            work_out(workspace, user, progress.progress)
        case BackupJob():
            backups.back_up_daily(workspace, user, progress.progress)
        case DemoJob():
            from embryo_core.services.demo import build

            build(workspace, user, progress, row_of)


class _Reporter:
    """Writes a job's progress now and then, and stops the job once the user has cancelled it."""

    def __init__(self, workspace: Workspace, number: int) -> None:
        self.workspace = workspace
        self.number = number
        self.state = JobProgress()
        self.last_written = 0.0

    def progress(self, task: str, done: int, total: int) -> None:
        is_new_task = task != self.state.task
        if is_new_task:
            self.state.task, self.state.task_started = str(task), time.time()
        self.state.done, self.state.total = done, max(total, 1)
        self._write(at_once=is_new_task)

    def curve(self, slot: str, curve: dict[str, list[float]]) -> None:
        self.state.curve = LiveCurve(str(slot), curve)
        self._write(at_once=False)

    def _write(self, at_once: bool) -> None:
        if not at_once and time.monotonic() - self.last_written < SECONDS_BETWEEN_REPORTS:
            return
        self.last_written = time.monotonic()
        if jobs.write_progress(self.workspace, self.number, self.state):
            raise CancelledError("Cancelled.")
