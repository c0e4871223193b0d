"""Cut frames out of a time-lapse, as pictures. They are never part of the record."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import File
from embryo_core.imaging.locate import Circle
from embryo_core.imaging.preprocessing import PREPROCESSINGS, Preprocessing
from embryo_core.intake.media.recordings import Pixels, as_file, read_frames
from embryo_core.models.inputs import Framing
from embryo_core.records.embryo import Embryo, Picture
from embryo_core.records.outline import Outline
from embryo_core.records.time_lapse import Frame, TimeLapse
from embryo_core.time_lapse.tracking import FEW_FRAMES, median_circle

# So many frames on either side help to outline a frame, unless the recording has so few that they
# lie far apart in time.
NEIGHBOURS = 2


@dataclass(frozen=True)
class CutFrame:
    """What stands for a frame: itself or, if it is unreadable, its nearest neighbour."""

    number: int
    file: File
    outline: Outline | None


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
    for frame, pixels in _readable_frames(recording, set(numbers)):
        cut = CutFrame(frame.number, as_file(recording, frame, pixels), outline=None)
        pictures[frame.number] = _as_picture(recording, frame.number, cut)
    return pictures


def _readable_frames(recording: TimeLapse, numbers: set[int]) -> Iterator[tuple[Frame, Pixels]]:
    """A video that is damaged or lost gives what it can."""
    with suppress(UnusablePictureError):
        yield from read_frames(recording, numbers)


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
    reach = NEIGHBOURS if len(recording.frames) > FEW_FRAMES else 0
    neighbourhoods = _neighbourhoods(recording, numbers, reach)
    circles: dict[int, Circle] = {}
    frames: dict[int, tuple[Frame, Pixels]] = {}
    for frame, pixels in _readable_frames(recording, set().union(*neighbourhoods.values())):
        with suppress(UnusablePictureError):
            if reach:
                grey = pixels(preprocessing.working_side)
                circles[frame.number] = preprocessing.locate(grey)[0]
            frames[frame.number] = frame, pixels

    cut = {}
    for number, neighbourhood in neighbourhoods.items():
        readable = [neighbour for neighbour in neighbourhood if neighbour in frames]
        if not readable:
            continue
        outline = None
        if reach:
            circle = median_circle([circles[neighbour] for neighbour in readable])
            outline = Outline(circle.x, circle.y, circle.radius)
        frame, pixels = frames[readable[0]]
        cut[number] = CutFrame(frame.number, as_file(recording, frame, pixels), outline)
    return cut


def _neighbourhoods(recording: TimeLapse, numbers: set[int], reach: int) -> dict[int, list[int]]:
    """For each frame, itself and those within reach, nearest first."""
    every_number = [frame.number for frame in recording.frames]
    neighbourhoods = {}
    for position, number in enumerate(every_number):
        if number in numbers:
            around = every_number[max(position - reach, 0) : position + reach + 1]
            by_distance = sorted((abs(neighbour - number), neighbour) for neighbour in around)
            neighbourhoods[number] = [neighbour for _, neighbour in by_distance]
    return neighbourhoods


def _moment_picture(recording: TimeLapse, framing: Framing, number: int, cut: CutFrame) -> Picture:
    return replace(
        _as_picture(recording, number, cut),
        moment=framing.moment,
        day=recording.day_of(number, framing.offset),
        outline=recording.outlines.get(number, cut.outline),
    )


def _as_picture(recording: TimeLapse, number: int, cut: CutFrame) -> Picture:
    frame_digest = next(frame.digest for frame in recording.frames if frame.number == cut.number)
    return Picture(
        cut.file,
        stated=True,
        frame=number,
        digest=recording.video_digest or frame_digest,
        video_frame=cut.number if recording.video else None,
        outline=cut.outline,
        from_time_lapse=True,
    )
