"""Mapstone's Figure 3 and Table 2: which hours of development predict the outcome."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.evaluation.auc import auc_interval, paired_test, roc_auc
from embryo_core.evaluation.metrics import rounded
from embryo_core.records.embryo import Embryo
from embryo_core.records.time_lapse import LAST_FRAME, MOMENT_OFFSETS
from embryo_core.records.words import Moment
from embryo_core.scoring.analysis import Cache, look_at
from embryo_core.time_lapse.moments import cut_frames
from embryo_core.training.data.cases import OUTCOME, Cases
from embryo_core.training.data.features import patient_numbers
from embryo_core.training.data.selection import FEWEST, label_embryos
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.validation import cross_validate

EARLIER = 6
# The first of each row, and any within EARLIER hours of it, only serve to test a peak against.
OFFSETS = {
    "tPNf": (-10, -7, -4, -1, 2),
    "t2": (-6, -3, 0, 3, 6, 9),
    "t4": (-4, -1, 2, 5, 8, 11, 14, 17),
    "t9": (6, 9, 12, 15, 18, 21, 24, 27, 30),
    LAST_FRAME: (-24, -18, -12, -6, 0),
}
HEADS = 8


def scan(
    embryos: Sequence[Embryo], settings: Settings, cache: Cache, watch: TrainingProgress
) -> dict[str, Any]:
    labelled = [
        (embryo, int(label.value))
        for embryo, label in zip(embryos, label_embryos(embryos, settings), strict=True)
        if label.value is not None and embryo.time_lapse and embryo.time_lapse.clock
    ]
    labels = np.array([label for _, label in labelled], int)
    if np.bincount(labels, minlength=2).min() < 2 * FEWEST:
        raise UserError(
            f"The scan needs time-lapses with a clock for {2 * FEWEST} embryos of each outcome."
            f" There are {len(labels)} in all."
        )
    used = [embryo for embryo, _ in labelled]
    patients, features = patient_numbers(used), _embed(used, settings.backbone, watch)
    settings = replace(
        settings, recipe="viability", repeats=HEADS, hold_out=False, transfer_units=0
    )
    rows: list[dict[str, Any]] = []
    scores = {}
    for done, ((event, offset), own) in enumerate(features.items()):
        watch.progress("Training", done, len(features))
        has = np.array(list(own))
        if np.bincount(labels[has], minlength=2).min() >= 2 * FEWEST:
            name = f"{Moment.BLASTOCYST}.{settings.backbone}"
            cases = Cases(
                has,
                patients[has],
                8 * labels[has],
                {OUTCOME: labels[has]},
                {name: np.stack(list(own.values()))},
                [Moment.BLASTOCYST],
            )
            pooled = cross_validate(
                cases, settings, TrainingProgress(curve=watch.curve), keep_models=False
            )[Moment.BLASTOCYST].pooled(len(has))
            scores[event, offset] = np.full(len(used), np.nan)
            scores[event, offset][has] = pooled
            low, high = auc_interval(cases.labels, pooled, cases.patients, level=0.6827)
            rows.append(
                {
                    "event": event,
                    "offset": offset,
                    "n": len(has),
                    "roc_auc": roc_auc(cases.labels, pooled),
                    "standard_error": (high - low) / 2,
                }
            )
    rows.sort(key=lambda row: (list(OFFSETS).index(row["event"]), row["offset"]))
    peaks = [peak for moment in Moment if (peak := _peak(moment, rows, scores, labels, patients))]
    return rounded(
        {
            "n": len(used),
            "target": settings.target,
            "rows": rows,
            "peaks": peaks,
            "cavitating": _cavitating(labelled),
        }
    )


def _embed(
    embryos: Sequence[Embryo], backbone: str, watch: TrainingProgress
) -> dict[tuple[str, int], dict[int, Array]]:
    """For each event and offset, the embedding of each embryo that has a frame there."""
    features: dict[tuple[str, int], dict[int, Array]] = {}
    for index, embryo in enumerate(embryos):
        watch.progress("Reading time-lapses", index, len(embryos))
        if not (recording := embryo.time_lapse):
            continue
        events = recording.settled_events(embryo.facts)
        frames = {
            (e, h): recording.frame_after(events.get(e), h)
            for e, offsets in OFFSETS.items()
            for h in offsets
        }
        cut = cut_frames(
            recording, [frame for frame in frames.values() if frame is not None], steady=False
        )
        looks = dict(
            zip(cut, look_at([(picture, [backbone]) for picture in cut.values()]), strict=True)
        )
        for place, frame in frames.items():
            if frame in looks and not looks[frame].refusal:
                features.setdefault(place, {})[index] = looks[frame].features[backbone]
    return features


def _peak(
    moment: Moment,
    rows: list[dict[str, Any]],
    scores: dict[tuple[str, int], Array],
    labels: Array,
    patients: Array,
) -> dict[str, Any]:
    """The best offset against six hours earlier.

    Being the best of several, its p is multiplied by their number.
    """
    event = MOMENT_OFFSETS[moment][0]
    tested = [
        row for row in rows if row["event"] == event and (event, row["offset"] - EARLIER) in scores
    ]
    if not tested:
        return {}
    best = max(tested, key=lambda row: row["roc_auc"])
    now, before = scores[event, best["offset"]], scores[event, best["offset"] - EARLIER]
    both = np.isfinite(now + before)
    gain, p = paired_test(labels[both], now[both], before[both], patients[both])
    return {
        "moment": str(moment),
        **best,
        "gain_on_6_h_earlier": gain,
        "p": min(p * len(tested), 1),
    }


def _cavitating(labelled: list[tuple[Embryo, int]]) -> list[dict[str, Any]]:
    """Of the embryos still recorded so many hours after t9, the share that have reached tSB."""
    times = []
    for embryo, label in labelled:
        if recording := embryo.time_lapse:
            at = {
                name: recording.hours_at(event.frame)
                for name, event in recording.settled_events(embryo.facts).items()
            }
            if t9 := at.get("t9"):
                times.append(
                    (label, (at.get("tSB") or np.inf) - t9, (recording.frames[-1].hours or 0) - t9)
                )
    return [
        {
            "hours_after_t9": offset,
            "outcome": "positive" if side else "negative",
            "n": len(own),
            "cavitating": float(np.mean(own)),
        }
        for offset in OFFSETS["t9"]
        for side in (1, 0)
        if (
            own := [
                began <= offset
                for label, began, lasts in times
                if label == side and lasts >= offset
            ]
        )
    ]
