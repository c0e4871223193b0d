"""Read a time-lapse's frames one at a time, from files, a video or a multi-page TIFF.

The readers of videos and TIFFs are imported late, so that other pictures do not wait for them.
"""

import io
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice

from PIL import Image

from embryo_core.common import limits
from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import File
from embryo_core.intake.media import pictures
from embryo_core.intake.media.pictures import TIFF_SUFFIXES
from embryo_core.intake.media.pixels import to_pixels
from embryo_core.records.time_lapse import Frame, TimeLapse

VIDEO_SUFFIXES = (".avi", ".mp4", ".mov", ".m4v")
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
    """The frames with those numbers, in order. A video that breaks off just ends there.

    Each is in the plane nearest to `plane`, which by default is the middle one.
    """
    wanted = {frame.number: frame for frame in recording.frames if frame.number in numbers}
    if recording.video is None:
        for frame in wanted.values():
            if frame.file:
                yield frame, partial(_decode_file, frame.file)
    elif wanted:
        every_number = [frame.number for frame in recording.frames]
        for number, image in _read_images(recording.video, every_number, wanted):
            yield wanted[number], partial(to_pixels, image)


def as_file(recording: TimeLapse, frame: Frame, pixels: Pixels) -> File:
    """The frame's own file or, for a video's, a lossless copy."""
    if frame.file:
        return frame.file
    png = io.BytesIO()
    Image.fromarray(pixels(None)).save(png, "PNG", compress_level=1)
    return File.in_memory(recording.name, png.getvalue())


def _in_video(file: File, problems: list[str]) -> TimeLapse:
    from embryo_core.intake.media import videos

    try:
        return TimeLapse(file.name, videos.frames_of(file)[: limits.FRAMES + 1], file)
    except UnusablePictureError as error:
        problems.append(f"{file.name}: {error}")
        return TimeLapse(file.name, video=file)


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
    numbers = islice(contents.frames, limits.FRAMES + 1)
    return TimeLapse(file.name, [Frame(number) for number in numbers], file)


def _read_images(
    file: File, numbers: Collection[int], wanted: Collection[int]
) -> Iterator[tuple[int, Image.Image]]:
    if file.suffix in TIFF_SUFFIXES:
        from embryo_core.intake.media import tiffs

        return tiffs.read_frames(file, numbers, wanted)
    from embryo_core.intake.media import videos

    return videos.read_frames(file, numbers, wanted)


def _decode_file(file: File, side: int | None) -> Array:
    return pictures.decode(file.read(), side)
