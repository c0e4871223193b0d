"""From embryos to a bundle's card and ONNX heads."""

from collections import Counter
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.common.arrays import Array
from embryo_core.common.files import digest_of
from embryo_core.evaluation import hqb
from embryo_core.evaluation.metrics import rounded
from embryo_core.imaging.crop import PREPROCESSING
from embryo_core.models.backbones import BACKBONES
from embryo_core.models.card import FACTORS, Card, Head, Scope
from embryo_core.models.encoders import BACKGROUND
from embryo_core.records.columns import number
from embryo_core.records.embryo import Embryo
from embryo_core.records.factors import FACTOR_NAMES
from embryo_core.records.words import EARLY_MOMENTS, SLOT_LABELS, Moment
from embryo_core.scoring.analysis import Cache
from embryo_core.training.data.cases import Cases
from embryo_core.training.data.features import gather
from embryo_core.training.data.selection import Selection, find_column
from embryo_core.training.estimators.fitting import tensor
from embryo_core.training.export import to_onnx
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.validation import (
    Validated,
    cross_validate,
    figures,
    mean_curves,
    scorable,
)

MORPHOLOGY = ("quality", "iets", "grade")
# A day or egg source is within a model's scope once it has seen this many.
ENOUGH_SEEN = 20
SMALL_DATA = 200


@dataclass
class Trained:
    card: Card
    heads: dict[str, bytes]
    predictions: list[tuple[str, int | None, int, int, float]]
    """Slot, embryo, patient number, label and out-of-fold score."""


def train(
    chosen: Selection, settings: Settings, cache: Cache | None, watch: TrainingProgress
) -> Trained:
    return train_on(chosen, gather(chosen, settings, cache, watch.progress), settings, watch)


def train_on(
    chosen: Selection, cases: Cases, settings: Settings, watch: TrainingProgress
) -> Trained:
    slots = cross_validate(cases, settings, watch)
    used = list(chosen.labels)
    heads, files = [], {}
    kept = [slot for slot in slots if slot in SLOT_LABELS]
    for done, slot in enumerate(kept):
        watch.progress("Exporting to ONNX", done, len(kept))
        files[slot] = _export(slot, slots[slot], cases)
        heads.append(_head(slot, slots[slot], cases, files[slot]))
    main = next((str(moment) for moment in reversed(Moment) if moment in kept), kept[0])
    comparisons = {
        slot: rounded(figures(slot, slots[slot], cases)) for slot in slots if slot not in kept
    }
    card = Card(
        name=settings.name,
        created=date.today().isoformat(),
        recipe=settings.recipe,
        species=chosen.species,
        moment=cases.moments[-1] if cases.moments else None,
        main=main,
        licence="The lab's own. It holds no pictures and no ids.",
        preprocessing=PREPROCESSING,
        backbones={name: BACKBONES[name].sha256 for name in settings.encoders if name in BACKBONES},
        settings=_recorded(settings, cases, slots[main]),
        seed=settings.seed,
        heads=heads,
        comparisons=comparisons,
        scope=_scope(used),
        caveats=_caveats(heads[kept.index(main)], comparisons),
        **_wording(used, cases, settings),
        **_hqb(slots, cases),
    )
    predictions = [
        (slot, used[row].id, int(cases.patients[row]), int(cases.labels[row]), float(score))
        for slot, own in slots.items()
        if slot not in cases.classes
        for row, score in enumerate(own.pooled(len(cases)))
        if np.isfinite(score)
    ]
    return Trained(card, files, predictions)


class Ensemble(nn.Module):
    """All folds' members side by side or, for classes, their mean probabilities."""

    def __init__(self, validated: Validated, classes: bool) -> None:
        super().__init__()
        self.members, self.inputs, self.classes = (
            nn.ModuleList(validated.modules),
            validated.inputs,
            classes,
        )

    def forward(self, *tensors: Tensor) -> Tensor:
        given = dict(zip(self.inputs, tensors, strict=True))
        outputs = [member(given) for member in self.members]
        return torch.stack(outputs).mean(0) if self.classes else torch.cat(outputs, 1)


def _export(slot: str, validated: Validated, cases: Cases) -> bytes:
    examples = cases[np.flatnonzero(scorable(slot, validated.inputs, cases))[:16]]
    inputs = {name: tensor(examples.as_scored(name)) for name in validated.inputs}
    return to_onnx(Ensemble(validated, slot in cases.classes), inputs)


def _head(slot: str, validated: Validated, cases: Cases, onnx: bytes) -> Head:
    scores = validated.pooled(len(cases))
    return Head(
        slot=slot,
        inputs=validated.inputs,
        sha256=digest_of(onnx),
        classes=cases.classes.get(slot, []),
        calibrated=validated.calibrated,
        figures=rounded(figures(slot, validated, cases)),
        percentiles=[]
        if slot in cases.classes
        else rounded(np.nanpercentile(scores, range(101)).tolist()),
        curve=rounded(mean_curves(validated)),
    )


def _recorded(settings: Settings, cases: Cases, main: Validated) -> dict[str, Any]:
    recorded = asdict(settings) | {
        "heads": settings.heads,
        "rounds": settings.rounds,
        "moments": cases.moments,
    }
    if FACTORS in main.inputs:
        varies = [
            len(np.unique(values[np.isfinite(values)])) > 1 for values in cases.as_scored(FACTORS).T
        ]
        recorded["factors_used"] = np.compress(varies, FACTOR_NAMES).tolist()
    chosen = {
        f"{name}_by_fold": [fold.notes.get(name) for fold in main.folds]
        for name in main.folds[0].notes
    }
    return recorded | chosen


def _wording(used: list[Embryo], cases: Cases, settings: Settings) -> dict[str, Any]:
    learns = settings.plan.learns
    target = find_column(used, settings.target) if learns == "outcome" else learns
    if target == "live_birth":
        name, predicts, population = (
            "Live-birth score",
            "Live birth",
            "transferred embryos with a known outcome",
        )
    elif learns != "outcome":
        name, predicts, population = (
            learns.capitalize(),
            f"The embryo's {learns}",
            "labelled pictures",
        )
    else:
        sides = (
            f"{settings.positive} against {settings.negative}"
            if settings.positive
            else "yes or good"
        )
        morphology = any(word in target.lower() for word in MORPHOLOGY)
        name = "Morphology score" if morphology else f"Score for {target}"
        predicts, population = f"{target}: {sides}", f"embryos labelled for {target}"
    data = f"{len(used)} embryos of {len(set(cases.patients))} patients, from the lab's records"
    return {
        "target": target,
        "score_name": name,
        "predicts": predicts,
        "population": population,
        "data": data,
    }


def _caveats(main: Head, comparisons: dict[str, dict[str, Any]]) -> list[str]:
    caveats = []
    if main.figures["n"] < SMALL_DATA:
        caveats.append(f"It was judged on only {main.figures['n']} cases.")
    background = comparisons.get(BACKGROUND)
    if background and background["roc_auc_ci"][0] > 0.5:
        caveats.append(
            f"The background alone gives AUC {background['roc_auc']:.2f}: how the pictures were "
            "taken is tied to the label, so the model may do worse on new ones."
        )
    return caveats


def _hqb(slots: dict[str, Validated], cases: Cases) -> dict[str, Any]:
    if Moment.BLASTOCYST not in slots:
        return {}
    scores = slots[Moment.BLASTOCYST].pooled(len(cases))
    known = np.isfinite(scores)
    early: dict[str, Array] = {
        m: slots[m].pooled(len(cases))[known] for m in EARLY_MOMENTS if m in slots
    }
    helped = early and hqb.early_scores_help(
        cases.labels[known], scores[known], early, cases.patients[known]
    )
    return {
        "hqb_threshold": round(hqb.threshold(scores[known]), 5),
        "hqb_source": hqb.SOURCE,
        "reordering_moments": list(early) if helped else [],
    }


def _scope(used: list[Embryo]) -> Scope:
    def common(values: list[Any]) -> list[Any]:
        return sorted(
            value for value, count in Counter(values).items() if value and count >= ENOUGH_SEEN
        )

    days = [
        next((p.day for p in e.pictures_of(Moment.BLASTOCYST)), None) or e.facts.get("day")
        for e in used
    ]
    ages = [age for embryo in used if (age := number(embryo.facts, "age"))]
    low, high = np.percentile(ages or [0], [1, 99])
    return Scope(
        days=common(days),
        ages=(float(np.floor(low)), float(np.ceil(high))) if len(ages) >= ENOUGH_SEEN else None,
        egg_sources=common([embryo.facts.get("egg_source", "own") for embryo in used]),
    )
