"""Figure 3 and Table 2 of Mapstone et al. 2024: which hours of development predict the outcome."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.evaluation.auc import auc_interval, paired_test, roc_auc
from embryo_core.records.embryo import Embryo
from embryo_core.records.time_lapse import Offset, TimeLapse
from embryo_core.records.words import Moment
from embryo_core.training import offsets
from embryo_core.training.data.cases import Cases
from embryo_core.training.data.folds import outcome_strata
from embryo_core.training.data.labels import label_embryos
from embryo_core.training.data.patients import patient_numbers
from embryo_core.training.offsets import Attempt
from embryo_core.training.progress import TRAINING, TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.studies.results import CavitatingRow, Peak, WindowRow, WindowsResult
from embryo_core.training.studies.trials import FEWEST_OF_EACH_OUTCOME, lightened
from embryo_core.training.validation import splits

# A peak is tested against the frames this many hours before it.
HOURS_EARLIER = 6
# An interval at this level reaches one standard error to either side.
ONE_SIGMA = 0.6827


class _Recorded(NamedTuple):
    """An embryo with an outcome, and a time-lapse that has a clock."""

    embryo: Embryo
    recording: TimeLapse
    is_positive: bool


Attempts = Mapping[Offset, Attempt | None]
"""At each offset, in one fold."""


def scan_windows(
    embryos: Sequence[Embryo], settings: Settings, progress: TrainingProgress
) -> WindowsResult:
    """Cross-validate the viability recipe on the frames at each offset from each event."""
    recorded = _with_recordings(embryos, settings)
    labels = np.array([case.is_positive for case in recorded], int)
    if not _has_enough(labels):
        raise UserError(
            f"The scan needs time-lapses with a clock for {FEWEST_OF_EACH_OUTCOME} embryos of each"
            f" outcome. There are {len(labels)} in all."
        )
    scanned = [case.embryo for case in recorded]
    patients, strata = patient_numbers(scanned), outcome_strata(labels)
    cases = Cases(patients=patients, strata=strata, features={}, labels=labels)
    embeddings = {
        offset: views
        for offset, views in offsets.embed_offsets(
            scanned, list(Moment), settings.backbone, progress
        ).items()
        if _has_enough(labels[np.isfinite(views[:, 0, 0])])
    }
    settings = lightened(settings.changed(recipe="viability"))

    folds: list[Attempts] = []
    for done, split in enumerate(splits(cases, settings, rounds=1)):
        progress.progress(TRAINING, done, settings.folds)
        folds.append(
            {
                offset: offsets.attempt(cases, views, split.is_test, settings, progress)
                for offset, views in embeddings.items()
            }
        )
    rows = {
        offset: _row(offset, _pooled(folds, [offset] * len(folds), cases), cases)
        for offset in embeddings
    }
    peaks = [
        _peak(moment, offsets.candidates(moment, embeddings), folds, rows, cases)
        for moment in Moment
    ]
    return WindowsResult(
        n=len(recorded),
        target=settings.target,
        rows=list(rows.values()),
        peaks=[peak for peak in peaks if peak],
        cavitating=_cavitating(recorded),
    )


def _with_recordings(embryos: Sequence[Embryo], settings: Settings) -> list[_Recorded]:
    labels = label_embryos(embryos, settings.outcome)
    return [
        _Recorded(embryo, embryo.time_lapse, label.value)
        for embryo, label in zip(embryos, labels, strict=True)
        if label.value is not None and embryo.time_lapse and embryo.time_lapse.clock
    ]


def _has_enough(labels: Array) -> bool:
    return bool(np.bincount(labels, minlength=2).min() >= FEWEST_OF_EACH_OUTCOME)


def _pooled(folds: Sequence[Attempts], chosen: Sequence[Offset | None], cases: Cases) -> Array:
    """[embryos]: each one's score at the offset that is given for its fold, or NaN."""
    scores = np.full(len(cases), np.nan)
    for attempts, offset in zip(folds, chosen, strict=True):
        if made := attempts.get(offset) if offset else None:
            scores = np.fmax(scores, made.scores)
    return scores


def _row(offset: Offset, scores: Array, cases: Cases) -> WindowRow:
    scored = np.isfinite(scores)
    labels, scores, patients = cases.labels[scored], scores[scored], cases.patients[scored]
    interval = auc_interval(labels, scores, patients, level=ONE_SIGMA)
    return WindowRow(
        event=offset.event,
        offset=int(offset.hours),
        n=len(labels),
        roc_auc=roc_auc(labels, scores),
        standard_error=(interval.high - interval.low) / 2,
    )


def _peak(
    moment: Moment,
    candidates: Sequence[Offset],
    folds: Sequence[Attempts],
    rows: Mapping[Offset, WindowRow],
    cases: Cases,
) -> Peak | None:
    """The highest point of the moment's plot, with the figures of choosing one inside the folds."""
    if not candidates:
        return None
    highest = max(candidates, key=lambda offset: rows[offset].roc_auc or 0)
    chosen = [offsets.best_of({each: fold[each] for each in candidates}) for fold in folds]
    at_peak = _pooled(folds, chosen, cases)
    earlier = _pooled(folds, [offset and _earlier(offset) for offset in chosen], cases)
    both = np.isfinite(at_peak) & np.isfinite(earlier)
    gain, p = None, None
    if _has_enough(cases.labels[both]):
        gain, p = paired_test(
            cases.labels[both], at_peak[both], earlier[both], cases.patients[both]
        )
    return Peak(
        moment=moment,
        gain_on_6_h_earlier=gain,
        p=p,
        chosen_by_folds=[int(offset.hours) for offset in chosen if offset],
        **dict(_row(highest, at_peak, cases)),
    )


def _earlier(offset: Offset) -> Offset:
    return Offset(offset.event, offset.hours - HOURS_EARLIER)


class _AfterT9(NamedTuple):
    """Hours count from t9."""

    is_positive: bool
    cavitates_at: float
    recorded_until: float


def _cavitating(recorded: Sequence[_Recorded]) -> list[CavitatingRow]:
    courses = list(filter(None, map(_after_t9, recorded)))
    rows = []
    for hours in offsets.OFFSETS["t9"]:
        for is_positive in (True, False):
            has_cavitated = [
                course.cavitates_at <= hours
                for course in courses
                if course.is_positive == is_positive and course.recorded_until >= hours
            ]
            if has_cavitated:
                row = CavitatingRow(
                    hours_after_t9=hours,
                    outcome="positive" if is_positive else "negative",
                    n=len(has_cavitated),
                    cavitating=float(np.mean(has_cavitated)),
                )
                rows.append(row)
    return rows


def _after_t9(case: _Recorded) -> _AfterT9 | None:
    recording = case.recording
    hours = {name: recording.hours_at(event.frame) for name, event in case.embryo.events.items()}
    t9 = hours.get("t9")
    if not t9:
        return None
    return _AfterT9(
        case.is_positive,
        cavitates_at=(hours.get("tSB") or math.inf) - t9,
        recorded_until=(recording.frames[-1].hours or 0) - t9,
    )
