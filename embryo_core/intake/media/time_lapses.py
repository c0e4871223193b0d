"""Tell time-lapses from stills.

A time-lapse comes as a video or a TIFF of many pages, as a series of files with a frame's number or
hours in each name, or as stills whose names have given each a frame, as an incubator's do.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from embryo_core.common import limits
from embryo_core.common.files import File
from embryo_core.common.text import natural
from embryo_core.intake.matching import names
from embryo_core.intake.matching.companions import companions
from embryo_core.intake.matching.patterns import NamePattern, Role, patterns_in, without_suffix
from embryo_core.intake.matching.series import FEWEST_FRAMES
from embryo_core.intake.matching.suggestions import suggest
from embryo_core.intake.media.recordings import FEWEST_IF_TOLD, time_lapse_in
from embryo_core.records.embryo import Embryo, Picture
from embryo_core.records.questions import Questions
from embryo_core.records.time_lapse import ClockSource, Frame, TimeLapse

FRAME_WORD = rf"{names.WORD_START}(?:frame|run|slice)[ _-]?"
FRAME_NAME = re.compile(rf".*?{FRAME_WORD}\d+.*", re.IGNORECASE)
RUN_NAME = re.compile(rf".*{names.WORD_START}run[ _-]?(?P<run>\d+).*", re.IGNORECASE)
HOURS_NAME = re.compile(
    r"(?:.*[^\d.,])?(?P<hours>\d{1,3}(?:[.,]\d+)?)[ _]?h(?:pi|rs?|ours)?(?:[\W_].*)?", re.IGNORECASE
)
NUMBER_OR_HOURS = re.compile(
    rf"[\W_]*(?:{FRAME_WORD}\d|(?<!\d)\d+(?:[.,]\d+)?[ _]?h)", re.IGNORECASE
)


class _Series(NamedTuple):
    """What the files of one time-lapse have in common."""

    folder: PurePosixPath
    prefix: str
    """What comes before a frame's number or hours, which tells embryos in one folder apart."""


@dataclass
class _Media:
    """Files as stills and as time-lapses. Frames that `suggest` numbers are among the stills."""

    stills: list[File] = field(default_factory=list)
    recordings: dict[File, TimeLapse] = field(default_factory=dict)
    """Each under one file, whose name is read for the embryo as a still's would be."""


def gather(
    files: Sequence[File],
    problems: list[str],
    questions: Questions,
    listed: Collection[str] = (),
    all_are_frames: bool = False,
) -> list[Embryo]:
    """The embryos that pictures and videos suggest, in the order of their ids.

    `listed` has the `ids.file_key` of each file that a sheet gives a row of its own. With
    `all_are_frames`, any folder of pictures is a time-lapse.
    """
    patterns = patterns_in(questions.profile)
    media = _sort_media(files, problems, all_are_frames, patterns)
    extra = companions(media.stills, media.recordings)
    for file, photograph in extra.items():
        problems.append(f"{file.name} was saved with {photograph.path.name}, and was left out.")
    kept = [file for file in (*media.stills, *media.recordings) if file not in extra]
    embryos = suggest(kept, questions, listed)
    fewest_frames = FEWEST_IF_TOLD if all_are_frames else FEWEST_FRAMES
    for embryo in embryos:
        _take_time_lapse(embryo, media.recordings, fewest_frames, problems)
    return sorted(embryos, key=lambda embryo: [natural(id_) for id_ in embryo.key])


def _sort_media(
    files: Sequence[File], problems: list[str], all_are_frames: bool, patterns: list[NamePattern]
) -> _Media:
    media = _Media()
    frames_by_series = defaultdict(list)
    for file in files:
        if video := time_lapse_in(file, all_are_frames, problems):
            media.recordings[file] = video
        elif any(Role.FRAME in (each.read(without_suffix(file.name)) or ()) for each in patterns):
            media.stills.append(file)
        elif series := _series_of(file, all_are_frames):
            frames_by_series[series].append(file)
        else:
            media.stills.append(file)
    for series, frames in frames_by_series.items():
        if all_are_frames or len(frames) >= FEWEST_FRAMES:
            name = _name_of(series, frames[0])
            # The suffix keeps a dot in the name from being taken for one.
            stand_in = replace(frames[0], name=f"{name}.frames")
            media.recordings[stand_in] = _from_series(name, frames)
        else:
            media.stills += frames
    return media


def _series_of(file: File, all_are_frames: bool) -> _Series | None:
    path = file.path
    if names.INCUBATOR.fullmatch(path.stem):
        return None
    if all_are_frames:
        return _Series(path.parent, prefix="")
    if FRAME_NAME.fullmatch(path.stem) or HOURS_NAME.fullmatch(path.stem):
        return _Series(path.parent, prefix=NUMBER_OR_HOURS.split(path.stem)[0])
    return None


def _name_of(series: _Series, first_frame: File) -> str:
    if series.prefix or series.folder.name:
        return (series.folder / series.prefix).as_posix()
    return first_frame.path.stem


def _from_series(name: str, files: list[File]) -> TimeLapse:
    """In order of the hours in the names, else of their RUN numbers, else as the files came."""
    hours = _hours_in_names(files)
    runs = _runs_in_names(files)
    order: Mapping[File, float] = hours or runs
    if order:
        files = sorted(files, key=lambda file: order[file])
    frames = [
        Frame(runs.get(file, position), hours.get(file), file)
        for position, file in enumerate(files, 1)
    ]
    return TimeLapse(name, frames, clock=ClockSource.FILE_NAMES if hours else None)


def _hours_in_names(files: list[File]) -> dict[File, float]:
    """Empty unless every name has its hours."""
    hours = {}
    for file in files:
        if name := HOURS_NAME.fullmatch(file.path.stem):
            hours[file] = float(name["hours"].replace(",", "."))
    return hours if len(hours) == len(files) else {}


def _runs_in_names(files: list[File]) -> dict[File, int]:
    """Empty unless every name has a RUN number, and no two the same."""
    runs = {}
    for file in files:
        if name := RUN_NAME.fullmatch(file.path.stem):
            runs[file] = int(name["run"])
    return runs if len(set(runs.values())) == len(files) else {}


def _take_time_lapse(
    embryo: Embryo, recordings: Mapping[File, TimeLapse], fewest_frames: int, problems: list[str]
) -> None:
    """Put a time-lapse in place of the embryo's pictures that stand for one, or are its frames."""
    middle_first = sorted(embryo.pictures, key=lambda picture: abs(picture.plane or 0))
    stand_ins = [picture for picture in middle_first if picture.file in recordings]
    frames = [picture for picture in middle_first if picture.frame is not None]
    if stand_ins:
        recording = recordings[stand_ins[0].file]
    elif len({picture.frame for picture in frames}) >= fewest_frames:
        recording = _from_numbered(frames, embryo.key.embryo_id)
    else:
        return

    taken = set(stand_ins or frames)
    if len(stand_ins) > 1 or len({picture.plane or 0 for picture in taken}) > 1:
        problems.append(f"{embryo.key}: only the time-lapse of the middle focal plane was kept.")
    if len(recording.frames) > limits.FRAMES:
        problems.append(
            f"{recording.name} has more than {limits.FRAMES:,} frames, and was left out."
        )
        recording = TimeLapse(recording.name)
    embryo.pictures = [picture for picture in embryo.pictures if picture not in taken]
    embryo.time_lapse = recording


def _from_numbered(middle_first: list[Picture], embryo_id: str) -> TimeLapse:
    """The time-lapse of one embryo, from those of its frames that are in the first one's plane."""
    middle_plane = middle_first[0].plane or 0
    files_by_run: dict[int, File] = {}
    for picture in middle_first:
        if picture.frame is not None and (picture.plane or 0) == middle_plane:
            files_by_run.setdefault(picture.frame, picture.file)
    frames = [Frame(run, file=files_by_run[run]) for run in sorted(files_by_run)]
    well_name = middle_first[-1].file.name.rpartition("_RUN")[0]
    folder = middle_first[0].file.path.parent
    path = folder if folder.name == embryo_id else folder / embryo_id
    return TimeLapse(well_name or path.as_posix(), frames)
