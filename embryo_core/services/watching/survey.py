"""One look at a watched folder: what is in it, what is news, and what goes with what."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from embryo_core.common.text import natural
from embryo_core.intake.matching import names
from embryo_core.intake.matching.patterns import patterns_in
from embryo_core.intake.matching.series import FEWEST_FRAMES
from embryo_core.intake.sheets import tables
from embryo_core.records.profile import Topic
from embryo_core.records.record import OPEN_FOR
from embryo_core.services import profiles
from embryo_core.services.watching import listing
from embryo_core.services.watching.erased import Erased
from embryo_core.services.watching.grouping import FileKind, Group, Place, is_table_of, place_of
from embryo_core.services.watching.listing import FolderFile
from embryo_core.storage import watched_files
from embryo_core.storage.watched_files import Entry, FileState, Marked, mark_of
from embryo_core.storage.watched_folders import WatchedFolder
from embryo_core.storage.workspace import Workspace

OF_EMBRYOS = (FileKind.PICTURE, FileKind.FRAME, FileKind.DATABASE, FileKind.ARCHIVE)
# Incubators take a frame at least every half hour. After this long, a few are stills.
SECONDS_FOR_MORE_FRAMES = 2 * 3600

KnownPlaces = dict[tuple[str, ...], dict[str, Place]]
"""Under the lab's patterns of names, each file's place by its name. It outlasts a look."""


@dataclass
class Lot:
    """The new and changed files of one group."""

    group: Group
    mark: str
    is_sheet: bool
    was_undone: bool
    """Whether a person has undone an import of each of its sources."""
    files: list[FolderFile] = field(default_factory=list)


class Survey:
    """It raises OSError if the folder cannot be read."""

    def __init__(self, workspace: Workspace, folder: WatchedFolder, known: KnownPlaces) -> None:
        self.workspace, self.folder = workspace, folder
        self.closed: list[str] = []
        """The names of the files and folders that could not be opened."""
        self.files = listing.list_files(folder.path, self.closed)
        self.entries = watched_files.entries(workspace)
        profile = profiles.profile_of(workspace)
        self._patterns = patterns_in(profile)
        self._places = known.setdefault(tuple(profile.answers(Topic.NAMES)), {})
        if len(self._places) > 2 * len(self.files):
            self._places.clear()
        # For each directory that has been asked about, its files by their source.
        self._sources: dict[str, dict[str, list[FolderFile]]] = {}
        self._read_what_people_said()

    def catch_up(self, files: Iterable[FolderFile]) -> None:
        """People may answer, dismiss, undo or erase while a round goes on."""
        self.entries |= watched_files.entries(self.workspace, [file.mark for file in files])
        self._read_what_people_said()

    def _read_what_people_said(self) -> None:
        self.erased = Erased(self.workspace)
        self._undone = watched_files.undone_sources(self.workspace)
        self._dismissed = watched_files.marks(self.workspace, Marked.DISMISSED)
        self._erased_sources: dict[str, bool] = {}

    def place(self, file: FolderFile) -> Place:
        if file.name not in self._places:
            self._places[file.name] = place_of(file.file, self._patterns)
        return self._places[file.name]

    def mark_of_group(self, group: Group) -> str:
        return mark_of(self.folder.path, *group.folders, "", *group.cohort, group.file)

    def mark_of_source(self, file: FolderFile) -> str:
        return mark_of(self.folder.path, self.place(file).source)

    def is_news(self, file: FolderFile) -> bool:
        entry = self.entries.get(file.mark)
        return entry is None or entry.version != file.version

    def content_of(self, file: FolderFile) -> str:
        return listing.content_of(file) if self.is_news(file) else self.entries[file.mark].content

    def is_replaced(self, file: FolderFile) -> bool:
        """Whether other content was imported under its name, as cameras use theirs again."""
        entry = self.entries.get(file.mark)
        if entry is None or entry.state != FileState.TAKEN:
            return False
        return entry.content != self.content_of(file)

    def is_growing(self, file: FolderFile) -> bool:
        return file.is_video or self.place(file).kind in (FileKind.FRAME, FileKind.DATABASE)

    def is_erased(self, file: FolderFile) -> bool:
        """A frame is hers if the first of its recording is."""
        place, erased = self.place(file), self.erased
        has_contents = erased.has_contents and place.kind in (FileKind.PICTURE, FileKind.FRAME)
        if place.source not in self._erased_sources:
            self._erased_sources[place.source] = erased.has_place(place) or (
                has_contents and erased.has_content(self.content_of(self.files_of_source(file)[0]))
            )
        if self._erased_sources[place.source]:
            return True
        return has_contents and erased.has_content(self.content_of(file))

    def is_dismissed(self, file: FolderFile) -> bool:
        return bool(self._dismissed) and self.mark_of_source(file) in self._dismissed

    def is_undone(self, file: FolderFile) -> bool:
        return bool(self._undone) and self.mark_of_source(file) in self._undone

    def stands(self, file: FolderFile) -> bool:
        """Whether it is on record as it is now."""
        is_taken = self.is_entered_as(file, FileState.TAKEN)
        return is_taken and not (self.is_undone(file) or self.is_erased(file))

    def is_entered_as(self, file: FolderFile, state: FileState) -> bool:
        return not self.is_news(file) and self.entries[file.mark].state == state

    def enter(self, files: Iterable[FolderFile], state: FileState) -> None:
        added = {
            file.mark: Entry(
                file.version,
                state,
                self.content_of(file),
                mark_of(*file.inner_path),
                self.mark_of_source(file),
            )
            for file in files
        }
        watched_files.enter(self.workspace, added)
        self.entries |= added

    def lots(self, news: Iterable[FolderFile]) -> list[Lot]:
        """Pictures come first, so that sheets find them. Of each, the oldest come first.

        A table of times goes with its recordings, and with none is in no lot.
        """
        by_group: dict[tuple[Group, bool], list[FolderFile]] = defaultdict(list)
        side_tables = []
        for file in news:
            if self.place(file).kind is FileKind.SIDE_TABLE:
                side_tables.append(file)
            else:
                by_group[self.place(file).group, self.is_undone(file)].append(file)
        for table in side_tables:
            for group in {self.place(file).group for file in self._recordings_of(table)}:
                by_group[group, self.is_undone(table)].append(table)
        lots = [self._lot(group, undone, files) for (group, undone), files in by_group.items()]
        return sorted(lots, key=lambda lot: (lot.is_sheet, _latest(lot.files).version.modified))

    def is_too_few(self, file: FolderFile, unfinished: set[str]) -> bool:
        """Whether it is one of a recording's first frames, which alone would become stills."""
        if self.place(file).kind is not FileKind.FRAME:
            return False
        frames = self.files_of_source(file)
        if any(map(self.is_replaced, frames)):
            # The others may be of the embryo that had these names before.
            frames = list(filter(self.is_news, frames))
        if len(frames) >= FEWEST_FRAMES:
            return False
        is_coming = any(frame.mark in unfinished for frame in frames)
        return is_coming or _latest(frames).seconds_since_written < SECONDS_FOR_MORE_FRAMES

    def files_of_source(self, file: FolderFile) -> list[FolderFile]:
        """In the order of their names."""
        if file.directory not in self._sources:
            sources = self._sources[file.directory] = defaultdict(list)
            for sibling in sorted(self._directories[file.directory], key=_by_name):
                sources[self.place(sibling).source].append(sibling)
        return self._sources[file.directory][self.place(file).source]

    def with_company(self, lot: Lot, apart: Collection[FolderFile]) -> list[FolderFile]:
        """The lot's files, with those that it takes to read them as if all had come at once.

        The files `apart` are of another embryo.
        """
        files = dict.fromkeys(lot.files)
        sources = {self.place(file).source: file for file in lot.files}
        counts = Counter(self.place(file).source for file in lot.files)
        for file in sources.values():
            place = self.place(file)
            if place.kind is FileKind.FRAME:
                # A few frames alone would be read as stills, and be matched with no row.
                frames = [each for each in self.files_of_source(file) if each not in apart]
                earlier = list(filter(self.stands, frames))
                if misfits := [f for f in frames if self.is_entered_as(f, FileState.MISFIT)]:
                    # By themselves, the later frames would pass for the stored recording's next.
                    files |= dict.fromkeys(misfits)
                elif min(counts[place.source], len(earlier)) < FEWEST_FRAMES:
                    files |= dict.fromkeys(earlier[-FEWEST_FRAMES:])
            elif place.kind is FileKind.SIDE_TABLE:
                files |= dict.fromkeys(self._frames_to_time(file, lot, set(sources)))
        recordings = {self.place(file).source: file for file in files}.values()
        files |= dict.fromkeys(self._tables_of(recordings))
        if not (lot.group.is_named or any(map(self.is_replaced, lot.files))):
            files |= dict.fromkeys(self._latest_of_cohort(lot.group))
        return list(files)

    def first_files(self, group: Group) -> list[FolderFile]:
        """Enough of those on record to tell which embryos they are."""
        sources = {self.place(file).source: file for file in self.groups[group]}
        return [
            first
            for file in sources.values()
            for first in list(filter(self.stands, self.files_of_source(file)))[:FEWEST_FRAMES]
        ]

    @cached_property
    def groups(self) -> dict[Group, list[FolderFile]]:
        """All that hold pictures, with their files. The latest come first."""
        groups = defaultdict(list)
        for file in sorted(self.files, key=lambda file: -file.arrived):
            if self.place(file).kind in OF_EMBRYOS:
                groups[self.place(file).group].append(file)
        return groups

    def is_alone(self, group: Group) -> bool:
        return len(self._groups_by_folders[group.folders]) == 1

    @cached_property
    def sheets(self) -> list[FolderFile]:
        return self._tables(FileKind.SHEET)

    @cached_property
    def recent_sheets(self) -> list[FolderFile]:
        """A camera uses its names again, so a sheet names pictures only for so long."""
        since = time.time() - OPEN_FOR.total_seconds()
        return [sheet for sheet in self.sheets if sheet.arrived > since]

    def _lot(self, group: Group, was_undone: bool, files: list[FolderFile]) -> Lot:
        mark = self.mark_of_group(group)
        is_sheet = self.place(files[0]).kind is FileKind.SHEET
        if was_undone:
            mark = mark_of(mark, "undone")
        return Lot(group, mark, is_sheet, was_undone, sorted(files, key=_by_name))

    def _recordings_of(self, table: FolderFile) -> list[FolderFile]:
        """The frames and videos on record that a table of times or phases is about."""
        wanted = self.place(table).embryo or table.directory.casefold()
        return [
            file
            for file, name in self._taken_names.items()
            if wanted in name and self.stands(file) and self._is_table_of(table, file)
        ]

    def _frames_to_time(self, table: FolderFile, lot: Lot, growing: set[str]) -> list[FolderFile]:
        """A table that grows with its recording has nothing new for the earlier frames."""
        return [
            file
            for file in self._recordings_of(table)
            if self.place(file).group == lot.group
            if table.mark not in self.entries or self.place(file).source not in growing
        ]

    def _tables_of(self, recordings: Iterable[FolderFile]) -> list[FolderFile]:
        return [
            table
            for file in recordings
            for embryo in {"", self.place(file).embryo}
            for table in self._side_tables[embryo]
            if self._is_table_of(table, file) and not self.is_undone(table)
            if listing.is_unchanged(table)
        ]

    def _is_table_of(self, table: FolderFile, file: FolderFile) -> bool:
        place, (above, _, folder) = self.place(file), file.directory.rpartition("/")
        is_in_plane = above == table.directory and names.PLANE.fullmatch(folder) is not None
        is_beside = is_in_plane or table.directory == file.directory
        return place.kind in OF_EMBRYOS and is_table_of(self.place(table), place, is_beside)

    def _latest_of_cohort(self, group: Group) -> list[FolderFile]:
        """Files with no ids join a stored cohort only in the company of one of its own."""
        latest = next(filter(self.stands, self.groups[group]), None)
        if latest is None or time.time() - latest.arrived > OPEN_FOR.total_seconds():
            return []
        first = list(filter(self.stands, self.files_of_source(latest)))[:FEWEST_FRAMES]
        return [*first, *self._tables_of([latest])]

    def _tables(self, kind: FileKind) -> list[FolderFile]:
        named = (file for file in self.files if file.name.lower().endswith(tables.SUFFIXES))
        return [file for file in named if self.place(file).kind is kind]

    @cached_property
    def _side_tables(self) -> dict[str, list[FolderFile]]:
        by_embryo = defaultdict(list)
        for table in self._tables(FileKind.SIDE_TABLE):
            by_embryo[self.place(table).embryo].append(table)
        return by_embryo

    @cached_property
    def _taken_names(self) -> dict[FolderFile, str]:
        return {file: file.name.casefold() for file in self.files if file.mark in self.entries}

    @cached_property
    def _directories(self) -> dict[str, list[FolderFile]]:
        directories = defaultdict(list)
        for file in self.files:
            directories[file.directory].append(file)
        return directories

    @cached_property
    def _groups_by_folders(self) -> dict[tuple[str, ...], list[Group]]:
        by_folders = defaultdict(list)
        for group in self.groups:
            by_folders[group.folders].append(group)
        return by_folders


def _latest(files: list[FolderFile]) -> FolderFile:
    return max(files, key=lambda file: file.version.modified)


def _by_name(file: FolderFile) -> list[tuple[int, str]]:
    return natural(file.name.rpartition("/")[2])
