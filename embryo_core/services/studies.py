"""Run a study on a stored dataset, and keep its result."""

from embryo_core.models.figures import Frozen
from embryo_core.records.roles import Right, User
from embryo_core.services import datasets
from embryo_core.services.access import require
from embryo_core.storage import studies
from embryo_core.storage.cache import StoredCache
from embryo_core.storage.workspace import Workspace
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.studies.results import RESULT_TYPES, RecipesResult, StudyKind, StudyResult


class StudyPlan(Frozen):
    """A question to put to a dataset."""

    study: StudyKind
    dataset: str
    settings: Settings
    recipes: list[str] = []
    """For a comparison of recipes."""

    @property
    def model(self) -> str:
        """The model that the result is kept with. Most studies are of the dataset alone."""
        return self.settings.name if self.study is StudyKind.SIZES else ""


def run(
    workspace: Workspace, user: User, study: StudyPlan, progress: TrainingProgress
) -> StudyResult:
    """Run the study, and keep its result beside those before."""
    from embryo_core.services.starting_models import named_start
    from embryo_core.training.data.selection import select
    from embryo_core.training.studies.run import run_study

    embryos = datasets.members_with_events(workspace, user, study.dataset, progress.progress)
    cache = StoredCache(workspace)
    start = (
        named_start(workspace, study.settings, select(embryos, study.settings).labels)
        if study.model
        else None
    )
    result = run_study(study.study, embryos, study.settings, cache, progress, study.recipes, start)
    sides = {"positive": study.settings.positive, "negative": study.settings.negative}
    result = result.model_copy(update=sides)
    studies.add(workspace, study.study, study.model, study.dataset, result.model_dump_json())
    return result


def latest(workspace: Workspace, user: User, study: StudyPlan) -> StudyResult | None:
    """The newest result of its kind, on its dataset, for its target and by its method."""
    require(user, Right.RESEARCH)
    for stored in studies.newest_first(workspace, study.study, study.model, study.dataset):
        result: StudyResult = RESULT_TYPES[study.study].model_validate_json(stored)
        is_other_method = (
            isinstance(result, RecipesResult) and result.borrowed == study.settings.as_published
        )
        if result.sides == study.settings.outcome.sides and not is_other_method:
            return result
    return None
