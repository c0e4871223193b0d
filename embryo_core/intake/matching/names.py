"""What a file's name and folders suggest about the embryo in it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from embryo_core.common.files import File
from embryo_core.intake.media.pictures import SUFFIXES
from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.words import Moment


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


MOMENT_WORDS = {
    Moment.PN: _pattern("2?pn|pronuclei|pronuclear|zygote"),
    Moment.TWO_CELL: _pattern("(two|2)[ _-]?cell"),
    Moment.FOUR_CELL: _pattern("(four|4)[ _-]?cell"),
    Moment.MORULA: _pattern("morula|9[ _-]?cell"),
    Moment.BLASTOCYST: _pattern("blastocyst|blast"),
}
DAY_MOMENTS = {1: Moment.PN, 2: Moment.FOUR_CELL, 3: Moment.FOUR_CELL, 4: Moment.MORULA}
DAY = _pattern(r"(?:day[ _-]?|d)([1-7])")
PLANE = _pattern(
    r"(?:embryo_dataset_)?f([+-]\d{1,3}|0|15|30|45|60|75)|(?:plane[ _]?|z)([+-]?\d{1,3})"
)
LAST_WORD = _pattern(
    rf"(.*?)(?:^|[ _.-]+)({'|'.join(p.pattern for p in (*MOMENT_WORDS.values(), DAY, PLANE))})"
)
STORK = _pattern(
    r"(?:(good|poor)_)?(.+)_(-?(?:0|15|30|45|60|75))_([1-6])(?:([A-C][+-]?)([A-C][+-]?))"
)
BARE_PLANE = _pattern(r"(.+)_([+-]?\d{1,3})")
INCUBATOR = _pattern(r"(.+?)[_-]WELL_?(\d+)(?:_F([+-]?\d+))?_RUN(\d+)")
PATIENT = _pattern(r"(?:patient|pat|pt|p)[ _-]?\d+")
CYCLE = _pattern(r"(?:cycle|cyc|c)[ _-]?\d+")
EMBRYO = _pattern(r"(?:embryo|emb|e|well)[ _-]?(\d+)")
IDS_IN_NAME = _pattern(rf"({PATIENT.pattern})[ _-]+(?:({CYCLE.pattern})[ _-]+)?{EMBRYO.pattern}")
QUALITIES = ("good", "poor")
# Folders that sort files and say nothing of whose embryos they are.
PLAIN_FOLDERS = _pattern(
    "images?|imgs?|pictures?|pics|photos?|frames|videos?|embryos|data|train(ing)?|test(ing)?|"
    "val(id|idation)?|embryo_dataset|bad"
)


@dataclass
class _Clues:
    picture: Picture
    name: str
    folders: list[str] = field(default_factory=list)
    facts: Facts = field(default_factory=dict)
    slide: str = ""


def moment_named(word: str) -> Moment | None:
    return next((moment for moment, words in MOMENT_WORDS.items() if words.fullmatch(word)), None)


def set_day(picture: Picture, day: int) -> None:
    """A day implies the nearest moment, unless the moment is stated too."""
    picture.day = day
    if not picture.stated:
        picture.moment, picture.stated = DAY_MOMENTS.get(day, Moment.BLASTOCYST), True


def suggest(files: Sequence[File]) -> list[Embryo]:
    """Group files into embryos. Two files share one only where their names say how they differ."""
    clues = [_read_name(file) for file in files]
    _read_bare_planes(clues)
    _name_wells(clues)
    levels = zip(*(clue.folders for clue in clues), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    groups: dict[tuple[Key, tuple[str, ...]], list[_Clues]] = defaultdict(list)
    for clue in clues:
        key = _key(clue, shared)
        groups[key.folded, (*clue.folders, str(clue.facts.get("quality")))].append(clue)
    namesakes: dict[Key, int] = defaultdict(int)
    for folded, _ in groups:
        namesakes[folded] += 1

    embryos = []
    for (folded, _), group in groups.items():
        key = _key(group[0], shared)
        places = {(p.moment, p.day, p.plane, p.frame) for p in (clue.picture for clue in group)}
        if len(places) < len(group) and not group[0].slide:
            embryos += [_embryo(key._replace(embryo_id=c.picture.file.name), [c]) for c in group]
        elif namesakes[folded] > 1:
            name = (group[0].picture.file.path.parent / key.embryo_id).as_posix()
            embryos.append(_embryo(key._replace(embryo_id=name), group))
        else:
            embryos.append(_embryo(key, group))
    return embryos


def _embryo(key: Key, group: list[_Clues]) -> Embryo:
    return Embryo(key, [clue.picture for clue in group], dict(group[0].facts))


def _read_name(file: File) -> _Clues:
    clue = _Clues(Picture(file), file.path.stem)
    for folder in file.path.parts[:-1]:
        if folder.lower() in QUALITIES:
            clue.facts["quality"] = folder.lower()
        elif not _read_word(folder, clue.picture) and not PLAIN_FOLDERS.fullmatch(folder):
            clue.folders.append(folder)
    if match := STORK.fullmatch(clue.name):
        quality, clue.name, plane, expansion, icm, te = match.groups()
        clue.picture.plane = int(plane)
        clue.facts |= {"expansion": expansion, "icm": icm.upper(), "te": te.upper()}
        clue.facts |= {"quality": quality.lower()} if quality else {}
    elif match := INCUBATOR.fullmatch(clue.name):
        clue.slide, well, plane, run = match.groups()
        clue.name, clue.picture.frame = f"{clue.slide}_WELL{well}", int(run)
        clue.picture.plane = int(plane) if plane else clue.picture.plane
    else:
        while match := LAST_WORD.fullmatch(clue.name):
            clue.name = match[1]
            _read_word(match[2], clue.picture)
        in_own_folder = clue.folders and EMBRYO.fullmatch(clue.folders[-1])
        if clue.folders and (
            (not clue.name and file.suffix in SUFFIXES)
            or (in_own_folder and not EMBRYO.search(clue.name))
        ):
            if clue.name:
                clue.slide = clue.folders[-1]
            clue.name = clue.folders.pop()
        clue.name = clue.name or file.path.stem
    return clue


def _read_word(word: str, picture: Picture) -> bool:
    """Take a moment, day or focal plane from one word, if it is one."""
    if moment := moment_named(word):
        picture.moment, picture.stated = moment, True
    elif match := DAY.fullmatch(word):
        set_day(picture, int(match[1]))
    elif match := PLANE.fullmatch(word):
        picture.plane = int(match[1] or match[2])
    else:
        return False
    return True


def _read_bare_planes(clues: list[_Clues]) -> None:
    """`a_0` and `a_15` may be two embryos. Beside `a_-15` they are focal planes."""
    runs: dict[tuple[str, ...], list[tuple[_Clues, int]]] = defaultdict(list)
    for clue in clues:
        if clue.picture.plane is None and (match := BARE_PLANE.fullmatch(clue.name)):
            runs[*clue.folders, match[1]].append((clue, int(match[2])))
    for (*_, name), run in runs.items():
        if len(run) > 1 and any(plane < 0 for _, plane in run):
            for clue, plane in run:
                clue.name, clue.picture.plane = name, plane


def _name_wells(clues: list[_Clues]) -> None:
    """A folder that holds one well's frames and nothing else names its embryo."""
    inside = defaultdict(set)
    for clue in clues:
        inside[tuple(clue.folders)].add(clue.name)
    for clue in clues:
        alone = clue.folders and len(inside[tuple(clue.folders)]) == 1
        if (
            clue.picture.frame is not None
            and alone
            and not (PATIENT.fullmatch(clue.folders[-1]) or CYCLE.fullmatch(clue.folders[-1]))
        ):
            clue.name = clue.folders.pop()


def _key(clue: _Clues, shared: int) -> Key:
    """Folders that the whole batch shares count only if they look like a patient or a cycle."""
    if match := IDS_IN_NAME.fullmatch(clue.name):
        return Key(match[1], match[2] or "", clue.name)
    patient = next((f for f in reversed(clue.folders) if PATIENT.fullmatch(f)), "")
    cycle = next((f for f in reversed(clue.folders) if CYCLE.fullmatch(f)), "")
    others = [f for f in clue.folders[shared:] if f not in (patient, cycle)]
    if clue.picture.frame is not None:
        return Key(patient, cycle or clue.slide, clue.name)
    if others and not cycle:
        cycle = others.pop()
    return Key(patient or "/".join(others), cycle, clue.name)
