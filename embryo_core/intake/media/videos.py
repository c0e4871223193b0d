"""List and decode the frames of an AVI, MP4 or MOV video."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import dropwhile, islice
from typing import NamedTuple

import av
from av.container import InputContainer
from PIL import Image

from embryo_core.common import limits
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import UNREADABLE, File
from embryo_core.intake.media.pixels import check_size
from embryo_core.intake.media.timestamps import delayed, frames_at
from embryo_core.records.frames import Frame

# Left to guess, FFmpeg would take a playlist for a video and open the files that it names.
CONTAINERS = {"format_whitelist": "avi,mov,mp4", "protocol_whitelist": "none"}
UNREADABLE_VIDEO = "The video is damaged, or is not AVI, MP4 or MOV."
UNKNOWN_CODEC = "The video's codec cannot be read here. Export it as H.264 or Motion JPEG."
# Some encoders write a stub of up to so many bytes in place of a dropped frame.
STUB_BYTES = 8


class _Packet(NamedTuple):
    """What is known of a frame before it is decoded."""

    stamp: int | None
    is_key: bool
    is_trimmed: bool
    """An edit list hides it. It is kept in the file because later frames build on it."""
    is_doubtful: bool


@dataclass(frozen=True)
class _Timeline:
    """The frames that a video shows."""

    frames: list[Frame]
    number_at: dict[int, int]
    """By timestamp. Empty if the decoded frames have none to trust, and so are counted."""
    is_doubtful: bool = False
    """Whether some may give no picture."""


def frames_of(file: File) -> list[Frame]:
    """Those that give a picture, listed no further than just past the limit."""
    timeline = _read_timeline(file)
    if len(timeline.frames) > limits.FRAMES:
        return timeline.frames
    with _opened(file) as container:
        numbers = (number for number, _ in _decode(container, timeline))
        # Decoding is slow, so a video with no sign of trouble is judged by its first frame.
        decoded = set(numbers if timeline.is_doubtful else islice(numbers, 1))
    if not decoded:
        raise UnusablePictureError(UNREADABLE_VIDEO)
    if timeline.is_doubtful:
        return [frame for frame in timeline.frames if frame.number in decoded]
    return [frame for frame in timeline.frames if frame.number >= min(decoded)]


def read_frames(
    file: File, numbers: Collection[int], wanted: Collection[int]
) -> Iterator[tuple[int, Image.Image]]:
    """The wanted ones of the `numbers` that a time-lapse uses. A damaged one is passed over."""
    timeline = _read_timeline(file)
    last_wanted = max(wanted)
    with _opened(file) as container:
        if {frame.number for frame in timeline.frames} >= set(numbers):
            decoded = _decode(container, timeline)
        else:
            # It was stored when frames were only counted, and its events are marked so.
            decoded = _counted(container.demux(video=0), range(1, last_wanted + 1))
        for number, frame in decoded:
            if number in wanted:
                yield number, Image.fromarray(frame.to_ndarray(format="gray"))
            if number >= last_wanted:
                return


@contextmanager
def _opened(file: File) -> Iterator[InputContainer]:
    """Whatever goes wrong while the video is open becomes a message for the user."""
    try:
        # Titles and comments are not used, so their encoding must not matter.
        with (
            file.open() as stream,
            av.open(stream, "r", container_options=CONTAINERS, metadata_errors="ignore") as video,
        ):
            decoder = video.streams.video[0].codec_context
            if decoder is None:
                raise UnusablePictureError(UNKNOWN_CODEC)
            check_size(decoder.width * decoder.height)
            yield video
    except (av.FFmpegError, IndexError, ValueError, *UNREADABLE) as error:
        raise UnusablePictureError(UNREADABLE_VIDEO) from error


def _read_timeline(file: File) -> _Timeline:
    with _opened(file) as container:
        # AVI has times of decoding only. If frames are reordered, they are shown later.
        is_avi = container.format.name == "avi"
        delay = container.streams.video[0].codec_context.reorder_depth if is_avi else 0
        packets = _from_first_key_frame(list(_packets(container, is_avi)))
    shown = [packet for packet in packets if not packet.is_trimmed]
    is_doubtful = any(packet.is_doubtful for packet in shown)
    stamps = sorted({packet.stamp for packet in shown if packet.stamp is not None})
    if len(stamps) < len(shown):
        return _Timeline(frames_at(range(len(shown))), {}, is_doubtful)
    if delay:
        return _Timeline(frames_at(delayed(stamps, delay)), {}, is_doubtful)
    frames = frames_at(stamps)
    number_at = {stamp: frame.number for stamp, frame in zip(stamps, frames, strict=True)}
    return _Timeline(frames, number_at, is_doubtful)


def _packets(container: InputContainer, is_avi: bool) -> Iterator[_Packet]:
    shown = 0
    for packet in container.demux(video=0):
        # An empty packet is a dropped frame, or marks the end.
        if not packet.size:
            continue
        is_doubtful = packet.is_corrupt or packet.size <= STUB_BYTES
        stamp = packet.dts if is_avi else packet.pts
        yield _Packet(stamp, packet.is_keyframe, packet.is_discard, is_doubtful)
        if not packet.is_discard:
            shown += 1
        # Far enough to be past the limit even without a broken start.
        if shown > 2 * limits.FRAMES:
            return


def _from_first_key_frame(packets: list[_Packet]) -> list[_Packet]:
    """A video that was cut carelessly starts with frames that build on one that is gone."""
    whole = list(dropwhile(lambda packet: not packet.is_key, packets))
    if not whole:
        return packets
    start = whole[0].stamp or 0
    return [packet for packet in whole if packet.stamp is None or packet.stamp >= start]


def _decode(container: InputContainer, timeline: _Timeline) -> Iterator[tuple[int, av.VideoFrame]]:
    packets = container.demux(video=0)
    if not timeline.number_at:
        yield from _counted(packets, [frame.number for frame in timeline.frames])
        return
    for frame in _frames_in(packets):
        if frame and frame.pts in timeline.number_at:
            yield timeline.number_at[frame.pts], frame


def _counted(
    packets: Iterator[av.Packet], numbers: Sequence[int]
) -> Iterator[tuple[int, av.VideoFrame]]:
    """A damaged frame uses up its number, so that the later ones keep their hours."""
    for number, frame in zip(numbers, _frames_in(packets), strict=False):
        if frame:
            yield number, frame


def _frames_in(packets: Iterator[av.Packet]) -> Iterator[av.VideoFrame | None]:
    """In order of showing, with None for a damaged one."""
    for packet in packets:
        # Only the last empty packet, which has no time, may tell the decoder that all is read.
        if not packet.size and packet.dts is not None:
            continue
        try:
            yield from packet.decode()
        except av.FFmpegError:
            yield None
