"""A model's figures and predictions: out of fold, or on another dataset."""

import json
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from embryo_core.common import paths
from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, unwatched
from embryo_core.evaluation.metrics import class_figures, confusion_figures, rounded, score_figures
from embryo_core.models.bundle import Bundle, panel_of
from embryo_core.models.card import Head
from embryo_core.records.columns import number
from embryo_core.records.embryo import Embryo
from embryo_core.records.grades import mean_grade
from embryo_core.records.roles import Right
from embryo_core.records.words import STAGE
from embryo_core.scoring.results import Result
from embryo_core.scoring.scorer import score_embryos
from embryo_core.services import datasets, registry, research
from embryo_core.storage import rows
from embryo_core.storage.embeddings import StoredEmbeddings
from embryo_core.storage.workspace import Workspace
from embryo_core.training.data.features import patient_numbers
from embryo_core.training.data.selection import grades_of, label_embryos
from embryo_core.training.data.stage_labels import labelled_looks
from embryo_core.training.settings import Settings

EVALUATION = "evaluation"
TRAINED_ON = "its patient was trained on"


def evaluate(
    workspace: Workspace,
    bundle: Bundle,
    dataset: str,
    target: dict[str, str] | None = None,
    progress: Progress = unwatched,
) -> dict[str, Any]:
    """Score the dataset's labelled embryos, without the patients that the model was trained on."""
    workspace.require(Right.RESEARCH)
    card, embryos = (
        bundle.card,
        datasets.members(workspace, dataset, time_lapses=bundle.card.main == STAGE),
    )
    own = {
        name: card.settings.get(name, "")
        for name in ("positive", "negative", "boy_girl_twins_only")
    }
    settings = Settings.from_json(own | {"target": card.target} | (target or {}))
    graded = bool(card.head().classes)
    labels = {} if graded else dict(zip(embryos, label_embryos(embryos, settings), strict=True))
    patients, seen = _patients(workspace, bundle, embryos)

    def why_not(embryo: Embryo) -> str:
        if embryo in seen:
            return TRAINED_ON
        if embryo.species != card.species:
            return "another species"
        return "" if graded or labels[embryo].value is not None else labels[embryo].why_not

    excluded = Counter(filter(None, map(why_not, embryos)))
    usable = [embryo for embryo in embryos if not why_not(embryo)]
    slots, predictions = {}, []
    if card.main == STAGE:
        slots[STAGE] = _stage_figures(workspace, bundle, usable, progress)
    results = score_embryos(usable, panel_of([bundle]), StoredEmbeddings(workspace), progress)
    for head in card.heads:
        scored = [result for result in results if head.slot in result.scores]
        if head.classes and head.slot != STAGE:
            slots[head.slot] = _grade_figures(head, scored)
        elif not head.classes:
            made = [
                (
                    head.slot,
                    r.embryo.id,
                    patients[r.embryo],
                    int(bool(labels[r.embryo].value)),
                    r.scores[head.slot].value,
                )
                for r in scored
            ]
            slots[head.slot] = _figures(head, made)
            predictions += made if slots[head.slot] else []
            if head.slot == card.main and len(scored) < len(usable):
                excluded["no score"] = len(usable) - len(scored)
    if not slots[card.main]:
        left_out = "; ".join(f"{count} {why}" for why, count in excluded.most_common()) or "none"
        raise UserError(
            "Too little is left to evaluate on: it takes embryos of each outcome. Left out:"
            f" {left_out}."
        )
    report = rounded(
        {
            "model": card.name,
            "dataset": dataset,
            "population": f"embryos of {dataset} labelled for {settings.target}, not trained on",
            "target": settings.target,
            **slots[card.main],
            "hqb_threshold": registry.threshold_of(workspace, card)[0],
            "slots": {slot: figures for slot, figures in slots.items() if figures},
            "comparisons": {},
            "excluded": dict(excluded),
        }
    )
    with workspace.writing():
        research.save_predictions(workspace, card.name, dataset, predictions)
        research.save_study(workspace, EVALUATION, card.name, dataset, report)
    return report


def _patients(
    workspace: Workspace, bundle: Bundle, embryos: list[Embryo]
) -> tuple[dict[Embryo, int], set[Embryo]]:
    """Each embryo's patient number, and the embryos of patients whom the model has seen."""
    where = "e.id IN (SELECT embryo FROM trained_on WHERE model = ?)"
    trained = rows.load(workspace, where, bundle.name, time_lapses=False)
    numbers = patient_numbers(embryos + trained).tolist()
    patients, known = dict(zip(embryos, numbers, strict=False)), set(numbers[len(embryos) :])
    if bundle.is_starter:
        public = json.loads((paths.shipped("models_store") / "trained_on.json").read_bytes())
        digests = set(public.get(bundle.name, "").split())
        known |= {patients[e] for e in embryos if any(p.digest[:10] in digests for p in e.pictures)}
    return patients, {embryo for embryo in embryos if patients[embryo] in known}


def _figures(head: Head, predictions: list[research.Prediction]) -> dict[str, Any]:
    patients, labels, scores = (np.array([row[i] for row in predictions]) for i in (2, 3, 4))
    if len(set(labels)) < 2:
        return {}
    cut_off = head.figures.get("cut_off", 0.5)
    figures = confusion_figures(labels, scores >= cut_off) | {"cut_off": cut_off}
    return figures | score_figures(labels, scores, patients, out_of_fold=False)


def _grade_figures(head: Head, scored: list[Result]) -> dict[str, Any]:
    pairs = [
        (head.classes.index(grade), int(result.scores[head.slot].outputs.argmax()))
        for result in scored
        if (grade := grades_of(result.embryo).get(head.slot, "")) in head.classes
    ]
    truth, called = np.array(pairs).reshape(-1, 2).T
    return class_figures(truth, called, len(head.classes), ordered=True) if pairs else {}


def _stage_figures(
    workspace: Workspace, bundle: Bundle, embryos: list[Embryo], progress: Progress
) -> dict[str, Any]:
    head = bundle.card.head()
    (name,) = head.inputs
    encoder = name.split(".")[1]
    found = labelled_looks(embryos, encoder, StoredEmbeddings(workspace), progress, head.classes)
    if not found:
        return {}
    called = bundle.run(
        head, {name: np.stack([look.for_scoring(encoder) for *_, look in found])}
    ).argmax(1)
    truth = np.array([head.classes.index(stage) for _, stage, _ in found])
    return class_figures(truth, called, len(head.classes), ordered=False)


def evaluated_on(workspace: Workspace, model: str) -> list[str]:
    return workspace.column(
        "SELECT DISTINCT dataset FROM studies WHERE kind = ? AND model = ?", EVALUATION, model
    )


def rivals(workspace: Workspace, model: str, dataset: str) -> dict[str, tuple[str, str, str]]:
    """Other models' main scores that cover some of these embryos, by a name to show."""
    query = (
        "SELECT 1 FROM predictions a JOIN predictions b USING (embryo) "
        "WHERE (a.model, a.dataset) = (?, ?) AND (b.model, b.dataset, b.slot) = (?, ?, ?) LIMIT 1"
    )
    return {
        f"{other.name}{f' on {source}' * bool(source)}": (other.name, source, other.card.main)
        for other in registry.all_models(workspace)
        for source in ["", *evaluated_on(workspace, other.name)]
        if other.name != model
        and workspace.column(query, model, dataset, other.name, source, other.card.main)
    }


def predictions(workspace: Workspace, model: str, dataset: str = "") -> pd.DataFrame:
    """One row an embryo, by its row number: label, patient number, a score for each slot, age
    and the embryologist's mean grade. It holds no ids."""
    workspace.require(Right.RESEARCH)
    query = (
        "SELECT embryo, patient, label, slot, score FROM predictions WHERE model = ? AND"
        " dataset = ?"
    )
    long = pd.DataFrame(
        map(tuple, workspace.db.execute(query, (model, dataset))),
        columns=["embryo", "patient", "label", "slot", "score"],
    )
    table = long.pivot(
        index=["embryo", "patient", "label"], columns="slot", values="score"
    ).reset_index(["patient", "label"])
    query = f"SELECT id, facts FROM embryos e WHERE {rows.IN_LIST}"
    facts = {
        id_: json.loads(text)
        for id_, text in workspace.db.execute(query, (json.dumps(table.index.tolist()),))
    }
    table["age"] = pd.Series({id_: number(own, "age") for id_, own in facts.items()}, dtype=float)
    table["grade"] = pd.Series({id_: mean_grade(own) for id_, own in facts.items()}, dtype=float)
    return table
