"""Log in and out, and know whose a token is."""

import secrets
import time
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from embryo_core.common.errors import UserError
from embryo_core.common.files import digest_of
from embryo_core.records.roles import User
from embryo_core.services.access import Action, log
from embryo_core.storage import accounts
from embryo_core.storage.accounts import FailedTries
from embryo_core.storage.workspace import Workspace

SHORTEST_PASSWORD = 10
LONGEST_PASSWORD = 1000
IDLE_SECONDS = 60 * 60
LONGEST_SECONDS = 12 * 60 * 60
# Use is noted no more often than this, so that most clicks write nothing.
NOTE_USE_SECONDS = 60
FREE_TRIES = 4
FIRST_WAIT_SECONDS = 5
LONGEST_WAIT_SECONDS = 15 * 60
TRIES_KEPT_SECONDS = 24 * 60 * 60

_hasher = PasswordHasher()


def hash_password(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise UserError(f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters.")
    return _hasher.hash(password)


def log_in(workspace: Workspace, name: str, password: str) -> str:
    """Return a new token. After a few failures for a name, each one doubles the wait."""
    now = time.time()
    # Counted before the check, so that tries in parallel are slowed too.
    _count_try(workspace, name, now)
    user = _verified(workspace, name, password)
    token = secrets.token_urlsafe(32)
    with workspace.writing():
        forgive_failed_tries(workspace, name)
        accounts.delete_logins_before(workspace, now - LONGEST_SECONDS)
        accounts.add_login(workspace, _hashed(token), user, now)
        log(workspace, user, Action.LOGGED_IN, user.name)
    return token


def log_out(workspace: Workspace, token: str) -> None:
    accounts.delete_login(workspace, _hashed(token))


def user_of(workspace: Workspace, token: str, active: bool = False) -> User | None:
    """Whose login this is, if it still holds. `active` counts as use, and puts off its expiry."""
    login = accounts.login(workspace, _hashed(token))
    now = time.time()
    if login is None or now - login.started >= LONGEST_SECONDS:
        return None
    idle = now - login.last_used
    if idle >= IDLE_SECONDS:
        return None
    if active and idle > NOTE_USE_SECONDS:
        accounts.note_use(workspace, _hashed(token), now)
    return login.user


def forgive_failed_tries(workspace: Workspace, name: str) -> None:
    accounts.delete_failed_tries(workspace, _hashed(name.casefold()))


def _count_try(workspace: Workspace, name: str, now: float) -> None:
    """It raises while the name has to wait."""
    name_hash = _hashed(name.casefold())
    with workspace.writing():
        accounts.delete_failed_tries_before(workspace, now - TRIES_KEPT_SECONDS)
        tries = accounts.failed_tries(workspace, name_hash)
        if tries.number >= FREE_TRIES:
            wait = min(FIRST_WAIT_SECONDS * 2 ** (tries.number - FREE_TRIES), LONGEST_WAIT_SECONDS)
            seconds_left = tries.latest + wait - now
            if seconds_left > 0:
                raise UserError(f"Too many tries. Wait {seconds_left + 1:.0f} seconds.")
        accounts.set_failed_tries(workspace, name_hash, FailedTries(tries.number + 1, now))


def _verified(workspace: Workspace, name: str, password: str) -> User:
    credentials = accounts.credentials(workspace, name)
    # An unknown name takes as long as a known one.
    password_hash = credentials.password_hash if credentials else _decoy_hash()
    try:
        _hasher.verify(password_hash, password[:LONGEST_PASSWORD])
    except VerificationError:
        credentials = None
    if credentials is None:
        raise UserError("Wrong name or password.")
    return credentials.user


def _hashed(secret: str) -> str:
    """Tokens are kept hashed, and so are failed names: people type passwords there."""
    return digest_of(secret.encode(errors="replace"))


@cache
def _decoy_hash() -> str:
    return _hasher.hash(secrets.token_hex())
