"""Read the wells of an EmbryoScope database (`.pdb`) as time-lapses, a frame at a time."""

import io
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import cache, partial

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.common.problems import FileProblem
from embryo_core.intake.media import stacks
from embryo_core.intake.media.embryoscope_rows import NOT_A_DATABASE, Database, Row
from embryo_core.records.frames import MIDDLE_PLANE, Container, Frame, Original, Shot
from embryo_core.records.time_lapse import (
    LATEST_HOUR,
    ROUNDING_HOURS,
    ClockSource,
    StoredWell,
    TimeLapse,
)

NO_CLOCK = "has no usable time of fertilisation, so its frames have no hours."
# A clock is trusted if this share of a well's frames lie within the days of culture, in order.
TIMED_SHARE = 0.5
# The rest of a file is taken to be stored after so many stored rows, which is over two runs of a
# full dish, and a sample of so many.
STORED_IN_A_ROW = 400
SAMPLED_ROWS = 50

Runs = dict[int, dict[int, Row]]
"""One well's rows, by run and plane."""
StoredFrames = Callable[[int], dict[int, Frame]]
"""For a well, by run."""


def wells_in(file: File, problems: list[str], stored_well: StoredWell | None) -> list[TimeLapse]:
    """Each is named after the file and the well. No picture is read."""
    try:
        wells = _read(file, stored_well)
    except OSError:
        problems.append(FileProblem(f"{file.name}: {NOT_A_DATABASE}", file.name))
        return []
    except UserError as error:
        problems.append(FileProblem(f"{file.name}: {error}", file.name))
        return []
    if not all(recording.clock for recording in wells):
        problems.append(f"{file.name} {NO_CLOCK}")
    return wells


def _read(file: File, stored_well: StoredWell | None) -> list[TimeLapse]:
    def name_of(well: int) -> str:
        return f"{file.path.with_suffix('')}_WELL{well:02}"

    @cache
    def stored(well: int) -> dict[int, Frame]:
        recording = stored_well(name_of(well)) if stored_well else None
        return {frame.number: frame for frame in recording.frames} if recording else {}

    database = Database(file)
    if stored_well and (news := _rows_added(database, stored)):
        return [_well(database, name_of(well), runs, stored(well)) for well, runs in news.items()]
    if wells := _by_well(database.rows()):
        return [_well(database, name_of(well), runs, {}) for well, runs in wells.items()]
    raise UserError("It holds no pictures.")


def _rows_added(database: Database, stored: StoredFrames) -> dict[int, Runs]:
    """The runs that are not wholly stored, if the file has only grown at its end. Else nothing.

    Merely listing all of a dish's rows reads parts from all over a file of gigabytes.
    """
    if not database.keeps_order or database.fertilised is None:
        return {}

    def is_stored(row: Row) -> bool:
        frame = stored(row.well).get(row.run)
        if frame is None or row.plane not in frame.shots:
            return False
        hours = _hours(row, database) if row.plane == MIDDLE_PLANE else None
        return hours is None or abs(hours - (frame.hours or 0)) <= ROUNDING_HOURS

    latest, added, in_a_row = [], set(), 0
    with closing(database.rows(latest_first=True)) as rows:
        for row in rows:
            latest.append(row)
            in_a_row += 1
            if not stored(row.well):
                return {}
            if not is_stored(row):
                added.add((row.well, row.run))
                in_a_row = 0
            if in_a_row == STORED_IN_A_ROW:
                break
    if in_a_row < STORED_IN_A_ROW or not all(
        map(is_stored, database.sample(SAMPLED_ROWS, latest[-1]))
    ):
        return {}
    return _by_well(row for row in reversed(latest) if (row.well, row.run) in added)


def _by_well(rows: Iterable[Row]) -> dict[int, Runs]:
    wells: dict[int, Runs] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        wells[row.well][row.run][row.plane] = row
    return dict(sorted(wells.items()))


def _well(database: Database, name: str, runs: Runs, stored: dict[int, Frame]) -> TimeLapse:
    """Of the runs, and of those stored frames that are not among them."""
    frames = {run: Frame(run, shots=frame.shots) for run, frame in stored.items()}
    hours = {run: frame.hours for run, frame in stored.items()}
    for run, planes in runs.items():
        frames[run] = _frame(database, f"{name}_RUN{run}", planes)
        timed = (_hours(planes[plane], database) for plane in sorted(planes, key=abs))
        hours[run] = next((each for each in timed if each is not None), None)
    recording = TimeLapse(name, [frames[run] for run in sorted(frames)])
    # A frame with an impossible time gets its hours from its neighbours.
    steady = _moving_forward({run: at for run, at in sorted(hours.items()) if at is not None})
    is_enough = len(steady) > 1 or len(frames) == 1
    if is_enough and len(steady) >= TIMED_SHARE * len(frames):
        recording.set_hours(steady, ClockSource.INCUBATOR)
    return recording


def _frame(database: Database, name: str, planes: dict[int, Row]) -> Frame:
    stack = File(name, partial(_stack, database, planes.values()))
    size = stacks.packed_size({plane: row.length for plane, row in planes.items()})
    shot = Shot(Original(stack, Container.STACK, size=size))
    return Frame(next(iter(planes.values())).run, shots=dict.fromkeys(sorted(planes), shot))


def _stack(database: Database, rows: Iterable[Row]) -> io.BytesIO:
    return io.BytesIO(stacks.packed(database.pictures(rows)))


def _hours(row: Row, database: Database) -> float | None:
    """None if they are impossible."""
    if row.day is None or database.fertilised is None:
        return None
    hours = 24 * (row.day - database.fertilised)
    return hours if 0 <= hours <= LATEST_HOUR else None


def _moving_forward(hours: dict[int, float]) -> dict[int, float]:
    """The most of them that never go back.

    >>> _moving_forward({1: 10.0, 2: 90.0, 3: 10.4, 4: 10.6})
    {1: 10.0, 3: 10.4, 4: 10.6}
    """
    # For each length, the run that ends a chain so long at the earliest hour.
    ends: list[int] = []
    before: dict[int, int | None] = {}
    for run, at in hours.items():
        length = bisect_right(ends, at, key=hours.__getitem__)
        before[run] = ends[length - 1] if length else None
        ends[length : length + 1] = [run]
    chain = ends[-1:]
    while chain and (earlier := before[chain[-1]]) is not None:
        chain.append(earlier)
    return {run: hours[run] for run in reversed(chain)}
