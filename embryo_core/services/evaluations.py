"""Look up how a model did: out of fold, or on a dataset that it has been evaluated on."""

import json
from typing import TYPE_CHECKING, NamedTuple

from embryo_core.common import paths
from embryo_core.models.bundle import STARTERS_PREDICTIONS, Bundle
from embryo_core.models.card import Card
from embryo_core.models.figures import Figures, Frozen, Rounded, ScoreFigures
from embryo_core.models.targets import Sides
from embryo_core.records.roles import Right, User
from embryo_core.records.words import Comparator, Slot
from embryo_core.services import policies, registry
from embryo_core.services.access import require
from embryo_core.storage import embryos, predictions, studies
from embryo_core.storage.predictions import OUT_OF_FOLD, Trial
from embryo_core.storage.workspace import Workspace
from embryo_core.training.settings import Target

if TYPE_CHECKING:
    import pandas as pd

EVALUATION = "evaluation"
"""The kind under which evaluations are stored among the studies."""


class Evaluation(Frozen):
    """A model's figures on embryos that it had not learned from."""

    model: str
    dataset: str | None
    """None for its own training embryos, out of fold."""
    population: str
    target: str
    positive: str = ""
    negative: str = ""
    main: Slot
    hqb_threshold: Rounded | None
    early_scores_reorder: bool = False
    slots: dict[Slot, Figures | None]
    comparisons: dict[Comparator, ScoreFigures] = {}
    excluded: dict[str, int] = {}
    """How many of the dataset's embryos were left out, for each reason."""

    @property
    def sides(self) -> Sides:
        return Sides.of(self.target, self.positive, self.negative)

    @property
    def figures(self) -> Figures | None:
        """The main head's. None for a model that came with none."""
        return self.slots[self.main]


class OtherOutcome(Frozen):
    """The column and values that hold a model's outcome in another dataset."""

    target: str
    positive: str = ""
    negative: str = ""


class Rival(NamedTuple):
    """Another model's main score, on some of the same embryos."""

    trial: Trial
    slot: Slot


class Judged(NamedTuple):
    """An evaluation, with the predictions behind it."""

    card: Card
    evaluation: Evaluation
    table: "pd.DataFrame"
    """As `prediction_table` gives it. Empty for the own data of a model from elsewhere."""


def judged(workspace: Workspace, user: User, bundle: Bundle, evaluation: Evaluation) -> Judged:
    trial = Trial(bundle.name, evaluation.dataset or OUT_OF_FOLD)
    return Judged(
        bundle.card, evaluation, prediction_table(workspace, user, trial, evaluation.target)
    )


def out_of_fold(workspace: Workspace, user: User, bundle: Bundle) -> Evaluation:
    require(user, Right.RESEARCH)
    card, target = bundle.card, Target.of_card(bundle.card)
    return Evaluation(
        model=card.name,
        dataset=None,
        population=card.population,
        target=card.target,
        positive=target.positive,
        negative=target.negative,
        main=card.main,
        hqb_threshold=policies.policy_of(workspace).threshold_of(card),
        early_scores_reorder=bool(card.reordering_moments),
        slots={head.slot: head.figures for head in card.heads},
        comparisons=card.comparisons,
        excluded=card.left_out,
    )


def on_dataset(workspace: Workspace, user: User, bundle: Bundle, dataset: str) -> Evaluation | None:
    """The latest that was made on the dataset, if any."""
    require(user, Right.RESEARCH)
    stored = studies.newest_first(workspace, EVALUATION, bundle.name, dataset)
    if not stored:
        return None
    fields = json.loads(stored[0]) | {"main": bundle.card.main, "dataset": dataset}
    return Evaluation.model_validate(fields)


def evaluated_on(workspace: Workspace, model: str) -> list[str]:
    """The datasets on which the model has been evaluated."""
    return studies.datasets_of(workspace, EVALUATION, model)


def rivals(workspace: Workspace, user: User, trial: Trial, sides: Sides) -> list[Rival]:
    """Every other model's trials for the same target that cover some of this one's embryos."""
    require(user, Right.RESEARCH)
    found = []
    for other in registry.all_models(workspace):
        if other.name == trial.model:
            continue
        for dataset in [OUT_OF_FOLD, *evaluated_on(workspace, other.name)]:
            rival = Rival(Trial(other.name, dataset), other.card.main)
            evaluation = on_dataset(workspace, user, other, dataset)
            judged_for = evaluation.sides if evaluation else Sides.of_card(other.card)
            if judged_for == sides and predictions.overlap(workspace, trial, *rival):
                found.append(rival)
    return found


def prediction_table(
    workspace: Workspace, user: User, trial: Trial, target: str = ""
) -> "pd.DataFrame":
    """One row an embryo, by its row number. It holds no ids.

    The columns are `patient`, `label`, each slot's score, and the `covariates` but the `target`.
    """
    require(user, Right.RESEARCH)
    return by_embryo(workspace, _predictions(workspace, trial), target)


def by_embryo(workspace: Workspace, made: "pd.DataFrame", target: str) -> "pd.DataFrame":
    """From rows with the fields of `Prediction` to a `prediction_table`."""
    from embryo_core.services.covariates import covariates

    by_slot = made.pivot(index=["embryo", "patient", "label"], columns="slot", values="score")
    table = by_slot.reset_index(["patient", "label"])
    facts = embryos.beside_predictions(workspace, table.index.tolist())
    return table.join(covariates(facts, target))


def scores_of(workspace: Workspace, user: User, rival: Rival) -> "pd.Series":
    """By the embryo's row number."""
    require(user, Right.RESEARCH)
    return _labelled_scores(workspace, rival.trial, rival.slot)[str(rival.slot)]


def past_scores(workspace: Workspace, user: User, models: dict[Slot, str]) -> "pd.DataFrame":
    """To draw a cohort over: the training embryos' label and out-of-fold scores, with no ids.

    `models` names the model for each of two slots.
    """
    require(user, Right.SEE_PATIENTS)
    first, second = (
        _labelled_scores(workspace, Trial(model), slot) for slot, model in models.items()
    )
    both = first.join(second.drop(columns="label"), how="inner")
    # Two starters number their embryos alike, and share none.
    return both if len(set(models.values())) == 1 else both[both.index > 0]


def _predictions(workspace: Workspace, trial: Trial, slot: Slot | None = None) -> "pd.DataFrame":
    """A starter brings its own. Their embryos are numbered below 0, apart from any stored one."""
    import pandas as pd

    shipped = paths.shipped("models_store") / trial.model / STARTERS_PREDICTIONS
    if trial.dataset != OUT_OF_FOLD or not shipped.is_file():
        return predictions.table(workspace, trial, slot)
    table = pd.read_csv(shipped)
    return table[table["slot"] == slot] if slot else table


def _labelled_scores(workspace: Workspace, trial: Trial, slot: Slot) -> "pd.DataFrame":
    table = _predictions(workspace, trial, slot).set_index("embryo")
    return table[["label", "score"]].rename(columns={"score": str(slot)})
