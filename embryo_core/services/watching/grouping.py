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
from embryo_core.intake.media import pictures, side_tables
from embryo_core.intake.media.frame_names import frame_name, stray_name
from embryo_core.intake.media.recordings import DATABASE_SUFFIX
from embryo_core.intake.sheets import tables
from embryo_core.records import ids
from embryo_core.records.embryo import Key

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


def place_of(file: File, patterns: Sequence[NamePattern]) -> Place:
    if file.suffix in MEDIA_SUFFIXES and file.suffix != DATABASE_SUFFIX:
        return _of_picture(file, patterns)
    beside = names.read_name(replace(file, name=f"{file.path.parent}/any.jpg"))
    folders = _inner_folders(file, beside.folders)
    alone = Group(folders, file=file.name)
    if file.suffix == DATABASE_SUFFIX:
        return Place(FileKind.DATABASE, alone._replace(cohort=Key("", file.path.stem)), file.name)
    if file.suffix == ".zip":
        return Place(FileKind.ARCHIVE, alone, file.name)
    if file.suffix not in tables.SUFFIXES:
        return Place(FileKind.OTHER, alone._replace(file=f"{file.path.parent}/*"), file.name)
    if side_tables.is_side_table(file):
        embryo = side_tables.embryo_named_by(file).casefold()
        return Place(FileKind.SIDE_TABLE, alone, file.name, embryo)
    return Place(FileKind.SHEET, alone, file.name)


def may_be_patient(name: str) -> bool:
    """A folder or a cell such as 2 need not be patient 2."""
    return not ids.is_common(name) or names.PATIENT.fullmatch(name) is not None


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
    is_still = file.suffix in pictures.SUFFIXES
    if is_still and clues.slide:
        return _of_wells_frame(file, clues)
    source = file.name
    if is_still and clues.picture.frame is not None:
        source = _plane_of(clues)
    elif is_still and (series := frame_name(file) or stray_name(clues.picture)):
        source = f"{series.series} {series.plane}" if series.plane else series.series
        clues = names.read_name(replace(file, name=f"{series.series}.frames"), patterns)
    cohort = clues.cohort
    if named := names.IDS_IN_NAME.fullmatch(clues.name):
        cohort = Key(named["patient"], named["cycle"] or "")
    kind = FileKind.PICTURE if source == file.name else FileKind.FRAME
    group = Group(_inner_folders(file, clues.folders), cohort)
    return Place(kind, group, source, clues.name.casefold())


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
    watched = file.name.partition("/")[0]
    names_cohort = names.PATIENT.fullmatch(watched) or names.CYCLE.fullmatch(watched)
    return tuple(folders[1:] if folders[:1] == [watched] and not names_cohort else folders)
