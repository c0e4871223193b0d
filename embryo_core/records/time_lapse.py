"""A recording of one embryo, its events, and the five moments that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.records.columns import Facts, number
from embryo_core.records.outline import Outline
from embryo_core.records.words import Moment

EVENTS = ("tPNf", "t2", "t4", "t9", "tSB", "tB")
# No event of development, but marked like one: the frame that is scored as the blastocyst.
LAST_FRAME = "last"
DIRECT_CLEAVAGE_HOURS = 5
SURE_CONFIDENCE = 0.8
# A frame further than this from the hour wanted does not show that moment.
NEAR_ENOUGH_HOURS = 1.5
LATEST_HOUR = 220
LONGEST_INTERVAL_MINUTES = 600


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


class Source(StrEnum):
    """Who says when an event happened."""

    DETECTED = "detected"
    CONFIRMED = "confirmed"
    SHEET = "sheet"


class ClockSource(StrEnum):
    """Each value completes "Hours come from ...". Workspaces store it."""

    TIMES_TABLE = "a times table"
    INTERVAL = "the start and interval given"
    FILE_NAMES = "the file names"
    STAMPS = "the stamp in the frames"
    SIMULATION = "the simulation"


@dataclass(slots=True)
class Frame:
    """One frame of a recording. A video's frames have no file or digest of their own."""

    number: int
    """The RUN number, else counted from 1. A video's dropped frames are counted too."""
    hours: float | None = None
    file: File | None = None
    digest: str = ""
    position: float | None = field(default=None, compare=False)
    """Where a frame of an unevenly paced video lies among the numbers. It is not stored."""


@dataclass(frozen=True)
class Event:
    """The first frame that shows something, such as two cells."""

    frame: int | None
    """None if the event was not seen."""
    confidence: float = 1
    source: Source = Source.DETECTED

    @property
    def is_doubtful(self) -> bool:
        """Whether a person should confirm it."""
        if self.frame is None or self.source is not Source.DETECTED:
            return False
        return self.confidence < SURE_CONFIDENCE


@dataclass(eq=False)
class TimeLapse:
    """A video, a many-paged TIFF or a folder of frames."""

    name: str
    frames: list[Frame] = field(default_factory=list)
    """In order."""
    video: File | None = None
    video_digest: str = ""
    clock: ClockSource | None = None
    """None if the frames have no hours."""
    events: dict[str, Event] = field(default_factory=dict)
    analysed: bool = False
    """Whether `events` holds the detected ones too."""
    outlines: dict[int, Outline] = field(default_factory=dict)
    """For some frames, where the embryo was said to be."""

    @property
    def digests(self) -> set[str]:
        """Of all its originals."""
        return {self.video_digest, *(frame.digest for frame in self.frames)} - {""}

    @property
    def first_digest(self) -> str:
        """Of its video, or else its first frame. Empty unless it is stored."""
        if self.video_digest or not self.frames:
            return self.video_digest
        return self.frames[0].digest

    def set_hours(self, known: Mapping[int, float], clock: ClockSource) -> None:
        """Frames between the known ones are interpolated. Those beyond go on at the mean pace."""
        numbers, hours = np.array(sorted(known.items())).T
        pace = (hours[-1] - hours[0]) / (numbers[-1] - numbers[0])
        wanted = np.array([frame.number for frame in self.frames])
        beyond = wanted - np.clip(wanted, numbers[0], numbers[-1])
        every_hour = np.interp(wanted, numbers, hours) + pace * beyond
        for frame, frame_hours in zip(self.frames, every_hour.tolist(), strict=True):
            frame.hours = round(frame_hours, 2)
        self.clock = clock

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
        for name in EVENTS:
            hours = number(facts, name)
            is_confirmed = name in events and events[name].source is Source.CONFIRMED
            if hours is not None and self.clock and not is_confirmed:
                events[name] = Event(self.frame_at(hours), source=Source.SHEET)
        return events


def direct_cleavage_hours(facts: Facts, time_lapse: TimeLapse | None) -> float | None:
    """The hours from two cells to three, if they are so few that the cleavage was direct."""

    def hours_of(name: str) -> float | None:
        hours = number(facts, name)
        if hours or time_lapse is None:
            return hours
        event = time_lapse.events.get(name)
        if event is None or event.is_doubtful:
            return hours
        return time_lapse.hours_at(event.frame)

    two_cells = hours_of("t2")
    more_cells = hours_of("t3") or hours_of("t4")
    if two_cells is None or more_cells is None:
        return None
    gap = more_cells - two_cells
    return gap if 0 <= gap < DIRECT_CLEAVAGE_HOURS else None
