"""Give time-lapses the hours and events in the tables that came beside them.

`<embryo>_timeElapsed.csv`, `<embryo>_times.csv` and `<embryo>_phases.csv` name their time-lapse.
A plain `times.csv` is for those in its folder.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.common.problems import FileProblem
from embryo_core.intake.matching import names
from embryo_core.intake.media.clocks import Clock
from embryo_core.intake.sheets import headers
from embryo_core.intake.sheets.tables import read_first_grid
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import TIMINGS, Event, Source
from embryo_core.records.time_lapse import TimeLapse

SIDE_TABLE = re.compile(r"(?P<embryo>.*?)_?(?P<kind>phases|timeelapsed|times)", re.IGNORECASE)


class _Recordings:
    """A batch's time-lapses, indexed by what a table's name and folder may say."""

    def __init__(self, embryos: Sequence[Embryo]) -> None:
        self._by_embryo: dict[str, list[TimeLapse]] = defaultdict(list)
        self._by_folder: dict[PurePosixPath, list[TimeLapse]] = defaultdict(list)
        for embryo in embryos:
            recording = embryo.time_lapse
            if recording is None:
                continue
            self._by_embryo[embryo.key.embryo_id.casefold()].append(recording)
            if recording.frames:
                folder = recording.frames[0].middle.original.file.path.parent
                self._by_folder[folder].append(recording)
                if names.PLANE.fullmatch(folder.name):
                    self._by_folder[folder.parent].append(recording)

    def meant_by(self, table: File, embryo_id: str) -> list[TimeLapse]:
        """The one with the id that is in the table's name or, with no id, all in its folder."""
        if not embryo_id:
            return self._by_folder[table.path.parent]
        namesakes = self._by_embryo[embryo_id.casefold()]
        if len(namesakes) > 1:
            folder = table.path.parent
            namesakes = [
                each for each in namesakes if PurePosixPath(each.name).is_relative_to(folder)
            ] or namesakes
        if len(namesakes) > 1:
            raise UserError(f"{table.name} could belong to several time-lapses, and was left out.")
        return namesakes


def is_side_table(file: File) -> bool:
    """Whether a table is named like a time-lapse's times or phases."""
    return SIDE_TABLE.fullmatch(file.path.stem) is not None


def embryo_named_by(table: File) -> str:
    """Empty for a plain `times.csv`."""
    name = SIDE_TABLE.fullmatch(table.path.stem)
    return name["embryo"] if name else ""


def lies_beside(table: File, recording_name: str) -> bool:
    """Whether a table's folder is that of a stored time-lapse."""
    path, folder = PurePosixPath(recording_name), table.path.parent
    return folder in (path, path.parent) and bool(folder.name)


def attach_tables(
    embryos: Sequence[Embryo], tables: Sequence[File], problems: list[str], phases: bool
) -> list[File]:
    """Read each table into its time-lapses. Tables of phases are read only with `phases`.

    Returns the times tables that have no time-lapse among the embryos.
    """
    recordings = _Recordings(embryos)
    lone = []
    for table in tables:
        holds_phases = table.path.stem.lower().endswith("phases")
        if holds_phases and not phases:
            continue
        try:
            meant = recordings.meant_by(table, embryo_named_by(table))
            if holds_phases:
                for recording in meant:
                    recording.events = _read_phases(table)
            elif meant:
                Clock(table).give_to(meant)
            else:
                lone.append(table)
        except UserError as error:
            problems.append(FileProblem(str(error), table.name))
    return lone


def _read_phases(table: File) -> dict[str, Event]:
    """Nantes' `phase,first,last`, in RUN numbers."""
    events = {}
    for row in filter(None, read_first_grid(table)):
        phase = headers.recognise(str(row[0]))
        if phase is None or phase not in TIMINGS:
            continue
        first_frame = str(row[1]) if len(row) > 1 else ""
        if not first_frame.isdecimal():
            raise UserError(f"{table.name}: the phase {phase} has no first frame.")
        events[phase] = Event(int(first_frame), source=Source.SHEET)
    return events
