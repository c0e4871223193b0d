"""Rights, and the trail of who did what."""

from enum import StrEnum

from embryo_core.common.errors import UserError
from embryo_core.records.roles import Right, User
from embryo_core.storage import trail
from embryo_core.storage.trail import NO_ROWS, About
from embryo_core.storage.workspace import Workspace


class Action(StrEnum):
    """What the trail says was done."""

    IMPORTED = "imported"
    UNDID = "undid"
    EDITED = "edited"
    MOVED = "moved"
    MERGED = "merged"
    REMOVED = "removed"
    RENAMED = "renamed"
    DECIDED = "decided"
    EXPORTED = "exported"
    ERASED = "erased"
    RESTORED = "restored"
    TRAINED = "trained"
    ACTIVATED = "activated"
    SWITCHED_OFF = "switched off"
    ROLLED_BACK = "rolled back"
    ADDED_USER = "added user"
    REMOVED_USER = "removed user"
    SET_PASSWORD = "set password"
    CHANGED_ROLE = "changed role"
    LOGGED_IN = "logged in"
    LOGGED_OUT = "logged out"
    FAILED_LOGIN = "failed login"
    ENDED_LOGINS = "ended logins"
    WATCHED = "watched"
    DISMISSED = "dismissed"


def require(user: User, right: Right) -> None:
    if not user.may(right):
        raise UserError(f"Your role, {user.role}, may not {right}.")


def log(
    workspace: Workspace, user: User, action: Action, subject: str, about: About = NO_ROWS
) -> None:
    """Add to the trail. `subject` names patients and embryos by row number only.

    Their names, and what changed, are looked up from `about` when the entry is shown.
    """
    trail.append(workspace, user.name, action, subject, about)


def trail_length(workspace: Workspace) -> int:
    """It grows with every change that a user makes."""
    return trail.length(workspace)
