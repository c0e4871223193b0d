"""The folder that holds all that a lab has stored, opened as one user."""

import errno
import json
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from embryo_core.common import paths
from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER, Right, User
from embryo_core.storage.database import connect

DATABASE = "embryo.db"
UNEXPECTED = "An unexpected"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def local(stamp: str) -> datetime:
    return datetime.fromisoformat(stamp).astimezone()


def explain(error: BaseException) -> str:
    """Any error in words for a user. An unexpected one's own text may quote a patient's data."""
    codes = getattr(error, "errno", None), getattr(error, "sqlite_errorname", None)
    if isinstance(error, UserError):
        return str(error)
    if not {
        errno.ENOSPC,
        errno.EFBIG,
        "SQLITE_FULL",
        "SQLITE_IOERR_WRITE",
        "SQLITE_IOERR_SHMSIZE",
    }.isdisjoint(codes):
        return "The disk is full, so nothing was changed. Free some space and try again."
    if "SQLITE_BUSY" in codes:
        return "The workspace is busy with a large import. Try again when that has finished."
    if isinstance(error, OSError):
        return f"A file could not be used: {error.strerror or type(error).__name__}."
    return f"{UNEXPECTED} {type(error).__name__} stopped this."


class Workspace:
    def __init__(self, path: Path | None = None, user: User = OWNER) -> None:
        self.path, self.user = path or paths.home(), user
        if not (self.path / DATABASE).exists():
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                self.path.chmod(0o700)
                (self.path / DATABASE).touch(0o600)
            except OSError as error:
                raise UserError(
                    f"No workspace can be made at {self.path}: {error.strerror}."
                ) from error
        self.db = connect(self.path / DATABASE)

    @classmethod
    def if_present(cls) -> "Workspace | None":
        """For work that must store nothing, not even an empty workspace."""
        return cls() if (paths.home() / DATABASE).exists() else None

    @classmethod
    def existing(cls) -> "Workspace":
        if (workspace := cls.if_present()) is None:
            raise UserError(f"There is no workspace at {paths.home()}.")
        return workspace

    def again(self) -> "Workspace":
        """With a connection of its own, for another thread."""
        return Workspace(self.path, self.user)

    def folder(self, name: str) -> Path:
        path = self.path / name
        path.mkdir(0o700, exist_ok=True)
        return path

    def lock(self, name: str, wait: bool = True) -> AbstractContextManager[Any]:
        """Held across processes, and let go when its holder dies."""
        from filelock import FileLock

        return FileLock(self.folder("locks") / f"{name}.lock", -1 if wait else 0, mode=0o600)

    @contextmanager
    def writing(self, keep: bool = True) -> Iterator[sqlite3.Connection]:
        """One transaction, or part of the one that is already open."""
        if self.db.in_transaction:
            yield self.db
            return
        self.db.execute("BEGIN IMMEDIATE")
        try:
            yield self.db
            if keep:
                self.db.commit()
        finally:
            self.db.rollback()

    def column(self, query: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.db.execute(query, values)]

    def require(self, right: Right) -> None:
        if not self.user.may(right):
            raise UserError(f"Your role, {self.user.role}, may not {right}.")

    def log(self, action: str, subject: str) -> None:
        """Add to the audit trail. `subject` names patients and embryos by row number only."""
        self.db.execute(
            "INSERT INTO trail (at, user, action, subject) VALUES (?, ?, ?, ?)",
            (now(), self.user.name, action, subject),
        )

    def trail(self, limit: int = 2000, offset: int = 0) -> list[dict[str, Any]]:
        self.require(Right.ADMINISTER)
        query = "SELECT at, user, action, subject FROM trail ORDER BY id DESC LIMIT ? OFFSET ?"
        return [dict(row) for row in self.db.execute(query, (limit, offset))]

    @property
    def trail_length(self) -> int:
        """It grows with every change that a user makes."""
        return int(self.column("SELECT coalesce(MAX(id), 0) FROM trail")[0])

    def preference(self, name: str, default: Any = None) -> Any:
        stored = self.column("SELECT value FROM preferences WHERE name = ?", name)
        return json.loads(stored[0]) if stored else default

    def prefer(self, name: str, value: Any) -> None:
        self.db.execute("REPLACE INTO preferences VALUES (?, ?)", (name, json.dumps(value)))

    @property
    def is_demo(self) -> bool:
        return bool(self.preference("simulated"))
