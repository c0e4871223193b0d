"""Run a study of any kind."""

from collections.abc import Sequence

from embryo_core.models.bundle import Bundle
from embryo_core.records.embryo import Embryo
from embryo_core.scoring.examination import PictureCache
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.studies.grid import vary_size_and_l2
from embryo_core.training.studies.recipes import compare_recipes
from embryo_core.training.studies.results import StudyKind, StudyResult
from embryo_core.training.studies.screening import screen_factors
from embryo_core.training.studies.sizes import vary_size
from embryo_core.training.studies.windows import scan_windows


def run_study(
    kind: StudyKind,
    embryos: Sequence[Embryo],
    settings: Settings,
    cache: PictureCache | None,
    progress: TrainingProgress,
    recipes: Sequence[str] = (),
    start_from: Bundle | None = None,
) -> StudyResult:
    """Recordings must have their events.

    `recipes` is for the study that compares them, and `start_from` for that of a model's sizes.
    """
    settings = settings.changed(best_offsets=False, by_date=False)
    match kind:
        case StudyKind.SIZES:
            return vary_size(embryos, settings, cache, progress, start_from)
        case StudyKind.GRID:
            return vary_size_and_l2(embryos, settings, cache, progress)
        case StudyKind.SCREENING:
            return screen_factors(embryos, settings)
        case StudyKind.RECIPES:
            return compare_recipes(embryos, settings, cache, progress, recipes)
        case StudyKind.WINDOWS:
            return scan_windows(embryos, settings, progress)
