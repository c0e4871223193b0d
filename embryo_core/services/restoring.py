"""Bring back a whole backup, or take from it only what is damaged."""

import secrets
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from embryo_core.common.errors import DamagedDatabaseError, UserError
from embryo_core.common.progress import Progress, unwatched
from embryo_core.records.roles import Right, Role, User
from embryo_core.services import accounts, backups, erasure, verifying
from embryo_core.services.access import Action, log, require
from embryo_core.storage import (
    bundles,
    cache,
    originals,
    preferences,
    removals,
    trail,
    verification,
)
from embryo_core.storage.backups import catching_up, restoring, snapshots, sources
from embryo_core.storage.backups.catching_up import Present
from embryo_core.storage.erasing_again import ErasedAgain, erase_again
from embryo_core.storage.home import DATABASE, MODELS
from embryo_core.storage.preferences import Preference
from embryo_core.storage.removals import Removal
from embryo_core.storage.workspace import Workspace, local

LOCKED_ACCOUNT = "admin"


@dataclass
class Restored:
    made: datetime | None
    """When the backup was, as far as it tells."""
    erased_again: ErasedAgain
    removed_again: list[str]
    knew_removals: bool
    """Whether the workspace before could tell who was erased or removed after the backup."""
    has_old_accounts: bool
    """Whether roles and passwords are the backup's, since today's are lost or another's."""
    is_locked: bool
    """Whether no account was left, so that only `LOCKED_ACCOUNT` keeps the login on."""
    has_daily_backups: bool
    aside: Path | None = None
    """Where the workspace before went, if there was one."""
    can_go_back: bool = False
    faults: list[str] = field(default_factory=list)


def restore(
    home: Path, user: User, backup: Path, replace: bool = False, progress: Progress = unwatched
) -> Restored:
    """Nothing is replaced until the backup's database is known to be whole."""
    require(user, Right.ADMINISTER)
    is_occupied = restoring.is_occupied(home)
    if is_occupied and not replace:
        raise UserError(
            f"{home} holds a workspace. Stop the dashboard and add --replace to set it aside, or"
            " add --only-damaged to mend it."
        )
    with sources.opened(backup) as source, restoring.alone_in(home):
        present = catching_up.present_in(home)
        if present.is_open_elsewhere:
            raise UserError(restoring.IN_USE)
        with restoring.unpacked(source, home) as draft, draft.writing():
            restored = _catch_up(draft, user, present, [*present.removals, *source.removals])
            digests = originals.digests_in_use(draft)
        lost = restoring.bring_originals(source, home, digests, progress)
        restored.aside = restoring.swap_in(home, digests, is_occupied)
        restored.can_go_back = present.is_readable
    with Workspace(home) as workspace:
        removals.mirror(workspace)
        erasure.finish(workspace)
        restored.faults = verifying.damage_in_words(workspace, lost) + erasure.worries(workspace)
    return restored


def _catch_up(draft: Workspace, user: User, present: Present, known: Sequence[Removal]) -> Restored:
    made = _when_made(draft)
    present = catching_up.as_far_as_related(present, draft)
    had_accounts = accounts.exist(draft)
    removed = catching_up.keep_accounts(draft, present, known)
    is_locked = had_accounts and not accounts.exist(draft)
    if is_locked:
        accounts.add(draft, user, LOCKED_ACCOUNT, Role.ADMIN, secrets.token_urlsafe())
    catching_up.keep_the_rest(draft, present, known)
    erased = erase_again(draft, known)
    if erased.patients:
        log(draft, user, Action.ERASED, f"{erased.patients} again, whom a backup still held")
    # Also those that only the backup lists, since what is set aside may hold them.
    if removals.listed(draft):
        erasure.mark_pending(draft)
    log(draft, user, Action.RESTORED, f"a backup of {made:%Y-%m-%d %H:%M}" if made else "a backup")
    return Restored(
        made,
        erased,
        removed,
        knew_removals=present.is_the_labs,
        has_old_accounts=had_accounts and not (present.users or is_locked),
        is_locked=is_locked,
        has_daily_backups=backups.daily_folder(draft) is not None,
    )


def mend(
    workspace: Workspace, user: User, backup: Path, progress: Progress = unwatched
) -> list[str]:
    """The record stays as it is. Returns what is still damaged, in words."""
    require(user, Right.ADMINISTER)
    if verification.database_faults(workspace):
        raise DamagedDatabaseError(workspace.path / DATABASE)
    with sources.opened(backup) as source, snapshots.lock(workspace), originals.lock(workspace):
        digests = originals.digests_in_use(workspace)
        damaged = verification.damaged_originals(workspace, digests, progress)
        lost = restoring.bring_originals(source, workspace.path, damaged, progress)
        cache.forget(workspace, damaged - lost)
        if names := list(verification.damaged_models(workspace)):
            try:
                with restoring.unpacked(source, workspace.path) as copy:
                    _mend_models(workspace, copy, names)
            finally:
                snapshots.clear_scratch(workspace.path)
        log(workspace, user, Action.RESTORED, "damaged files, from a backup")
    return verifying.damage_in_words(workspace, lost)


def _mend_models(workspace: Workspace, copy: Workspace, names: Sequence[str]) -> None:
    whole = set(bundles.names(copy)).difference(verification.damaged_models(copy))
    for name in whole.intersection(names):
        shutil.rmtree(workspace.path / MODELS / name, ignore_errors=True)
        restoring.move_contents(copy.path / MODELS / name, workspace.path / MODELS / name)


def _when_made(draft: Workspace) -> datetime | None:
    """One of format 1 tells only when it last changed."""
    stamp = preferences.get(draft, Preference.BACKED_UP_AT)
    preferences.put(draft, Preference.BACKED_UP_AT, None)
    return local(stamp) if stamp else trail.last_time(draft)
