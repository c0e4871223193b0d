"""Read the wells of an EmbryoScope database (`.pdb`) as time-lapses, a frame at a time.

The layout is taken from descriptions of open-source readers, and is untested on the instrument.
"""

import io
import sqlite3
import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from embryo_core.common import limits
from embryo_core.common.errors import UnusablePictureError, UserError
from embryo_core.common.files import File
from embryo_core.common.problems import FileProblem
from embryo_core.intake.media import stacks
from embryo_core.records.frames import Container, Frame, Original, Shot
from embryo_core.records.time_lapse import LATEST_HOUR, ClockSource, TimeLapse

NOT_A_DATABASE = "The file is damaged, is still being written, or is no EmbryoScope database."
NO_CLOCK = "has no usable time of fertilisation, so its frames have no hours."
# Real offsets reach 75 µm.
FURTHEST_PLANE = 200
# A clock is trusted if this share of a well's frames lie within the days of culture, in order.
TIMED_SHARE = 0.5
# A header says in these bytes whether a write-ahead log goes with the file.
JOURNAL_MODE = slice(18, 20)
NO_LOG = b"\x01\x01"

# SQLite knows a blob's length without reading it.
PICTURES = f"""
    SELECT CAST(Well AS INTEGER), CAST(Run AS INTEGER), CAST(Focal AS INTEGER), {{row}},
        CAST(Time AS REAL), length(Image)
    FROM IMAGES WHERE Well >= 0 AND Run >= 0 AND abs(CAST(Focal AS REAL)) <= {FURTHEST_PLANE}
    AND typeof(Image) = 'blob' AND length(Image) BETWEEN 1 AND {limits.PICTURE_BYTES}
    LIMIT {limits.DISH_PICTURES + 1}"""
# The well and run are asked for again, since the instrument may have rewritten the file.
PICTURE = """SELECT Image FROM IMAGES
    WHERE {row} = ?1
    AND Well IN (?2, CAST(?2 AS TEXT), printf('%02d', ?2)) AND Run IN (?3, CAST(?3 AS TEXT))"""
FERTILISATION = """SELECT CAST(replace(Val, ',', '.') AS REAL) FROM GENERAL
    WHERE lower(trim(Par)) = 'fertilization' AND trim(Val) != ''"""
TABLES = "SELECT upper(name), sql LIKE '%WITHOUT%ROWID%' FROM sqlite_master WHERE type = 'table'"

Rows = dict[int, tuple[int, int]]
"""For each focal plane, its row and its length in bytes."""


class _Database:
    """It is never written to or locked, so the instrument can go on writing."""

    def __init__(self, file: File) -> None:
        self.row = "rowid"
        """What finds a picture within its run. A table with no rowid has a key of its own."""
        self._location = file.location
        self._in_memory = None if file.location else _loaded(file)
        self._lock = threading.Lock()

    @contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        """A file on disk is open only meanwhile, so that it can be moved or replaced."""
        if self._location:
            with closing(sqlite3.connect(_address(self._location), uri=True)) as connection:
                yield connection
        elif self._in_memory:
            with self._lock:
                yield self._in_memory

    def stack(self, well: int, run: int, rows: Rows) -> io.BytesIO:
        query = PICTURE.format(row=self.row)
        try:
            with self.connected() as connection:
                jpegs = {
                    plane: connection.execute(query, (row, well, run)).fetchone()[0]
                    for plane, (row, _) in rows.items()
                }
            return io.BytesIO(stacks.packed(jpegs))
        except (sqlite3.Error, TypeError) as error:
            raise OSError(NOT_A_DATABASE) from error


def wells_in(file: File, problems: list[str]) -> list[TimeLapse]:
    """Each is named after the file and the well. No picture is read."""
    try:
        return _read(file, problems)
    except (sqlite3.Error, OSError):
        problems.append(FileProblem(f"{file.name}: {NOT_A_DATABASE}", file.name))
    except UserError as error:
        problems.append(FileProblem(f"{file.name}: {error}", file.name))
    return []


def _read(file: File, problems: list[str]) -> list[TimeLapse]:
    database = _Database(file)
    rows: dict[int, dict[int, Rows]] = defaultdict(lambda: defaultdict(dict))
    days: dict[int, dict[int, float]] = defaultdict(dict)
    with database.connected() as connection:
        tables = dict(connection.execute(TABLES).fetchall())
        if "IMAGES" not in tables:
            raise UserError(NOT_A_DATABASE)
        found = connection.execute(FERTILISATION).fetchone() if "GENERAL" in tables else None
        if tables["IMAGES"]:
            database.row = "Focal"
        pictures = connection.execute(PICTURES.format(row=database.row))
        for count, (well, run, plane, row, day, length) in enumerate(pictures):
            if count == limits.DISH_PICTURES:
                raise UserError(f"It holds more than {limits.DISH_PICTURES:,} pictures.")
            rows[well][run][plane] = row, length
            if day and day > 0 and (plane == 0 or run not in days[well]):
                days[well][run] = day
    if not rows:
        raise UserError("It holds no pictures.")

    wells = []
    for well in sorted(rows):
        name = f"{file.path.with_suffix('')}_WELL{well:02}"
        frames = [_frame(database, name, well, run, rows[well][run]) for run in sorted(rows[well])]
        wells.append(TimeLapse(name, frames))
        if found:
            _set_clock(wells[-1], {run: 24 * (at - found[0]) for run, at in days[well].items()})
    if not all(recording.clock for recording in wells):
        problems.append(f"{file.name} {NO_CLOCK}")
    return wells


def _frame(database: _Database, name: str, well: int, run: int, rows: Rows) -> Frame:
    stack = File(f"{name}_RUN{run}", partial(database.stack, well, run, rows))
    size = stacks.packed_size({plane: length for plane, (_, length) in rows.items()})
    shot = Shot(Original(stack, Container.STACK, size=size))
    return Frame(run, shots=dict.fromkeys(sorted(rows), shot))


def _set_clock(recording: TimeLapse, hours: dict[int, float]) -> None:
    """A frame with an impossible time gets its hours from its neighbours."""
    possible = {run: hours[run] for run in sorted(hours) if 0 <= hours[run] <= LATEST_HOUR}
    steady = _moving_forward(possible)
    is_enough = len(steady) > 1 or len(recording.frames) == 1
    if is_enough and len(steady) >= TIMED_SHARE * len(recording.frames):
        recording.set_hours(steady, ClockSource.INCUBATOR)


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


def _address(path: Path) -> str:
    """A reader that takes the file as immutable takes no lock, but would miss what is in a log."""
    log = path.with_name(f"{path.name}-wal")
    has_log = log.is_file() and log.stat().st_size > 0
    # A share's host must stand in the path, since SQLite refuses one before it.
    address = path.absolute().as_uri().removeprefix("file://")
    address = address if address.startswith("/") else f"//{address}"
    return f"file://{address}?mode=ro" + ("" if has_log else "&immutable=1")


def _loaded(file: File) -> sqlite3.Connection:
    """One from an upload or a ZIP. It stays in memory, so that no copy is left on a disk."""
    data = bytearray()
    try:
        for chunk in file.chunks(limits.LOADED_DATABASE_BYTES):
            data += chunk
    except UnusablePictureError as error:
        raise UserError(f"{error} Import the file itself, with the command.") from error
    data[JOURNAL_MODE] = NO_LOG
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.deserialize(data)
    return connection
