"""Users, their logins and failed tries. Times are in seconds, as `time.time` gives them."""

from dataclasses import dataclass
from typing import NamedTuple

from embryo_core.records.roles import Role, User
from embryo_core.storage.workspace import Workspace


@dataclass(frozen=True)
class Account:
    name: str
    role: Role
    logins: int
    """How many are live."""


class Credentials(NamedTuple):
    user: User
    password_hash: str


class Login(NamedTuple):
    user: User
    started: float
    last_used: float


class FailedTries(NamedTuple):
    number: int = 0
    latest: float = 0


def any_user(workspace: Workspace) -> bool:
    return bool(workspace.value("SELECT 1 FROM users LIMIT 1"))


def listed(workspace: Workspace, live_since: float) -> list[Account]:
    query = (
        "SELECT name, role, (SELECT COUNT(*) FROM logins WHERE user = name AND last_used > ?)"
        " FROM users"
    )
    rows = workspace.db.execute(query, (live_since,))
    return [Account(name, Role(role), logins) for name, role, logins in rows]


def credentials(workspace: Workspace, name: str) -> Credentials | None:
    """The name may be in any letter case."""
    row = workspace.db.execute("SELECT * FROM users WHERE name = ?", (name,)).fetchone()
    if row is None:
        return None
    return Credentials(User(row["name"], Role(row["role"])), row["password_hash"])


def add_user(workspace: Workspace, user: User, password_hash: str) -> None:
    workspace.db.execute(
        "INSERT INTO users VALUES (?, ?, ?)", (user.name, user.role, password_hash)
    )


def set_password_hash(workspace: Workspace, user: User, password_hash: str) -> None:
    update = "UPDATE users SET password_hash = ? WHERE name = ?"
    workspace.db.execute(update, (password_hash, user.name))


def delete_user(workspace: Workspace, user: User) -> None:
    """With their logins."""
    workspace.db.execute("DELETE FROM users WHERE name = ?", (user.name,))


def login(workspace: Workspace, token_hash: str) -> Login | None:
    query = "SELECT * FROM logins JOIN users ON name = user WHERE token_hash = ?"
    row = workspace.db.execute(query, (token_hash,)).fetchone()
    if row is None:
        return None
    return Login(User(row["name"], Role(row["role"])), row["started"], row["last_used"])


def add_login(workspace: Workspace, token_hash: str, user: User, at: float) -> None:
    workspace.db.execute("INSERT INTO logins VALUES (?, ?, ?, ?)", (token_hash, user.name, at, at))


def note_use(workspace: Workspace, token_hash: str, at: float) -> None:
    workspace.db.execute("UPDATE logins SET last_used = ? WHERE token_hash = ?", (at, token_hash))


def delete_login(workspace: Workspace, token_hash: str) -> None:
    workspace.db.execute("DELETE FROM logins WHERE token_hash = ?", (token_hash,))


def delete_logins_of(workspace: Workspace, user: User) -> None:
    workspace.db.execute("DELETE FROM logins WHERE user = ?", (user.name,))


def delete_logins_before(workspace: Workspace, started: float) -> None:
    workspace.db.execute("DELETE FROM logins WHERE started < ?", (started,))


def failed_tries(workspace: Workspace, name_hash: str) -> FailedTries:
    query = "SELECT count, at FROM failed_logins WHERE name_hash = ?"
    row = workspace.db.execute(query, (name_hash,)).fetchone()
    return FailedTries(*row) if row else FailedTries()


def set_failed_tries(workspace: Workspace, name_hash: str, tries: FailedTries) -> None:
    workspace.db.execute("REPLACE INTO failed_logins VALUES (?, ?, ?)", (name_hash, *tries))


def delete_failed_tries(workspace: Workspace, name_hash: str) -> None:
    workspace.db.execute("DELETE FROM failed_logins WHERE name_hash = ?", (name_hash,))


def delete_failed_tries_before(workspace: Workspace, at: float) -> None:
    workspace.db.execute("DELETE FROM failed_logins WHERE at < ?", (at,))
