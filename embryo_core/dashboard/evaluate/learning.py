"""The tab "Learning": the loss by epoch, and the AUC by training size."""

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.evaluate.judged import JudgedModel
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.study_widgets import offer_study
from embryo_core.reports.figures import studies
from embryo_core.reports.figures.style import with_count
from embryo_core.services.job_requests import StudyJob
from embryo_core.training.settings import Settings
from embryo_core.training.studies.results import SizesResult, StudyKind


def show(visit: Visit, model: JudgedModel) -> None:
    sizes = _offer_sizes(visit, model)
    curve = model.card.head().curve
    about = with_count(f"mean of the folds; {model.card.population}", model.cases)
    widgets.charts(
        studies.loss_curve(curve, about) if curve else None,
        studies.sizes(sizes) if sizes else None,
    )
    if not curve:
        text.say("This recipe is solved in one step, so it has no learning curve.", muted=True)


def _offer_sizes(visit: Visit, model: JudgedModel) -> SizesResult | None:
    """Only for a model of an outcome, and only if its dataset is here."""
    if not model.trained_on or not model.scores:
        return None
    settings = Settings.of_card(model.card)
    request = StudyJob(study=StudyKind.SIZES, dataset=model.trained_on, settings=settings)
    return offer_study(visit, "See whether more data would help", request, SizesResult)
