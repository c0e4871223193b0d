"""Find stored cohorts and their embryos."""

from embryo_core.common.errors import UserError
from embryo_core.records.cohort import Cohort
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import Right, User
from embryo_core.services.access import Action, log, require
from embryo_core.storage import cohorts, embryos
from embryo_core.storage.trail import About
from embryo_core.storage.workspace import Workspace


def search(workspace: Workspace, user: User, text: str = "", limit: int = 12) -> list[Cohort]:
    """The first few that are `matching`."""
    require(user, Right.SEE_PATIENTS)
    text = text.strip()
    if not text:
        return cohorts.latest(workspace, limit)
    return cohorts.by_ids(workspace, cohorts.matching(workspace, text)[:limit])


def matching(workspace: Workspace, user: User, text: str) -> list[int]:
    """The row numbers of all with the text in a name or an id. Exact ids come first."""
    require(user, Right.SEE_PATIENTS)
    return cohorts.matching(workspace, text.strip())


def find(workspace: Workspace, user: User, number: int) -> Cohort:
    require(user, Right.SEE_PATIENTS)
    cohort = cohorts.by_id(workspace, number)
    if cohort is None:
        raise UserError("That cohort is no longer here.")
    return cohort


def has_embryos(workspace: Workspace, user: User, number: int) -> bool:
    require(user, Right.SEE_PATIENTS)
    cohort = cohorts.by_id(workspace, number)
    return cohort is not None and cohort.size > 0


def with_time_lapses(workspace: Workspace, user: User, limit: int = 6) -> list[Cohort]:
    require(user, Right.SEE_PATIENTS)
    return cohorts.with_time_lapses(workspace, limit)


def of_patient(workspace: Workspace, user: User, cohort: Cohort) -> list[Cohort]:
    """All of the cohort's patient's, or the cohort alone if it has no patient."""
    require(user, Right.SEE_PATIENTS)
    return cohorts.of_patient(workspace, cohort.patient) or [cohort]


def embryos_of(workspace: Workspace, user: User, cohort: Cohort) -> list[Embryo]:
    require(user, Right.SEE_PATIENTS)
    return embryos.of_cohort(workspace, cohort.id)


def frozen_embryos(workspace: Workspace, user: User, cohort: Cohort) -> list[Embryo]:
    """Those of the cohort's patient, from every cycle, with those that have been thawed."""
    require(user, Right.SEE_PATIENTS)
    return embryos.frozen_of_patient(workspace, cohort.patient)


def note_export(
    workspace: Workspace, user: User, cohort: Cohort, file_name: str, embryo: int | None = None
) -> None:
    """Put on the trail that a file of the cohort, or of one of its embryos, was saved."""
    require(user, Right.SEE_PATIENTS)
    about = About(cycle=cohort.id, embryo=embryo)
    log(workspace, user, Action.EXPORTED, f"cohort {cohort.id}: {file_name}", about)
