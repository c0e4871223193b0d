"""The score that some models would rank embryos by, from fits that had not seen their patients."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress
from embryo_core.models.active import ActiveModels
from embryo_core.models.bundle import Model
from embryo_core.models.inputs import ModelInput
from embryo_core.models.targets import Sides
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import Right, User
from embryo_core.records.transfer import TRANSFER_COLUMNS
from embryo_core.records.words import Slot
from embryo_core.services import evaluations, ranking, registry
from embryo_core.services.evaluating import hide_target
from embryo_core.services.evaluations import Rival
from embryo_core.services.seen_patients import patients_and_seen
from embryo_core.storage.predictions import Trial
from embryo_core.storage.workspace import Workspace
from embryo_core.training.data.labels import find_column


@dataclass(frozen=True)
class UnseenScores:
    """Embryos are given by their row numbers."""

    model: Model
    scores: pd.Series
    out_of_fold: set[int]
    """Those whose score is from a fold, since the finished model has learned from the patient."""
    learned_from: set[int]
    """Those that have no score here, for the same reason."""
    may_have_seen: bool
    """It was trained elsewhere, so nobody here can tell."""


def ranking_scores(
    workspace: Workspace,
    user: User,
    models: ActiveModels,
    embryos: list[Embryo],
    target: str,
    progress: Progress,
    slot: Slot | None = None,
) -> UnseenScores | None:
    """Of the one head that ranks most of the embryos, since two heads' scores are on two scales.

    No model is given the `target`. With a `slot`, its head is taken. None if nothing ranks them.
    """
    embryos = [replace(embryo) for embryo in embryos]
    # If no embryo has the column any more, there is nothing to hide.
    with suppress(UserError):
        hide_target(embryos, find_column(embryos, target))
    results = ranking.rank(workspace, user, models, embryos, progress, right=Right.RESEARCH)
    ranked = {
        result.embryo: score
        for result in results
        if (score := result.scores.get(slot) if slot else result.score)
    }
    if not ranked:
        return None
    ((model, _),) = Counter(score.model for score in ranked.values()).most_common(1)
    trained_as = registry.trained_here_as(workspace, model.bundle)
    from_folds = {}
    if trained_as and not _may_have_been_given(model, target):
        own_data = Rival(Trial(trained_as), model.slot)
        from_folds = evaluations.scores_of(workspace, user, own_data).to_dict()

    patients, seen = patients_and_seen(workspace, model.bundle, embryos)
    scores, out_of_fold, learned_from = {}, set(), set()
    for embryo, score in ranked.items():
        number = embryo.id or 0
        if score.model is not model:
            continue
        if patients[embryo] not in seen:
            scores[number] = score.value
        elif number in from_folds:
            scores[number] = from_folds[number]
            out_of_fold.add(number)
        else:
            learned_from.add(number)
    may_have_seen = not (trained_as or model.bundle.is_starter)
    return UnseenScores(
        model, pd.Series(scores, dtype=float), out_of_fold, learned_from, may_have_seen
    )


def are_starters_own(workspace: Workspace, models: ActiveModels, embryos: list[Embryo]) -> bool:
    """Whether only starters would rank them, and each has learned from them all.

    That is so of the public data, whose pictures then need not be read.
    """
    kinds = {embryo.species_or_human for embryo in embryos}
    bundles = {model.bundle for species in kinds for model in models.scoring(species)}
    if not bundles or not all(bundle.is_starter for bundle in bundles):
        return False
    found = (patients_and_seen(workspace, bundle, embryos) for bundle in bundles)
    return all(seen.issuperset(patients.values()) for patients, seen in found)


def _may_have_been_given(model: Model, target: str) -> bool:
    """Out-of-fold scores were made in training, so the target cannot be hidden from them now."""
    takes_facts = not all(isinstance(fed, ModelInput) for fed in model.inputs)
    never_given = (Sides.of_card(model.card).column, *TRANSFER_COLUMNS)
    return takes_facts and Sides.of(target).column not in never_given
