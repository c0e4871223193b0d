"""Figure 3 and Table 2 of Mapstone et al. 2024: which hours of development predict the outcome."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.evaluation.auc import auc_interval, paired_test, roc_auc
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import LAST_FRAME
from embryo_core.records.time_lapse import PAPER_OFFSETS, Offset, TimeLapse
from embryo_core.records.words import Moment
from embryo_core.scoring.analysis import PictureRequest, analyse
from embryo_core.time_lapse.moments import frame_pictures
from embryo_core.training.data.cases import Cases, picture_input
from embryo_core.training.data.folds import outcome_strata
from embryo_core.training.data.labels import label_embryos
from embryo_core.training.data.patients import patient_numbers
from embryo_core.training.progress import TRAINING, TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.studies.results import CavitatingRow, Peak, WindowRow, WindowsResult
from embryo_core.training.studies.trials import FEWEST_OF_EACH_OUTCOME, lightened, main_results
from embryo_core.training.validation import cross_validate

# A peak is tested against the frames this many hours before it.
HOURS_EARLIER = 6
# The hours that are tried after each event. Those less than HOURS_EARLIER from a row's start only
# serve to test a peak against.
OFFSETS = {
    "tPNf": (-10, -7, -4, -1, 2),
    "t2": (-6, -3, 0, 3, 6, 9),
    "t4": (-4, -1, 2, 5, 8, 11, 14, 17),
    "t9": (6, 9, 12, 15, 18, 21, 24, 27, 30),
    LAST_FRAME: (-24, -18, -12, -6, 0),
}
# An interval at this level reaches one standard error to either side.
ONE_SIGMA = 0.6827


class _Recorded(NamedTuple):
    """An embryo with an outcome, and a time-lapse that has a clock."""

    embryo: Embryo
    recording: TimeLapse
    is_positive: bool


class _Window(NamedTuple):
    """What was learned from the frames at one offset."""

    row: WindowRow
    roc_auc: float
    """Not rounded."""
    scores: Array
    """[embryos], out of fold. NaN for one that has no frame there."""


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
    patients = patient_numbers([case.embryo for case in recorded])
    embeddings = _embeddings(recorded, settings.backbone, progress)
    settings = lightened(settings.changed(recipe="viability"))

    windows = {}
    for done, (offset, by_embryo) in enumerate(embeddings.items()):
        progress.progress(TRAINING, done, len(embeddings))
        if _has_enough(labels[list(by_embryo)]):
            windows[offset] = _window(offset, by_embryo, labels, patients, settings, progress)
    peaks = [_peak(moment, windows, labels, patients) for moment in Moment]
    return WindowsResult(
        n=len(recorded),
        target=settings.target,
        rows=[window.row for window in windows.values()],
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


def _embeddings(
    recorded: Sequence[_Recorded], backbone: str, progress: TrainingProgress
) -> dict[Offset, dict[int, Array]]:
    """For each offset in order, [views, features] by the index of each embryo that reaches it."""
    offsets = [Offset(event, hours) for event in OFFSETS for hours in OFFSETS[event]]
    embeddings: dict[Offset, dict[int, Array]] = defaultdict(dict)
    for index, case in enumerate(recorded):
        progress.progress("Reading time-lapses", index, len(recorded))
        for offset, views in _embed_frames(case, offsets, backbone).items():
            embeddings[offset][index] = views
    return {offset: embeddings[offset] for offset in offsets if offset in embeddings}


def _embed_frames(case: _Recorded, offsets: Sequence[Offset], backbone: str) -> dict[Offset, Array]:
    events = case.embryo.events
    frames = {
        offset: case.recording.frame_after(events.get(offset.event), offset.hours)
        for offset in offsets
    }
    numbers = [number for number in frames.values() if number is not None]
    pictures = frame_pictures(case.recording, numbers).values()
    analyses = analyse([PictureRequest(picture, [backbone]) for picture in pictures])
    usable = {analysis.picture.frame: analysis for analysis in analyses if analysis.is_usable}
    return {
        offset: usable[number].features[backbone]
        for offset, number in frames.items()
        if number in usable
    }


def _window(
    offset: Offset,
    embeddings: Mapping[int, Array],
    labels: Array,
    patients: Array,
    settings: Settings,
    progress: TrainingProgress,
) -> _Window:
    rows = list(embeddings)
    # Nothing is shipped, so it does not matter which moment the frames pass for.
    fed = picture_input(Moment.BLASTOCYST, settings.backbone)
    cases = Cases(
        patients=patients[rows],
        strata=outcome_strata(labels[rows]),
        features={fed: np.stack(list(embeddings.values()))},
        labels=labels[rows],
        moments=[Moment.BLASTOCYST],
    )
    validated = cross_validate(cases, settings, progress.curves_only(), keep_models=False)
    scores = np.full(len(labels), np.nan)
    scores[rows] = main_results(validated).scores()
    auc = roc_auc(cases.labels, scores[rows])
    interval = auc_interval(cases.labels, scores[rows], cases.patients, level=ONE_SIGMA)
    row = WindowRow(
        event=offset.event,
        offset=int(offset.hours),
        n=len(cases),
        roc_auc=auc,
        standard_error=(interval.high - interval.low) / 2,
    )
    return _Window(row, auc, scores)


def _peak(
    moment: Moment, windows: Mapping[Offset, _Window], labels: Array, patients: Array
) -> Peak | None:
    """The best offset from the moment's event, of those that have an earlier one to beat."""
    event = PAPER_OFFSETS[moment].event
    tested = [offset for offset in windows if offset.event == event and _earlier(offset) in windows]
    if not tested:
        return None
    best = max(tested, key=lambda offset: windows[offset].roc_auc)
    at_peak = windows[best].scores
    earlier = windows[_earlier(best)].scores
    both = np.isfinite(at_peak) & np.isfinite(earlier)
    test = paired_test(labels[both], at_peak[both], earlier[both], patients[both])
    return Peak(
        moment=moment,
        gain_on_6_h_earlier=test.difference,
        # Bonferroni's correction, for being the best of several.
        p=min(test.p * len(tested), 1),
        **dict(windows[best].row),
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
    for hours in OFFSETS["t9"]:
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
