"""From selected embryos to a bundle in memory."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from embryo_core.common.files import digest_of
from embryo_core.evaluation.predictions import Prediction
from embryo_core.models.bundle import Bundle, Contents
from embryo_core.models.card import Head
from embryo_core.models.figures import Figures
from embryo_core.models.inputs import Input, ModelInput
from embryo_core.records.embryo import Embryo
from embryo_core.records.left_out import LeftOut
from embryo_core.records.words import Moment, Slot
from embryo_core.scoring.examination import PictureCache
from embryo_core.training.best_offsets import OffsetChooser
from embryo_core.training.cards import with_its_start, write_card
from embryo_core.training.data.cases import Cases, StartScore
from embryo_core.training.data.features import gather
from embryo_core.training.data.selection import Selection
from embryo_core.training.ensemble import Ensemble
from embryo_core.training.estimators.fitting import Purpose, tensor
from embryo_core.training.export import to_onnx
from embryo_core.training.grafting import graft
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.starts import Start, choose_start
from embryo_core.training.validation import Validated, cross_validate, scorable

# An exported head is checked against PyTorch on this many cases.
EXPORT_EXAMPLES = 16
PERCENTILES = range(101)


class Trained(NamedTuple):
    contents: Contents
    predictions: list[Prediction]
    """Out of fold, for each head and comparator that gives a score."""


def train(
    selection: Selection,
    settings: Settings,
    cache: PictureCache | None,
    progress: TrainingProgress,
    start_from: Bundle | None = None,
) -> Trained:
    """Embed, cross-validate and export. Embryos with no usable picture leave the selection.

    `start_from` is the model that the settings name, if they name one.
    """
    start = choose_start(selection, settings, start_from)
    cases = gather(selection, settings, cache, progress.progress, start)
    if settings.best_offsets:
        trained = _train_at_best_offsets(selection, cases, settings, cache, progress, start)
    else:
        trained = train_on(selection, cases, settings, progress)
    card = with_its_start(trained.contents.card, start)
    return trained._replace(contents=trained.contents._replace(card=card))


def train_on(
    selection: Selection, cases: Cases, settings: Settings, progress: TrainingProgress
) -> Trained:
    """As `train`, for cases that have been gathered already."""
    validated = cross_validate(cases, settings, progress)
    return _bundled(selection, cases, settings, validated, progress)


def _train_at_best_offsets(
    selection: Selection,
    cases: Cases,
    settings: Settings,
    cache: PictureCache | None,
    progress: TrainingProgress,
    start: Start,
) -> Trained:
    """A bundle has one offset a moment, which all the embryos choose. So its figures come from
    other fits, for which each fold chose its own."""
    chooser = OffsetChooser(selection, cases, settings, progress)
    judged = cross_validate(
        cases, settings, progress, keep_models=False, cases_without=chooser.cut_without
    )
    settings = settings.changed(offsets=chooser.choose(np.zeros(len(cases), bool)))
    # A copy, since an embryo with no frame at those offsets leaves it, but has been judged.
    reaching = replace(selection, labels=dict(selection.labels), excluded=Counter())
    reaching.keep_only(
        lambda embryo: embryo.pictured_moments(settings.moment_offsets), LeftOut.NO_PICTURE
    )
    shipped = cross_validate(
        gather(reaching, settings, cache, progress.progress, start), settings, progress
    )
    validated = {
        purpose: replace(head, ensemble=shipped[purpose].ensemble)
        for purpose, head in judged.items()
        if purpose in shipped
    }
    return _bundled(selection, cases, settings, validated, progress)


def _bundled(
    selection: Selection,
    cases: Cases,
    settings: Settings,
    validated: Mapping[Purpose, Validated],
    progress: TrainingProgress,
) -> Trained:
    slots = [purpose for purpose in validated if isinstance(purpose, Slot)]
    files = {}
    for done, slot in enumerate(slots):
        progress.progress("Exporting to ONNX", done, len(slots))
        files[slot] = _export(slot, validated[slot].ensemble, cases)
    heads = [_head(slot, validated[slot], cases, files[slot]) for slot in slots]
    card = write_card(selection, cases, settings, heads, validated)
    return Trained(Contents(card, files), _predictions(selection.embryos, cases, validated))


def _export(slot: Slot, ensemble: Ensemble, cases: Cases) -> bytes:
    examples = cases[np.flatnonzero(scorable(slot, ensemble.inputs, cases))[:EXPORT_EXAMPLES]]
    onnx = to_onnx(ensemble, {str(fed): tensor(examples.as_scored(fed)) for fed in ensemble.inputs})
    starts = [fed for fed in ensemble.inputs if isinstance(fed, StartScore)]
    for start in starts:
        onnx = graft(onnx, str(start), start.model.bundle.onnx(start.model.head))
    return onnx


def _shipped_inputs(ensemble: Ensemble) -> list[Input]:
    """Each start is in the head by then, and takes its own."""
    inputs = [fed for fed in ensemble.inputs if not isinstance(fed, StartScore)]
    for fed in ensemble.inputs:
        if isinstance(fed, StartScore):
            inputs += fed.model.inputs
    return list(dict.fromkeys(inputs))


def _head(slot: Slot, validated: Validated, cases: Cases, onnx: bytes) -> Head:
    out_of_fold = validated.out_of_fold
    figures: Figures
    if slot in cases.classes:
        figures = out_of_fold.class_figures(slot)
        percentiles = []
    else:
        figures = out_of_fold.score_figures()
        percentiles = np.nanpercentile(out_of_fold.scores(), PERCENTILES).tolist()
    return Head(
        slot=slot,
        inputs=[str(fed) for fed in _shipped_inputs(validated.ensemble)],
        sha256=digest_of(onnx),
        classes=cases.classes.get(slot, []),
        calibrated=validated.calibrated,
        figures=figures,
        percentiles=percentiles,
        curve=out_of_fold.mean_curve(),
        stages=_stages(validated, cases),
    )


def _stages(validated: Validated, cases: Cases) -> list[Moment]:
    """Of the latest picture that the head takes."""
    moments = [fed.moment for fed in validated.ensemble.inputs if isinstance(fed, ModelInput)]
    return cases.stages.get(moments[-1], []) if moments and moments[-1] else []


def _predictions(
    embryos: Sequence[Embryo], cases: Cases, validated: Mapping[Purpose, Validated]
) -> list[Prediction]:
    predictions = []
    for purpose, head in validated.items():
        if purpose in cases.classes:
            continue
        scores = head.out_of_fold.scores()
        predictions += [
            Prediction(
                slot=purpose,
                embryo=embryos[row].id,
                patient=int(cases.patients[row]),
                label=int(cases.labels[row]),
                score=float(scores[row]),
            )
            for row in np.flatnonzero(np.isfinite(scores)).tolist()
        ]
    return predictions
