"""The tab "Factors": studies of the clinical factors."""

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.dataset_reading import DatasetReading
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.study_widgets import offer_study
from embryo_core.reports import study_tables
from embryo_core.reports.figures import studies
from embryo_core.services.job_requests import StudyJob
from embryo_core.training.settings import Settings
from embryo_core.training.studies.results import GridResult, ScreeningResult, StudyKind


def show(visit: Visit, dataset: DatasetReading, settings: Settings) -> None:
    text.say(
        "Each factor's own link with the outcome. A variance inflation above 5 means that the"
        " others already say most of what it does.",
        muted=True,
    )
    screening = _offer_screening(visit, dataset.name, settings)
    if screening:
        rows = study_tables.factor_rows(screening)
        widgets.table(rows, "screening", {"odds_ratio_per_sd": "Odds ratio per SD"})
    grid = _offer_grid(visit, dataset.name, settings)
    widgets.charts(
        studies.collinearity(screening) if screening else None,
        studies.grid(grid) if grid else None,
    )


def _offer_screening(visit: Visit, dataset: str, settings: Settings) -> ScreeningResult | None:
    request = StudyJob(study=StudyKind.SCREENING, dataset=dataset, settings=settings)
    return offer_study(visit, "Screen the factors", request, ScreeningResult)


def _offer_grid(visit: Visit, dataset: str, settings: Settings) -> GridResult | None:
    if not settings.plan.uses_factors:
        settings = settings.changed(
            recipe="clinical", start_from="", best_offsets=False, by_date=False
        )
    request = StudyJob(study=StudyKind.GRID, dataset=dataset, settings=settings)
    return offer_study(visit, "Try training sizes against L2", request, GridResult)
