"""Train a model on a stored dataset, and keep it."""

from collections import Counter
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.models.bundle import Bundle
from embryo_core.records.roles import Right, User
from embryo_core.services import datasets, registry
from embryo_core.services.access import require
from embryo_core.services.demo_workspace import is_demo
from embryo_core.storage import bundles, predictions
from embryo_core.storage.cache import StoredCache
from embryo_core.storage.predictions import Trial
from embryo_core.storage.workspace import Workspace
from embryo_core.training.data.selection import check_enough, select
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings


class TrainedModel(NamedTuple):
    bundle: Bundle
    left_out: Counter[str]
    """How many embryos it could not learn from, for each reason."""


def train(
    workspace: Workspace, user: User, dataset: str, settings: Settings, progress: TrainingProgress
) -> TrainedModel:
    """Train and store a model, inactive."""
    require(user, Right.RESEARCH)
    registry.check_name_is_free(workspace, settings.name)
    if settings.timings and not settings.uses_timings:
        raise UserError(f"{settings.recipe} takes no timings. Use timings, clinical or fusion.")
    if settings.needs_events:
        embryos = datasets.members_with_events(workspace, user, dataset, progress.progress)
    else:
        embryos = datasets.members(workspace, user, dataset)
    selection = select(embryos, settings)
    check_enough(selection, settings)
    # Only now, so that a refusal does not wait for torch to load.
    from embryo_core.training import trainer

    trained = trainer.train(selection, settings, StoredCache(workspace), progress)
    card = trained.contents.card.model_copy(update={"simulated": is_demo(workspace)})
    with workspace.writing():
        contents = trained.contents._replace(card=card)
        bundle = registry.add(workspace, user, contents, dataset.strip())
        bundles.note_trained_on(workspace, card.name, selection.labels)
        predictions.replace(workspace, Trial(card.name), trained.predictions)
    return TrainedModel(bundle, selection.excluded)
