"""The folder that holds all that a lab has stored."""

import json
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from embryo_core.common import paths, private
from embryo_core.common.errors import DamagedDatabaseError, UserError
from embryo_core.storage import home
from embryo_core.storage.database import FORMAT, WAIT_SECONDS, connect, format_of
from embryo_core.storage.home import DATABASE

LOST = "missing or empty, although the workspace has been used"
# For readers to finish. Writers wait meanwhile.
CHECKPOINT_MILLISECONDS = 2000
IN_LIST = "IN (SELECT value FROM json_each(?))"
"""Tests against one `as_list` parameter, since SQLite limits the number of parameters."""


def as_list(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def now() -> str:
    """The time, as the database holds it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def local(stamp: str) -> datetime:
    """A stored time, in this computer's zone."""
    return datetime.fromisoformat(stamp).astimezone()


class _Connection:
    """Closes as soon as it is let go of, where SQLite's own waits for the garbage collector."""

    def __init__(self, path: Path) -> None:
        self.db = connect(path)
        weakref.finalize(self, self.db.close)


class Workspace:
    """A workspace, which is made if it is not there.

    Each thread has a connection of its own, which ends with it, so a page's buttons may hold on to
    a workspace and keep no file open. `db`, `column` and `value` are for `storage` alone.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._of_thread = threading.local()
        home.check_is_local(path)
        _create_if_new(path)
        if format_of(self.db) < FORMAT:
            # In this order, since another process may be making the workspace just now.
            if home.was_used(path) and format_of(self.db) == 0:
                self.close()
                raise DamagedDatabaseError(path / DATABASE, LOST)
            # It needs most of `storage`, which needs this class.
            from embryo_core.storage.migrating import migrate

            migrate(self)

    @property
    def db(self) -> sqlite3.Connection:
        connection: _Connection | None = getattr(self._of_thread, "connection", None)
        if connection is None:
            connection = self._of_thread.connection = _Connection(self.path / DATABASE)
        return connection.db

    @classmethod
    def at_home(cls) -> Self:
        """The one that `EMBRYO_HOME` names, or else the user's own."""
        return cls(paths.home())

    @classmethod
    def if_present(cls) -> Self | None:
        """For work that must store nothing, not even an empty workspace."""
        is_there = (paths.home() / DATABASE).exists() or home.was_used(paths.home())
        return cls.at_home() if is_there else None

    @classmethod
    def existing(cls) -> Self:
        workspace = cls.if_present()
        if workspace is None:
            raise UserError(f"There is no workspace at {paths.home()}.")
        return workspace

    def close(self) -> None:
        """This thread's connection."""
        self._of_thread.connection = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def folder(self, name: str) -> Path:
        """A folder inside it that only the owner can read, made if need be."""
        return private.make_folder(self.path / name)

    def lock(self, name: str, wait: bool = True) -> AbstractContextManager[Any]:
        """Held across processes, and let go when its holder dies."""
        return home.lock(self.path, name, wait)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction, or part of the one that is open."""
        with self._transaction("BEGIN IMMEDIATE"):
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """See one instant, while others go on writing."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self.db.in_transaction:
            yield
            return
        self.db.execute(begin)
        try:
            yield
            self.db.commit()
        finally:
            self.db.rollback()

    def column(self, query: str, *values: Any) -> list[Any]:
        """The first column of each row."""
        return [row[0] for row in self.db.execute(query, values)]

    def value(self, query: str, *values: Any) -> Any:
        """The first column of the first row, or None if there is no row."""
        return next(iter(self.column(query, *values)), None)

    def empty_log(self) -> bool:
        """Old pages stay in SQLite's log until this. Returns False if a reader still needs them."""
        self.db.execute(f"PRAGMA busy_timeout = {CHECKPOINT_MILLISECONDS}")
        try:
            return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.db.execute(f"PRAGMA busy_timeout = {1000 * WAIT_SECONDS}")

    def rewrite(self) -> bool:
        """Leave nothing of deleted rows on the disk. Returns what `empty_log` does.

        SQLite overwrites a row that is deleted, but not the copies left by moving it before.
        """
        # Beside a reader, each try would add a whole database to the log.
        if not self.empty_log():
            return False
        self.db.execute("VACUUM")
        return self.empty_log()


def _create_if_new(path: Path) -> None:
    """A lost database is not made anew: the next sweep would take every original for litter."""
    database = path / DATABASE
    if _has_content(database):
        return
    # Asked again, since another process may have made it meanwhile.
    if home.was_used(path) and not _has_content(database):
        raise DamagedDatabaseError(database, LOST)
    home.create(path)
    database.touch(private.OWNERS_FILE)


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
