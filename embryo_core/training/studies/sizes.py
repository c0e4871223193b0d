"""Learning curves by training size, with and without augmentation."""

from collections.abc import Sequence

from embryo_core.models.bundle import Bundle
from embryo_core.records.embryo import Embryo
from embryo_core.scoring.examination import PictureCache
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.studies.results import SizesResult
from embryo_core.training.studies.trials import at_each_size, gather_latest_moment, lightened


def vary_size(
    embryos: Sequence[Embryo],
    settings: Settings,
    cache: PictureCache | None,
    progress: TrainingProgress,
    start_from: Bundle | None = None,
) -> SizesResult:
    """Cross-validate the settings' recipe on growing shares of the training patients."""
    settings = lightened(settings)
    cases = gather_latest_moment(embryos, settings, cache, progress, start_from).cases
    choices = (True, False) if settings.plan.augments else (False,)
    variants = [settings.changed(augment=augment) for augment in choices]
    rows = at_each_size(cases, variants, progress)
    return SizesResult(n=len(cases), target=settings.target, rows=rows)
