"""A small picture of each uploaded file, with its outline and what is wrong with it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.common.parallel import in_parallel
from embryo_core.common.text import counted
from embryo_core.intake.corrections import Line
from embryo_core.intake.media import recordings
from embryo_core.records.embryo import Picture
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.reports import reasons
from embryo_core.reports.thumbnails import data_uri, whole_picture
from embryo_core.scoring.analysis import PictureAnalysis, PictureRequest, analyse

MOST_PREVIEWS = 200
SIDE = 128
# A time-lapse is shown by the frame that lies this far into it.
SHARE_OF_RECORDING = 1 / 8


class Preview(NamedTuple):
    uri: str | None = None
    note: str = ""


class Previews:
    """Each file's is made once, when it is first shown."""

    def __init__(self) -> None:
        self._by_line: dict[tuple[str, str, int], Preview] = {}

    def of(self, lines: Sequence[Line]) -> list[Preview]:
        """One for each line. Those beyond the first so many are blank."""
        new = [line for line in lines[:MOST_PREVIEWS] if line.file and line.id not in self._by_line]
        if new:
            self._by_line |= zip((line.id for line in new), _previews_of(new), strict=True)
        return [self._by_line.get(line.id, Preview()) for line in lines]


def _previews_of(lines: Sequence[Line]) -> list[Preview]:
    analyses = analyse([PictureRequest(_picture_of(line)) for line in lines])
    return [
        Preview(uri, _note(line, analysis))
        for line, analysis, uri in zip(lines, analyses, in_parallel(_uri, analyses), strict=True)
    ]


def _picture_of(line: Line) -> Picture:
    if line.picture:
        return line.picture
    # An empty file is found unreadable, and so gets no picture.
    return Picture(_early_frame(line.embryo.time_lapse) or File.in_memory("", b""))


def _early_frame(recording: TimeLapse | None) -> File | None:
    if recording is None or not recording.frames:
        return None
    early = recording.frames[int(len(recording.frames) * SHARE_OF_RECORDING)]
    with suppress(UserError):
        for frame, pixels in recordings.read_frames(recording, [early.number]):
            return recordings.as_file(frame, pixels)
    return None


def _uri(analysis: PictureAnalysis) -> str | None:
    return data_uri(whole_picture(analysis.picture.file, analysis.circle, SIDE))


def _note(line: Line, analysis: PictureAnalysis) -> str:
    recording = line.embryo.time_lapse
    if line.picture is None and recording:
        frames, planes = counted(len(recording.frames), "frame"), len(recording.planes)
        return f"{frames} in {planes} planes" if planes > 1 else frames
    return reasons.picture_note(analysis)
