"""Set a model that is to be activated beside the score that ranks embryos today."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto

import pandas as pd

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, unwatched
from embryo_core.models.bundle import Bundle, Model
from embryo_core.records.good_blastocyst import GOOD_BLASTOCYST
from embryo_core.records.roles import Right, User
from embryo_core.services import evaluations, registry
from embryo_core.services.access import require
from embryo_core.services.evaluations import Evaluation, Judged
from embryo_core.services.first_choices import FirstChoices, first_choices
from embryo_core.services.unseen_scores import UnseenScores, are_starters_own, ranking_scores
from embryo_core.storage import embryos as stored_embryos
from embryo_core.storage.workspace import Workspace

CANDIDATE, PRESENT, AFTERWARDS = "candidate", "present", "afterwards"


class NoContest(Enum):
    """Why there is nothing to compare."""

    GIVES_CLASSES = auto()
    NOT_JUDGED_HERE = auto()
    NOTHING_RANKS = auto()
    RANKS_ALREADY = auto()
    STARTERS_OWN_DATA = auto()


@dataclass(frozen=True)
class Failure:
    """A model could not be run. That may be why another is wanted, so it stops no activation."""

    message: str


class Uncompared(Enum):
    """Why one of the candidate's embryos is left out."""

    REMOVED = auto()
    LEARNED_FROM = auto()
    NO_SCORE = auto()


@dataclass(frozen=True)
class Contest:
    candidate: Model
    evaluation: Evaluation
    """The candidate's, which says whom the embryos are and what they are labelled for."""
    present: UnseenScores
    afterwards: UnseenScores | None
    """What would rank them once the candidate is active, which need not be the candidate."""
    table: pd.DataFrame
    """One row an embryo that has every score: `patient`, `label`, CANDIDATE, PRESENT and, if that
    is a third score, AFTERWARDS."""
    left_out: Counter[Uncompared]
    first_choices: FirstChoices


def contest(
    workspace: Workspace, user: User, bundle: Bundle, progress: Progress = unwatched
) -> Contest | NoContest | Failure:
    """On the embryos here that the model has been judged on. It writes no record."""
    require(user, Right.RESEARCH)
    if bundle.card.head().classes:
        return NoContest.GIVES_CLASSES
    judged = _judged_here(workspace, user, bundle)
    if judged is None:
        return NoContest.NOT_JUDGED_HERE
    try:
        return _contest(workspace, user, bundle, judged, progress)
    except UserError as error:
        return Failure(str(error))


def _contest(
    workspace: Workspace, user: User, bundle: Bundle, judged: Judged, progress: Progress
) -> Contest | NoContest:
    before, after = registry.active_models(workspace), registry.once_activated(workspace, bundle)
    candidate, target = bundle.model(), judged.evaluation.target
    table = judged.table.rename(columns={candidate.slot: CANDIDATE})
    table = table[["patient", "label", CANDIDATE]].dropna()
    embryos = stored_embryos.by_ids(workspace, table.index.tolist())
    if are_starters_own(workspace, before, embryos):
        return NoContest.STARTERS_OWN_DATA
    # What ranks them now that they are blastocysts has seen the answer.
    slot = candidate.slot if target == GOOD_BLASTOCYST else None
    present = ranking_scores(workspace, user, before, embryos, target, progress, slot)
    if present is None:
        return NoContest.NOTHING_RANKS
    if is_same_head(present.model, candidate):
        return NoContest.RANKS_ALREADY
    afterwards = ranking_scores(workspace, user, after, embryos, target, progress, slot)

    rivals = {PRESENT: present}
    known = (candidate, present.model)
    if afterwards and not any(is_same_head(afterwards.model, model) for model in known):
        rivals[AFTERWARDS] = afterwards
    shared = table.join(pd.DataFrame({name: each.scores for name, each in rivals.items()})).dropna()
    learned_from = len(set().union(*(each.learned_from for each in rivals.values())))
    left_out = {
        Uncompared.REMOVED: len(table) - len(embryos),
        Uncompared.LEARNED_FROM: learned_from,
        Uncompared.NO_SCORE: len(embryos) - len(shared) - learned_from,
    }
    firsts = first_choices(workspace, user, before, after, embryos, progress)
    return Contest(
        candidate, judged.evaluation, present, afterwards, shared, +Counter(left_out), firsts
    )


def is_same_head(first: Model, second: Model) -> bool:
    return (first.card.name, first.slot) == (second.card.name, second.slot)


def _judged_here(workspace: Workspace, user: User, bundle: Bundle) -> Judged | None:
    """Out of fold if it was trained here, and else on the largest dataset that it was tried on."""
    if trained_as := registry.trained_here_as(workspace, bundle):
        bundle = registry.find(workspace, trained_as)
        found = [evaluations.out_of_fold(workspace, user, bundle)]
    else:
        datasets = evaluations.evaluated_on(workspace, bundle.name)
        stored = (evaluations.on_dataset(workspace, user, bundle, name) for name in datasets)
        found = list(filter(None, stored))
    if not found:
        return None
    largest = max(found, key=lambda each: each.figures.n if each.figures else 0)
    judged = evaluations.judged(workspace, user, bundle, largest)
    # All of its embryos may have been erased.
    return judged if bundle.card.main in judged.table else None
