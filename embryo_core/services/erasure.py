"""Remove a patient for good."""

from embryo_core.records.cohort import Cohort
from embryo_core.records.roles import Right, User
from embryo_core.services import cohorts
from embryo_core.services.access import Action, log, require
from embryo_core.storage import originals, watched_files
from embryo_core.storage.cohorts import emptied
from embryo_core.storage.erasing import delete_with_patient
from embryo_core.storage.sweeping import sweep
from embryo_core.storage.workspace import Workspace


def search(workspace: Workspace, user: User, text: str) -> list[Cohort]:
    """Like any search, but it also finds a patient who is left with no embryo."""
    require(user, Right.ADMINISTER)
    return cohorts.search(workspace, user, text) + emptied(workspace, text.strip())


def erase(workspace: Workspace, user: User, cohort_number: int) -> None:
    """Remove the cohort's patient with all of their cycles, or the cohort if it has no patient."""
    require(user, Right.ADMINISTER)
    with watched_files.lock(workspace), originals.lock(workspace):
        with workspace.writing():
            cohort = cohorts.find(workspace, user, cohort_number)
            delete_with_patient(workspace, cohort)
            subject = f"patient {cohort.patient}" if cohort.patient else f"cohort {cohort.id}"
            log(workspace, user, Action.ERASED, subject)
        sweep(workspace)
    workspace.empty_log()
