"""What a restore must not undo: erasures, removed users, and today's passwords and roles."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from embryo_core.common.failures import is_damage
from embryo_core.storage import cohorts, preferences, removals, watched_files
from embryo_core.storage.erasing import delete_with_patient
from embryo_core.storage.home import DATABASE
from embryo_core.storage.preferences import Preference
from embryo_core.storage.removals import COHORT_MARK, Removal, Removed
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

    removals: list[Removal] | None
    """None if nothing lists them."""
    users: list[tuple[Any, ...]] = field(default_factory=list)
    erased_marks: dict[Marked, set[str]] = field(default_factory=dict)
    preferences: dict[Preference, Any] = field(default_factory=dict)
    is_open_elsewhere: bool = False
    is_the_labs: bool = False
    """Whether it has held embryos, and so was not merely made by starting the dashboard."""


def present_in(home: Path) -> Present:
    """As much as can still be read."""
    present = Present(removals.mirrored(home))
    present.is_the_labs = present.removals is not None
    if not (home / DATABASE).exists():
        return present
    try:
        with Workspace(home) as workspace:
            present.removals = [*(present.removals or ()), *removals.listed(workspace)]
            present.is_the_labs = bool(workspace.value("SELECT 1 FROM acts LIMIT 1"))
            present.users = list(map(tuple, workspace.db.execute("SELECT * FROM users")))
            for kind in ERASED_MARKS:
                present.erased_marks[kind] = watched_files.marks(workspace, kind)
            for name in KEPT_PREFERENCES:
                present.preferences[name] = preferences.get(workspace, name)
    except Exception as error:
        if not is_damage(error):
            raise
        return present
    # The last to close the database deletes its log.
    present.is_open_elsewhere = (home / f"{DATABASE}-wal").exists()
    return present


def erase_again(workspace: Workspace, known: Sequence[Removal]) -> int:
    """Returns how many patients, or cohorts with none, were still there."""
    erased = 0
    query = f"SELECT id FROM cycles WHERE id = ? AND {COHORT_MARK} = ?"
    for removal in [each for each in known if each.kind == Removed.COHORT]:
        number = workspace.value(query, removal.mark.partition(" ")[0], removal.mark)
        if cohort := number and cohorts.by_id(workspace, number):
            # It may have been filed under somebody else then, by a mistake since put right.
            is_hers = cohort.patient in json.loads(removal.patients)
            delete_with_patient(workspace, cohort if is_hers else replace(cohort, patient=None))
            erased += 1
    return erased


def keep_accounts(restored: Workspace, present: Present, known: Sequence[Removal]) -> list[str]:
    """Returns the names of the backup's users who have been removed since."""
    since = set(known).difference(removals.listed(restored))
    names = {removal.mark for removal in since if removal.kind == Removed.USER}
    before = restored.column("SELECT name FROM users")
    restored.db.executemany("DELETE FROM users WHERE name = ?", [(name,) for name in names])
    restored.db.executemany("REPLACE INTO users VALUES (?, ?, ?)", present.users)
    return sorted(set(before).difference(restored.column("SELECT name FROM users")))


def keep_the_rest(restored: Workspace, present: Present, known: Sequence[Removal]) -> None:
    removals.add(restored, known)
    for kind, marks in present.erased_marks.items():
        watched_files.add_marks(restored, kind, marks)
    for name, value in present.preferences.items():
        if value:
            preferences.put(restored, name, value)
