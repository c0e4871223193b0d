"""What a restore must not undo: removed users, today's passwords and roles, and daily backups."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from embryo_core.common.failures import is_damage
from embryo_core.storage import accounts, preferences, removals, trail, watched_files
from embryo_core.storage.accounts import Credentials
from embryo_core.storage.backups.restoring import BEING_SET_ASIDE
from embryo_core.storage.home import DATABASE
from embryo_core.storage.preferences import Preference
from embryo_core.storage.removals import Removal, Removed
from embryo_core.storage.watched_files import Marked
from embryo_core.storage.workspace import Workspace

KEPT_PREFERENCES = (
    Preference.DAILY_BACKUPS,
    Preference.LAST_BACKUP,
    Preference.UNFINISHED_BACKUP,
    Preference.ERASURE_PENDING,
)


@dataclass
class Present:
    """Of the workspace that is about to be replaced."""

    removals: list[Removal]
    is_the_labs: bool
    """Whether it has held embryos, and so was not merely made by starting the dashboard."""
    is_readable: bool = False
    is_open_elsewhere: bool = False
    users: list[Credentials] = field(default_factory=list)
    erased_contents: set[str] = field(default_factory=set)
    preferences: dict[Preference, Any] = field(default_factory=dict)
    origin: str = ""


def present_in(home: Path) -> Present:
    """As much as can still be read."""
    mirrored = removals.mirrored(home)
    unread = Present(mirrored or [], is_the_labs=mirrored is not None)
    # A restore that was killed may have moved the database already.
    folder = home if (home / DATABASE).exists() else home / BEING_SET_ASIDE
    if not (folder / DATABASE).exists():
        return unread
    try:
        with Workspace(folder) as workspace:
            present = _read(workspace, unread.removals)
    except Exception as error:
        if not is_damage(error):
            raise
        return unread
    # The last to close the database deletes its log.
    present.is_open_elsewhere = (folder / f"{DATABASE}-wal").exists()
    return present


def _read(workspace: Workspace, mirrored: list[Removal]) -> Present:
    return Present(
        [*mirrored, *removals.listed(workspace)],
        is_the_labs=bool(workspace.value("SELECT 1 FROM acts LIMIT 1")),
        is_readable=True,
        users=accounts.all_credentials(workspace),
        erased_contents=watched_files.marks(workspace, Marked.ERASED_CONTENT),
        preferences={name: preferences.get(workspace, name) for name in KEPT_PREFERENCES},
        origin=trail.origin(workspace),
    )


def as_far_as_related(present: Present, restored: Workspace) -> Present:
    """Another workspace's backup gets neither the lab's accounts nor its folder of backups."""
    origins = {present.origin, trail.origin(restored)} - {""}
    if present.is_the_labs and len(origins) > 1:
        return replace(present, users=[], preferences={})
    return present


def keep_accounts(restored: Workspace, present: Present, known: Sequence[Removal]) -> list[str]:
    """Each as it was last set: the present workspace may itself come from an older backup.

    Returns the names of those who were removed and that one side still had.
    """
    theirs, listed = accounts.all_credentials(restored), removals.listed(restored)
    removed_since = {each.mark for each in _users_removed(known, but=listed)}
    candidates = [each for each in theirs if each.user.name not in removed_since]
    news = _users_removed([*known, *listed], but=present.removals)
    for today in present.users:
        if not any(each.mark == today.user.name and each.at > today.changed for each in news):
            candidates.append(today)
    by_age = sorted(candidates, key=lambda each: each.changed)
    kept = {each.user.name.casefold(): each for each in by_age}
    restored.db.execute("DELETE FROM users")
    for credentials in kept.values():
        accounts.put_credentials(restored, credentials)
    names = {each.user.name for each in [*theirs, *present.users]}
    return sorted(name for name in names if name.casefold() not in kept)


def _users_removed(known: Sequence[Removal], but: Sequence[Removal]) -> list[Removal]:
    return [each for each in set(known).difference(but) if each.kind == Removed.USER]


def keep_the_rest(restored: Workspace, present: Present, known: Sequence[Removal]) -> None:
    removals.add(restored, known)
    watched_files.add_marks(restored, Marked.ERASED_CONTENT, present.erased_contents)
    if present.is_readable or not present.is_the_labs:
        # A copy that is restored as a trial must not write to the lab's own backups.
        preferences.put(restored, Preference.DAILY_BACKUPS, None)
    for name, value in present.preferences.items():
        if value:
            preferences.put(restored, name, value)
