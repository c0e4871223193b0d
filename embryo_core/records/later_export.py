"""Join a later export of a recording to the one that is stored."""

from dataclasses import replace
from typing import NamedTuple

from embryo_core.records.events import Event, Source
from embryo_core.records.time_lapse import Frame, TimeLapse


class _Frames(NamedTuple):
    frames: list[Frame]
    has_new_pixels: bool


def joined(stored: TimeLapse | None, new: TimeLapse) -> TimeLapse | None:
    """The recording to store, or None if there is nothing new. Confirmed events are kept."""
    frames, has_new_pixels = _of_video(stored, new) if new.video else _of_files(stored, new)
    if stored is None:
        return replace(new, frames=frames) if has_new_pixels else None
    events = new.events | _confirmed(stored)
    has_new_events = not events.items() <= stored.events.items()
    if has_new_pixels or has_new_events or _brings_clock(stored, new):
        return replace(new, frames=frames, events=events, analysed=False)
    return None


def _brings_clock(stored: TimeLapse, new: TimeLapse) -> bool:
    # A video that was stored with its frames merely counted has its events marked by that count.
    is_renumbered = new.video and _numbers(new) != _numbers(stored) and _confirmed(stored)
    return new.clock is not None and stored.clock is None and not is_renumbered


def _numbers(recording: TimeLapse) -> list[int]:
    return [frame.number for frame in recording.frames]


def _confirmed(recording: TimeLapse) -> dict[str, Event]:
    events = recording.events.items()
    return {name: event for name, event in events if event.source is Source.CONFIRMED}


def _of_video(stored: TimeLapse | None, new: TimeLapse) -> _Frames:
    """Another video replaces the stored one."""
    is_same = stored is not None and stored.video_digest == new.video_digest
    has_new_pixels = bool(new.video_digest) and not is_same
    if stored is None or has_new_pixels or _brings_clock(stored, new):
        return _Frames(new.frames, has_new_pixels)
    return _Frames(stored.frames, has_new_pixels)


def _of_files(stored: TimeLapse | None, new: TimeLapse) -> _Frames:
    """Frames are joined by their numbers. One that could not be read is left out."""
    known = _readable(stored.frames) if stored else {}
    arrived = _readable(new.frames)
    by_number = known | arrived
    frames = [by_number[number] for number in sorted(by_number)]
    return _Frames(frames, has_new_pixels=not arrived.keys() <= known.keys())


def _readable(frames: list[Frame]) -> dict[int, Frame]:
    return {frame.number: frame for frame in frames if frame.digest}
