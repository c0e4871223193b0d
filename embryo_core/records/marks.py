"""What a person marks in a time-lapse, and the rules that a mark must keep."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.records.columns import NO, YES, Value
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import (
    EVENT_KINDS,
    LAST_FRAME,
    TIMINGS,
    Event,
    Marking,
    Source,
    out_of_order,
)
from embryo_core.records.time_lapse import LATEST_HOUR, TimeLapse

# The frame that is scored as the blastocyst cannot come before any of these.
BEFORE_BLASTOCYST = TIMINGS[: TIMINGS.index("tM") + 1]


class Mark(NamedTuple):
    """A person's whole word on one kind of event."""

    name: str
    frames: Sequence[int] = ()
    """Empty if it was not seen. Only a repeated event has several."""
    number: str = ""
    """As typed, for an event that is a number."""
    is_withdrawn: bool = False
    """Whether the person takes their word back, so that the sheet or the detector counts again."""
    restores: Value | None = None
    """What a withdrawn number or sign had replaced."""

    @property
    def value(self) -> Value | None:
        """Of the fact that it sets. None clears that."""
        marking = EVENT_KINDS[self.name].marking
        if self.is_withdrawn:
            return self.restores
        if marking is Marking.SIGN:
            return YES if self.frames else NO
        return len(set(self.frames)) if marking is Marking.REPEATED else self.number or None


def marked(recording: TimeLapse, marks: Sequence[Mark], seen: Embryo) -> TimeLapse:
    """A copy with the marks. `seen` has the detected events and stamped hours too."""
    events = dict(recording.events)
    for mark in marks:
        _check(mark, seen.time_lapse or recording)
        if mark.is_withdrawn:
            events.pop(mark.name, None)
        else:
            frames = sorted(set(mark.frames))
            first, again = min(frames, default=None), tuple(frames[1:])
            events[mark.name] = Event(first, source=Source.CONFIRMED, again=again)
    confirmed = {name: event for name, event in events.items() if event.source is Source.CONFIRMED}
    for mark in marks:
        if mark.name in TIMINGS and mark.frames and not mark.is_withdrawn:
            _check_order(mark.name, mark.frames[0], confirmed)
    last = confirmed.get(LAST_FRAME)
    if last and last.frame is not None:
        is_new = any(mark.name == LAST_FRAME for mark in marks)
        known = seen.events if is_new else {}
        if seen.time_lapse and seen.time_lapse.clock:
            # Its hours have been checked, so a guess need not stand in the way.
            known = {name: event for name, event in known.items() if not event.is_doubtful}
        _check_last(last.frame, known | confirmed)
    return replace(recording, events=events)


def check_clock(recording: TimeLapse) -> None:
    """Refuse a typed clock that no culture, or none of the marks, could have."""
    last = recording.frames[-1].hours or 0
    if last > LATEST_HOUR:
        raise UserError(
            f"The film would end at {last:.0f} h, and no culture lasts over {LATEST_HOUR} h."
            " Check the start and the interval."
        )
    for name, event in recording.events.items():
        hours, kind = recording.hours_at(event.frame), EVENT_KINDS[name]
        if event.source is Source.CONFIRMED and hours is not None and hours < kind.earliest:
            raise UserError(
                f'That would put the confirmed "{kind.words}" at {hours:.1f} h, and no embryo is'
                f" that far before {kind.earliest:g} h. Check the clock, or withdraw the mark."
            )


def _check(mark: Mark, recording: TimeLapse) -> None:
    kind = EVENT_KINDS.get(mark.name)
    if kind is None:
        raise UserError(f'"{mark.name}" is no event.')
    stored = recording.events.get(mark.name)
    if mark.is_withdrawn and not (stored and stored.source is Source.CONFIRMED):
        raise UserError(f"{kind.words} has no mark to withdraw.")
    if len(mark.frames) > 1 and kind.marking is not Marking.REPEATED:
        raise UserError(f"{kind.words} is marked in one frame only.")
    if not set(mark.frames) <= {frame.number for frame in recording.frames}:
        raise UserError("The time-lapse has no such frame.")
    if kind.marking is Marking.NUMBER and not (mark.number or mark.is_withdrawn):
        raise UserError(f"{kind.words} needs a number.")
    hours = recording.hours_at(min(mark.frames, default=None))
    if hours is not None and hours < kind.earliest:
        raise UserError(
            f'"{kind.words}" cannot be at {hours:.1f} h: no embryo is that far before'
            f" {kind.earliest:g} h. If the clock is wrong, correct that first."
        )


def _check_order(name: str, frame: int, confirmed: dict[str, Event]) -> None:
    if others := out_of_order(name, frame, confirmed):
        side = "after" if TIMINGS.index(others[0]) > TIMINGS.index(name) else "before"
        raise UserError(
            f"{name} cannot come {side} {others[0]}, which is confirmed. Move that one first."
        )


def _check_last(frame: int, events: dict[str, Event]) -> None:
    for name in reversed(BEFORE_BLASTOCYST):
        event = events.get(name)
        if event and (event.frame or 0) > frame:
            raise UserError(
                f"The frame to score as the blastocyst cannot come before {name}. Move that first."
            )
