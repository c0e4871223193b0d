"""From what was found in a recording's frames to its events. No frame is read here.

An index is a place among the frames that show the embryo.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.records.events import DETECTED_EVENTS, LAST_FRAME, Event
from embryo_core.records.frames import Frame
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.records.words import Stage
from embryo_core.time_lapse.classifying import Classification
from embryo_core.time_lapse.decoding import Course, Onset, Steps, likeliest_decoding
from embryo_core.time_lapse.evidence import Timeline, follows_long_gap
from embryo_core.time_lapse.fading import fading_before, fading_of_undivided
from embryo_core.time_lapse.overdue import overdue_events
from embryo_core.time_lapse.phases import FIRST_WITH_CAVITY, LONGEST_HOURS, PHASES
from embryo_core.time_lapse.second_cleavage import with_second_cleavage
from embryo_core.time_lapse.tracking import TrackedFrame

# The weight of an embryo's taking so many times as long as most.
SLOWNESS = {0.75: -2.0, 1.0: 0.0, 1.3: -2.0}
# Without a clock, the weight of frames being so many minutes apart. With very many frames, all
# these guesses shrink alike.
GUESSED_MINUTES = {2.5: -4, 5: -2, 7: -2, 10: 0, 12: -1, 15: 0, 20: -1, 30: -2, 60: -4, 120: -5}
USUAL_MINUTES = 15
LONGEST_GUESSED_HOURS = 200
# Keeps frames with the same hours in order.
TIE_BREAK_HOURS = 1e-4
# Between two breaks the frames show one thing. It is the embryo if this share passes the check,
# which refuses some frames of any embryo once they are compressed.
LEAST_PASSING_SHARE = 0.2

DAY_5_HOURS = 104
PLAIN_CAVITY = 0.9
# A blastocyst is uncollapsed at this share of its full radius,
UNCOLLAPSED_SHARE = 0.92
# which is this quantile of its radii in so many last hours.
FULL_QUANTILE = 0.9
FULL_WITHIN_HOURS = 12

MOST_CONFIDENCE = 0.99
# Only these were checked against trustworthy labels, so a person must confirm the others.
CHECKED_EVENTS = ("tPNf", "t2", "t3", "t4", LAST_FRAME)
MOST_UNCHECKED_CONFIDENCE = 0.5


@dataclass(frozen=True)
class _Film:
    """The frames that show the embryo. Each array is [frames], unless said."""

    tracked: list[TrackedFrame]
    is_break: Array
    classified: Array
    """The indices of those that were classified."""
    probabilities: Array
    """[classified, classes]."""
    classes: Sequence[str]

    def steps(self, hours: Array, has_clock: bool) -> Steps:
        change = np.array([each.sighting.change for each in self.tracked])
        columns = [self.at_every_frame(column, hours) for column in self.probabilities.T]
        timeline = Timeline.of(hours, change, self.is_break, has_clock)
        return Steps(timeline, np.column_stack(columns), self.classes)

    def chance_of(self, *stages: Stage) -> Array:
        """[classified]."""
        return np.asarray(self.probabilities[:, np.isin(self.classes, stages)].sum(axis=1))

    def at_every_frame(self, values: Array, hours: Array) -> Array:
        return np.asarray(np.interp(hours, hours[self.classified], values))


def find_events(
    recording: TimeLapse,
    tracked: list[TrackedFrame],
    classified: Mapping[int, Classification],
    classes: Sequence[str],
) -> dict[str, Event]:
    """`classified` is by place among the tracked frames. An overdue event has no frame."""
    if len(recording.frames) < 2:
        return {}
    ends = [recording.frames[0], recording.frames[-1]]
    has_clock = bool(recording.clock) and np.ptp(_hours(ends, None)) < LONGEST_HOURS
    minutes = None if has_clock else _first_guess(ends)
    film = _film(tracked, _hours([each.frame for each in tracked], minutes), classified, classes)
    if film is None:
        start, end = _hours(ends, minutes)
        return _not_seen(overdue_events({}, None, start, end, has_clock))

    frames = [each.frame for each in film.tracked]
    if minutes:
        minutes = _likeliest_minutes(film, _hours(frames, minutes), minutes)
    hours = _hours(frames, minutes)
    steps = film.steps(hours, has_clock)
    course = likeliest_decoding(steps, SLOWNESS).course()
    onsets = _onsets(course, film, steps.timeline)

    found = {name: hours[onsets[name].at] for name in DETECTED_EVENTS if name in onsets}
    opening = PHASES[course.opening].event
    start, end = _hours(ends, minutes)
    overdue = overdue_events(found, opening, start, end, has_clock)
    if _has_cavity(course, film) or (has_clock and hours[-1] >= DAY_5_HOURS):
        onsets[LAST_FRAME] = Onset(_last_uncollapsed(film, hours), confidence=1)
    return _not_seen(overdue) | {
        name: Event(frames[onset.at].number, _stated_confidence(name, onset))
        for name, onset in onsets.items()
    }


def _not_seen(names: Sequence[str]) -> dict[str, Event]:
    return dict.fromkeys(names, Event(None, confidence=0))


def _hours(frames: Sequence[Frame], minutes: float | None) -> Array:
    """[frames]: by the clock, or else as if frames were so many minutes apart."""
    hours = [frame.number * minutes / 60 if minutes else frame.hours for frame in frames]
    in_order = np.maximum.accumulate(np.array(hours, float))
    return np.asarray(in_order + TIE_BREAK_HOURS * np.arange(len(hours)))


def _first_guess(ends: Sequence[Frame]) -> float:
    return min(USUAL_MINUTES, 60 * LONGEST_GUESSED_HOURS / (ends[-1].number - ends[0].number))


def _likeliest_minutes(film: _Film, hours: Array, guess: float) -> float:
    """If frames are further apart than was guessed, the embryo seems faster."""
    longest = guess * LONGEST_HOURS / (np.ptp(hours) + 1)
    weights = {USUAL_MINUTES / minutes: weight for minutes, weight in GUESSED_MINUTES.items()}
    slowness = likeliest_decoding(film.steps(hours, has_clock=False), weights).slowness
    return float(min(guess / slowness, longest))


def _film(
    tracked: list[TrackedFrame],
    hours: Array,
    classified: Mapping[int, Classification],
    classes: Sequence[str],
) -> _Film | None:
    """Without the stretches that show something else. None unless two frames show an embryo."""
    passing = [index for index, frame in classified.items() if frame.passes_check]
    if len(passing) < 2:
        return None
    is_break = follows_long_gap(hours) | [each.sighting.was_handled for each in tracked]
    stretch = np.cumsum(is_break)
    checked = np.bincount(stretch[list(classified)], minlength=stretch[-1] + 1)
    passed = np.bincount(stretch[passing], minlength=stretch[-1] + 1)
    shows_embryo = (passed >= LEAST_PASSING_SHARE * checked)[stretch]
    shows_embryo[passing[-1] + 1 :] = False

    kept = np.flatnonzero(shows_embryo).tolist()
    indices = [index for index, place in enumerate(kept) if place in classified]
    if len(indices) < 2:
        return None
    probabilities = np.array([classified[kept[index]].probabilities for index in indices])
    frames = [tracked[place] for place in kept]
    return _Film(frames, is_break[kept], np.array(indices), probabilities, classes)


def _onsets(course: Course, film: _Film, timeline: Timeline) -> dict[str, Onset]:
    hours = timeline.hours
    two_cells = film.at_every_frame(film.chance_of(Stage.TWO_CELL), hours)
    onsets = with_second_cleavage(course.onsets, timeline, two_cells)
    if fading := _fading(course, film, hours):
        onsets["tPNf"] = fading
    return onsets


def _fading(course: Course, film: _Film, hours: Array) -> Onset | None:
    signals = [np.array([each.sighting.inner_detail for each in film.tracked])]
    knows_pronuclei = Stage.PN in film.classes and Stage.NO_PN in film.classes
    with_them, without = film.chance_of(Stage.PN), film.chance_of(Stage.NO_PN)
    if knows_pronuclei:
        signals.append(film.at_every_frame(np.log((with_them + 1e-6) / (without + 1e-6)), hours))
    if "t2" in course.onsets:
        return fading_before(course.onsets["t2"], hours, signals)
    if knows_pronuclei and course.opening == 0 and not course.onsets:
        return fading_of_undivided(hours, film.at_every_frame(with_them, hours))
    return None


def _has_cavity(course: Course, film: _Film) -> bool:
    """By the course or, whatever came before, plainly in the last frame."""
    if course.opening >= FIRST_WITH_CAVITY or PHASES[FIRST_WITH_CAVITY].event in course.onsets:
        return True
    return bool(film.chance_of(Stage.EARLY_BLASTOCYST, Stage.BLASTOCYST)[-1] > PLAIN_CAVITY)


def _last_uncollapsed(film: _Film, hours: Array) -> int:
    radii = np.array([each.sighting.circle.radius for each in film.tracked])
    full_radius = np.quantile(radii[hours >= hours[-1] - FULL_WITHIN_HOURS], FULL_QUANTILE)
    return int(np.flatnonzero(radii >= UNCOLLAPSED_SHARE * full_radius)[-1])


def _stated_confidence(name: str, onset: Onset) -> float:
    most = MOST_CONFIDENCE if name in CHECKED_EVENTS else MOST_UNCHECKED_CONFIDENCE
    return round(float(min(onset.confidence, most)), 2)
