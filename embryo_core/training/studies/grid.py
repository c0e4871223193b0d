"""Figure 2 of Miyagi et al. 2020: training size against L2."""

from collections.abc import Sequence

from embryo_core.records.embryo import Embryo
from embryo_core.scoring.examination import PictureCache
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.studies.results import GridResult
from embryo_core.training.studies.trials import at_each_size, gather_latest_moment, lightened

L2_VALUES = (0.0001, 0.001, 0.01, 0.1, 1.0)


def vary_size_and_l2(
    embryos: Sequence[Embryo],
    settings: Settings,
    cache: PictureCache | None,
    progress: TrainingProgress,
) -> GridResult:
    """Cross-validate the settings' recipe at each training size with each L2."""
    settings = lightened(settings).changed(as_published=True)
    cases = gather_latest_moment(embryos, settings, cache, progress).cases
    rows = at_each_size(cases, [settings.changed(l2=l2) for l2 in L2_VALUES], progress)
    return GridResult(n=len(cases), target=settings.target, recipe=settings.recipe, rows=rows)
