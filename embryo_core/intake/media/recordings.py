"""Read a time-lapse's frames one at a time, from files, a video or a multi-page TIFF."""

import io
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from PIL import Image

from embryo_core.common import limits
from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError, UserError
from embryo_core.common.files import UNREADABLE, File
from embryo_core.intake.media import pictures
from embryo_core.records.time_lapse import Frame, TimeLapse

VIDEO_SUFFIXES = (".avi", ".mp4", ".mov", ".m4v")
TIFF_SUFFIXES = (".tif", ".tiff")
# Fewer pages of a TIFF are focal planes,
FEWEST_PAGES = 20
# unless the user says that they are a time-lapse.
FEWEST_IF_TOLD = 2
# Left to guess, FFmpeg would take a playlist for a video and open the files that it names.
CONTAINERS = {"format_whitelist": "avi,mov,mp4", "protocol_whitelist": "none"}
UNREADABLE_VIDEO = "The video is damaged, or is not AVI, MP4 or MOV."

Pixels = Callable[[int | None], Array]
"""Decodes a frame to grey, [height, width], no smaller than the side given. Safe on any thread."""


def time_lapse_in(file: File, is_told: bool, problems: list[str]) -> TimeLapse | None:
    """The time-lapse in a video or a TIFF of many pages. A damaged video's has no frames."""
    suffix = file.suffix
    if suffix not in VIDEO_SUFFIXES + TIFF_SUFFIXES:
        return None
    try:
        count = count_frames(file)
    except UserError as error:
        problems.append(f"{file.name}: {error}")
        count = 0
    if suffix in TIFF_SUFFIXES and count < (FEWEST_IF_TOLD if is_told else FEWEST_PAGES):
        return None
    return TimeLapse(file.name, [Frame(number) for number in range(1, count + 1)], file)


def count_frames(file: File) -> int:
    """A video's frames or a TIFF's pages, counted no further than just past the limit."""
    if file.suffix in TIFF_SUFFIXES:
        return _count_tiff_pages(file)
    return _count_video_frames(file)


def read_frames(recording: TimeLapse, numbers: Collection[int]) -> Iterator[tuple[Frame, Pixels]]:
    """The frames with those numbers, in order. A video that breaks off just ends there."""
    wanted = {frame.number: frame for frame in recording.frames if frame.number in numbers}
    if recording.video is None:
        for frame in wanted.values():
            if frame.file:
                yield frame, partial(_decode_file, frame.file)
    elif wanted:
        is_tiff = recording.video.suffix in TIFF_SUFFIXES
        read = _read_tiff_pages if is_tiff else _read_video_frames
        for number, image in read(recording.video, wanted):
            yield wanted[number], partial(pictures.to_pixels, image)


def as_file(recording: TimeLapse, frame: Frame, pixels: Pixels) -> File:
    """The frame's own file or, for a video's, a lossless copy."""
    if frame.file:
        return frame.file
    png = io.BytesIO()
    Image.fromarray(pixels(None)).save(png, "PNG", compress_level=1)
    return File.in_memory(recording.name, png.getvalue())


def _decode_file(file: File, side: int | None) -> Array:
    return pictures.decode(file.read(), side)


@contextmanager
def _open_video(file: File) -> Iterator[Any]:
    """PyAV's container. Whatever goes wrong while it is open becomes a message for the user."""
    import av

    try:
        with file.open() as stream, av.open(stream, "r", container_options=CONTAINERS) as container:
            track = container.streams.video[0]
            if track.width * track.height > limits.PICTURE_PIXELS:
                raise UnusablePictureError(pictures.TOO_LARGE)
            yield container
    except (av.FFmpegError, IndexError, ValueError, *UNREADABLE) as error:
        raise UnusablePictureError(UNREADABLE_VIDEO) from error


def _count_video_frames(file: File) -> int:
    count = 0
    with _open_video(file) as container:
        for packet in container.demux(video=0):
            # An empty packet only marks the end.
            if packet.size:
                count += 1
            if count > limits.FRAMES:
                break
    return count


def _read_video_frames(file: File, wanted: Collection[int]) -> Iterator[tuple[int, Image.Image]]:
    import av

    last_wanted = max(wanted)
    number = 0
    with _open_video(file) as container:
        for packet in container.demux(video=0):
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                # A damaged frame keeps its number, so that the later ones keep their hours.
                number += 1
                continue
            for frame in frames:
                number += 1
                if number in wanted:
                    yield number, Image.fromarray(frame.to_ndarray(format="gray"))
            if number >= last_wanted:
                return


def _count_tiff_pages(file: File) -> int:
    count = 0
    # The count ends at the first page that is missing or damaged.
    with (
        suppress(*pictures.DAMAGE, *UNREADABLE, Image.DecompressionBombError),
        file.open() as stream,
        Image.open(stream, formats=["TIFF"]) as tiff,
    ):
        while count <= limits.FRAMES:
            tiff.seek(count)
            count += 1
    return count


def _read_tiff_pages(file: File, wanted: Collection[int]) -> Iterator[tuple[int, Image.Image]]:
    with file.open() as stream, Image.open(stream, formats=["TIFF"]) as tiff:
        for number in wanted:
            with suppress(*pictures.DAMAGE):
                tiff.seek(number - 1)
                if tiff.width * tiff.height <= limits.PICTURE_PIXELS:
                    yield number, tiff.copy()
