"""Log in and out, change one's own password, and know whose a token is."""

import secrets
from collections import Counter
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from embryo_core.common.clocks import Instant
from embryo_core.common.errors import UserError
from embryo_core.common.files import digest_of
from embryo_core.records.roles import User
from embryo_core.services import lockout
from embryo_core.services.access import Action, log
from embryo_core.storage import accounts
from embryo_core.storage.accounts import Credentials, Login
from embryo_core.storage.workspace import Workspace

SHORTEST_PASSWORD = 10
LONGEST_PASSWORD = 1000
IDLE_SECONDS = 60 * 60
LONGEST_SECONDS = 12 * 60 * 60
# Use is noted no more often than this, so that most clicks write nothing.
NOTE_USE_SECONDS = 60
WRONG = "Wrong name or password."

_hasher = PasswordHasher()


def hash_password(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise UserError(f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters.")
    return _hasher.hash(password)


def log_in(workspace: Workspace, name: str, password: str, held: str = "") -> str:
    """Return the login's token.

    `held` is the one that the browser has had until now. Somebody else's is ended. The user's own
    begins again, so that their other tabs stay open.
    """
    verified = _verified(workspace, name, password, "wrong password")
    with workspace.writing():
        user = _still(workspace, verified, WRONG)
        end_expired(workspace)
        token = held
        if user_of(workspace, held) != user:
            log_out(workspace, held)
            token = secrets.token_urlsafe(32)
        accounts.put_login(workspace, _hashed(token), user, Instant.now())
        log(workspace, user, Action.LOGGED_IN, user.name)
    return token


def log_out(workspace: Workspace, token: str) -> None:
    with workspace.writing():
        if user := user_of(workspace, token):
            log(workspace, user, Action.LOGGED_OUT, user.name)
        accounts.delete_login(workspace, _hashed(token))


def change_password(workspace: Workspace, token: str, present: str, new: str) -> None:
    """That of whoever has this login. Their other logins end."""
    user = user_of(workspace, token, active=True)
    if user is None:
        raise UserError("Log in first.")
    if new == present:
        raise UserError("The new password must differ from the present one.")
    password_hash = hash_password(new)
    verified = _verified(workspace, user.name, present, "wrong password, given to change it")
    with workspace.writing():
        _still(workspace, verified, "That is not your present password.")
        accounts.set_password_hash(workspace, user, password_hash)
        accounts.delete_logins_of(workspace, user, but=_hashed(token))
        log(workspace, user, Action.SET_PASSWORD, user.name)


def user_of(workspace: Workspace, token: str, active: bool = False) -> User | None:
    """Whose login this is, if it still holds. `active` counts as use, and puts off its expiry."""
    login, now = accounts.login(workspace, _hashed(token)), Instant.now()
    if login is None or _has_expired(login, now):
        return None
    if active and _age(login.last_used, now) > NOTE_USE_SECONDS:
        accounts.note_use(workspace, login.token_hash, now)
    return login.user


def open_by_name(workspace: Workspace) -> Counter[str]:
    """How many logins each user has that still hold."""
    now = Instant.now()
    held = (login for login in accounts.logins(workspace) if not _has_expired(login, now))
    return Counter(login.user.name for login in held)


def end_expired(workspace: Workspace) -> None:
    """For good, so that no setting of the clock brings one back."""
    for login in accounts.logins(workspace):
        if _has_expired(login, Instant.now()):
            accounts.delete_login(workspace, login.token_hash)


def _has_expired(login: Login, now: Instant) -> bool:
    return _age(login.started, now) >= LONGEST_SECONDS or _age(login.last_used, now) >= IDLE_SECONDS


def _age(then: Instant, now: Instant) -> float:
    """Time ahead counts too: after a restart, nothing else tells the age of a future login."""
    return max(now.seconds_since(then), then.clock - now.clock)


def _verified(workspace: Workspace, name: str, password: str, failure: str) -> Credentials | None:
    """None if either is wrong, and then `failure` goes on the trail."""
    # Counted before the check, so that tries in parallel are slowed too.
    lockout.count_try(workspace, name)
    credentials = accounts.credentials(workspace, name)
    # An unknown name takes as long as a known one.
    password_hash = credentials.password_hash if credentials else _decoy_hash()
    try:
        _hasher.verify(password_hash, password[:LONGEST_PASSWORD])
    except VerificationError:
        lockout.note_failure(workspace, credentials.user if credentials else None, failure)
        return None
    lockout.forgive(workspace, name)
    return credentials


def _still(workspace: Workspace, verified: Credentials | None, refusal: str) -> User:
    """The check is slow, and an admin may have removed the user or set a password meanwhile."""
    if verified is None or accounts.credentials(workspace, verified.user.name) != verified:
        raise UserError(refusal)
    return verified.user


def _hashed(token: str) -> str:
    return digest_of(token.encode(errors="replace"))


@cache
def _decoy_hash() -> str:
    return _hasher.hash(secrets.token_hex())
