"""Tell time-lapses from stills, and give them the hours and events that came with them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.common.text import natural
from embryo_core.intake.matching import names
from embryo_core.intake.media import recordings
from embryo_core.intake.sheets import headers, tables
from embryo_core.intake.sheets.cells import read_cell
from embryo_core.records.columns import TIMINGS
from embryo_core.records.embryo import Embryo, Picture
from embryo_core.records.time_lapse import Event, Frame, Source, TimeLapse

# Fewer of an incubator's frames are stills, and fewer pages of a TIFF are focal planes.
FEWEST_FRAMES, FEWEST_PAGES = 8, 20
FRAME_NAME = re.compile(r".*?(?:frame|run|slice)[ _-]?(\d+).*", re.IGNORECASE)
RUN_NAME = re.compile(r".*run[ _-]?(\d+).*", re.IGNORECASE)
HOURS_NAME = re.compile(
    r"(?:.*[^\d.,])?(\d{1,3}(?:[.,]\d+)?)[ _]?h(?:pi|rs?|ours)?(?:[\W_].*)?", re.IGNORECASE
)
SIDE_TABLE = re.compile(r"(.*?)_?(phases|timeelapsed|times)", re.IGNORECASE)
FRAME_HEADERS = ("frame", "frameindex", "framenumber", "run", "index")
HOURS_HEADERS = ("hours", "hour", "time", "timeh", "timehours", "hpi", "h", "timeelapsed")


def gather(
    files: Sequence[File], problems: list[str], all_are_frames: bool = False
) -> list[Embryo]:
    """Embryos from pictures and videos.

    With `all_are_frames`, any folder of pictures is a time-lapse.
    """
    stills, folders = [], defaultdict(list)
    recorded: dict[File, TimeLapse] = {}
    for file in files:
        stem = file.path.stem
        if file.suffix in recordings.VIDEO_SUFFIXES + recordings.TIFF_SUFFIXES and (
            own := _video(file, problems, all_are_frames)
        ):
            recorded[file] = own
        elif not names.INCUBATOR.fullmatch(stem) and (
            all_are_frames or FRAME_NAME.fullmatch(stem) or HOURS_NAME.fullmatch(stem)
        ):
            folders[file.path.parent, "" if all_are_frames else _series(stem)].append(file)
        else:
            stills.append(file)
    for (folder, series), frames in folders.items():
        if len(frames) < FEWEST_FRAMES and not all_are_frames:
            stills += frames
        else:
            name = (folder / series).as_posix() if series or folder.name else frames[0].path.stem
            recorded[replace(frames[0], name=f"{name}.frames")] = _from_names(name, frames)

    embryos = names.suggest([*stills, *recorded])
    for embryo in embryos:
        _take_recording(embryo, recorded, problems, 2 if all_are_frames else FEWEST_FRAMES)
    return sorted(embryos, key=lambda embryo: [natural(id_) for id_ in embryo.key])


def _series(stem: str) -> str:
    """What comes before a frame's number or hour, which tells embryos in one folder apart."""
    return re.split(
        r"(?i)[\W_]*(?:(?:frame|run|slice)[ _-]?\d|(?<!\d)\d+(?:[.,]\d+)?[ _]?h)", stem
    )[0]


def _video(file: File, problems: list[str], all_are_frames: bool) -> TimeLapse | None:
    try:
        count = recordings.count_frames(file)
    except UserError as error:
        problems.append(f"{file.name}: {error}")
        count = 0
    if file.suffix in recordings.TIFF_SUFFIXES and count < (2 if all_are_frames else FEWEST_PAGES):
        return None
    return TimeLapse(file.name, [Frame(number + 1) for number in range(count)], file)


def _from_names(name: str, files: list[File]) -> TimeLapse:
    """In order of the hours in the names, if all have them, else of the names themselves."""
    hours = {
        f: float(m[1].replace(",", ".")) for f in files if (m := HOURS_NAME.fullmatch(f.path.stem))
    }
    runs = {f: int(m[1]) for f in files if (m := RUN_NAME.fullmatch(f.path.stem))}
    hours = hours if len(hours) == len(files) else {}
    runs = runs if len(set(runs.values())) == len(files) else {}
    ordered = sorted(files, key=lambda file: hours.get(file, runs.get(file, 0)))
    frames = [
        Frame(runs.get(file, place), hours.get(file), file) for place, file in enumerate(ordered, 1)
    ]
    return TimeLapse(name, frames, clock="the file names" * bool(hours))


def _take_recording(
    embryo: Embryo, recorded: Mapping[File, TimeLapse], problems: list[str], fewest: int
) -> None:
    """Of several focal planes, the middle one is kept."""
    whole = sorted(
        (p for p in embryo.pictures if p.file in recorded), key=lambda p: abs(p.plane or 0)
    )
    runs: list[Picture] = sorted(
        (p for p in embryo.pictures if p.frame is not None), key=lambda p: abs(p.plane or 0)
    )
    if whole:
        embryo.time_lapse, used = recorded[whole[0].file], whole
    elif len({picture.frame for picture in runs}) >= fewest:
        middle = {
            p.frame or 0: p.file for p in reversed(runs) if (p.plane or 0) == (runs[0].plane or 0)
        }
        frames = [Frame(number, None, file) for number, file in sorted(middle.items())]
        embryo.time_lapse, used = (
            TimeLapse(runs[-1].file.name.rpartition("_RUN")[0] or runs[0].file.name, frames),
            runs,
        )
    else:
        return
    taken = set(used)
    embryo.pictures = [picture for picture in embryo.pictures if picture not in taken]
    if len({picture.plane or 0 for picture in used}) > 1 or len(whole) > 1:
        problems.append(f"{embryo.key}: only the time-lapse of the middle focal plane was kept.")
    if len(embryo.time_lapse.frames) > limits.FRAMES:
        problems.append(
            f"{embryo.time_lapse.name} has more than {limits.FRAMES:,} frames, and was left out."
        )
        embryo.time_lapse = TimeLapse(embryo.time_lapse.name)


def read_times(file: File) -> dict[int, float]:
    """A table of frame and hours, with or without a header."""
    rows = [row for row in next(iter(tables.read_rows(file).values())) if any(row)]
    frame, hours, start = 0, 1, 0
    for number, row in enumerate(rows[: tables.HEADER_WITHIN]):
        words = [headers.fold(str(cell)) for cell in row]
        found = [
            next((i for i, w in enumerate(words) if w in known), None)
            for known in (FRAME_HEADERS, HOURS_HEADERS)
        ]
        if found[0] is not None and found[1] is not None:
            frame, hours, start = found[0], found[1], number + 1
    times = {}
    for row in rows[start:]:
        try:
            if len(row) > hours and (read := read_cell("t2", row[hours])):
                times[int(re.sub(r"[.,]0+$", "", str(row[frame])))] = float(read["t2"])
        except (ValueError, IndexError) as error:
            shown = ", ".join(map(str, row))[:60]
            raise UserError(
                f'{file.name}: "{shown}" is not a frame number and its hours from 0 to 220.'
            ) from error
    if len(times) < 2 or any(b[1] < a[1] for a, b in pairwise(sorted(times.items()))):
        raise UserError(
            f"{file.name} needs columns of frame and hours, with the hours moving forward."
        )
    return times


@dataclass(frozen=True)
class Clock:
    """The hours that a user gives: a table, or the first frame's hour and the minutes between
    frames."""

    times: Path | None = None
    start: float | None = None
    minutes: float | None = None


def set_clock(embryos: Sequence[Embryo], clock: Clock | None) -> None:
    if clock is None:
        return
    if (clock.start is None) != (clock.minutes is None):
        raise UserError("Give both the start and the interval.")
    times = read_times(File.on_disk(clock.times)) if clock.times else {}
    for recording in filter(None, (embryo.time_lapse for embryo in embryos)):
        if times and recording.video and len(times) == len(recording.frames):
            # A video's frames are counted from 1, whatever the RUN numbers that they were made
            # from.
            recording.set_hours(
                dict(enumerate((at for _, at in sorted(times.items())), 1)), "a times table"
            )
        elif times:
            recording.set_hours(times, "a times table")
        elif clock.start is not None and clock.minutes is not None:
            recording.set_interval(clock.start, clock.minutes)


def is_side_table(file: File) -> bool:
    return bool(SIDE_TABLE.fullmatch(file.path.stem))


def attach_tables(
    embryos: Sequence[Embryo], files: Sequence[File], problems: list[str], phases: bool
) -> None:
    """`<embryo>_timeElapsed.csv`, `times.csv` beside the frames and, with `phases`,
    `<embryo>_phases.csv`."""
    owners: dict[object, list[Embryo]] = defaultdict(list)
    for embryo in embryos:
        if embryo.time_lapse:
            owners[embryo.key.folded.embryo_id].append(embryo)
            first = embryo.time_lapse.video or next(
                (frame.file for frame in embryo.time_lapse.frames), None
            )
            owners[first and first.path.parent].append(embryo)
    for file in files:
        match = SIDE_TABLE.fullmatch(file.path.stem)
        if not match or (match[2].lower() == "phases" and not phases):
            continue
        found = owners[match[1].casefold() or file.path.parent]
        try:
            if match[1] and len(found) > 1:
                raise UserError(
                    f"{file.name} could belong to several time-lapses, and was left out."
                )
            for recording in filter(None, (embryo.time_lapse for embryo in found)):
                if match[2].lower() == "phases":
                    recording.events = _read_phases(file)
                else:
                    recording.set_hours(read_times(file), "a times table")
        except UserError as error:
            problems.append(str(error))


def _read_phases(file: File) -> dict[str, Event]:
    """Nantes' `phase,first,last`, in RUN numbers."""
    events = {}
    for row in next(iter(tables.read_rows(file).values())):
        if row and (name := headers.recognise(str(row[0]))) in TIMINGS:
            if len(row) < 2 or not str(row[1]).isdecimal():
                raise UserError(f"{file.name}: the phase {name} has no first frame.")
            events[str(name)] = Event(int(str(row[1])), source=Source.SHEET)
    return events
