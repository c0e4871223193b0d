"""A recording of one embryo, its events, and the five moments that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.records.columns import Facts, number
from embryo_core.records.events import LAST_FRAME, TIMINGS, Event, Source, out_of_order
from embryo_core.records.outline import Outline
from embryo_core.records.words import Moment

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

    @property
    def planes(self) -> list[int]:
        """The focal planes that any of its frames has, in order."""
        return [0]

    def copy(self) -> "TimeLapse":
        """One whose frames and events can be changed."""
        frames = [replace(frame) for frame in self.frames]
        return replace(self, frames=frames, events=dict(self.events))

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

    def content_of(self, frame: Frame) -> str:
        """Equal for two frames that have the same pixels from the same bytes."""
        return frame.digest or f"{self.video_digest}/{frame.number}"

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
            in_sheet, marked = Event(self.frame_at(hours), source=Source.SHEET), events.get(name)
            if not (marked and marked.source is Source.CONFIRMED) or marked.yields_to(in_sheet):
                events[name] = in_sheet
        return _without_contradictions(events)


def _without_contradictions(events: dict[str, Event]) -> dict[str, Event]:
    """An event that is out of order with a more trusted one loses its frame, and is a doubt."""
    seen = {name: events[name] for name in TIMINGS if name in events and events[name].frames}
    for source in (Source.CONFIRMED, Source.SHEET):
        for name in [name for name, event in seen.items() if event.source is source]:
            for other in out_of_order(name, seen[name].frames[0], seen):
                if seen[other].source not in (source, Source.CONFIRMED):
                    events[other] = Event(None, confidence=0, source=seen.pop(other).source)
    return events
