"""Give a time-lapse's frames their hours, from a times table or from a start and an interval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.common.text import counted, fold
from embryo_core.intake.sheets.cells import read_cell
from embryo_core.intake.sheets.choices import ZERO_DECIMALS
from embryo_core.intake.sheets.grid import HEADER_WITHIN, MOST_CHARACTERS_SHOWN, Cell, Grid
from embryo_core.intake.sheets.tables import read_first_grid
from embryo_core.records.embryo import Embryo
from embryo_core.records.time_lapse import LATEST_HOUR, ClockSource, TimeLapse

FRAME_HEADERS = ("frame", "frameindex", "framenumber", "run", "index")
HOURS_HEADERS = ("hours", "hour", "time", "timeh", "timehours", "hpi", "h", "timeelapsed")
# A frame's hours may be written in any way that a timing may.
ANY_TIMING = "t2"


@dataclass(frozen=True)
class Clock:
    """The hours that a user gives: a times table, or else a start and an interval."""

    times: File | None = None
    """A table of frame and hours."""
    start: float | None = None
    """The first frame's hours from insemination."""
    minutes: float | None = None
    """Between one frame and the next."""

    @classmethod
    def of(
        cls, times: str | Path | None, start: float | None = None, minutes: float | None = None
    ) -> "Clock":
        """With the table's path."""
        return cls(File.on_disk(Path(times)) if times else None, start, minutes)

    def give_to(self, recordings: Sequence[TimeLapse]) -> None:
        if (self.start is None) != (self.minutes is None):
            raise UserError("Give both the start and the interval.")
        times = read_times(self.times) if self.times else {}
        for recording in recordings:
            if not recording.frames:
                continue
            before = recording.frames[-1].hours if recording.clock else None
            if self.times:
                hours = _numbered_like(recording, times, self.times.name)
                recording.set_hours(hours, ClockSource.TIMES_TABLE)
            elif self.start is not None and self.minutes is not None:
                recording.set_interval(self.start, self.minutes)
            else:
                continue
            if before is not None:
                added = (recording.frames[-1].hours or 0) - before
                recording.correction = round((recording.correction or 0) + added, 2)


class _Layout(NamedTuple):
    """Where a times table has its values. The defaults are those of a table with no header."""

    frame_column: int = 0
    hours_column: int = 1
    first_row: int = 0


def set_clock(embryos: Sequence[Embryo], clock: Clock | None) -> None:
    """Give the clock's hours to each of the embryos that has a time-lapse."""
    if clock:
        clock.give_to([embryo.time_lapse for embryo in embryos if embryo.time_lapse])


def read_times(file: File) -> dict[int, float]:
    r"""The hours of each frame in a table of the two, with or without a header.

    >>> read_times(File.in_memory("times.csv", b"Hours;Frame\n16,5;1\n17;3"))
    {1: 16.5, 3: 17.0}
    """
    rows = [row for row in read_first_grid(file) if any(row)]
    layout = _find_layout(rows)
    times = {}
    for row in rows[layout.first_row :]:
        try:
            hours = _hours_in(row, layout)
            if hours is not None:
                times[_frame_in(row, layout)] = hours
        except (ValueError, IndexError) as error:
            shown = ", ".join(map(str, row))[:MOST_CHARACTERS_SHOWN]
            raise UserError(
                f'{file.name}: "{shown}" is not a frame number and its hours from 0 to'
                f" {LATEST_HOUR}."
            ) from error
    if len(times) < 2 or any(later < earlier for earlier, later in pairwise(_in_order(times))):
        raise UserError(
            f"{file.name} needs columns of frame and hours, with the hours moving forward."
        )
    return times


def _numbered_like(recording: TimeLapse, times: dict[int, float], name: str) -> dict[int, float]:
    """A video's frames are counted from 1, whatever the RUN numbers that they were made from.

    The table may have a row for each frame, or for the dropped ones too.
    """
    numbers = [frame.number for frame in recording.frames]
    is_counted_table = (min(times), max(times)) == (1, len(times))
    if len(times) == len(numbers) and (recording.is_counted or is_counted_table):
        return dict(zip(numbers, _in_order(times), strict=True))
    if not recording.is_counted:
        return times
    if len(times) == numbers[-1]:
        return dict(enumerate(_in_order(times), 1))
    if min(times) > 1 and max(times) > numbers[-1]:
        raise UserError(
            f"{name} has {counted(len(times), 'row')} from frame {min(times)} on, and"
            f" {recording.name} has {counted(len(numbers), 'frame')}. Give one row for each frame,"
            " or count them from 1."
        )
    return times


def _in_order(times: Mapping[int, float]) -> list[float]:
    return [times[frame] for frame in sorted(times)]


def _find_layout(rows: Grid) -> _Layout:
    """The last of the top rows that heads both columns is the header."""
    layout = _Layout()
    for index, row in enumerate(rows[:HEADER_WITHIN]):
        frame_column = _column_headed(FRAME_HEADERS, row)
        hours_column = _column_headed(HOURS_HEADERS, row)
        if frame_column is not None and hours_column is not None:
            layout = _Layout(frame_column, hours_column, first_row=index + 1)
    return layout


def _column_headed(spellings: tuple[str, ...], row: list[Cell]) -> int | None:
    for index, cell in enumerate(row):
        if fold(str(cell)) in spellings:
            return index
    return None


def _hours_in(row: list[Cell], layout: _Layout) -> float | None:
    if layout.hours_column >= len(row):
        return None
    facts = read_cell(ANY_TIMING, row[layout.hours_column])
    return float(facts[ANY_TIMING]) if facts else None


def _frame_in(row: list[Cell], layout: _Layout) -> int:
    return int(ZERO_DECIMALS.sub("", str(row[layout.frame_column])))
