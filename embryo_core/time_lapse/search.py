"""Search a tracked recording for its events, coarse to fine.

The stage model sees a frame every few hours, and a first decoding tells where to look more
closely. A second decoding gives the events. tPNf and the frame that is scored as the blastocyst
follow from those. An index here is a place among the tracked frames.
"""

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.models.bundle import Model
from embryo_core.records.events import DETECTED_EVENTS, LAST_FRAME, Event
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.records.words import Stage
from embryo_core.time_lapse.classifying import FrameClassifier
from embryo_core.time_lapse.decoding import WITHIN_HOURS, Course, Decoding, Onset
from embryo_core.time_lapse.evidence import Timeline
from embryo_core.time_lapse.fading import find_fading, pronuclear_signals
from embryo_core.time_lapse.tracking import FEW_FRAMES, LOCATE_EVERY, TrackedFrame, thinned

# Without a clock, frames are taken to be one of these many minutes apart.
GUESSED_MINUTES = (10, 15, 20)
USUAL_MINUTES = 15
# Keeps frames with the same hours in order.
TIE_BREAK_HOURS = 1e-4
# Across a longer gap, change says nothing of a division.
LONG_GAP_HOURS = 1.5

# The first frames to be classified are about so many hours apart.
COARSE_HOURS = 2.5
FEWEST_COARSE_FRAMES = 8
MOST_COARSE_FRAMES = 80
# The next are so many hours before and after these events,
REFINED_EVENTS = ("t2", "t4", "tSB")
REFINING_HOURS = 1
# and between these hours before t2, where the pronuclei fade.
FADING_FROM_HOURS = 6.5
FADING_TO_HOURS = 0.45
MOST_FADING_FRAMES = 26
# tPNf is sought only in frames this clear of t2, and only if enough reach far enough back.
CLEAR_OF_T2_HOURS = 0.3
FEWEST_FADING_FRAMES = 4
LEAST_FADING_HOURS = 2.5

# Change peaks while the furrow forms, and t4 is the frame in which it is complete.
FURROW_HOURS = 0.36
DAY_5_HOURS = 104
# A blastocyst is uncollapsed at this share of its full radius,
UNCOLLAPSED_SHARE = 0.92
# which is this quantile of its radii in so many last hours.
FULL_QUANTILE = 0.9
FULL_WITHIN_HOURS = 12

MOST_CONFIDENCE = 0.99
# No real recording with trustworthy labels was at hand for these, so a person must confirm them.
UNCHECKED_EVENTS = ("t9", "tSB", "tB")
MOST_UNCHECKED_CONFIDENCE = 0.5


def find_events(
    recording: TimeLapse, tracked: list[TrackedFrame], stage_model: Model
) -> dict[str, Event]:
    """The events among two or more tracked frames. Empty unless two show an embryo."""
    has_clock = recording.clock is not None
    classifier = FrameClassifier(recording, tracked, stage_model)
    classifier.classify(_coarse_indices(_hours(tracked, has_clock)))
    if len(classifier.classified) < 2:
        return {}

    timeline, first_course = _first_decoding(tracked, has_clock, classifier)
    hours = timeline.hours
    fading_indices = _fading_indices(first_course, hours)
    classifier.classify(_refining_indices(first_course, hours) + fading_indices)

    decoding = Decoding(timeline, classifier.likelihoods(hours))
    course = decoding.likeliest_course()
    onsets = _decoded_onsets(decoding, course)
    if "t2" in onsets:
        fading = _fading(onsets["t2"], fading_indices, hours, classifier)
        if fading is not None:
            onsets["tPNf"] = fading
    last = max(classifier.classified)
    if _reaches_blastocyst(course, timeline, last):
        onsets[LAST_FRAME] = Onset(_last_uncollapsed(tracked, hours, last), confidence=1)
    return {
        name: Event(tracked[onset.at].frame.number, _stated_confidence(name, onset, hours))
        for name, onset in onsets.items()
    }


def _hours(tracked: list[TrackedFrame], has_clock: bool, minutes: float = USUAL_MINUTES) -> Array:
    """[frames]: by the clock, or else as if frames were so many minutes apart."""
    if has_clock:
        hours = [each.frame.hours for each in tracked]
    else:
        hours = [each.frame.number * minutes / 60 for each in tracked]
    return np.asarray(np.array(hours, float) + TIE_BREAK_HOURS * np.arange(len(hours)))


def _coarse_indices(hours: Array) -> list[int]:
    count = int(np.clip(np.ptp(hours) / COARSE_HOURS, FEWEST_COARSE_FRAMES, MOST_COARSE_FRAMES))
    wanted = np.linspace(hours[0], hours[-1], count)
    # Rounding must not carry an hour past the frame that it falls on.
    return np.searchsorted(hours, wanted - 1e-9).tolist()


def _first_decoding(
    tracked: list[TrackedFrame], has_clock: bool, classifier: FrameClassifier
) -> tuple[Timeline, Course]:
    """Without a clock, the timeline is the guess that explains the recording best."""
    change = np.array([each.change for each in tracked])
    follows_gap = np.diff(_hours(tracked, has_clock)) > LONG_GAP_HOURS
    change[1:][follows_gap] = np.median(change)

    def decode(hours: Array) -> Decoding:
        return Decoding(Timeline.of(hours, change, has_clock), classifier.likelihoods(hours))

    if has_clock:
        best = decode(_hours(tracked, has_clock))
    else:
        guesses = (decode(_hours(tracked, has_clock, minutes)) for minutes in GUESSED_MINUTES)
        best = max(guesses, key=lambda guess: guess.evidence)
    return best.timeline, best.likeliest_course()


def _refining_indices(course: Course, hours: Array) -> list[int]:
    indices = []
    for event in REFINED_EVENTS:
        if event in course.starts:
            since_event = hours - hours[course.starts[event]]
            indices.append(int(np.abs(since_event + REFINING_HOURS).argmin()))
            indices.append(int(np.abs(since_event - REFINING_HOURS).argmin()))
    return indices


def _fading_indices(course: Course, hours: Array) -> list[int]:
    if "t2" not in course.starts:
        return []
    before_t2 = hours[course.starts["t2"]] - hours
    indices = np.flatnonzero((before_t2 > FADING_TO_HOURS) & (before_t2 < FADING_FROM_HOURS))
    return list(thinned(indices.tolist(), MOST_FADING_FRAMES))


def _decoded_onsets(decoding: Decoding, course: Course) -> dict[str, Onset]:
    onsets = {
        event: Onset(index, decoding.confidence(event, index))
        for event, index in course.starts.items()
        if event in DETECTED_EVENTS
    }
    if "t4" in onsets:
        hours = decoding.timeline.hours
        complete = np.flatnonzero(hours <= hours[onsets["t4"].at] + FURROW_HOURS)[-1]
        onsets["t4"] = onsets["t4"]._replace(at=int(complete))
    return onsets


def _fading(
    t2: Onset, candidates: list[int], hours: Array, classifier: FrameClassifier
) -> Onset | None:
    """tPNf, which is only as sure as the t2 that it is sought before."""
    latest = hours[t2.at] - CLEAR_OF_T2_HOURS
    indices = [
        index for index in candidates if index in classifier.classified and hours[index] < latest
    ]
    before_t2 = hours[t2.at] - hours[indices]
    if len(indices) < FEWEST_FADING_FRAMES or before_t2[0] <= LEAST_FADING_HOURS:
        return None
    frames = [classifier.classified[index] for index in indices]
    fading = find_fading(before_t2, pronuclear_signals(frames, classifier.classes))
    return Onset(indices[fading.at], fading.confidence * t2.confidence)


def _reaches_blastocyst(course: Course, timeline: Timeline, last: int) -> bool:
    """Whether the embryo has a cavity by the last index that shows it, or is old enough to."""
    has_cavity = course.last_phase.stand_in is Stage.BLASTOCYST
    return has_cavity or (timeline.has_clock and timeline.hours[last] >= DAY_5_HOURS)


def _last_uncollapsed(tracked: list[TrackedFrame], hours: Array, last: int) -> int:
    radii = np.array([each.circle.radius for each in tracked[: last + 1]])
    is_late = hours[: last + 1] >= hours[last] - FULL_WITHIN_HOURS
    full_radius = np.quantile(radii[is_late], FULL_QUANTILE)
    index = int(np.flatnonzero(radii >= UNCOLLAPSED_SHARE * full_radius)[-1])
    if index < last and len(tracked) > FEW_FRAMES:
        # Outlines lag the frames, so step back clear of the collapse.
        return max(index - 2 * LOCATE_EVERY, 0)
    return index


def _stated_confidence(name: str, onset: Onset, hours: Array) -> float:
    confidence = onset.confidence
    if name in DETECTED_EVENTS:
        # An event somewhere in a long gap is not pinned to the frame that ends it.
        gap = hours[onset.at] - hours[onset.at - 1]
        confidence *= min(1, WITHIN_HOURS / gap)
    most = MOST_UNCHECKED_CONFIDENCE if name in UNCHECKED_EVENTS else MOST_CONFIDENCE
    return round(float(min(confidence, most)), 2)
