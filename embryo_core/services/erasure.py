"""Remove a patient for good."""

from pathlib import Path

from filelock import Timeout

from embryo_core.common.failures import explain, is_unexpected
from embryo_core.records.cohort import Cohort
from embryo_core.records.roles import Right, User
from embryo_core.services import cohorts
from embryo_core.services.access import Action, log, require
from embryo_core.storage import originals, preferences, removals, watched_files
from embryo_core.storage.backups import snapshots
from embryo_core.storage.cohorts import emptied
from embryo_core.storage.erasing import delete_with_patient, removals_of
from embryo_core.storage.erasing_again import erase_again, removals_in
from embryo_core.storage.home import REPLACED
from embryo_core.storage.preferences import Preference
from embryo_core.storage.sweeping import sweep
from embryo_core.storage.workspace import Workspace

UNDER_WAY = "It was interrupted, or is under way."


def search(workspace: Workspace, user: User, text: str) -> list[Cohort]:
    """Like any search, but it also finds a patient who is left with no embryo."""
    require(user, Right.ADMINISTER)
    return cohorts.search(workspace, user, text) + emptied(workspace, text.strip())


def erase(workspace: Workspace, user: User, cohort_number: int) -> str:
    """Remove the cohort's patient with all of their cycles, or the cohort if it has no patient.

    Returns what `finish` does.
    """
    require(user, Right.ADMINISTER)
    with watched_files.lock(workspace), originals.lock(workspace), workspace.writing():
        cohort = cohorts.find(workspace, user, cohort_number)
        removals.add(workspace, removals_of(workspace, cohort))
        delete_with_patient(workspace, cohort)
        _note_in_replaced(workspace, cohort.key.patient_id)
        subject = f"patient {cohort.patient}" if cohort.patient else f"cohort {cohort.id}"
        log(workspace, user, Action.ERASED, subject)
        mark_pending(workspace)
    return finish(workspace)


def mark_pending(workspace: Workspace, why: str = UNDER_WAY) -> None:
    preferences.put(workspace, Preference.ERASURE_PENDING, why)


def pending(workspace: Workspace) -> str:
    """Why some of an erased patient may still be on the disk. It is empty if none is."""
    return str(preferences.get(workspace, Preference.ERASURE_PENDING, ""))


def worries(workspace: Workspace) -> list[str]:
    """A sentence, if an erasure is pending."""
    why = pending(workspace)
    return [f"An erasure is not finished, and will be tried again. {why}"] if why else []


def finish(workspace: Workspace) -> str:
    """Clear away what an erasure has left, if one is pending. Returns `pending`."""
    if not pending(workspace):
        return ""
    # Held until the end, so that another erasure is not taken for finished with this one.
    with originals.lock(workspace):
        try:
            removals.mirror(workspace)
            why = _clear_traces(workspace) or _clear_replaced(workspace)
        except Exception as error:
            if is_unexpected(error):
                raise
            why = explain(error)
        mark_pending(workspace, why)
    return why


def _clear_traces(workspace: Workspace) -> str:
    """Returns what stood in the way."""
    stuck = sweep(workspace)
    is_log_empty = workspace.rewrite()
    try:
        with snapshots.lock(workspace, wait=False):
            snapshots.clear_unfinished(workspace)
    except Timeout:
        return "A backup is running."
    if stuck:
        return "A picture or video could not be deleted. Another program may have it open."
    return "" if is_log_empty else "Another program, or long work, is reading the database."


def _replaced(workspace: Workspace) -> list[Path]:
    """Those that a restore has set aside are still inside the workspace."""
    return sorted((workspace.path / REPLACED).glob("*/"))


def _note_in_replaced(workspace: Workspace, patient_id: str) -> None:
    for folder in _replaced(workspace):
        try:
            with Workspace(folder) as replaced:
                removals.add(workspace, removals_in(replaced, workspace, patient_id))
        except Exception as error:
            # One that cannot be opened keeps the erasure pending.
            if is_unexpected(error):
                raise


def _clear_replaced(workspace: Workspace) -> str:
    for folder in _replaced(workspace):
        if why := _clear_one_replaced(folder, removals.listed(workspace)):
            return f"{folder} was set aside by a restore, and may hold her. Delete it. {why}"
    return ""


def _clear_one_replaced(folder: Path, known: list[removals.Removal]) -> str:
    try:
        with Workspace(folder) as replaced:
            with replaced.writing():
                erase_again(replaced, known)
            return _clear_traces(replaced)
    except Exception as error:
        if is_unexpected(error):
            raise
        return "It cannot be opened."
