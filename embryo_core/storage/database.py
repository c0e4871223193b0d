"""Open the SQLite database and bring it up to date.

Each file in `migrations` is one step, and SQLite's `user_version` counts those applied.
Alembic would add a sixth of a second to every command.
"""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from embryo_core.common.errors import UserError

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
WAIT_SECONDS = 120


def connect(path: Path, migrations: Sequence[Path] = MIGRATIONS) -> sqlite3.Connection:
    """A connection with no implicit transactions. A newer or damaged database is refused."""
    # A page's connection may be used by its next run, on another thread, but never by two at once.
    db = sqlite3.connect(path, WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    db.row_factory = sqlite3.Row
    try:
        version = _version(db)
    except sqlite3.DatabaseError as error:
        db.close()
        raise UserError(f"{path} is damaged. Restore a backup.") from error
    if version > len(migrations):
        db.close()
        raise UserError("This workspace comes from a newer Embryo Core. Upgrade to open it.")
    if version < len(migrations):
        _migrate(db, path, migrations)
    db.executescript(
        "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA cache_size = -16000"
    )
    return db


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _migrate(db: sqlite3.Connection, path: Path, migrations: Sequence[Path]) -> None:
    """All steps in one transaction, so that a failure leaves the release before still working."""
    from filelock import FileLock

    with FileLock(path.with_name("migration.lock"), mode=0o600):
        db.execute("PRAGMA journal_mode = WAL")
        steps = "\n".join(step.read_text(encoding="utf-8") for step in migrations[_version(db) :])
        try:
            db.executescript(
                f"BEGIN IMMEDIATE; {steps} PRAGMA user_version = {len(migrations)}; COMMIT"
            )
        except sqlite3.Error:
            db.close()
            raise
