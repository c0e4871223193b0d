"""Choose the hours at which to cut time-lapses, without the embryos that judge the choice."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.evaluation.auc import roc_auc
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import LAST_FRAME
from embryo_core.records.time_lapse import PAPER_OFFSETS, Offset, TimeLapse
from embryo_core.records.words import Moment, Slot
from embryo_core.scoring.analysis import PictureRequest, analyse
from embryo_core.time_lapse.moments import frame_pictures
from embryo_core.training.data.cases import Cases, picture_input
from embryo_core.training.data.selection import FEWEST_OF_A_CLASS
from embryo_core.training.estimators.calibration import calibrate
from embryo_core.training.estimators.fitting import Run, predict
from embryo_core.training.estimators.heads import fit_heads
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings

# The hours that are tried after each event.
OFFSETS = {
    "tPNf": (-10, -7, -4, -1, 2),
    "t2": (-6, -3, 0, 3, 6, 9),
    "t4": (-4, -1, 2, 5, 8, 11, 14, 17),
    "t9": (6, 9, 12, 15, 18, 21, 24, 27, 30),
    LAST_FRAME: (-24, -18, -12, -6, 0),
}
# An offset that few recordings reach could win by luck, and would leave the rest with no score.
LEAST_SHARE_REACHED = 0.8

Embeddings = dict[Offset, Array]
"""[embryos, views, features] at each offset, NaN for an embryo with no frame there."""


class Attempt(NamedTuple):
    """Heads that were fitted at one offset, on one training fold."""

    inner_auc: float
    """Inside that fold."""
    scores: Array
    """[embryos]. NaN but for the test embryos that have a frame there."""


def embed_offsets(
    embryos: Sequence[Embryo],
    moments: Collection[Moment],
    backbone: str,
    progress: TrainingProgress,
) -> Embeddings:
    """At each offset from the moments' events that any recording reaches, in order."""
    events = {PAPER_OFFSETS[moment].event for moment in moments}
    offsets = [
        Offset(event, hours) for event in OFFSETS if event in events for hours in OFFSETS[event]
    ]
    found: dict[Offset, dict[int, Array]] = defaultdict(dict)
    for row, embryo in enumerate(embryos):
        progress.progress("Reading time-lapses", row, len(embryos))
        if embryo.time_lapse and embryo.time_lapse.clock:
            for offset, views in _embed_frames(
                embryo, embryo.time_lapse, offsets, backbone
            ).items():
                found[offset][row] = views
    return {offset: _stacked(found[offset], len(embryos)) for offset in offsets if offset in found}


def candidates(moment: Moment, embeddings: Embeddings) -> list[Offset]:
    """Those from the moment's event that most of its recordings reach."""
    event = PAPER_OFFSETS[moment].event
    reached = {
        offset: np.isfinite(views[:, 0, 0]).sum()
        for offset, views in embeddings.items()
        if offset.event == event
    }
    most = max(reached.values(), default=0)
    return [offset for offset, count in reached.items() if count >= LEAST_SHARE_REACHED * most]


def attempt(
    cases: Cases, views: Array, is_test: Array, settings: Settings, progress: TrainingProgress
) -> Attempt | None:
    """None if the training fold has too few frames there. `views` is one of `Embeddings`."""
    # Nothing is shipped, so it does not matter which moment the frames pass for.
    fed = picture_input(Moment.BLASTOCYST, settings.backbone)
    framed = Cases(
        patients=cases.patients, strata=cases.strata, features={fed: views}, labels=cases.labels
    )
    has_frame = framed.has(fed)
    training = framed[has_frame & ~is_test]
    if np.bincount(training.labels, minlength=2).min() < FEWEST_OF_A_CLASS:
        return None
    run = Run(settings, np.random.default_rng(settings.seed), progress.curve)
    fitted = fit_heads(training, fed, run, Slot.BLASTOCYST)
    inner = np.asarray(fitted.inner)
    scores = np.full(len(cases), np.nan)
    if (tested := has_frame & is_test).any():
        calibrated = calibrate(fitted.module, inner, training.labels).scores
        scores[tested] = predict(calibrated, [fed], framed[tested]).mean(1)
    return Attempt(roc_auc(training.labels, inner), scores)


def best_of(attempts: Mapping[Offset, Attempt | None]) -> Offset | None:
    """By what the training fold alone says."""
    aucs = {offset: made.inner_auc for offset, made in attempts.items() if made}
    return max(aucs, key=aucs.__getitem__, default=None)


def _embed_frames(
    embryo: Embryo, recording: TimeLapse, offsets: Sequence[Offset], backbone: str
) -> dict[Offset, Array]:
    events = embryo.events
    frames = {
        offset: recording.frame_after(events.get(offset.event), offset.hours) for offset in offsets
    }
    numbers = [number for number in frames.values() if number is not None]
    pictures = frame_pictures(recording, numbers).values()
    analyses = analyse([PictureRequest(picture, [backbone]) for picture in pictures])
    usable = {analysis.picture.frame: analysis for analysis in analyses if analysis.is_usable}
    return {
        offset: usable[number].features[backbone]
        for offset, number in frames.items()
        if number in usable
    }


def _stacked(by_row: Mapping[int, Array], count: int) -> Array:
    views = np.stack(list(by_row.values()))
    stacked = np.full((count, *views.shape[1:]), np.nan, np.promote_types(views.dtype, np.float16))
    stacked[list(by_row)] = views
    return stacked
