"""Add and remove users, and set their roles and passwords."""

import re
from dataclasses import dataclass

from embryo_core.common.errors import UserError
from embryo_core.records.roles import Right, Role, User
from embryo_core.services import lockout, logins
from embryo_core.services.access import Action, log, require
from embryo_core.storage import accounts, removals
from embryo_core.storage.workspace import Workspace

USER_NAME = re.compile(r"\w[\w.@-]{0,63}")


@dataclass(frozen=True)
class Account:
    name: str
    role: Role
    logins: int
    """How many are open."""


def exist(workspace: Workspace) -> bool:
    """Whether there is any account, and so whether the dashboard needs a login."""
    return accounts.any_user(workspace)


def listed(workspace: Workspace, user: User) -> list[Account]:
    require(user, Right.ADMINISTER)
    open_logins = logins.open_by_name(workspace)
    users = accounts.users(workspace)
    return [Account(each.name, each.role, open_logins[each.name]) for each in users]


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
        named = _named(workspace, name)
        accounts.delete_logins_of(workspace, named)
        accounts.set_password_hash(workspace, named, password_hash)
        lockout.forgive(workspace, named.name)
        log(workspace, user, Action.SET_PASSWORD, named.name)


def set_role(workspace: Workspace, user: User, name: str, role: Role) -> None:
    """Their logins go on, in the new role."""
    require(user, Right.ADMINISTER)
    with workspace.writing():
        named = _named(workspace, name)
        if named.role is role:
            return
        _keep_last_admin(workspace, named)
        accounts.set_role(workspace, named, role)
        log(workspace, user, Action.CHANGED_ROLE, f"{named.name} from {named.role} to {role}")


def remove(workspace: Workspace, user: User, name: str) -> None:
    require(user, Right.ADMINISTER)
    with workspace.writing():
        named = _named(workspace, name)
        _keep_last_admin(workspace, named)
        accounts.delete_user(workspace, named)
        if not exist(workspace):
            raise UserError("The last account stays: without it the dashboard would need no login.")
        log(workspace, user, Action.REMOVED_USER, named.name)
        removals.note_user(workspace, named.name)


def end_logins(workspace: Workspace, user: User, name: str) -> None:
    require(user, Right.ADMINISTER)
    with workspace.writing():
        named = _named(workspace, name)
        accounts.delete_logins_of(workspace, named)
        log(workspace, user, Action.ENDED_LOGINS, named.name)


def _keep_last_admin(workspace: Workspace, leaving: User) -> None:
    admins = [each for each in accounts.users(workspace) if each.role is Role.ADMIN]
    if admins == [leaving]:
        raise UserError(f"{leaving.name} is the last admin. Make somebody else an admin first.")


def _named(workspace: Workspace, name: str) -> User:
    credentials = accounts.credentials(workspace, name)
    if credentials is None:
        raise UserError(f"There is no user {name}.")
    return credentials.user
