"""What a restore must not undo: removed users, today's passwords and roles, and daily backups."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from embryo_core.common.failures import is_damage
from embryo_core.storage import accounts, preferences, removals, watched_files
from embryo_core.storage.accounts import Credentials
from embryo_core.storage.backups.restoring import BEING_SET_ASIDE
from embryo_core.storage.home import DATABASE
from embryo_core.storage.preferences import Preference
from embryo_core.storage.removals import Removal, Removed
from embryo_core.storage.watched_files import Marked
from embryo_core.storage.workspace import Workspace

ERASED_MARKS = (Marked.ERASED, Marked.ERASED_CONTENT)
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
    erased_marks: dict[Marked, set[str]] = field(default_factory=dict)
    preferences: dict[Preference, Any] = field(default_factory=dict)
    origin: str | None = None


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
        erased_marks={kind: watched_files.marks(workspace, kind) for kind in ERASED_MARKS},
        preferences={name: preferences.get(workspace, name) for name in KEPT_PREFERENCES},
        origin=preferences.get(workspace, Preference.ORIGIN),
    )


def keep_accounts(restored: Workspace, present: Present, known: Sequence[Removal]) -> list[str]:
    """Returns the names of the backup's users who have been removed since."""
    since = set(known).difference(removals.listed(restored))
    names = {removal.mark for removal in since if removal.kind == Removed.USER}
    names |= {each.user.name for each in present.users}
    before = restored.column("SELECT name FROM users")
    restored.db.executemany("DELETE FROM users WHERE name = ?", [(name,) for name in names])
    for user, password_hash in present.users:
        accounts.add_user(restored, user, password_hash)
    after = {user.name.casefold() for user in accounts.users(restored)}
    return sorted(name for name in before if name.casefold() not in after)


def keep_the_rest(restored: Workspace, present: Present, known: Sequence[Removal]) -> None:
    removals.add(restored, known)
    for kind, marks in present.erased_marks.items():
        watched_files.add_marks(restored, kind, marks)
    if not preferences.get(restored, Preference.ORIGIN):
        preferences.put(restored, Preference.ORIGIN, present.origin)
    if present.is_readable or not present.is_the_labs:
        # A copy that is restored as a trial must not write to the lab's own backups.
        preferences.put(restored, Preference.DAILY_BACKUPS, None)
    for name, value in present.preferences.items():
        if value:
            preferences.put(restored, name, value)
