"""Evaluate a model on a dataset, without the patients that it was trained on."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, unwatched
from embryo_core.evaluation.metrics import class_figures, figures_at_cut_off
from embryo_core.evaluation.predictions import Prediction
from embryo_core.models.bundle import Bundle, Model
from embryo_core.models.card import Head
from embryo_core.models.figures import ClassFigures, Figures, ScoreFigures
from embryo_core.records.embryo import Embryo
from embryo_core.records.good_blastocyst import GIVEN_AWAY_BY
from embryo_core.records.left_out import LeftOut
from embryo_core.records.roles import Right, User
from embryo_core.records.words import Slot, Stage
from embryo_core.scoring.results import Result
from embryo_core.services import datasets, policies, ranking, registry
from embryo_core.services.evaluations import EVALUATION, Evaluation, OtherOutcome
from embryo_core.services.seen_patients import patients_and_seen
from embryo_core.storage import predictions, studies
from embryo_core.storage.cache import StoredCache
from embryo_core.storage.predictions import Trial
from embryo_core.storage.workspace import Workspace
from embryo_core.training.data.labels import find_column, grades_of, is_derived, label_embryos
from embryo_core.training.data.stage_labels import labelled_analyses
from embryo_core.training.settings import Target

USUAL_CUT_OFF = 0.5


@dataclass
class _TestSet:
    """The embryos that a model may be judged on."""

    patients: dict[Embryo, int]
    """Each with its patient's number."""
    labels: dict[Embryo, bool]
    """Empty for a model of stages or grades."""
    excluded: Counter[str]


class Tried(NamedTuple):
    """An evaluation that is not stored yet."""

    trial: Trial
    evaluation: Evaluation
    predictions: list[Prediction]


def evaluate(
    workspace: Workspace,
    user: User,
    bundle: Bundle,
    dataset: str,
    outcome: OtherOutcome | None = None,
    progress: Progress = unwatched,
) -> Evaluation:
    """`try_on`, and `keep` what comes of it."""
    tried = try_on(workspace, user, bundle, dataset, outcome, progress)
    keep(workspace, tried)
    return tried.evaluation


def try_on(
    workspace: Workspace,
    user: User,
    bundle: Bundle,
    dataset: str,
    outcome: OtherOutcome | None,
    progress: Progress,
) -> Tried:
    """Score the dataset's labelled embryos.

    `outcome` is for a dataset that holds it under another column or other values than the model's.
    """
    card = bundle.card
    embryos = datasets.members_with_events(workspace, user, dataset, progress)
    target = _target(bundle, outcome)
    test_set = _test_set(workspace, bundle, embryos, target)
    tested = list(test_set.patients)
    if test_set.labels:
        hide_target(tested, find_column(embryos, target.column))

    slots: dict[Slot, Figures | None] = {}
    made: list[Prediction] = []
    if card.main is Slot.STAGE:
        slots[Slot.STAGE] = _stage_figures(workspace, bundle.model(), tested, progress)
    else:
        models = registry.active_models(workspace).only(bundle)
        results = ranking.rank(workspace, user, models, tested, progress, right=Right.RESEARCH)
        for head in card.heads:
            scored = [result for result in results if head.slot in result.scores]
            if head.classes:
                slots[head.slot] = _grade_figures(head, scored)
            elif of_head := _predictions(head.slot, scored, test_set):
                slots[head.slot] = _score_figures(head, of_head)
                made += of_head
        unscored = sum(card.main not in result.scores for result in results)
        if unscored and not card.head().classes:
            test_set.excluded[LeftOut.NO_SCORE] = unscored
    if slots.get(card.main) is None:
        raise UserError(_too_little(test_set.excluded))

    evaluation = Evaluation(
        model=card.name,
        dataset=dataset,
        population=_population(workspace, bundle, dataset, target),
        target=target.column,
        positive=target.positive,
        negative=target.negative,
        main=card.main,
        hqb_threshold=policies.policy_of(workspace).threshold_of(card),
        slots={slot: figures for slot, figures in slots.items() if figures},
        excluded=test_set.excluded,
    )
    return Tried(Trial(card.name, dataset), evaluation, made)


def keep(workspace: Workspace, tried: Tried) -> None:
    with workspace.writing():
        predictions.replace(workspace, tried.trial, tried.predictions)
        studies.add(workspace, EVALUATION, *tried.trial, tried.evaluation.model_dump_json())


def _target(bundle: Bundle, outcome: OtherOutcome | None) -> Target:
    """The model's own sides hold for its own column, unless others are given."""
    trained_for = Target.of_card(bundle.card)
    if outcome is None:
        return trained_for
    asked = trained_for.model_copy(
        update={
            "column": outcome.target,
            "positive": outcome.positive,
            "negative": outcome.negative,
        }
    )
    if asked.sides.column == trained_for.sides.column and not (asked.positive or asked.negative):
        return trained_for
    if asked.sides.reverses(trained_for.sides):
        raise UserError(
            f"{bundle.name} predicts {trained_for.sides.in_words}, and {asked.sides.in_words} is"
            " the other way round. Swap the positive and the negative value."
        )
    return asked


def _population(workspace: Workspace, bundle: Bundle, dataset: str, target: Target) -> str:
    """A bundle holds no ids, so of one from elsewhere nobody here can tell whom it has seen."""
    is_known = bundle.is_starter or registry.trained_here_as(workspace, bundle)
    seen = "not trained on" if is_known else "which it may have been trained on"
    return f"embryos of {dataset} labelled for {target.column}, {seen}"


def hide_target(embryos: list[Embryo], column: str) -> None:
    """A model may take the very column that it is judged on, as the estimate takes `pgt`."""
    hidden = GIVEN_AWAY_BY if is_derived(embryos, column) else (column,)
    for embryo in embryos:
        embryo.facts = {name: fact for name, fact in embryo.facts.items() if name not in hidden}


def _test_set(
    workspace: Workspace, bundle: Bundle, embryos: list[Embryo], target: Target
) -> _TestSet:
    labels = {}
    if not bundle.card.head().classes:
        labels = dict(zip(embryos, label_embryos(embryos, target), strict=True))
    patients, seen_patients = patients_and_seen(workspace, bundle, embryos)
    test_set = _TestSet(patients={}, labels={}, excluded=Counter())
    for embryo in embryos:
        label = labels.get(embryo)
        if patients[embryo] in seen_patients:
            test_set.excluded[LeftOut.TRAINED_ON] += 1
        elif embryo.species != bundle.card.species:
            test_set.excluded[LeftOut.ANOTHER_SPECIES] += 1
        elif label and label.value is None:
            test_set.excluded[label.why_not] += 1
        else:
            test_set.patients[embryo] = patients[embryo]
            if label:
                test_set.labels[embryo] = bool(label.value)
    return test_set


def _predictions(slot: Slot, scored: list[Result], test_set: _TestSet) -> list[Prediction]:
    """There are none unless both outcomes are among the embryos."""
    made = [
        Prediction(
            slot=slot,
            embryo=result.embryo.id,
            patient=test_set.patients[result.embryo],
            label=int(test_set.labels[result.embryo]),
            score=result.scores[slot].value,
        )
        for result in scored
    ]
    return made if len({prediction.label for prediction in made}) == 2 else []


def _score_figures(head: Head, made: list[Prediction]) -> ScoreFigures:
    cut_off = head.figures.cut_off if isinstance(head.figures, ScoreFigures) else USUAL_CUT_OFF
    return figures_at_cut_off(
        labels=np.array([prediction.label for prediction in made]),
        scores=np.array([prediction.score for prediction in made]),
        patients=np.array([prediction.patient for prediction in made]),
        cut_off=cut_off,
    )


def _grade_figures(head: Head, scored: list[Result]) -> ClassFigures | None:
    truth, called = [], []
    for result in scored:
        grade = grades_of(result.embryo).get(head.slot)
        if grade in head.classes:
            truth.append(head.classes.index(grade))
            called.append(int(result.scores[head.slot].outputs.argmax()))
    if not truth:
        return None
    return class_figures(np.array(truth), np.array(called), len(head.classes), ordered=True)


def _stage_figures(
    workspace: Workspace, model: Model, embryos: list[Embryo], progress: Progress
) -> ClassFigures | None:
    model.card.check_usable()
    (fed,) = model.picture_inputs
    classes = model.head.classes
    stages = [stage for stage in Stage if stage in classes]
    labelled = labelled_analyses(embryos, fed, StoredCache(workspace), progress, stages)
    if not labelled:
        return None
    embeddings = np.stack([picture.analysis.for_scoring(fed.encoder) for picture in labelled])
    called = model.run({fed: embeddings}).argmax(1)
    truth = np.array([classes.index(picture.stage) for picture in labelled])
    return class_figures(truth, called, len(classes), ordered=False)


def _too_little(excluded: Counter[str]) -> str:
    left_out = "; ".join(f"{count} {why}" for why, count in excluded.most_common()) or "none"
    return (
        "Too little is left to evaluate on: it takes embryos of each outcome. Left out:"
        f" {left_out}."
    )
