"""The tab "Window scan": which hours of development predict the outcome."""

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.dataset_reading import DatasetReading
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.study_widgets import offer_study
from embryo_core.reports import study_tables
from embryo_core.reports.figures import studies
from embryo_core.services.job_requests import StudyJob
from embryo_core.training.settings import Settings
from embryo_core.training.studies.results import StudyKind, WindowsResult


def show(visit: Visit, dataset: DatasetReading, settings: Settings) -> None:
    text.say(
        "Trains on frames at each offset from each event, to find the hours that predict best in"
        " your lab. It needs time-lapses with outcomes.",
        muted=True,
    )
    request = StudyJob(study=StudyKind.WINDOWS, dataset=dataset.name, settings=settings)
    scan = offer_study(visit, "Scan the windows", request, WindowsResult)
    if scan is None:
        return
    widgets.charts(*studies.windows(scan))
    text.say(
        "Each peak is its plot's highest point among the offsets that most recordings reach, and"
        " the plot flatters it. The AUC here does not: each fold chose an offset without the"
        " embryos that it was then judged on, and is tested against 6 h before its choice."
    )
    widgets.table(study_tables.peak_rows(scan), "peaks", {"papers_offset": "The paper's offset"})
    cavitating = study_tables.as_rows(scan.cavitating)
    widgets.table(cavitating, "cavitating", {"cavitating": "Share cavitating"})
