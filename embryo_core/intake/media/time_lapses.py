"""Tell time-lapses from stills.

A time-lapse comes as a video or a TIFF of many pages, as a well of an incubator's database, as a
series of files with a frame's number or hours in each name, or as stills whose names have given
each a frame, as an incubator's do.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from embryo_core.common import limits
from embryo_core.common.files import File
from embryo_core.common.text import natural
from embryo_core.intake.matching import names
from embryo_core.intake.matching.companions import companions
from embryo_core.intake.matching.patterns import NamePattern, Role, patterns_in, without_suffix
from embryo_core.intake.matching.series import FEWEST_FRAMES
from embryo_core.intake.matching.suggestions import suggest
from embryo_core.intake.media.frame_names import (
    FrameName,
    as_time_lapse,
    frame_name,
    name_in_folder,
    names_a_well,
    short_name,
)
from embryo_core.intake.media.later_exports import MisfitError, joined
from embryo_core.intake.media.recordings import DATABASE_SUFFIX, FEWEST_IF_TOLD, time_lapse_in
from embryo_core.records.embryo import Embryo, Picture
from embryo_core.records.frames import MIDDLE_PLANE, Original
from embryo_core.records.questions import Questions
from embryo_core.records.time_lapse import StoredWell, TimeLapse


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
    stored_well: StoredWell | None = None,
) -> list[Embryo]:
    """The embryos that pictures and videos suggest, in the order of their ids.

    `listed` has the `ids.file_key` of each file that a sheet gives a row of its own. With
    `all_are_frames`, any folder of pictures is a time-lapse.
    """
    patterns = patterns_in(questions.profile)
    media = _sort_media(files, problems, all_are_frames, patterns, stored_well)
    extra = companions(media.stills, media.recordings)
    for file, photograph in extra.items():
        problems.append(f"{file.name} was saved with {photograph.path.name}, and was left out.")
    kept = [file for file in (*media.stills, *media.recordings) if file not in extra]
    embryos = suggest(kept, questions, listed)
    fewest_frames = FEWEST_IF_TOLD if all_are_frames else FEWEST_FRAMES
    for embryo in embryos:
        _take_time_lapse(embryo, media.recordings, fewest_frames, problems)
    return sorted(
        _with_each_well_once(embryos), key=lambda embryo: [natural(id_) for id_ in embryo.key]
    )


def _with_each_well_once(embryos: list[Embryo]) -> list[Embryo]:
    """Several exports of one dish may come together, each in a folder of its own."""
    wells: dict[tuple[str, str], Embryo] = {}
    kept = []
    for embryo in embryos:
        part = embryo.time_lapse
        if part and part.frames and names_a_well(part.name):
            first = wells.setdefault((embryo.key.folded.patient_id, short_name(part.name)), embryo)
            if first is not embryo and first.time_lapse:
                with suppress(MisfitError):
                    first.time_lapse = joined(first.time_lapse, part).recording
                    first.pictures += embryo.pictures
                    # Its folders were only there to tell it from its namesake.
                    name = first.key.embryo_id.rpartition("/")[2]
                    first.key = first.key._replace(embryo_id=name)
                    continue
        kept.append(embryo)
    return kept


def _sort_media(
    files: Sequence[File],
    problems: list[str],
    all_are_frames: bool,
    patterns: list[NamePattern],
    stored_well: StoredWell | None,
) -> _Media:
    media = _Media()
    by_series: dict[str, dict[Original, FrameName]] = defaultdict(dict)
    for file in files:
        if file.suffix == DATABASE_SUFFIX:
            media.recordings |= _wells_in(file, problems, stored_well)
        elif video := time_lapse_in(file, all_are_frames, problems):
            media.recordings[file] = video
        elif any(Role.FRAME in (each.read(without_suffix(file.name)) or ()) for each in patterns):
            media.stills.append(file)
        elif name := _frame_name(file, all_are_frames):
            by_series[name.series][Original(file)] = name
        else:
            media.stills.append(file)
    for series, frames in by_series.items():
        first = next(iter(frames)).file
        recording = as_time_lapse(series or first.path.stem, frames)
        instants = {(name.number, name.hours) for name in frames.values()}
        if all_are_frames or len(instants) >= FEWEST_FRAMES:
            # The suffix keeps a dot in the name from being taken for one.
            media.recordings[replace(first, name=f"{recording.name}.frames")] = recording
        else:
            media.stills += [original.file for original in frames]
    return media


def _wells_in(
    database: File, problems: list[str], stored_well: StoredWell | None
) -> dict[File, TimeLapse]:
    """Each is named as the incubator names a frame of that well."""
    from embryo_core.intake.media import embryoscope

    return {
        replace(database, name=f"{recording.name}_RUN1{DATABASE_SUFFIX}"): recording
        for recording in embryoscope.wells_in(database, problems, stored_well)
    }


def _frame_name(file: File, all_are_frames: bool) -> FrameName | None:
    if names.INCUBATOR.fullmatch(file.path.stem) or names.FROM_DATABASE.fullmatch(file.path.stem):
        return None
    return name_in_folder(file) if all_are_frames else frame_name(file)


def _take_time_lapse(
    embryo: Embryo, recordings: Mapping[File, TimeLapse], fewest_frames: int, problems: list[str]
) -> None:
    """Put a time-lapse in place of the embryo's pictures that stand for one, or are its frames."""
    middle_first = sorted(embryo.pictures, key=lambda picture: abs(picture.plane or 0))
    taken = [picture for picture in middle_first if picture.file in recordings]
    parts = [_in_plane(recordings[picture.file], picture.plane) for picture in taken]
    frames = [each for each in middle_first if each.frame is not None and each not in taken]
    if len({picture.frame for picture in frames}) >= fewest_frames:
        parts.append(_from_numbered(frames, embryo.key.embryo_id))
        taken += frames
    if not parts:
        return

    gone = set(taken)
    embryo.pictures = [picture for picture in embryo.pictures if picture not in gone]
    embryo.time_lapse = TimeLapse(parts[0].name)
    for part in parts:
        if len(part.frames) > limits.FRAMES:
            problems.append(
                f"{part.name} has more than {limits.FRAMES:,} frames, and was left out."
            )
        elif not embryo.time_lapse.frames:
            embryo.time_lapse = part
        elif part.frames:
            try:
                embryo.time_lapse = joined(embryo.time_lapse, part).recording
            except MisfitError:
                problems.append(
                    f"{part.name} could not be joined to {embryo.time_lapse.name}, and was left"
                    " out. Give them one at a time, each with its clock."
                )


def _in_plane(recording: TimeLapse, plane: int | None) -> TimeLapse:
    """A video's name or folder may say which plane it shows."""
    if not (plane and recording.has_video):
        return recording
    for frame in recording.frames:
        frame.middle.original.middle = plane
        frame.shots = {plane + offset: shot for offset, shot in frame.shots.items()}
    return recording


def _from_numbered(middle_first: list[Picture], embryo_id: str) -> TimeLapse:
    """Of two files with one number and plane, the first is taken."""
    files: dict[FrameName, File] = {}
    for picture in middle_first:
        name = FrameName("", picture.plane or MIDDLE_PLANE, picture.frame, None, is_run=True)
        files.setdefault(name, picture.file)
    first = middle_first[0].file
    well_name = first.name.rpartition("_RUN")[0]
    folder = first.path.parent
    path = folder if folder.name == embryo_id else folder / embryo_id
    frames = {Original(file): name for name, file in files.items()}
    return as_time_lapse(well_name or path.as_posix(), frames)
