"""Users, their logins and failed tries."""

import sqlite3
from typing import NamedTuple

from embryo_core.common.clocks import Instant
from embryo_core.records.roles import Role, User
from embryo_core.storage.workspace import Workspace, now

LOGINS = "SELECT * FROM logins JOIN users ON name = user"
# The clock may have been set back.
CHANGED = "changed = max(changed, ?)"


class Credentials(NamedTuple):
    user: User
    password_hash: str
    changed: str
    """When the role or the password was last set."""


class Login(NamedTuple):
    token_hash: str
    user: User
    started: Instant
    last_used: Instant


class FailedTries(NamedTuple):
    number: int = 0
    latest: Instant = Instant(0, 0)


def any_user(workspace: Workspace) -> bool:
    return bool(workspace.value("SELECT 1 FROM users LIMIT 1"))


def users(workspace: Workspace) -> list[User]:
    return [_user(row) for row in workspace.db.execute("SELECT * FROM users ORDER BY name")]


def credentials(workspace: Workspace, name: str) -> Credentials | None:
    """The name may be in any letter case."""
    # SQLite would match the letter case of ASCII only.
    everyone = all_credentials(workspace)
    alike = [each for each in everyone if each.user.name.casefold() == name.casefold()]
    return min(alike, key=lambda each: each.user.name != name, default=None)


def all_credentials(workspace: Workspace) -> list[Credentials]:
    rows = workspace.db.execute("SELECT * FROM users")
    return [Credentials(_user(row), row["password_hash"], row["changed"]) for row in rows]


def add_user(workspace: Workspace, user: User, password_hash: str) -> None:
    put_credentials(workspace, Credentials(user, password_hash, now()))


def put_credentials(workspace: Workspace, new: Credentials) -> None:
    values = (new.user.name, new.user.role, new.password_hash, new.changed)
    workspace.db.execute("INSERT INTO users VALUES (?, ?, ?, ?)", values)


def set_password_hash(workspace: Workspace, user: User, password_hash: str) -> None:
    update = f"UPDATE users SET password_hash = ?, {CHANGED} WHERE name = ?"
    workspace.db.execute(update, (password_hash, now(), user.name))


def set_role(workspace: Workspace, user: User, role: Role) -> None:
    update = f"UPDATE users SET role = ?, {CHANGED} WHERE name = ?"
    workspace.db.execute(update, (role, now(), user.name))


def delete_user(workspace: Workspace, user: User) -> None:
    """With their logins."""
    workspace.db.execute("DELETE FROM users WHERE name = ?", (user.name,))


def login(workspace: Workspace, token_hash: str) -> Login | None:
    row = workspace.db.execute(f"{LOGINS} WHERE token_hash = ?", (token_hash,)).fetchone()
    return _login(row) if row else None


def logins(workspace: Workspace) -> list[Login]:
    return [_login(row) for row in workspace.db.execute(LOGINS)]


def put_login(workspace: Workspace, token_hash: str, user: User, at: Instant) -> None:
    workspace.db.execute(
        "REPLACE INTO logins (token_hash, user, started, started_uptime, last_used, used_uptime)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (token_hash, user.name, *at, *at),
    )


def note_use(workspace: Workspace, token_hash: str, at: Instant) -> None:
    update = "UPDATE logins SET last_used = ?, used_uptime = ? WHERE token_hash = ?"
    workspace.db.execute(update, (*at, token_hash))


def delete_login(workspace: Workspace, token_hash: str) -> None:
    workspace.db.execute("DELETE FROM logins WHERE token_hash = ?", (token_hash,))


def delete_logins_of(workspace: Workspace, user: User, but: str = "") -> None:
    workspace.db.execute("DELETE FROM logins WHERE user = ? AND token_hash != ?", (user.name, but))


def failed_tries(workspace: Workspace, name_hash: str) -> FailedTries:
    query = "SELECT * FROM failed_logins WHERE name_hash = ?"
    row = workspace.db.execute(query, (name_hash,)).fetchone()
    return FailedTries(row["count"], Instant(row["at"], row["uptime"])) if row else FailedTries()


def set_failed_tries(workspace: Workspace, name_hash: str, tries: FailedTries) -> None:
    replace = "REPLACE INTO failed_logins (name_hash, count, at, uptime) VALUES (?, ?, ?, ?)"
    workspace.db.execute(replace, (name_hash, tries.number, *tries.latest))


def delete_failed_tries(workspace: Workspace, name_hash: str) -> None:
    workspace.db.execute("DELETE FROM failed_logins WHERE name_hash = ?", (name_hash,))


def delete_failed_tries_before(workspace: Workspace, at: float) -> None:
    workspace.db.execute("DELETE FROM failed_logins WHERE at < ?", (at,))


def _user(row: sqlite3.Row) -> User:
    return User(row["name"], Role(row["role"]))


def _login(row: sqlite3.Row) -> Login:
    return Login(
        row["token_hash"],
        _user(row),
        started=Instant(row["started"], row["started_uptime"]),
        last_used=Instant(row["last_used"], row["used_uptime"]),
    )
