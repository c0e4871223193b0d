"""What a file's name and folders suggest about the embryo in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from embryo_core.common.files import File
from embryo_core.intake.matching.patterns import CAMERA_WORD, NamePattern, Role
from embryo_core.intake.media import pictures
from embryo_core.records import ids
from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Key, Picture
from embryo_core.records.words import GARDNER_PARTS, Moment


def _any_case(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


# Not the "run" in "Brun", but the one in "E1run" and in "embryoRun".
WORD_START = r"(?:(?<![^\W\d_])|(?-i:(?<=[a-z])(?=[A-Z])))"

# When a picture was taken, and at what depth.
MOMENT_WORDS = {
    Moment.PN: _any_case("2?pn|pronuclei|pronuclear|zygote"),
    Moment.TWO_CELL: _any_case("(two|2)[ _-]?cell"),
    Moment.FOUR_CELL: _any_case("(four|4)[ _-]?cell"),
    Moment.MORULA: _any_case("morula|9[ _-]?cell"),
    Moment.BLASTOCYST: _any_case("blastocyst|blast"),
}
DAY = _any_case(r"(?:day[ _-]?|d)(?P<day>[1-7])")
PLANE = _any_case(
    r"(?:embryo_dataset_)?f(?P<focus>[+-]\d{1,3}|0|15|30|45|60|75)"
    r"|(?:(?:plane|focus|focal|fp)[ _]?|z)(?P<plane>[+-]?\d{1,3})"
)
_KNOWN_WORDS = "|".join(word.pattern for word in (*MOMENT_WORDS.values(), DAY, PLANE))
ENDS_IN_KNOWN_WORD = _any_case(rf"(?P<rest>.*?)(?:^|[ _.-]+)(?P<word>{_KNOWN_WORDS})")
DAY_WITHIN = _any_case(rf"(?P<before>(?:.*[ _-])?){DAY.pattern}[ _-]+(?P<after>[^\W_].*)")

# Whose it is.
PATIENT = _any_case(r"(?:patient|pat|pt|p)[ _-]?\d+")
CYCLE = _any_case(r"(?:cycle|cyc|c)[ _-]?\d+")
EMBRYO = _any_case(r"(?:embryo|emb|e|well)[ _-]?(?P<number>\d+)")
NAMES_AN_EMBRYO = _any_case(WORD_START + EMBRYO.pattern)
IDS_IN_NAME = _any_case(
    rf"(?P<patient>{PATIENT.pattern})[ _-]+(?:(?P<cycle>{CYCLE.pattern})[ _-]+)?{EMBRYO.pattern}"
)
NO_ID = _any_case(
    "|".join([CAMERA_WORD.pattern, r"day\d", *(words.pattern for words in MOMENT_WORDS.values())])
)
NO_COHORT = _any_case(r"embryo|emb|well|sample|(?:embryo|emb|e|well)\d\d?")
TIME_OF_DAY = re.compile(r"\d{6,}")

# A name from the STORK dataset, such as good_23765483_-15_3AA.
STORK = _any_case(
    r"(?:(?P<quality>good|poor)_)?(?P<name>.+)_(?P<plane>-?(?:0|15|30|45|60|75))"
    r"_(?P<expansion>[1-6])(?P<icm>[A-C][+-]?)(?P<te>[A-C][+-]?)"
)
# An incubator's frame, such as D2024.10.20_S01055_I4778_P_WELL06_RUN141.
INCUBATOR = _any_case(
    r"(?P<slide>.+?)[_-]WELL_?(?P<well>\d+)(?:_F(?P<plane>[+-]?\d+))?_RUN(?P<run>\d+)"
)
# One taken out of its database: slide, well, run, plane and the time as a spreadsheet counts it.
FROM_DATABASE = _any_case(
    r"(?P<slide>.+)_(?P<well>\d\d?)_(?P<run>\d{1,5})_(?P<plane>[+-]?\d{1,3})_[3-6]\d{4}[.,]\d+"
)

QUALITY_FOLDERS = ("good", "poor")
# Folders that sort files and say nothing of whose embryos they are.
PLAIN_FOLDERS = _any_case(
    "images?|imgs?|pictures?|pics|photos?|frames|videos?|embryos|data|train(ing)?|test(ing)?|"
    "val(id|idation)?|embryo_dataset|bad"
)


@dataclass(eq=False)
class Clues:
    """What one file's path says. The moment, day, plane and frame are set on the picture."""

    picture: Picture
    name: str
    """The embryo's: what is left of the file's name, or else its folder's."""
    folders: list[str] = field(default_factory=list)
    """Those that may name a patient or a cycle, outermost first."""
    facts: Facts = field(default_factory=dict)
    cohort: Key = field(default_factory=Key)
    """The patient and cycle, where the lab's own pattern gives them."""
    pattern: NamePattern | None = None
    """The lab's own, if one has read the name."""
    slide: str = ""
    """The incubator's dish, if the file is one of its frames."""
    embryo_is_certain: bool = False
    """Whether a well, or a folder such as `E3`, leaves no doubt which embryo the file shows."""


class Position(NamedTuple):
    """What tells one embryo's pictures apart."""

    moment: Moment
    day: int | None
    plane: int | None
    frame: int | None

    @classmethod
    def of(cls, picture: Picture) -> "Position":
        return cls(picture.moment, picture.day, picture.plane, picture.frame)


def any_share_a_position(siblings: list[Picture]) -> bool:
    """Whether two of the pictures are of one moment, day, plane and frame."""
    return len(siblings) > 1 and len(set(map(Position.of, siblings))) < len(siblings)


def innermost(folders: Sequence[str], pattern: re.Pattern[str]) -> str:
    """The last of the folders that is named like a patient or a cycle, if any is."""
    return next(filter(pattern.fullmatch, reversed(folders)), "")


def moment_named(word: str) -> Moment | None:
    """The moment that a word such as `zygote` or `4-cell` stands for."""
    for moment, words in MOMENT_WORDS.items():
        if words.fullmatch(word):
            return moment
    return None


def set_moment(picture: Picture, moment: Moment) -> None:
    """Give a picture the moment that somebody stated."""
    picture.moment = moment
    picture.stated = True


def set_day(picture: Picture, day: int) -> None:
    """A day implies the nearest moment, unless the moment is stated too."""
    picture.day = day
    if not picture.stated:
        picture.moment = Moment.of_day(day)


def read_name(file: File, patterns: Sequence[NamePattern] = ()) -> Clues:
    """Read a file's path, with no regard to the files beside it.

    >>> clues = read_name(File.in_memory("P1/images/e3_day6_F-15.jpg", b""))
    >>> clues.folders, clues.name, clues.picture.day, clues.picture.plane
    (['P1'], 'e3', 6, -15)
    """
    path = file.path
    clues = Clues(Picture(file), path.stem)
    for folder in path.parts[:-1]:
        _read_folder(folder, clues)
    if any(_read_by_pattern(pattern, clues) for pattern in patterns):
        return clues
    if stork := STORK.fullmatch(path.stem):
        _read_stork_name(stork, clues)
    elif frame := INCUBATOR.fullmatch(path.stem) or FROM_DATABASE.fullmatch(path.stem):
        _read_frame_name(frame, clues)
    else:
        read_rest(clues)
        clues.name = clues.name or path.stem
    return clues


def read_rest(clues: Clues) -> None:
    """Take moments, days and planes out of the name. If none is left, its folder's may do."""
    _read_last_words(clues)
    if clues.picture.day is None and (day := DAY_WITHIN.fullmatch(clues.name)):
        set_day(clues.picture, int(day["day"]))
        clues.name = day["before"] + day["after"]
    _name_after_folder(clues)


def _read_by_pattern(pattern: NamePattern, clues: Clues) -> bool:
    """Returns whether it fits the name, or does once words such as `day6` are off its end."""
    path = clues.picture.file.path
    trial = Clues(Picture(clues.picture.file), path.stem)
    values = pattern.read(f"{path.parent}/{path.stem}")
    if values is None:
        _read_last_words(trial)
        values = pattern.read(f"{path.parent}/{trial.name}")
    if values is None or not _are_ids(values) or _contradict_folders(values, clues):
        return False
    if trial.name != path.stem:
        _read_last_words(clues)
    clues.pattern = pattern
    clues.cohort = Key(values.get(Role.PATIENT, ""), values.get(Role.CYCLE, ""))
    clues.name = values.get(Role.EMBRYO, clues.name or path.stem)
    clues.embryo_is_certain = Role.EMBRYO in values and any(clues.cohort)
    read_folders = path.parts[len(path.parts) - 1 - pattern.depth : -1]
    clues.folders = [folder for folder in clues.folders if folder not in read_folders]
    if Role.DAY in values:
        set_day(clues.picture, int(values[Role.DAY]))
    if Role.PLANE in values:
        clues.picture.plane = int(values[Role.PLANE])
    if Role.FRAME in values:
        clues.picture.frame = int(values[Role.FRAME])
    return True


def _are_ids(values: dict[Role, str]) -> bool:
    """A pattern such as `{patient}_{embryo}` also fits IMG_0412, e1_day5 and a date with a time."""
    cohort = [values[role] for role in (Role.PATIENT, Role.CYCLE) if role in values]
    embryo = values.get(Role.EMBRYO, "")
    if any(map(NO_ID.fullmatch, (*cohort, embryo))) or any(map(NO_COHORT.fullmatch, cohort)):
        return False
    return not (cohort and TIME_OF_DAY.fullmatch(embryo))


def _contradict_folders(values: dict[Role, str], clues: Clues) -> bool:
    """In `P7/1_1.jpg`, the first 1 is no patient."""
    folders = filter(PATIENT.fullmatch, clues.folders) if Role.PATIENT in values else ()
    patients = set(map(ids.likeness, folders))
    return bool(patients) and ids.likeness(values[Role.PATIENT]) not in patients


def _read_folder(folder: str, clues: Clues) -> None:
    if folder.lower() in QUALITY_FOLDERS:
        clues.facts["quality"] = folder.lower()
        return
    was_known_word = _read_word(folder, clues.picture)
    if not was_known_word and not PLAIN_FOLDERS.fullmatch(folder):
        clues.folders.append(folder)


def _read_stork_name(stork: re.Match[str], clues: Clues) -> None:
    clues.name = stork["name"]
    clues.picture.plane = int(stork["plane"])
    clues.facts |= {part: stork[part].upper() for part in GARDNER_PARTS}
    if stork["quality"]:
        clues.facts["quality"] = stork["quality"].lower()


def _read_frame_name(frame: re.Match[str], clues: Clues) -> None:
    clues.slide = frame["slide"]
    clues.name = f"{frame['slide']}_WELL{frame['well']}"
    clues.embryo_is_certain = True
    clues.picture.frame = int(frame["run"])
    if frame["plane"]:
        clues.picture.plane = int(frame["plane"])


def _read_last_words(clues: Clues) -> None:
    """Take moments, days and planes off the end of the name."""
    while ending := ENDS_IN_KNOWN_WORD.fullmatch(clues.name):
        clues.name = ending["rest"]
        _read_word(ending["word"], clues.picture)


def _name_after_folder(clues: Clues) -> None:
    """The folder names the embryo in `a/morula.jpg`, and in `E3/IMG_1.jpg`."""
    if not clues.folders:
        return
    is_in_embryos_folder = EMBRYO.fullmatch(clues.folders[-1]) is not None
    if not clues.name:
        if is_in_embryos_folder or clues.picture.file.suffix in pictures.SUFFIXES:
            clues.name = clues.folders.pop()
    elif is_in_embryos_folder and not NAMES_AN_EMBRYO.search(clues.name):
        clues.name = clues.folders.pop()
        clues.embryo_is_certain = True


def _read_word(word: str, picture: Picture) -> bool:
    """Take a moment, day or focal plane from one word. Returns whether it is one."""
    if moment := moment_named(word):
        set_moment(picture, moment)
    elif day := DAY.fullmatch(word):
        set_day(picture, int(day["day"]))
    elif plane := PLANE.fullmatch(word):
        picture.plane = int(plane["focus"] or plane["plane"])
    else:
        return False
    return True
