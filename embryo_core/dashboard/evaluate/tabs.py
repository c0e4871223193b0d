"""Which tabs there are for a model."""

from collections.abc import Callable
from typing import NamedTuple

from embryo_core.dashboard.evaluate import (
    another_dataset,
    choosing,
    high_quality,
    learning,
    performance,
    recipes,
    roc,
)
from embryo_core.dashboard.evaluate.judged import JudgedModel
from embryo_core.dashboard.session import Visit
from embryo_core.models.figures import ClassFigures, ScoreFigures
from embryo_core.records.words import Slot
from embryo_core.services import datasets
from embryo_core.training.recipes.table import RECIPES

Show = Callable[[Visit, JudgedModel], None]


class _Tab(NamedTuple):
    name: str
    show: Show
    is_offered: bool


def offered(visit: Visit, model: JudgedModel) -> dict[str, Show]:
    """What draws each of the tabs that have something to show, by its name."""
    has_scores = bool(model.scores)
    kinds_of_figures = {type(figures) for figures in model.evaluation.slots.values()}
    has_threshold = Slot.BLASTOCYST in model.scores and model.card.hqb_threshold is not None
    has_ages = bool(model.tested.table["age"].notna().any())
    is_as_trained = (
        model.tested.out_of_fold and model.card.recipe in RECIPES and not model.is_filtered
    )
    has_own_figures = ScoreFigures in kinds_of_figures and not model.is_filtered
    tabs = [
        _Tab("ROC", roc.show, has_scores),
        _Tab("Buckets", performance.show_buckets, has_scores),
        _Tab("Choosing", choosing.show_siblings, has_scores),
        _Tab("Subgroups", choosing.show_subgroups, has_scores and bool(model.tested.subgroups)),
        _Tab("Moments and confounds", performance.show_moments, has_own_figures),
        _Tab("High-quality blastocysts", high_quality.show, has_threshold),
        _Tab("By age", performance.show_by_age, has_scores and has_ages),
        _Tab("Confusion", performance.show_confusion, ClassFigures in kinds_of_figures),
        _Tab("Learning", learning.show, is_as_trained),
        _Tab("Another dataset", another_dataset.show, bool(datasets.shown_to(*visit))),
        _Tab("Recipes", recipes.show, has_scores and bool(model.trained_on)),
    ]
    return {tab.name: tab.show for tab in tabs if tab.is_offered}
