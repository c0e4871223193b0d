"""Bring back a whole backup, or take from it only what is damaged."""

import shutil
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, unwatched
from embryo_core.records.roles import Right, User
from embryo_core.services import erasure, verifying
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
from embryo_core.storage.home import MODELS
from embryo_core.storage.preferences import Preference
from embryo_core.storage.removals import Removal
from embryo_core.storage.workspace import Workspace, local


class Restored(NamedTuple):
    made: datetime | None
    """When the backup was, as far as it tells."""
    aside: Path | None
    """Where the workspace before went, if there was one."""
    knew_removals: bool
    """Whether anything listed those who were erased or removed after the backup."""
    erased_again: int
    removed_again: list[str]
    faults: list[str]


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
        known = [*(present.removals or ()), *(source.removals or ())]
        with restoring.unpacked(source, home) as draft, draft.writing():
            made = _when_made(draft)
            removed = catching_up.keep_accounts(draft, present, known)
            erased = _erase_again(draft, user, known)
            catching_up.keep_the_rest(draft, present, known)
            log(
                draft,
                user,
                Action.RESTORED,
                f"a backup of {made:%Y-%m-%d %H:%M}" if made else "a backup",
            )
            digests = originals.digests_in_use(draft)
        lost = restoring.bring_originals(source, home, digests, progress)
        aside = restoring.swap_in(home, digests, is_occupied)
    with Workspace(home) as workspace:
        removals.mirror(workspace)
        faults = verifying.damage_in_words(workspace, lost)
        if why := erasure.finish(workspace):
            faults.append(f"An erasure is not finished. {why}")
    knew_removals = bool(known) or source.removals is not None or present.is_the_labs
    return Restored(made, aside, knew_removals, erased, removed, faults)


def mend(
    workspace: Workspace, user: User, backup: Path, progress: Progress = unwatched
) -> list[str]:
    """The record stays as it is. Returns what is still damaged, in words."""
    require(user, Right.ADMINISTER)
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


def _erase_again(draft: Workspace, user: User, known: Sequence[Removal]) -> int:
    erased = catching_up.erase_again(draft, known)
    if erased:
        log(draft, user, Action.ERASED, f"{erased} again, whom a backup still held")
        erasure.mark_pending(draft)
    return erased
