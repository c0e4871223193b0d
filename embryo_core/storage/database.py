"""Open the SQLite database."""

import sqlite3
from pathlib import Path

from embryo_core.common.errors import UserError

FORMAT = 2
"""SQLite's `user_version` holds the format that a database is in."""
WAIT_SECONDS = 120


def connect(path: Path) -> sqlite3.Connection:
    """A connection with no implicit transactions. A newer or damaged database is refused."""
    # A page's connection may be used by its next run, on another thread.
    db = sqlite3.connect(path, WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    db.row_factory = sqlite3.Row
    try:
        version = format_of(db)
    except sqlite3.DatabaseError as error:
        db.close()
        raise UserError(f"{path} is damaged. Restore a backup.") from error
    if version > FORMAT:
        db.close()
        raise UserError("This workspace comes from a newer Embryo Core. Upgrade to open it.")
    db.executescript(
        "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA cache_size = -16000"
    )
    return db


def format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
