"""Add and remove users, and set their passwords."""

import re
import time

from embryo_core.common.errors import UserError
from embryo_core.records.roles import Right, Role, User
from embryo_core.services import logins
from embryo_core.services.access import Action, log, require
from embryo_core.storage import accounts, removals
from embryo_core.storage.accounts import Account
from embryo_core.storage.workspace import Workspace

USER_NAME = re.compile(r"\w[\w.@-]{0,63}")


def exist(workspace: Workspace) -> bool:
    """Whether there is any account, and so whether the dashboard needs a login."""
    return accounts.any_user(workspace)


def listed(workspace: Workspace, user: User) -> list[Account]:
    require(user, Right.ADMINISTER)
    return accounts.listed(workspace, live_since=time.time() - logins.IDLE_SECONDS)


def add(workspace: Workspace, user: User, name: str, role: Role, password: str) -> None:
    require(user, Right.ADMINISTER)
    if not USER_NAME.fullmatch(name):
        raise UserError("A user's name is up to 64 letters, digits, dots, dashes or @.")
    password_hash = logins.hash_password(password)
    with workspace.writing():
        if accounts.credentials(workspace, name):
            raise UserError(f"There is already a user {name}.")
        accounts.add_user(workspace, User(name, role), password_hash)
        log(workspace, user, Action.ADDED_USER, f"{name} as {role}")


def set_password(workspace: Workspace, user: User, name: str, password: str) -> None:
    """It also ends the account's logins, and its wait after wrong tries."""
    require(user, Right.ADMINISTER)
    password_hash = logins.hash_password(password)
    with workspace.writing():
        end_logins(workspace, user, name)
        accounts.set_password_hash(workspace, _named(workspace, name), password_hash)
        logins.forgive_failed_tries(workspace, name)
        log(workspace, user, Action.SET_PASSWORD, name)


def remove(workspace: Workspace, user: User, name: str) -> None:
    require(user, Right.ADMINISTER)
    with workspace.writing():
        accounts.delete_user(workspace, _named(workspace, name))
        if not exist(workspace):
            raise UserError("The last account stays: without it the dashboard would need no login.")
        log(workspace, user, Action.REMOVED_USER, name)
        removals.note_user(workspace, name)


def end_logins(workspace: Workspace, user: User, name: str) -> None:
    require(user, Right.ADMINISTER)
    with workspace.writing():
        accounts.delete_logins_of(workspace, _named(workspace, name))
        log(workspace, user, Action.ENDED_LOGINS, name)


def _named(workspace: Workspace, name: str) -> User:
    credentials = accounts.credentials(workspace, name)
    if credentials is None:
        raise UserError(f"There is no user {name}.")
    return credentials.user
