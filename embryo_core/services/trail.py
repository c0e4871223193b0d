"""Look through the audit trail, and save it."""

from collections.abc import Iterator
from typing import NamedTuple

from embryo_core.records.cohort import Cohort
from embryo_core.records.roles import Right, User
from embryo_core.services.access import Action, log, require
from embryo_core.storage import patient_rows, trail, trail_details
from embryo_core.storage.patient_rows import PatientRows
from embryo_core.storage.trail import About, Wanted
from embryo_core.storage.trail_details import DetailedEntry
from embryo_core.storage.workspace import Workspace

ENTRIES_A_PAGE = 50
# On a page. A saved trail has them all.
MOST_ROWS_OF_AN_ACT = 60
ENTRIES_AT_A_TIME = 2000


class Page(NamedTuple):
    entries: list[DetailedEntry]
    has_older: bool


def users(workspace: Workspace, user: User) -> list[str]:
    """All who have an entry, also those whose account is gone."""
    _require_rights(user)
    return trail.users(workspace)


def rows_of_patient(workspace: Workspace, user: User, cohort: Cohort) -> PatientRows:
    """For `Wanted.patient`."""
    _require_rights(user)
    with workspace.reading():
        return patient_rows.of_cohort(workspace, cohort)


def page(workspace: Workspace, user: User, wanted: Wanted, before: int | None = None) -> Page:
    """The newest entries, or those that come before the one with that number."""
    _require_rights(user)
    with workspace.reading():
        span = trail.span_of(workspace, wanted)
        if before:
            span = span._replace(last=before - 1)
        found = trail.entries(workspace, wanted, ENTRIES_A_PAGE + 1, span)
        shown = trail_details.detailed(
            workspace, found[:ENTRIES_A_PAGE], wanted.patient, MOST_ROWS_OF_AN_ACT
        )
    return Page(shown, has_older=len(found) > len(shown))


def export(workspace: Workspace, user: User, wanted: Wanted) -> Iterator[DetailedEntry]:
    """Every wanted entry with all that it changed, newest first. It goes on the trail."""
    _require_rights(user)
    subject = "the audit trail" if wanted == Wanted() else "a part of the audit trail"
    about = About(cycle=min(wanted.patient.cycles, default=None) if wanted.patient else None)
    log(workspace, user, Action.EXPORTED, subject, about)
    return _all_of(workspace, wanted)


def _all_of(workspace: Workspace, wanted: Wanted) -> Iterator[DetailedEntry]:
    """A few at a time, so that no long read holds up an erasure."""
    span = trail.span_of(workspace, wanted)
    while found := trail.entries(workspace, wanted, ENTRIES_AT_A_TIME, span):
        with workspace.reading():
            detailed = trail_details.detailed(workspace, found, wanted.patient)
        yield from detailed
        span = span._replace(last=found[-1].number - 1)


def _require_rights(user: User) -> None:
    require(user, Right.ADMINISTER)
    require(user, Right.SEE_PATIENTS)
