"""Follow an embryo through a recording, in one pass that can be taken up again when it has grown.

What is found in a frame depends on no later frame, and not on the clock.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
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
from embryo_core.time_lapse.measures import Shown, change_between, inner_detail, was_handled

Item = TypeVar("Item")

# A longer recording is thinned.
MOST_FRAMES = 1200
# With no more frames than this, neighbours lie too far apart in time to outline one another.
FEW_FRAMES = 60
# The embryo is located in every so many frames, and in any other in which it changed so much.
LOCATE_EVERY = 4
CHANGE_TO_LOCATE = 0.15
# An outline is a mistake unless its radius lies between these shares of the recent ones' median.
RECENT_OUTLINES = 5
LEAST_RADIUS_SHARE = 0.8
MOST_RADIUS_SHARE = 1.4
# Compression can smooth a zygote until it looks empty. It is still there if it changed less.
MOST_CHANGE_IF_SMOOTH = 0.3
# Enough pixels to follow an embryo, but not to read a stamp.
FOLLOWING_SIDE = 240


class Sighting(NamedTuple):
    """What was found in a readable frame whose well is not empty."""

    circle: Circle
    change: float
    """Since the sighting before it."""
    was_handled: bool
    inner_detail: float


@dataclass
class Track:
    """The frames that have been followed so far, and all that is needed to go on."""

    contents: list[str] = field(default_factory=list)
    sightings: list[Sighting | None] = field(default_factory=list)
    stamps: list[float | None] = field(default_factory=list)
    """The hours read in each frame. Reading stops once the recording has a clock."""
    recent: list[Circle] = field(default_factory=list)
    latest: Shown | None = None

    def sight(
        self, grey: Array, located: Circle | None, preprocessing: Preprocessing
    ) -> Sighting | None:
        """Take in the next frame, [height, width], with its own outline if that has been sought."""
        if self.latest and located is None:
            unmoved = Shown(grey, self.latest.circle)
            change = change_between(self.latest, unmoved)
            if change < CHANGE_TO_LOCATE:
                return self._accept(unmoved, change)

        shown = Shown(grey, self._outline(grey, located or preprocessing.locate(grey)[0]))
        change = change_between(self.latest or shown, shown)
        is_same = self.latest is not None and change < MOST_CHANGE_IF_SMOOTH
        return self._accept(shown, change) if is_same or not is_empty(*shown) else None

    def _outline(self, grey: Array, located: Circle) -> Circle:
        """The frame's own or, if that is a mistake, the latest."""
        recent = [*self.recent, located][-RECENT_OUTLINES:]
        if not is_empty(grey, located):
            self.recent = recent
        share = located.radius / median(circle.radius for circle in recent)
        is_mistake = not LEAST_RADIUS_SHARE <= share <= MOST_RADIUS_SHARE
        return self.latest.circle if is_mistake and self.latest else located

    def _accept(self, shown: Shown, change: float) -> Sighting:
        before, self.latest = self.latest or shown, shown
        return Sighting(shown.circle, change, was_handled(before, shown), inner_detail(*shown))


class TrackedFrame(NamedTuple):
    frame: Frame
    sighting: Sighting


class _ReadFrame(NamedTuple):
    number: int
    grey: Array
    located: Circle | None
    stamp: float | None


def followed_frames(recording: TimeLapse) -> Sequence[Frame]:
    """Those that a track has an entry for."""
    return thinned(recording.frames, MOST_FRAMES)


def follow(recording: TimeLapse, preprocessing: Preprocessing, track: Track) -> Track:
    """Extend the track over the new frames, or make another if the recording begins otherwise."""
    frames = followed_frames(recording)
    contents = [frame.middle.content for frame in frames]
    done = len(track.contents)
    lacks_stamps = not recording.clock and len(track.stamps) < done
    if lacks_stamps or contents[:done] != track.contents:
        track, done = Track(), 0

    sightings, stamps = {}, {}
    to_locate = {frame.number for frame in frames[::LOCATE_EVERY]}
    for number, grey, located, stamp in _read(recording, frames[done:], to_locate, preprocessing):
        sightings[number] = track.sight(grey, located, preprocessing)
        stamps[number] = stamp
    track.contents = contents
    track.sightings += [sightings.get(frame.number) for frame in frames[done:]]
    if not recording.clock:
        track.stamps += [stamps.get(frame.number) for frame in frames[done:]]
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
    """Every item, or every second, fourth and so on: no more than `most`.

    So however many are added, no item is ever chosen that was passed over before.

    >>> thinned("abcdef", 3), thinned("abcdefghi", 3)
    ('ace', 'aei')
    """
    while len(items) > most:
        items = items[::2]
    return items


def _read(
    recording: TimeLapse, frames: Sequence[Frame], to_locate: set[int], preprocessing: Preprocessing
) -> Iterator[_ReadFrame]:
    """The readable frames in order, with all the work done that needs no other frame."""

    def read(job: tuple[Frame, Pixels]) -> _ReadFrame | None:
        frame, pixels = job
        try:
            grey = pixels(FOLLOWING_SIDE)
            stamp = None if recording.clock else read_stamp(pixels(None))
        except UnusablePictureError:
            return None
        located = preprocessing.locate(grey)[0] if frame.number in to_locate else None
        return _ReadFrame(frame.number, grey, located, stamp)

    jobs = read_frames(recording, {frame.number for frame in frames})
    return filter(None, in_parallel(read, jobs))
