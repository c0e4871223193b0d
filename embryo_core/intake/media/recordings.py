"""Read a time-lapse's frames one at a time, from files, a video or a multi-page TIFF."""

import io
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from PIL import Image

from embryo_core.common import limits
from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import UNREADABLE, File
from embryo_core.intake.media import pictures
from embryo_core.records.time_lapse import Frame, TimeLapse

VIDEO_SUFFIXES = (".avi", ".mp4", ".mov", ".m4v")
TIFF_SUFFIXES = (".tif", ".tiff")
# Left to guess, FFmpeg would take a playlist for a video and open the files that it names.
CONTAINERS = {"format_whitelist": "avi,mov,mp4", "protocol_whitelist": "none"}
UNREADABLE_VIDEO = "The video is damaged, or is not AVI, MP4 or MOV."

Pixels = Callable[[int | None], Array]
"""Decodes a frame to grey, no smaller than the side given. It may be called on any thread."""


@contextmanager
def _video(file: File) -> Iterator[Any]:
    import av

    try:
        with file.open() as stream, av.open(stream, "r", container_options=CONTAINERS) as container:
            track = container.streams.video[0]
            if track.width * track.height > limits.PICTURE_PIXELS:
                raise UnusablePictureError(pictures.TOO_LARGE)
            yield container
    except (av.FFmpegError, IndexError, ValueError, *UNREADABLE) as error:
        raise UnusablePictureError(UNREADABLE_VIDEO) from error


def count_frames(file: File) -> int:
    """A video's frames or a TIFF's pages, counted no further than just past the limit."""
    count = 0
    if file.suffix in TIFF_SUFFIXES:
        try:
            with file.open() as stream, Image.open(stream, formats=["TIFF"]) as pages:
                while count <= limits.FRAMES:
                    pages.seek(count)
                    count += 1
        except (*pictures.DAMAGE, *UNREADABLE, Image.DecompressionBombError):
            pass
        return count
    with _video(file) as container:
        for packet in container.demux(video=0):
            count += bool(packet.size)
            if count > limits.FRAMES:
                break
    return count


def read_frames(recording: TimeLapse, numbers: Collection[int]) -> Iterator[tuple[Frame, Pixels]]:
    """The frames with those numbers, in order. A video that breaks off just ends there."""
    wanted = {frame.number: frame for frame in recording.frames if frame.number in numbers}
    if recording.video is None:
        yield from (
            (frame, partial(_from_file, frame.file)) for frame in wanted.values() if frame.file
        )
    elif wanted:
        read = _tiff_pages if recording.video.suffix in TIFF_SUFFIXES else _video_frames
        for number, image in read(recording.video, wanted):
            yield wanted[number], partial(pictures.to_pixels, image)


def _from_file(file: File, side: int | None) -> Array:
    return pictures.decode(file.read(), side)


def _video_frames(file: File, wanted: Collection[int]) -> Iterator[tuple[int, Image.Image]]:
    import av

    last, number = max(wanted), 0
    with _video(file) as container:
        for packet in container.demux(video=0):
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                number += 1
                continue
            for frame in frames:
                if (number := number + 1) in wanted:
                    yield number, Image.fromarray(frame.to_ndarray(format="gray"))
            if number >= last:
                return


def _tiff_pages(file: File, wanted: Collection[int]) -> Iterator[tuple[int, Image.Image]]:
    with file.open() as stream, Image.open(stream, formats=["TIFF"]) as pages:
        for number in wanted:
            try:
                pages.seek(number - 1)
                if pages.width * pages.height <= limits.PICTURE_PIXELS:
                    yield number, pages.copy()
            except pictures.DAMAGE:
                continue


def as_file(recording: TimeLapse, frame: Frame, pixels: Pixels) -> File:
    """The frame's own file or, for a video's, a lossless copy."""
    if frame.file:
        return frame.file
    saved = io.BytesIO()
    Image.fromarray(pixels(None)).save(saved, "PNG", compress_level=1)
    return File.in_memory(recording.name, saved.getvalue())
