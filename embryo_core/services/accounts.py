"""Users, passwords and logins."""

import re
import secrets
import time
from functools import cache
from typing import Any

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from embryo_core.common.errors import UserError
from embryo_core.common.files import digest_of
from embryo_core.records.roles import Right, Role, User
from embryo_core.storage.workspace import Workspace

SHORTEST_PASSWORD, LONGEST_PASSWORD = 10, 1000
IDLE_SECONDS, LONGEST_SECONDS = 60 * 60, 12 * 60 * 60
FREE_TRIES, LONGEST_WAIT = 4, 15 * 60

_hasher = PasswordHasher()


def exist(workspace: Workspace) -> bool:
    return bool(workspace.column("SELECT 1 FROM users LIMIT 1"))


def listed(workspace: Workspace) -> list[dict[str, Any]]:
    workspace.require(Right.ADMINISTER)
    query = (
        "SELECT name, role, (SELECT COUNT(*) FROM logins WHERE user = name AND last_used > ?) AS"
        " logins FROM users"
    )
    return [dict(row) for row in workspace.db.execute(query, (time.time() - IDLE_SECONDS,))]


def _hash(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise UserError(f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters.")
    return _hasher.hash(password)


def add(workspace: Workspace, name: str, role: Role, password: str) -> None:
    workspace.require(Right.ADMINISTER)
    if not re.fullmatch(r"\w[\w.@-]{0,63}", name):
        raise UserError("A user's name is up to 64 letters, digits, dots, dashes or @.")
    hashed = _hash(password)
    with workspace.writing() as db:
        if not db.execute(
            "INSERT OR IGNORE INTO users VALUES (?, ?, ?)", (name, role, hashed)
        ).rowcount:
            raise UserError(f"There is already a user {name}.")
        workspace.log("added user", f"{name} as {role}")


def _check_known(workspace: Workspace, name: str) -> None:
    workspace.require(Right.ADMINISTER)
    if not workspace.column("SELECT 1 FROM users WHERE name = ?", name):
        raise UserError(f"There is no user {name}.")


def set_password(workspace: Workspace, name: str, password: str) -> None:
    hashed = _hash(password)
    with workspace.writing() as db:
        end_logins(workspace, name)
        db.execute("UPDATE users SET password_hash = ? WHERE name = ?", (hashed, name))
        db.execute("DELETE FROM failed_logins WHERE name_hash = ?", (_mark(name.casefold()),))
        workspace.log("set password", name)


def remove(workspace: Workspace, name: str) -> None:
    with workspace.writing() as db:
        _check_known(workspace, name)
        db.execute("DELETE FROM users WHERE name = ?", (name,))
        if not exist(workspace):
            raise UserError("The last account stays: without it the dashboard would need no login.")
        workspace.log("removed user", name)


def end_logins(workspace: Workspace, name: str) -> None:
    _check_known(workspace, name)
    workspace.db.execute(
        "DELETE FROM logins WHERE user = (SELECT name FROM users WHERE name = ?)", (name,)
    )
    workspace.log("ended logins", name)


def _mark(secret: str) -> str:
    """Tokens are kept hashed, and so are failed names: people type passwords there."""
    return digest_of(secret.encode(errors="replace"))


@cache
def _decoy() -> str:
    return _hasher.hash(secrets.token_hex())


def log_in(workspace: Workspace, name: str, password: str) -> str:
    """Return a new token. After a few failures for a name, each one doubles the wait."""
    mark, now = _mark(name.casefold()), time.time()
    with workspace.writing() as db:
        db.execute("DELETE FROM failed_logins WHERE at < ?", (now - 24 * 3600,))
        count, at = db.execute(
            "SELECT count, at FROM failed_logins WHERE name_hash = ?", (mark,)
        ).fetchone() or (0, 0)
        wait = (
            at + min(5 * 2 ** (count - FREE_TRIES), LONGEST_WAIT) - now
            if count >= FREE_TRIES
            else 0
        )
        if wait > 0:
            raise UserError(f"Too many tries. Wait {wait + 1:.0f} seconds.")
        # Counted before the check, so that tries in parallel are slowed too.
        db.execute("REPLACE INTO failed_logins VALUES (?, ?, ?)", (mark, count + 1, now))
    known = workspace.db.execute("SELECT * FROM users WHERE name = ?", (name,)).fetchone()
    try:
        # An unknown name takes as long as a known one.
        _hasher.verify(known["password_hash"] if known else _decoy(), password[:LONGEST_PASSWORD])
    except VerificationError as error:
        raise UserError("Wrong name or password.") from error
    token = secrets.token_urlsafe(32)
    with workspace.writing() as db:
        db.execute("DELETE FROM failed_logins WHERE name_hash = ?", (mark,))
        db.execute("DELETE FROM logins WHERE started < ?", (now - LONGEST_SECONDS,))
        db.execute(
            "INSERT INTO logins VALUES (?, ?, ?, ?)", (_mark(token), known["name"], now, now)
        )
        workspace.log("logged in", known["name"])
    return token


def log_out(workspace: Workspace, token: str) -> None:
    workspace.db.execute("DELETE FROM logins WHERE token_hash = ?", (_mark(token),))


def user_of(workspace: Workspace, token: str, active: bool = False) -> User | None:
    """Whose login this is, if it still holds. `active` counts as use, and puts off its expiry."""
    now = time.time()
    row = workspace.db.execute(
        "SELECT name, role, last_used FROM logins JOIN users ON name = user WHERE token_hash = ?"
        " AND started > ? AND last_used > ?",
        (_mark(token), now - LONGEST_SECONDS, now - IDLE_SECONDS),
    ).fetchone()
    if row and active and now - row["last_used"] > 60:
        workspace.db.execute(
            "UPDATE logins SET last_used = ? WHERE token_hash = ?", (now, _mark(token))
        )
    return User(row["name"], Role(row["role"])) if row else None
