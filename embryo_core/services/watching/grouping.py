"""Which files of a watched folder belong together, told from each one's name alone.

A *source* is one file, or a recording's frames in one plane. A *group* is the sources that name
one cohort, or else one sheet, ZIP or incubator's database. A question holds up only its group.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from embryo_core.common.files import File
from embryo_core.intake.batches import MEDIA_SUFFIXES
from embryo_core.intake.matching import names
from embryo_core.intake.matching.patterns import NamePattern
from embryo_core.intake.matching.series import TIME_POINT
from embryo_core.intake.media import pictures, side_tables
from embryo_core.intake.media.time_lapses import FRAME_NAME, HOURS_NAME, NUMBER_OR_HOURS
from embryo_core.intake.sheets import tables
from embryo_core.records import ids
from embryo_core.records.embryo import Key
from embryo_core.services.watching.listing import DATABASE_SUFFIX

# Such as 7, E7, well07, or Nantes' AA83-7. A date or a dish may end in a well's number by chance.
WELLS_FOLDER = re.compile(r"(?:(?:embryo|emb|e|well)[ _-]?|[a-z]+\d+(?:-\d+)*-)?0*(\d+)", re.I)


class FileKind(Enum):
    PICTURE = auto()
    """A still, or a video."""
    FRAME = auto()
    DATABASE = auto()
    ARCHIVE = auto()
    SHEET = auto()
    SIDE_TABLE = auto()
    OTHER = auto()


class Group(NamedTuple):
    folders: tuple[str, ...]
    """Those that may name a patient or a cycle. The watched folder's name need not be one."""
    cohort: Key = Key()
    """As the files' own names give it. A dish is a cycle."""
    file: str = ""
    """The name of the file, if it is a group by itself."""

    @property
    def is_named(self) -> bool:
        """Whether anything tells it from the other files that lie loose in the watched folder."""
        return bool(self.folders or any(self.cohort) or self.file)


class Place(NamedTuple):
    """Where a file belongs."""

    kind: FileKind
    group: Group
    source: str
    """The name of the file or of its recording."""
    embryo: str = ""
    """What a table of times or phases calls the recording."""
    shares_folder: bool = False
    """Whether it is a well's frame, in a folder that other wells may come to."""
    needs_company: bool = False
    """Whether it is known for a frame only among others."""


def place_of(file: File, patterns: Sequence[NamePattern]) -> Place:
    if file.suffix in MEDIA_SUFFIXES:
        return _of_picture(file, patterns)
    beside = names.read_name(replace(file, name=f"{file.path.parent}/any.jpg"))
    folders = _inner_folders(file, beside.folders)
    alone = Group(folders, file=file.name)
    if file.suffix == DATABASE_SUFFIX:
        return Place(FileKind.DATABASE, alone._replace(cohort=Key("", file.path.stem)), file.name)
    if file.suffix == ".zip":
        return Place(FileKind.ARCHIVE, alone, file.name)
    if file.suffix not in tables.SUFFIXES:
        return Place(FileKind.OTHER, alone, file.name)
    if table := side_tables.SIDE_TABLE.fullmatch(file.path.stem):
        return Place(FileKind.SIDE_TABLE, alone, file.name, table["embryo"].casefold())
    return Place(FileKind.SHEET, alone, file.name)


def is_table_of(table: Place, recording: Place, is_in_its_directory: bool) -> bool:
    """Many patients have an e1, so only a rare name finds its recording in another folder."""
    if not table.embryo:
        return is_in_its_directory
    if table.embryo != recording.embryo:
        return False
    if is_in_its_directory or table.group.folders == recording.group.folders:
        return True
    name = ids.embryo_name("", "", table.embryo)
    is_rare = not ids.is_common(name) and any(map(str.isdecimal, name))
    return is_rare and not any(map(names.PATIENT.fullmatch, table.group.folders))


def _of_picture(file: File, patterns: Sequence[NamePattern]) -> Place:
    clues = names.read_name(file, patterns)
    path, frame = file.path, clues.picture.frame
    if clues.slide:
        return _of_wells_frame(file, clues)
    is_still = file.suffix in pictures.SUFFIXES
    source, needs_company = file.name, False
    if is_still and frame is not None:
        source, needs_company = _plane_of(clues), True
    elif is_still and (FRAME_NAME.fullmatch(path.stem) or HOURS_NAME.fullmatch(path.stem)):
        source = (path.parent / NUMBER_OR_HOURS.split(path.stem)[0]).as_posix()
        clues = names.read_name(replace(file, name=f"{source}.frames"), patterns)
    elif is_still and (point := TIME_POINT.fullmatch(path.stem)):
        source, needs_company = (path.parent / point["name"]).as_posix(), True
        clues = names.read_name(replace(file, name=f"{source}.frames"), patterns)
    cohort = clues.cohort
    if named := names.IDS_IN_NAME.fullmatch(clues.name):
        cohort = Key(named["patient"], named["cycle"] or "")
    kind = FileKind.PICTURE if source == file.name else FileKind.FRAME
    group = Group(_inner_folders(file, clues.folders), cohort)
    return Place(kind, group, source, clues.name.casefold(), needs_company=needs_company)


def _of_wells_frame(file: File, clues: names.Clues) -> Place:
    folders = _inner_folders(file, clues.folders)
    numbered = WELLS_FOLDER.fullmatch(folders[-1]) if folders else None
    has_own_folder = numbered is not None and numbered[1] == ids.embryo_number(clues.name)
    embryo = folders[-1] if has_own_folder else clues.name
    group = Group(folders[:-1] if has_own_folder else folders, Key("", clues.slide))
    return Place(FileKind.FRAME, group, _plane_of(clues), embryo.casefold(), not has_own_folder)


def _plane_of(clues: names.Clues) -> str:
    """A name for all of an embryo's frames in this one's focal plane."""
    name = " ".join(map(str, filter(None, (*clues.cohort, clues.name, clues.picture.plane))))
    return f"{clues.picture.file.path.parent}/{name}"


def _inner_folders(file: File, folders: list[str]) -> tuple[str, ...]:
    watched = file.path.parts[0]
    names_cohort = names.PATIENT.fullmatch(watched) or names.CYCLE.fullmatch(watched)
    return tuple(folders[1:] if folders[:1] == [watched] and not names_cohort else folders)
