"""A recording of one embryo, its events, and the five moments that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.records.columns import Facts, number
from embryo_core.records.words import Moment

EVENTS = ("tPNf", "t2", "t4", "t9", "tSB", "tB")
LAST_FRAME = "last"
# Each moment's reference event, and its offset in hours.
MOMENT_OFFSETS: dict[Moment, tuple[str, float]] = {
    Moment.PN: ("tPNf", -1),
    Moment.TWO_CELL: ("t2", 0),
    Moment.FOUR_CELL: ("t4", 14),
    Moment.MORULA: ("t9", 21),
    Moment.BLASTOCYST: (LAST_FRAME, 0),
}
Offsets = Mapping[Moment, tuple[str, float]]
DIRECT_CLEAVAGE_HOURS = 5
SURE = 0.8
# A frame further than this from the hour wanted does not show that moment.
NEAR_ENOUGH_HOURS = 1.5


class Source(StrEnum):
    DETECTED = "detected"
    CONFIRMED = "confirmed"
    SHEET = "sheet"


@dataclass(slots=True)
class Frame:
    number: int
    """The RUN number, else the position from 1."""
    hours: float | None = None
    file: File | None = None
    digest: str = ""


@dataclass(frozen=True)
class Event:
    frame: int | None
    """None if the event was not seen."""
    confidence: float = 1
    source: Source = Source.DETECTED

    @property
    def is_doubtful(self) -> bool:
        return self.frame is not None and self.source == Source.DETECTED and self.confidence < SURE


@dataclass(eq=False)
class TimeLapse:
    name: str
    frames: list[Frame] = field(default_factory=list)
    """In order."""
    video: File | None = None
    video_digest: str = ""
    clock: str = ""
    """Where the hours came from; empty if there are none."""
    events: dict[str, Event] = field(default_factory=dict)
    analysed: bool = False

    def set_hours(self, known: Mapping[int, float], clock: str) -> None:
        """Frames between the known ones are interpolated, and those beyond go on at the mean
        pace."""
        numbers, hours = np.array(sorted(known.items())).T
        pace = (hours[-1] - hours[0]) / (numbers[-1] - numbers[0])
        for frame in self.frames:
            beyond = frame.number - np.clip(frame.number, numbers[0], numbers[-1])
            frame.hours = round(float(np.interp(frame.number, numbers, hours) + pace * beyond), 2)
        self.clock = clock

    def set_interval(self, start: float, minutes: float) -> None:
        """`start` is the first frame's hours from insemination."""
        if not (0 <= start <= 220 and 0 < minutes <= 600):
            raise UserError("The start is 0 to 220 hours, and the interval up to 600 minutes.")
        first = self.frames[0].number if self.frames else 1
        self.set_hours(
            {first: start, first + 1: start + minutes / 60}, "the start and interval given"
        )

    def hours_at(self, frame: int | None) -> float | None:
        return next((own.hours for own in self.frames if own.number == frame), None)

    def frame_at(self, hours: float) -> int | None:
        timed = [(abs(f.hours - hours), f.number) for f in self.frames if f.hours is not None]
        gap, frame = min(timed, default=(0, None))
        return frame if gap <= NEAR_ENOUGH_HOURS else None

    def settled_events(self, facts: Facts) -> dict[str, Event]:
        """What a person confirmed, else what the lab's sheet says, else what was detected."""
        events = dict(self.events)
        for name in EVENTS:
            hours, own = number(facts, name), events.get(name)
            if hours is not None and self.clock and not (own and own.source == Source.CONFIRMED):
                events[name] = Event(self.frame_at(hours), source=Source.SHEET)
        return events

    def frame_after(self, event: Event | None, offset: float) -> int | None:
        if event is None or offset == 0:
            return event.frame if event else None
        hours = self.hours_at(event.frame)
        return None if hours is None else self.frame_at(hours + offset)


def direct_cleavage(facts: Facts, time_lapse: TimeLapse | None) -> str:
    """A warning if the third cell followed the second in under five hours."""
    hours = {name: number(facts, name) for name in ("t2", "t3", "t4")}
    for name, event in time_lapse.events.items() if time_lapse else ():
        if time_lapse and name in hours and not event.is_doubtful:
            hours[name] = hours[name] or time_lapse.hours_at(event.frame)
    second, third = hours["t2"], hours["t3"] or hours["t4"]
    if second is None or third is None or not 0 <= third - second < DIRECT_CLEAVAGE_HOURS:
        return ""
    return f"Direct cleavage: three cells within {third - second:.1f} h of two."
