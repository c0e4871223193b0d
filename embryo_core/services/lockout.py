"""Slow down guessing: after a few wrong passwords for a name, each further one doubles the wait."""

import hmac
import math
import secrets

from embryo_core.common.clocks import Instant
from embryo_core.common.errors import UserError
from embryo_core.common.files import digest_of
from embryo_core.common.text import counted
from embryo_core.records.roles import User
from embryo_core.services.access import Action
from embryo_core.storage import accounts, trail
from embryo_core.storage.accounts import FailedTries
from embryo_core.storage.workspace import Workspace

FREE_TRIES = 4
FIRST_WAIT_SECONDS = 5
LONGEST_WAIT_SECONDS = 15 * 60
TRIES_KEPT_SECONDS = 24 * 60 * 60
# On the trail. No account can be called that, since it has a space.
UNKNOWN_NAME = "unknown name"
# Of a hexadecimal digest, so that all unknown names share 4,096 counts.
UNKNOWN_DIGITS = 3

_unknown_names_key = secrets.token_bytes()


def count_try(workspace: Workspace, name: str) -> None:
    """It raises while the name has to wait."""
    now = Instant.now()
    with workspace.writing():
        accounts.delete_failed_tries_before(workspace, now.clock - TRIES_KEPT_SECONDS)
        key = _key_of(workspace, name)
        tries = accounts.failed_tries(workspace, key)
        waited = now.seconds_since(tries.latest)
        seconds_left = _wait_after(tries.number) - waited
        if seconds_left <= 0:
            accounts.set_failed_tries(workspace, key, FailedTries(tries.number + 1, now))
            return
        if tries.latest.clock > now.clock:
            # The clock was set back. From here on it counts again, also in sleep.
            latest = tries.latest._replace(clock=now.clock - waited)
            accounts.set_failed_tries(workspace, key, FailedTries(tries.number, latest))
    raise UserError(f"Too many tries. Wait {counted(math.ceil(seconds_left), 'second')}.")


def forgive(workspace: Workspace, name: str) -> None:
    accounts.delete_failed_tries(workspace, _key_of(workspace, name))


def note_failure(workspace: Workspace, user: User | None, subject: str) -> None:
    """Put it on the trail. An account's failures are few, since it has to wait between them.

    Unknown names are endless, so of those only one is noted in each longest wait.
    """
    if user:
        trail.append(workspace, user.name, Action.FAILED_LOGIN, subject)
        return
    now = Instant.now()
    with workspace.writing():
        noted = accounts.failed_tries(workspace, UNKNOWN_NAME)
        if not noted.number or now.seconds_since(noted.latest) >= LONGEST_WAIT_SECONDS:
            accounts.set_failed_tries(workspace, UNKNOWN_NAME, FailedTries(1, now))
            trail.append(workspace, UNKNOWN_NAME, Action.FAILED_LOGIN, "no such account")


def _wait_after(failures: int) -> int:
    if failures < FREE_TRIES:
        return 0
    return min(FIRST_WAIT_SECONDS << (failures - FREE_TRIES), LONGEST_WAIT_SECONDS)


def _key_of(workspace: Workspace, name: str) -> str:
    """An unknown name waits like any other, or the wait would tell which names have accounts.

    It may be a password in the wrong box, so nothing is stored that it could be guessed from.
    """
    folded = name.casefold().encode(errors="replace")
    if accounts.credentials(workspace, name):
        return digest_of(folded)
    return hmac.new(_unknown_names_key, folded, "sha256").hexdigest()[:UNKNOWN_DIGITS]
