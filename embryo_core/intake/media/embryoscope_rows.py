"""The rows of an EmbryoScope database (`.pdb`), which is SQLite.

The layout is taken from descriptions of open-source readers, and is untested on the instrument.
"""

import sqlite3
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from embryo_core.common import limits
from embryo_core.common.errors import UnusablePictureError, UserError
from embryo_core.common.files import File

NOT_A_DATABASE = "The file is damaged, is still being written, or is no EmbryoScope database."
# Real offsets reach 75 µm.
FURTHEST_PLANE = 200
# A header says in these bytes whether a write-ahead log goes with the file.
JOURNAL_MODE = slice(18, 20)
NO_LOG = b"\x01\x01"

# SQLite knows a blob's length without reading it.
ROWS = f"""
    SELECT CAST(Well AS INTEGER), CAST(Run AS INTEGER), CAST(Focal AS INTEGER), {{key}},
        CAST(Time AS REAL), length(Image)
    FROM IMAGES WHERE Well >= 0 AND Run >= 0 AND abs(CAST(Focal AS REAL)) <= {FURTHEST_PLANE}
    AND typeof(Image) = 'blob' AND length(Image) BETWEEN 1 AND {limits.PICTURE_BYTES}"""
# The well and run are asked for again, since the instrument may have rewritten the file.
PICTURE = """SELECT Image FROM IMAGES WHERE {key} = ?1
    AND Well IN (?2, CAST(?2 AS TEXT), printf('%02d', ?2)) AND Run IN (?3, CAST(?3 AS TEXT))"""
FERTILISATION = """SELECT CAST(replace(Val, ',', '.') AS REAL) FROM GENERAL
    WHERE lower(trim(Par)) = 'fertilization' AND trim(Val) != ''"""
TABLES = "SELECT upper(name), sql LIKE '%WITHOUT%ROWID%' FROM sqlite_master WHERE type = 'table'"


class Row(NamedTuple):
    """One picture, without its bytes."""

    well: int
    run: int
    plane: int
    key: int
    day: float | None
    length: int


class Database:
    """It is never written to or locked, so the instrument can go on writing.

    Whatever goes wrong in reading it is an OSError.
    """

    def __init__(self, file: File) -> None:
        self._location = file.location
        self._in_memory = None if file.location else _loaded(file)
        self._lock = threading.Lock()
        with self._connected() as connection:
            lacks_rowid = dict(connection.execute(TABLES).fetchall())
            if "IMAGES" not in lacks_rowid:
                raise OSError(NOT_A_DATABASE)
            found = connection.execute(FERTILISATION) if "GENERAL" in lacks_rowid else []
            self.fertilised: float | None = next((day for (day,) in found), None)
        self.keeps_order = not lacks_rowid["IMAGES"]
        """Whether it knows in which order its rows were added."""
        self._key = "rowid" if self.keeps_order else "Focal"

    def rows(self, latest_first: bool = False) -> Generator[Row, None, None]:
        query = ROWS.format(key=self._key) + (" ORDER BY rowid DESC" if latest_first else "")
        with self._connected() as connection:
            for count, values in enumerate(connection.execute(query)):
                if count == limits.DISH_PICTURES:
                    raise UserError(f"It holds more than {limits.DISH_PICTURES:,} pictures.")
                yield Row._make(values)

    def sample(self, count: int, before: Row) -> list[Row]:
        """So many rows from the first on, evenly spread."""
        query = f"{ROWS.format(key=self._key)} AND rowid >= ? ORDER BY rowid LIMIT 1"
        with self._connected() as connection:
            starts = (before.key * step // count for step in range(count))
            return [Row._make(connection.execute(query, (at,)).fetchone()) for at in starts]

    def pictures(self, rows: Iterable[Row]) -> dict[int, bytes]:
        """By focal plane."""
        query = PICTURE.format(key=self._key)
        with self._connected() as connection:
            return {
                row.plane: connection.execute(query, (row.key, row.well, row.run)).fetchone()[0]
                for row in rows
            }

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        """A file on disk is open only meanwhile, so that it can be moved or replaced."""
        try:
            if self._location:
                with closing(sqlite3.connect(_address(self._location), uri=True)) as connection:
                    yield connection
            elif self._in_memory:
                with self._lock:
                    yield self._in_memory
        # A row that has gone meanwhile is fetched as None.
        except (sqlite3.Error, TypeError) as error:
            raise OSError(NOT_A_DATABASE) from error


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
    try:
        connection.deserialize(data)
    except sqlite3.Error as error:
        raise OSError(NOT_A_DATABASE) from error
    return connection
