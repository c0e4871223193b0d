"""Train a model on a stored dataset, and keep it."""

from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.models.bundle import Bundle
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import Right, User
from embryo_core.services import datasets, registry
from embryo_core.services.access import require
from embryo_core.services.demo_workspace import is_demo
from embryo_core.services.starting_models import named_start
from embryo_core.storage import bundles, predictions
from embryo_core.storage.cache import StoredCache
from embryo_core.storage.predictions import Trial
from embryo_core.storage.workspace import Workspace
from embryo_core.training.data.enough import check_enough
from embryo_core.training.data.selection import Selection, select
from embryo_core.training.goals import Goal, Options, options_for
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.recipes.table import RECIPES, Learns
from embryo_core.training.settings import Settings


class TrainedModel(NamedTuple):
    bundle: Bundle
    selection: Selection


def settings_for(
    workspace: Workspace, user: User, dataset: str, goal_or_recipe: str, options: Options
) -> Settings:
    """A goal picks its recipe and target from the data. `options` are those that the user gave."""
    if goal_or_recipe in RECIPES:
        return Settings(recipe=goal_or_recipe, **options)
    if goal_or_recipe not in list(Goal):
        goals, recipes = ", ".join(Goal), ", ".join(RECIPES)
        raise UserError(
            f'The recipe is one of {recipes}, or a goal: {goals}. Not "{goal_or_recipe}".'
        )
    picked = options_for(Goal(goal_or_recipe), datasets.members(workspace, user, dataset))
    asked = Settings(**options)
    if "target" in options and RECIPES[picked["recipe"]].learns is not Learns.OUTCOME:
        raise UserError(f"The goal {goal_or_recipe} takes no target. For a column, use viability.")
    usual_factors = [] if asked.as_published else picked.get("factors", [])
    return Settings(**picked).changed(**options | {"factors": [*usual_factors, *asked.factors]})


def train(
    workspace: Workspace, user: User, dataset: str, settings: Settings, progress: TrainingProgress
) -> TrainedModel:
    """Train and store a model, inactive."""
    require(user, Right.RESEARCH)
    registry.check_name_is_free(workspace, settings.name)
    if settings.timings and not settings.uses_timings:
        raise UserError(f"{settings.recipe} takes no timings. Use timings, clinical or fusion.")
    if settings.factors and not settings.plan.uses_factors:
        raise UserError(f"{settings.recipe} takes no factors. Use clinical or fusion.")
    if settings.needs_events:
        embryos = datasets.members_with_events(workspace, user, dataset, progress.progress)
    else:
        embryos = datasets.members(workspace, user, dataset)
    selection = select(embryos, settings)
    check_enough(selection, settings)
    start = named_start(workspace, settings, selection.labels)
    # Only now, so that a refusal does not wait for torch to load.
    from embryo_core.training import trainer

    trained = trainer.train(selection, settings, StoredCache(workspace), progress, start)
    card = trained.contents.card.model_copy(update={"simulated": is_demo(workspace)})
    with workspace.writing():
        contents = trained.contents._replace(card=card)
        bundle = registry.add(workspace, user, contents, dataset.strip())
        seen = [*selection.labels, *selection.further.embryos, *_seen_by(workspace, start)]
        bundles.note_trained_on(workspace, card.name, {each.id: each for each in seen}.values())
        predictions.replace(workspace, Trial(card.name), trained.predictions)
    return TrainedModel(bundle, selection)


def _seen_by(workspace: Workspace, start: Bundle | None) -> list[Embryo]:
    """A model has seen whomever its start has."""
    name = registry.trained_here_as(workspace, start) if start else None
    return bundles.trained_on(workspace, name) if name else []
