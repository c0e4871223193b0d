"""The folder that holds all that a lab has stored."""

import json
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from embryo_core.common import paths
from embryo_core.common.errors import UserError
from embryo_core.storage.database import FORMAT, connect, format_of

DATABASE = "embryo.db"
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


class Workspace:
    """One connection to a workspace, which is made if it is not there.

    `db`, `column` and `value` are for `storage` alone. In a `with` block it closes itself.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._one_at_a_time = threading.RLock()
        if not (path / DATABASE).exists():
            _create(path)
        self.db = connect(path / DATABASE)
        if format_of(self.db) < FORMAT:
            # It needs most of `storage`, which needs this class.
            from embryo_core.storage.migrating import migrate

            migrate(self)

    @classmethod
    def at_home(cls) -> Self:
        """The one that `EMBRYO_HOME` names, or else the user's own."""
        return cls(paths.home())

    @classmethod
    def if_present(cls) -> Self | None:
        """For work that must store nothing, not even an empty workspace."""
        return cls.at_home() if (paths.home() / DATABASE).exists() else None

    @classmethod
    def existing(cls) -> Self:
        workspace = cls.if_present()
        if workspace is None:
            raise UserError(f"There is no workspace at {paths.home()}.")
        return workspace

    def again(self) -> "Workspace":
        """With a connection of its own, for another thread."""
        return Workspace(self.path)

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def folder(self, name: str) -> Path:
        """A folder inside it that only the owner can read, made if need be."""
        path = self.path / name
        path.mkdir(0o700, exist_ok=True)
        return path

    def lock(self, name: str, wait: bool = True) -> AbstractContextManager[Any]:
        """Held across processes, and let go when its holder dies."""
        from filelock import FileLock

        timeout = -1 if wait else 0
        return FileLock(self.folder("locks") / f"{name}.lock", timeout, mode=0o600)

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
        # Two quick clicks may bring two threads to one page's connection.
        with self._one_at_a_time:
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

    def empty_log(self) -> None:
        """Deleted rows are overwritten, but their old pages stay in SQLite's log until this."""
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _create(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
        path.chmod(0o700)
        (path / DATABASE).touch(0o600)
    except OSError as error:
        raise UserError(f"No workspace can be made at {path}: {error.strerror}.") from error
