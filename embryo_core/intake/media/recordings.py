"""Read a time-lapse's frames one at a time, from files, videos or multi-page TIFFs.

The readers of videos and TIFFs are imported late, so that other pictures do not wait for them.
"""

import heapq
import io
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from PIL import Image

from embryo_core.common import limits
from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import File
from embryo_core.common.problems import FileProblem
from embryo_core.intake.media import pictures, stacks
from embryo_core.intake.media.pictures import TIFF_SUFFIXES
from embryo_core.intake.media.pixels import to_pixels
from embryo_core.records.frames import MIDDLE_PLANE, Container, Frame, Original, Shot
from embryo_core.records.time_lapse import TimeLapse

VIDEO_SUFFIXES = (".avi", ".mp4", ".mov", ".m4v")
DATABASE_SUFFIX = ".pdb"
# If a TIFF does not say what its pages are, fewer than these are focal planes,
FEWEST_PAGES = 20
# unless the user says that they are a time-lapse. So few times are one too, if the file says so.
FEWEST_IF_TOLD = 2

Pixels = Callable[[int | None], Array]
"""Decodes a frame to grey, [height, width], no smaller than the side given. Safe on any thread."""


def time_lapse_in(file: File, is_told: bool, problems: list[str]) -> TimeLapse | None:
    """The time-lapse in a video or a TIFF. A damaged video's has no frames.

    Frames are listed no further than just past the limit.
    """
    if file.suffix in TIFF_SUFFIXES:
        return _in_tiff(file, is_told, problems)
    if file.suffix in VIDEO_SUFFIXES:
        return _in_video(file, problems)
    return None


def read_frames(
    recording: TimeLapse, numbers: Collection[int], plane: int | None = None
) -> Iterator[tuple[Frame, Pixels]]:
    """The frames with those numbers, in order. A lost or damaged video gives what it can.

    Each is in the plane nearest to `plane`, which by default is the middle one.
    """
    of_files = []
    of_videos: dict[Original, dict[int, Frame]] = defaultdict(dict)
    for frame in recording.frames:
        if frame.number in numbers:
            nearest = frame.plane_near(plane)
            original, place = frame.shots[nearest]
            if place is None:
                of_files.append((frame, partial(_decode_file, picture_file(frame, nearest))))
            else:
                of_videos[original][place] = frame
    readers = [_read_video(recording, video, wanted, plane) for video, wanted in of_videos.items()]
    return heapq.merge(of_files, *readers, key=lambda job: job[0].number)


def picture_file(frame: Frame, plane: int) -> File:
    """Of a plane that is in no video or TIFF."""
    original = frame.shots[plane].original
    if original.container is Container.PICTURE:
        return original.file
    return File(original.file.name, lambda: io.BytesIO(stacks.plane_of(original.file, plane)))


def as_file(frame: Frame, pixels: Pixels, plane: int | None = None) -> File:
    """The picture's own file or, for a video's, a lossless copy."""
    plane = frame.plane_near(plane)
    if frame.shots[plane].place is None:
        return picture_file(frame, plane)
    png = io.BytesIO()
    Image.fromarray(pixels(None)).save(png, "PNG", compress_level=1)
    return File.in_memory(frame.shots[plane].original.file.name, png.getvalue())


def _in_video(file: File, problems: list[str]) -> TimeLapse:
    from embryo_core.intake.media import videos

    try:
        frames = videos.frames_of(file)[: limits.FRAMES + 1]
    except UnusablePictureError as error:
        problems.append(FileProblem(f"{file.name}: {error}", file.name))
        frames = []
    video = Original(file, Container.VIDEO)
    for frame in frames:
        frame.shots = {MIDDLE_PLANE: Shot(video, frame.number)}
    return TimeLapse(file.name, frames, is_counted=True)


def _in_tiff(file: File, is_told: bool, problems: list[str]) -> TimeLapse | None:
    from embryo_core.intake.media import tiffs

    try:
        contents = tiffs.contents_of(file, is_told)
    except UnusablePictureError:
        # As a still, it is either read as what it really is, or refused with the reason.
        return None
    if contents.fields > 1:
        problems.append(
            f"{file.name} holds {contents.fields} fields of view, and only the first was read."
            " Export each as a file of its own."
        )
    fewest = FEWEST_IF_TOLD if is_told or contents.is_declared else FEWEST_PAGES
    if len(contents.frames) < fewest:
        return None
    tiff = Original(file, Container.TIFF)
    frames = [
        Frame(number, shots=dict.fromkeys(planes, Shot(tiff, number)))
        for number, planes in islice(contents.frames.items(), limits.FRAMES + 1)
    ]
    return TimeLapse(file.name, frames, is_counted=True)


def _read_video(
    recording: TimeLapse, video: Original, wanted: dict[int, Frame], plane: int | None
) -> Iterator[tuple[Frame, Pixels]]:
    """`wanted` is by the frames' places in the video or TIFF."""
    shots = (shot for frame in recording.frames for shot in frame.shots.values())
    in_use = {place for original, place in shots if original is video and place is not None}
    if video.container is Container.TIFF:
        from embryo_core.intake.media import tiffs

        planes = {place: frame.plane_near(plane) - video.middle for place, frame in wanted.items()}
        images = tiffs.read_frames(video.file, in_use, planes)
    else:
        from embryo_core.intake.media import videos

        images = videos.read_frames(video.file, in_use, wanted)
    with suppress(UnusablePictureError):
        for place, image in images:
            yield wanted[place], partial(to_pixels, image)


def _decode_file(file: File, side: int | None) -> Array:
    return pictures.decode(file.read(), side)
