"""Open the SQLite database."""

import sqlite3
from pathlib import Path

from embryo_core.common.errors import DamagedDatabaseError, UserError
from embryo_core.common.failures import is_damage

FORMAT = 2
"""SQLite's `user_version` holds the format that a database is in."""
WAIT_SECONDS = 120


def connect(path: Path) -> sqlite3.Connection:
    """A connection with no implicit transactions. A newer or damaged database is refused."""
    # Whichever thread lets go of it last closes it.
    db = sqlite3.connect(path, WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    db.row_factory = sqlite3.Row
    try:
        version = format_of(db)
        db.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA cache_size = -16000"
        )
    except sqlite3.DatabaseError as error:
        db.close()
        if is_damage(error):
            raise DamagedDatabaseError(path) from error
        raise
    if version > FORMAT:
        db.close()
        raise UserError("This workspace comes from a newer Embryo Core. Upgrade to open it.")
    return db


def format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
