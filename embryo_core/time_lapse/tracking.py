"""Follow an embryo through a recording, in one pass that keeps no pixels."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple, TypeVar

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.parallel import in_parallel
from embryo_core.imaging.checks import is_empty
from embryo_core.imaging.locate import Circle
from embryo_core.imaging.preprocessing import Preprocessing
from embryo_core.imaging.stamps import read_stamp
from embryo_core.intake.media.recordings import Pixels, read_frames
from embryo_core.records.frames import Frame
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.time_lapse.measures import ChangeMeter

Item = TypeVar("Item")

# A longer recording is thinned.
MOST_FRAMES = 900
# With more than FEW_FRAMES, neighbours are so alike that the embryo is located only in every
# LOCATE_EVERY-th, and outlined by the median of CIRCLES_AN_OUTLINE circles.
FEW_FRAMES = 60
LOCATE_EVERY = 4
CIRCLES_AN_OUTLINE = 3
# Enough pixels to follow an embryo, but not to read a stamp.
FOLLOWING_SIDE = 240


@dataclass(frozen=True)
class TrackedFrame:
    """A readable frame whose well is not empty."""

    frame: Frame
    circle: Circle
    change: float
    """Since the tracked frame before it."""


@dataclass(frozen=True)
class Track:
    """What one pass over a recording found."""

    frames: list[TrackedFrame]
    stamps: dict[int, float | None]
    """By each readable frame's number: its stamp's hours, or None if it was not read."""


class _ReadFrame(NamedTuple):
    frame: Frame
    grey: Array
    located: Circle | None
    stamp: float | None


def follow(recording: TimeLapse, preprocessing: Preprocessing) -> Track:
    """Outline the embryo in each frame, measure its change, and read the stamps."""
    frames = thinned(recording.frames, MOST_FRAMES)
    is_dense = len(frames) > FEW_FRAMES
    located_in = frames[::LOCATE_EVERY] if is_dense else frames
    recent: deque[Circle] = deque(maxlen=CIRCLES_AN_OUTLINE if is_dense else 1)

    track = Track(frames=[], stamps={})
    meter = ChangeMeter()
    circle = None
    for frame, grey, located, stamp in _read(recording, frames, located_in, preprocessing):
        track.stamps[frame.number] = stamp
        if located is not None:
            recent.append(located)
            circle = median_circle(recent)
        if circle is not None and not is_empty(grey, circle):
            track.frames.append(TrackedFrame(frame, circle, meter.measure(grey, circle)))
    return track


def median_circle(circles: Sequence[Circle]) -> Circle:
    """The median outline, which one frame's mistake does not move."""
    return Circle(
        x=median(circle.x for circle in circles),
        y=median(circle.y for circle in circles),
        radius=median(circle.radius for circle in circles),
        clarity=median(circle.clarity for circle in circles),
    )


def thinned(items: Sequence[Item], most: int) -> Sequence[Item]:
    """Evenly spaced items from the first on, and no more than `most`.

    >>> thinned("abcdefg", 3)
    'adg'
    """
    return items[:: max(math.ceil(len(items) / most), 1)]


def _read(
    recording: TimeLapse,
    frames: Sequence[Frame],
    located_in: Sequence[Frame],
    preprocessing: Preprocessing,
) -> Iterator[_ReadFrame]:
    """The readable frames in order, with all the work done that needs no other frame."""
    numbers_to_locate = {frame.number for frame in located_in}

    def read(job: tuple[Frame, Pixels]) -> _ReadFrame | None:
        frame, pixels = job
        try:
            grey = pixels(FOLLOWING_SIDE if recording.clock else None)
        except UnusablePictureError:
            return None
        located = _locate_embryo(grey, preprocessing) if frame.number in numbers_to_locate else None
        stamp = None if recording.clock else read_stamp(grey)
        return _ReadFrame(frame, grey, located, stamp)

    jobs = read_frames(recording, {frame.number for frame in frames})
    return filter(None, in_parallel(read, jobs))


def _locate_embryo(grey: Array, preprocessing: Preprocessing) -> Circle | None:
    circle = preprocessing.locate(grey)[0]
    return None if is_empty(grey, circle) else circle
