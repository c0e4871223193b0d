"""What one of a patient's screens or print-outs is about: a cohort, or all her frozen embryos."""

from dataclasses import dataclass

from embryo_core.records.cohort import Cohort
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import User
from embryo_core.services import cohorts
from embryo_core.storage.workspace import Workspace


@dataclass(frozen=True)
class View:
    cohort: Cohort
    """The one that was opened."""
    across_cycles: bool
    cohorts: list[Cohort]
    """Those on show."""
    embryos: list[Embryo]

    @property
    def key(self) -> str:
        """No other view has it, so what is typed under it reaches no other."""
        return f"{self.cohort.id}-frozen" if self.across_cycles else str(self.cohort.id)


def view_of(workspace: Workspace, user: User, number: int, across_cycles: bool = False) -> View:
    """The cohort with that row number, as the record is now."""
    with workspace.reading():
        cohort = cohorts.find(workspace, user, number)
        if not across_cycles:
            return View(cohort, False, [cohort], cohorts.embryos_of(workspace, user, cohort))
        hers = cohorts.of_patient(workspace, user, cohort)
        return View(cohort, True, hers, cohorts.frozen_embryos(workspace, user, cohort))
