"""Cut frames out of a time-lapse, as pictures. They are never part of the record."""

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Protocol

from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import File
from embryo_core.common.parallel import in_parallel
from embryo_core.imaging.focus import sharpest_plane, sharpness
from embryo_core.imaging.locate import Circle
from embryo_core.imaging.preprocessing import PREPROCESSINGS, Preprocessing
from embryo_core.intake.media.pixels import WORKING_SIDE
from embryo_core.intake.media.recordings import Pixels, as_file, read_frames
from embryo_core.models.inputs import Framing
from embryo_core.records.embryo import Embryo, Picture
from embryo_core.records.frames import Frame
from embryo_core.records.outline import Outline
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.time_lapse.tracking import FEW_FRAMES, median_circle

# So many frames on either side help to outline a frame, unless the recording has so few that they
# lie far apart in time.
NEIGHBOURS = 2


@dataclass(frozen=True)
class CutFrame:
    """What stands for a frame: itself or, if it is unreadable, its nearest neighbour."""

    frame: Frame
    plane: int
    """The sharpest."""
    file: File
    outline: Outline | None


class _Located(NamedTuple):
    frame: Frame
    plane: int
    pixels: Pixels
    circle: Circle


class FrameCache(Protocol):
    def load_frames(
        self, recording: TimeLapse, numbers: Collection[int], preprocessing: Preprocessing
    ) -> dict[int, CutFrame]: ...

    def save_frames(
        self, recording: TimeLapse, frames: dict[int, CutFrame], preprocessing: Preprocessing
    ) -> None: ...


def moment_pictures(
    embryo: Embryo,
    framings: Collection[Framing],
    cache: FrameCache | None = None,
    before_cutting: Callable[[], None] = lambda: None,
) -> dict[Framing, Picture]:
    """A picture for each of the framings that the embryo's time-lapse reaches.

    Each is outlined with its neighbours' help, so that one frame's mistake spoils no crop.
    """
    recording = embryo.time_lapse
    if recording is None:
        return {}
    pictures = {}
    for preprocessing, numbers in _frame_numbers(embryo, recording, framings).items():
        wanted = set(numbers.values())
        frames = cache.load_frames(recording, wanted, preprocessing) if cache else {}
        if missing := wanted - frames.keys():
            before_cutting()
            frames |= _cut_and_keep(recording, missing, preprocessing, cache)
        for framing, number in numbers.items():
            if number in frames:
                pictures[framing] = _moment_picture(recording, framing, number, frames[number])
    return pictures


def uncut_frames(embryo: Embryo, framings: Collection[Framing], cache: FrameCache) -> int:
    """How many frames `moment_pictures` would have to cut."""
    recording = embryo.time_lapse
    if recording is None:
        return 0
    uncut = 0
    for preprocessing, numbers in _frame_numbers(embryo, recording, framings).items():
        wanted = set(numbers.values())
        uncut += len(wanted) - len(cache.load_frames(recording, wanted, preprocessing))
    return uncut


def frame_pictures(recording: TimeLapse, numbers: Collection[int]) -> dict[int, Picture]:
    """Pictures of many frames, each to be outlined on its own."""
    pictures = {}
    for frame, pixels in read_frames(recording, set(numbers)):
        cut = CutFrame(frame, frame.plane_near(), as_file(frame, pixels), outline=None)
        pictures[frame.number] = _as_picture(frame.number, cut)
    return pictures


def neighbourhoods(recording: TimeLapse, numbers: Collection[int]) -> dict[int, list[Frame]]:
    """For each of the frames, itself and those that help to outline it, nearest first."""
    frames = recording.frames
    reach = NEIGHBOURS if len(frames) > FEW_FRAMES else 0
    found = {}
    for position, frame in enumerate(frames):
        if frame.number in numbers:
            around = frames[max(position - reach, 0) : position + reach + 1]
            found[frame.number] = sorted(around, key=partial(_distance, frame))
    return found


def _distance(frame: Frame, other: Frame) -> int:
    return abs(other.number - frame.number)


def _frame_numbers(
    embryo: Embryo, recording: TimeLapse, framings: Collection[Framing]
) -> dict[Preprocessing, dict[Framing, int]]:
    """Grouped by preprocessing, so that a video is read once for each."""
    events = embryo.events
    numbers: dict[Preprocessing, dict[Framing, int]] = defaultdict(dict)
    for framing in framings:
        number = recording.frame_after(events.get(framing.offset.event), framing.offset.hours)
        if number is not None:
            numbers[PREPROCESSINGS[framing.preprocessing]][framing] = number
    return numbers


def _cut_and_keep(
    recording: TimeLapse, numbers: set[int], preprocessing: Preprocessing, cache: FrameCache | None
) -> dict[int, CutFrame]:
    cut = _cut(recording, numbers, preprocessing)
    if cache is None:
        return cut
    cache.save_frames(recording, cut, preprocessing)
    # The cache's copies lie on disk, so that a large dataset's frames do not fill the memory.
    return cut | cache.load_frames(recording, numbers, preprocessing)


def _cut(
    recording: TimeLapse, numbers: set[int], preprocessing: Preprocessing
) -> dict[int, CutFrame]:
    around = neighbourhoods(recording, numbers)
    wanted = {frame.number for frames in around.values() for frame in frames}

    def locate(job: tuple[Frame, Pixels]) -> _Located | None:
        """In the middle plane or, if that is damaged, the nearest that is not."""
        frame, pixels = job
        for plane in sorted(frame.shots, key=lambda plane: (abs(plane), plane)):
            if plane != frame.plane_near():
                pixels = _pixels_in(recording, frame, plane) or pixels
            with suppress(UnusablePictureError):
                circle = preprocessing.locate(pixels(preprocessing.working_side))[0]
                return _Located(frame, plane, pixels, circle)
        return None

    found = filter(None, in_parallel(locate, read_frames(recording, wanted)))
    located = {each.frame.number: each for each in found}
    cut = {}
    for number, frames in around.items():
        if readable := [located[frame.number] for frame in frames if frame.number in located]:
            circle = median_circle([each.circle for each in readable])
            outline = Outline(circle.x, circle.y, circle.radius) if len(frames) > 1 else None
            plane, pixels = _sharpest(recording, readable[0], circle)
            frame = readable[0].frame
            cut[number] = CutFrame(frame, plane, as_file(frame, pixels, plane), outline)
    return cut


def _pixels_in(recording: TimeLapse, frame: Frame, plane: int) -> Pixels | None:
    return next((pixels for _, pixels in read_frames(recording, [frame.number], plane)), None)


def _sharpest(recording: TimeLapse, located: _Located, circle: Circle) -> tuple[int, Pixels]:
    frame = located.frame
    planes = {located.plane: located.pixels}
    for plane in frame.shots.keys() - planes.keys():
        if pixels := _pixels_in(recording, frame, plane):
            planes[plane] = pixels
    if len(planes) == 1:
        return planes.popitem()

    def measure(plane: int) -> float:
        try:
            return sharpness(planes[plane](WORKING_SIDE), circle)
        except UnusablePictureError:
            return 0

    plane = sharpest_plane(dict(zip(planes, in_parallel(measure, planes), strict=True)))
    return plane, planes[plane]


def _moment_picture(recording: TimeLapse, framing: Framing, number: int, cut: CutFrame) -> Picture:
    return replace(
        _as_picture(number, cut),
        moment=framing.moment,
        day=recording.day_of(number, framing.offset),
        outline=recording.outlines.get(number, cut.outline),
    )


def _as_picture(number: int, cut: CutFrame) -> Picture:
    original, place = cut.frame.shots[cut.plane]
    return Picture(
        cut.file,
        stated=True,
        plane=cut.plane if len(cut.frame.shots) > 1 else None,
        frame=number,
        digest=original.digest,
        video_frame=place,
        outline=cut.outline,
        from_time_lapse=True,
    )
