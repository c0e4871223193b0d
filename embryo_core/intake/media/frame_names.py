"""Files that are named as frames, by a number or by hours, and the time-lapse that they make."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from pathlib import PurePosixPath
from statistics import median_low
from typing import NamedTuple

from embryo_core.common.files import File
from embryo_core.intake.matching import names
from embryo_core.intake.media.pictures import TIFF_SUFFIXES
from embryo_core.intake.media.recordings import VIDEO_SUFFIXES
from embryo_core.records.embryo import Picture
from embryo_core.records.frames import MIDDLE_PLANE, Frame, Original, Shot
from embryo_core.records.time_lapse import ClockSource, TimeLapse

FRAME_WORD = rf"{names.WORD_START}(?:frame|(?P<run>run)|slice)[ _-]?"
NUMBERED = re.compile(rf"{FRAME_WORD}(?P<number>\d{{1,9}})", re.IGNORECASE)
TIME_POINT = re.compile(r"(?:^|[ _-])t(?P<number>\d{1,5})$", re.IGNORECASE)
HOURS_NAME = re.compile(
    r"(?:.*[^\d.,])?(?P<hours>\d{1,3}(?:[.,]\d+)?)[ _]?h(?:pi|rs?|ours)?(?:[\W_].*)?", re.IGNORECASE
)
NUMBER_OR_HOURS = re.compile(
    rf"[\W_]*(?:{FRAME_WORD}\d|(?<!\d)\d+(?:[.,]\d+)?[ _]?h)", re.IGNORECASE
)
WELL_OF_DISH = re.compile(r"(?P<dish>d\d{4}\.\d\d\.\d\d_s\d+_i\d+).*[_-]well_?(?P<well>\d{1,3})")


class FrameName(NamedTuple):
    """What a file's path says of it as a frame."""

    series: str
    """The path that one embryo's frames share: their folder, and how their names begin."""
    plane: int
    number: int | None
    hours: float | None
    is_run: bool = False
    """Whether the number is an incubator's, so that a gap in them is a gap in time."""


def frame_name(file: File) -> FrameName | None:
    """None unless its name has a frame's number or hours.

    >>> frame_name(File.in_memory("P1/F-15/e1_23,5h.jpg", b""))[:4]
    ('P1/e1', -15, None, 23.5)
    """
    stem = file.path.stem
    numbered, timed = NUMBERED.search(stem), HOURS_NAME.fullmatch(stem)
    if not (numbered or timed):
        return None
    embryo = names.NAMES_AN_EMBRYO.search(stem)
    prefix = NUMBER_OR_HOURS.split(stem)[0] or (embryo[0] if embryo else "")
    return FrameName(
        _series(file, prefix),
        _plane(file),
        int(numbered["number"]) if numbered else None,
        float(timed["hours"].replace(",", ".")) if timed else None,
        is_run=bool(numbered and numbered["run"]),
    )


def name_in_folder(file: File) -> FrameName:
    """For a file that is known to be a frame, of the one embryo in its folder."""
    named = frame_name(file) or FrameName("", _plane(file), None, None)
    return named._replace(series=_series(file, ""))


def stray_name(still: Picture) -> FrameName | None:
    """For a still that may be a frame which came with too few others. A dated one is a still."""
    file = still.file
    if still.is_timed:
        return None
    if still.frame is not None:
        well = file.name.rpartition("_RUN")[0]
        return FrameName(well, still.plane or MIDDLE_PLANE, still.frame, None, is_run=True)
    if point := TIME_POINT.search(file.path.stem):
        series = _series(file, file.path.stem[: point.start()])
        return FrameName(series, _plane(file), int(point["number"]), None, is_run=True)
    return frame_name(file)


def short_name(name: str) -> str:
    """What every export of one recording is called, whatever its folder, suffix or copy.

    >>> short_name("May/E1.mp4"), short_name("D2020.01.01_S1_I2_P (1)_WELL03")
    ('e1', 'd2020.01.01_s1_i2 well 3')
    """
    path = PurePosixPath(name.casefold())
    if well := WELL_OF_DISH.fullmatch(path.name):
        return f"{well['dish']} well {int(well['well'])}"
    return path.stem if path.suffix in (*VIDEO_SUFFIXES, *TIFF_SUFFIXES) else path.name


def names_a_well(name: str) -> bool:
    """Whether it is an incubator's, which no other embryo has."""
    return WELL_OF_DISH.fullmatch(PurePosixPath(name.casefold()).name) is not None


def as_time_lapse(name: str, files: Mapping[Original, FrameName]) -> TimeLapse:
    """In order of the hours in the names, else of their numbers, else as the files came."""
    has_hours = all(named.hours is not None for named in files.values())
    has_numbers = _are_numbered(list(files.values()))
    frames: dict[tuple[float, int], Frame] = {}
    # Names may give several frames the same whole hour.
    repeats: Counter[tuple[float, int]] = Counter()
    for original, named in files.items():
        time = (named.number if has_numbers else named.hours if has_hours else 0) or 0
        hours = named.hours if has_hours else None
        frame = frames.setdefault((time, repeats[time, named.plane]), Frame(int(time), hours))
        frame.shots[named.plane] = Shot(original)
        repeats[time, named.plane] += 1

    ordered = [frames[key] for key in sorted(frames)]
    for position, frame in enumerate(ordered, 1):
        frame.shots = dict(sorted(frame.shots.items()))
        if not has_numbers:
            frame.number = position
    clock = ClockSource.FILE_NAMES if has_hours else None
    return TimeLapse(name, ordered, clock, is_counted=not has_numbers)


def _are_numbered(named: list[FrameName]) -> bool:
    """Whether the numbers count the frames. `frame_10, frame_20` may be any two."""
    numbers = sorted({each.number for each in named if each.number is not None})
    places = {(each.number, each.plane) for each in named if each.number is not None}
    if len(places) < len(named):
        return False
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    return all(each.is_run for each in named) or median_low(steps or [1]) == 1


def _series(file: File, prefix: str) -> str:
    folders = [folder for folder in file.path.parts[:-1] if not names.PLANE.fullmatch(folder)]
    ending = names.ENDS_IN_KNOWN_WORD.fullmatch(prefix)
    if ending and names.PLANE.fullmatch(ending["word"]):
        prefix = ending["rest"]
    return "/".join(filter(None, [*folders, prefix]))


def _plane(file: File) -> int:
    """From a folder, or from a word before or after the frame's number."""
    path = file.path
    endings = map(
        names.ENDS_IN_KNOWN_WORD.fullmatch, (path.stem, NUMBER_OR_HOURS.split(path.stem)[0])
    )
    for word in (*(ending["word"] for ending in endings if ending), *reversed(path.parts[:-1])):
        if plane := names.PLANE.fullmatch(word):
            return int(plane["focus"] or plane["plane"])
    return MIDDLE_PLANE
