"""A recording of one embryo, its events, and the five moments that follow from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from embryo_core.common.errors import UserError
from embryo_core.records.columns import Facts, number
from embryo_core.records.events import LAST_FRAME, TIMINGS, Event, Source, out_of_order
from embryo_core.records.frames import Frame, Original
from embryo_core.records.outline import Outline
from embryo_core.records.words import Moment

# A frame further than this from the hour wanted does not show that moment.
NEAR_ENOUGH_HOURS = 1.5
LATEST_HOUR = 220
LONGEST_INTERVAL_MINUTES = 600
# Hours are kept to two decimals, so those that differ by less than this are the same.
ROUNDING_HOURS = 0.015
USUAL_PACE = 0.25


class Offset(NamedTuple):
    """Where a moment lies in a recording: so many hours after an event."""

    event: str
    hours: float


Offsets = Mapping[Moment, Offset]

PAPER_OFFSETS = {
    Moment.PN: Offset("tPNf", -1),
    Moment.TWO_CELL: Offset("t2", 0),
    Moment.FOUR_CELL: Offset("t4", 14),
    Moment.MORULA: Offset("t9", 21),
    Moment.BLASTOCYST: Offset(LAST_FRAME, 0),
}
"""Those of Mapstone et al. 2024. A model may have been trained at others."""


class ClockSource(StrEnum):
    """Each value completes "Hours come from ...". Workspaces store it."""

    TIMES_TABLE = "a times table"
    INTERVAL = "the start and interval given"
    FILE_NAMES = "the file names"
    STAMPS = "the stamp in the frames"
    INCUBATOR = "the incubator's database"
    SIMULATION = "the simulation"


@dataclass(eq=False)
class TimeLapse:
    """All the frames that have been exported of an embryo, from videos, TIFFs or files."""

    name: str
    frames: list[Frame] = field(default_factory=list)
    """In order."""
    clock: ClockSource | None = None
    """None if the frames have no hours."""
    is_counted: bool = False
    """Whether its frames were merely counted, so that another export numbers them otherwise."""
    correction: float | None = None
    """If a person has overruled its clock, the hours that this added to the last frame."""
    events: dict[str, Event] = field(default_factory=dict)
    analysed: bool = False
    """Whether `events` holds the detected ones too."""
    outlines: dict[int, Outline] = field(default_factory=dict)
    """For some frames, where the embryo was said to be."""

    @property
    def originals(self) -> list[Original]:
        every = [shot.original for frame in self.frames for shot in frame.shots.values()]
        return list(dict.fromkeys(every))

    @property
    def digests(self) -> set[str]:
        """Of all its originals."""
        return {original.digest for original in self.originals} - {""}

    @property
    def first_digest(self) -> str:
        """Of the file with its first frame. Empty until that has been read."""
        return self.frames[0].middle.original.digest if self.frames else ""

    @property
    def planes(self) -> list[int]:
        """The focal planes that any of its frames has, in order."""
        return sorted(set().union(*(frame.shots for frame in self.frames)))

    @property
    def has_video(self) -> bool:
        """Whether any of its frames lies in a video or a TIFF."""
        return any(frame.middle.place is not None for frame in self.frames)

    @property
    def is_all_video(self) -> bool:
        """Then a picture that is named like a frame of it is a still."""
        return all(frame.middle.place is not None for frame in self.frames)

    @property
    def pace(self) -> float:
        """The mean hours from one number to the next."""
        first, last = self.frames[0], self.frames[-1]
        if first is last or first.hours is None or last.hours is None:
            return USUAL_PACE
        return (last.hours - first.hours) / (last.number - first.number)

    def copy(self) -> "TimeLapse":
        """One whose frames and events can be changed."""
        frames = [Frame(each.number, each.hours, each.shots, each.position) for each in self.frames]
        return replace(self, frames=frames, events=dict(self.events))

    def set_hours(
        self, known: Mapping[int, float], clock: ClockSource, pace: float = USUAL_PACE
    ) -> None:
        """Frames between the known ones are interpolated. Those beyond go on at the mean pace or,
        if only one is known, at the pace given."""
        numbers, hours = np.array(sorted(known.items())).T
        if len(known) > 1:
            pace = (hours[-1] - hours[0]) / (numbers[-1] - numbers[0])
        wanted = np.array([frame.number for frame in self.frames])
        beyond = wanted - np.clip(wanted, numbers[0], numbers[-1])
        every_hour = np.interp(wanted, numbers, hours) + pace * beyond
        for frame, frame_hours in zip(self.frames, every_hour.tolist(), strict=True):
            frame.hours = round(frame_hours, 2)
        self.clock = clock

    def follow(self, known: Mapping[int, float], leader: "TimeLapse") -> None:
        """Take another export's hours for some frames.

        The others keep their own spacing, where that agrees with the leader's.
        """
        timed = {frame.number: frame.hours for frame in self.frames if frame.hours is not None}
        anchors = dict(known)
        if timed:
            shifts = [known[shared] - timed[shared] for shared in sorted(known)]
            is_even = max(shifts) - min(shifts) <= 2 * ROUNDING_HOURS
            nearby = np.interp(list(timed), sorted(known), shifts).tolist()
            for (frame_number, hours), shift in zip(timed.items(), nearby, strict=True):
                if is_even or abs(shift) <= ROUNDING_HOURS:
                    anchors.setdefault(frame_number, hours + shift)
        self.set_hours(anchors, leader.clock or ClockSource.INTERVAL, leader.pace)

    def set_interval(self, start: float, minutes: float) -> None:
        """`start` is the first frame's hours from insemination."""
        if not (0 <= start <= LATEST_HOUR and 0 < minutes <= LONGEST_INTERVAL_MINUTES):
            raise UserError(
                f"The start is 0 to {LATEST_HOUR} hours, and the interval up to"
                f" {LONGEST_INTERVAL_MINUTES} minutes."
            )
        positions = [frame.position or frame.number for frame in self.frames]
        for frame, position in zip(self.frames, positions, strict=True):
            frame.hours = round(start + (position - positions[0]) * minutes / 60, 2)
        self.clock = ClockSource.INTERVAL

    def hours_at(self, frame_number: int | None) -> float | None:
        return next((frame.hours for frame in self.frames if frame.number == frame_number), None)

    def day_of(self, frame_number: int, offset: Offset) -> int | None:
        """The day of culture of a frame that was cut at the offset. Only blastocysts are dated."""
        hours = self.hours_at(frame_number)
        return round(hours / 24) if hours and offset.event == LAST_FRAME else None

    def frame_at(self, hours: float) -> int | None:
        """The nearest frame, if it is near enough."""
        gaps = [
            (abs(frame.hours - hours), frame.number)
            for frame in self.frames
            if frame.hours is not None
        ]
        gap, nearest = min(gaps, default=(0, None))
        return nearest if gap <= NEAR_ENOUGH_HOURS else None

    def frame_after(self, event: Event | None, hours_later: float) -> int | None:
        """The frame so many hours after an event, if both were recorded."""
        if event is None:
            return None
        if hours_later == 0:
            # A table of phases may name a frame that was not exported.
            is_recorded = any(frame.number == event.frame for frame in self.frames)
            return event.frame if is_recorded else None
        hours = self.hours_at(event.frame)
        return None if hours is None else self.frame_at(hours + hours_later)

    def settled_events(self, facts: Facts) -> dict[str, Event]:
        """What a person confirmed, else what the lab's sheet says, else what was detected."""
        events = dict(self.events)
        for name in TIMINGS:
            hours = number(facts, name)
            if hours is None or not self.clock:
                continue
            # A sheet may hold 0 for an event that was not seen.
            in_sheet = Event(self.frame_at(hours) if hours else None, source=Source.SHEET)
            marked = events.get(name)
            if not (marked and marked.source is Source.CONFIRMED) or marked.yields_to(in_sheet):
                events[name] = in_sheet
        return _without_contradictions(events)


StoredWell = Callable[[str], TimeLapse | None]
"""Gives what a workspace holds of the incubator's well with that name."""


def _without_contradictions(events: dict[str, Event]) -> dict[str, Event]:
    """An event that is out of order with a more trusted one loses its frame, and is a doubt."""
    seen = {name: events[name] for name in TIMINGS if name in events and events[name].frames}
    for source in (Source.CONFIRMED, Source.SHEET):
        for name in [name for name, event in seen.items() if event.source is source]:
            for other in out_of_order(name, seen[name].frames[0], seen):
                if seen[other].source not in (source, Source.CONFIRMED):
                    events[other] = Event(None, confidence=0, source=seen.pop(other).source)
    return events


class Summary(NamedTuple):
    """What the worklist says of a recording."""

    needs_confirming: bool
    hours: float | None
    """Of its last frame."""
