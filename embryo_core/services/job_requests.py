"""What each kind of job is asked to do. A job's row holds its request as JSON."""

from typing import ClassVar

from embryo_core.models.figures import Frozen
from embryo_core.records.roles import Right
from embryo_core.services.evaluations import OtherOutcome
from embryo_core.services.studies import StudyPlan
from embryo_core.training.settings import Settings


class JobRequest(Frozen):
    """A piece of work that is too long for a page to wait for."""

    kind: ClassVar[str]
    right: ClassVar[Right | None] = Right.RESEARCH
    """What it takes to start or cancel it."""


class ScoringJob(JobRequest):
    """Prepare stored embryos, so that ranking them is quick."""

    kind = "score"
    right = Right.SEE_PATIENTS

    embryos: list[int]


class EventsJob(JobRequest):
    """Find the events of a dataset's time-lapses, so that its moments can be counted."""

    kind = "events"

    dataset: str


class TrainingJob(JobRequest):
    kind = "train"

    dataset: str
    settings: Settings
    activates: bool = False


class StudyJob(JobRequest, StudyPlan):
    kind = "study"


class EvaluationJob(JobRequest):
    kind = "evaluate"

    model: str
    dataset: str
    target: OtherOutcome | None = None


class InUseJob(JobRequest):
    """Work out the monthly figures, and whether the pictures have drifted."""

    kind = "in_use"


class BackupJob(JobRequest):
    """Copy what is new to the folder of daily backups."""

    kind = "backup"
    right = Right.ADMINISTER


class DemoJob(JobRequest):
    """Build the simulated clinic."""

    kind = "demo"
    right = None


REQUEST_TYPES: dict[str, type[JobRequest]] = {
    request_type.kind: request_type
    for request_type in (
        ScoringJob,
        EventsJob,
        TrainingJob,
        StudyJob,
        EvaluationJob,
        InUseJob,
        BackupJob,
        DemoJob,
    )
}
