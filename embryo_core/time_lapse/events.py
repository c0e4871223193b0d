"""Read a time-lapse, coarse to fine, for its clock and its events."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.parallel import in_parallel
from embryo_core.common.progress import Progress
from embryo_core.imaging.checks import is_empty
from embryo_core.imaging.locate import Circle, locate
from embryo_core.intake.media.recordings import Pixels, read_frames
from embryo_core.models import backbones
from embryo_core.models.backbones import BACKBONES
from embryo_core.models.bundle import Model
from embryo_core.models.encoders import ENCODERS, LocatedEmbryo
from embryo_core.models.picture_check import picture_check
from embryo_core.records.time_lapse import EVENTS, LAST_FRAME, Event, Frame, Source, TimeLapse
from embryo_core.time_lapse import decoding, stamps, tracking

MOST_FRAMES, LOCATE_EVERY = 900, 4
COARSE_HOURS, FEWEST_LOOKS = 2.5, 8
GUESSED_MINUTES = (10, 15, 20)
FADING_WINDOW = 6.5
# No real recording with trustworthy labels was at hand for these, so a person must confirm them.
UNCHECKED, UNCHECKED_CONFIDENCE = ("t9", "tSB", "tB"), 0.5
DAY_5_HOURS = 104
UNCOLLAPSED = 0.92


@dataclass
class _Seen:
    frame: Frame
    circle: Circle
    change: float


def analyse(recording: TimeLapse, stage_model: Model, progress: Progress) -> None:
    """Set the recording's clock, if it is stamped, and each event that no person has given."""
    backbones.session(BACKBONES[stage_model.head.inputs[0].split(".")[1]], progress)
    try:
        seen = _follow(recording)
        events = _events(recording, seen, stage_model) if len(seen) > 1 else {}
    except UnusablePictureError:
        events = {}
    given = {
        name: event for name, event in recording.events.items() if event.source != Source.DETECTED
    }
    # A table of phases is the whole story: what it leaves out did not happen.
    if any(event.source == Source.SHEET for event in given.values()):
        events = {name: event for name, event in events.items() if name == LAST_FRAME}
    recording.events, recording.analysed = events | given, True


def _follow(recording: TimeLapse) -> list[_Seen]:
    """One pass that keeps an outline and a number for each readable frame, and no pixels."""
    frames = recording.frames[:: -(-len(recording.frames) // MOST_FRAMES) or 1]
    every = LOCATE_EVERY if len(frames) > 60 else 1
    place = {frame.number: index for index, frame in enumerate(frames)}

    def read(job: tuple[Frame, Pixels]) -> tuple[Frame, Array, Circle | None, float | None] | None:
        frame, pixels = job
        try:
            grey = pixels(240 if recording.clock else None)
        except UnusablePictureError:
            return None
        found = locate(grey)[0] if place[frame.number] % every == 0 else None
        stamp = None if recording.clock else stamps.read_stamp(stamps.corner(grey))
        return frame, grey, None if found is None or is_empty(grey, found) else found, stamp

    seen: list[_Seen] = []
    recent: deque[Circle] = deque(maxlen=3 if every > 1 else 1)
    readings = {}
    before: Array = np.empty(0)
    for frame, grey, found, stamp in filter(None, in_parallel(read, read_frames(recording, place))):
        readings[frame.number] = stamp
        recent.extend([found] if found else [])
        if recent:
            circle = tracking.settled(recent)
            if not is_empty(grey, circle):
                change = tracking.change(before, grey, circle) if before.shape == grey.shape else 0
                seen.append(_Seen(frame, circle, change))
                before = grey
    if known := stamps.steady(readings):
        recording.set_hours(known, "the stamp in the frames")
    return seen


def _look(
    recording: TimeLapse, seen: Sequence[_Seen], indices: Sequence[int], model: Model
) -> dict[int, tuple[Array, float]]:
    """Stage probabilities and inner detail, for those of the frames that show an embryo."""
    (name,) = model.head.inputs
    encoder = ENCODERS[name.split(".")[1]]
    index_of = {seen[index].frame.number: index for index in indices}

    def look(job: tuple[Frame, Pixels]) -> tuple[int, tuple[Array, float]] | None:
        index, grey = index_of[job[0].number], job[1](480)
        around = [own.circle for own in seen[index : index + 3 * LOCATE_EVERY : LOCATE_EVERY]]
        circle = tracking.settled([locate(grey)[0], *around[1:]] if len(seen) > 60 else around[:1])
        features = encoder.encode(LocatedEmbryo(b"", grey, circle), 1)
        if not picture_check(name.split(".")[1]).judge(features[0])[0]:
            return None
        return index, (model.run({name: features})[0], tracking.inner_detail(grey, circle))

    return dict(filter(None, in_parallel(look, read_frames(recording, index_of))))


def _events(recording: TimeLapse, seen: list[_Seen], model: Model) -> dict[str, Event]:
    def clock(minutes: float) -> Array:
        own = [s.frame.hours if recording.clock else s.frame.number * minutes / 60 for s in seen]
        return np.asarray(np.array(own, float) + 1e-4 * np.arange(len(own)))

    hours = clock(15)
    wanted = np.linspace(
        hours[0], hours[-1], max(int(min(np.ptp(hours) / COARSE_HOURS, 80)), FEWEST_LOOKS)
    )
    looks = _look(recording, seen, np.unique(np.searchsorted(hours, wanted - 1e-9)).tolist(), model)
    if len(looks) < 2:
        return {}
    change = np.array([own.change for own in seen])
    # Across a gap, change says nothing of a division.
    change[1:][np.diff(hours) > 1.5] = np.median(change)

    def course(hours: Array) -> decoding.Course:
        at = sorted(looks)
        known = decoding.phase_likelihoods(np.array([looks[i][0] for i in at]), model.head.classes)
        between = np.column_stack([np.interp(hours, hours[at], column) for column in known.T])
        return decoding.decode(between, change, hours, bool(recording.clock))

    if not recording.clock:
        hours = max(map(clock, GUESSED_MINUTES), key=lambda own: course(own).evidence)
    first = course(hours)
    finer = [
        np.abs(hours - hours[first.events[n][0]] - shift).argmin()
        for n in ("t2", "t4", "tSB")
        if n in first.events
        for shift in (-1, 1)
    ]
    window = np.array([], int)
    if "t2" in first.events:
        before_t2 = hours[first.events["t2"][0]] - hours
        window = np.flatnonzero((before_t2 > 0.45) & (before_t2 < FADING_WINDOW))
        window = window[:: -(-len(window) // 26) or 1]
    looks |= _look(
        recording, seen, sorted({*map(int, finer), *window.tolist()} - set(looks)), model
    )
    final = course(hours)

    found = {name: own for name, own in final.events.items() if name in (*EVENTS, "t3")}
    if "t4" in found:
        # Change peaks while the furrow forms, and t4 is the frame in which it is complete.
        index, chance = found["t4"]
        found["t4"] = int(np.flatnonzero(hours <= hours[index] + 0.36)[-1]), chance
    window = np.array(
        [
            i
            for i in window
            if i in looks and "t2" in found and hours[i] < hours[found["t2"][0]] - 0.3
        ],
        int,
    )
    if len(window) > 3 and hours[found["t2"][0]] - hours[window[0]] > 2.5:
        index, confidence = decoding.fading(
            hours[found["t2"][0]] - hours[window], _pn_signals([looks[i] for i in window], model)
        )
        found["tPNf"] = int(window[index]), confidence * found["t2"][1]
    if final.last_phase >= len(decoding.PHASES) - 2 or (
        recording.clock and hours[max(looks)] >= DAY_5_HOURS
    ):
        found[LAST_FRAME] = _last_uncollapsed(seen, hours, max(looks)), 1.0

    def confidence_of(name: str, index: int, chance: float) -> float:
        # An event somewhere in a long gap is not pinned to the frame that ends it.
        chance *= (
            min(1, decoding.WITHIN_HOURS / (hours[index] - hours[index - 1]))
            if name in EVENTS
            else 1
        )
        return round(float(min(chance, UNCHECKED_CONFIDENCE if name in UNCHECKED else 0.99)), 2)

    return {
        name: Event(seen[i].frame.number, confidence_of(name, i, chance))
        for name, (i, chance) in found.items()
    }


def _pn_signals(looks: list[tuple[Array, float]], model: Model) -> list[Array]:
    signals, classes = [np.array([detail for _, detail in looks])], model.head.classes
    if "pn" in classes and "no_pn" in classes:
        stages = np.log(np.array([own for own, _ in looks]) + 1e-6)
        signals.append(stages[:, classes.index("pn")] - stages[:, classes.index("no_pn")])
    return signals


def _last_uncollapsed(seen: list[_Seen], hours: Array, last: int) -> int:
    radii = np.array([own.circle.radius for own in seen[: last + 1]])
    full = np.quantile(radii[hours[: last + 1] >= hours[last] - 12], 0.9)
    index = int(np.flatnonzero(radii >= UNCOLLAPSED * full)[-1])
    # Outlines lag the frames, so step back clear of a collapse.
    return index if index == last else max(index - 2 * LOCATE_EVERY * (len(seen) > 60), 0)
