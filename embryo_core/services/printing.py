"""Read all that a report or a sheet says, at the moment that it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from embryo_core.common.errors import UserError
from embryo_core.records.decision import Decision
from embryo_core.records.roles import User
from embryo_core.records.transfer import Transfer
from embryo_core.records.words import Fate
from embryo_core.scoring.results import Result
from embryo_core.services import cohorts, comparing, decisions, demo_workspace, ranking, registry
from embryo_core.services.comparing import View
from embryo_core.services.letterhead import Letterhead, letterhead_of
from embryo_core.storage.workspace import Workspace


@dataclass(frozen=True)
class Printout:
    view: View
    results: list[Result]
    """In the order of the ranking."""
    decisions: list[Decision]
    """Newest first, with those that were withdrawn."""
    letterhead: Letterhead
    is_simulated: bool
    user: str
    at: datetime

    @property
    def transfers(self) -> list[tuple[Transfer, list[Result]]]:
        """Each with those of its embryos that are on show. The latest is first, undated last."""
        by_id: dict[int | None, tuple[Transfer, list[Result]]] = {}
        for result in self.results:
            if transfer := result.embryo.transfer:
                by_id.setdefault(transfer.id, (transfer, []))[1].append(result)
        return sorted(
            by_id.values(), key=lambda pair: (pair[0].date or "", pair[0].id or 0), reverse=True
        )

    @property
    def frozen(self) -> list[Result]:
        return [result for result in self.results if result.embryo.fate is Fate.FROZEN]

    @property
    def others(self) -> list[Result]:
        """Those that are in no transfer, and not frozen."""
        left = [result for result in self.results if result.embryo.transfer is None]
        return [result for result in left if result.embryo.fate is not Fate.FROZEN]


def export(
    workspace: Workspace, user: User, shown: View, file_name: str, make: Callable[[Printout], bytes]
) -> bytes:
    """The file that `make` makes of the view as the record is now. It goes on the trail."""
    printout = read_again(workspace, user, shown)
    file = make(printout)
    cohorts.note_export(workspace, user, printout.view.cohort, file_name)
    return file


def read_again(workspace: Workspace, user: User, shown: View) -> Printout:
    """What was `shown`, read and ranked anew. It writes no record."""
    with workspace.reading():
        view = comparing.view_of(workspace, user, shown.cohort.id, shown.across_cycles)
        history = decisions.history(workspace, user, view.embryos)
    if not view.embryos:
        raise UserError("Those embryos are no longer here.")
    models = registry.active_models(workspace)
    return Printout(
        view,
        ranking.rank(workspace, user, models, view.embryos, across_cycles=view.across_cycles),
        history,
        letterhead_of(workspace),
        demo_workspace.is_demo(workspace),
        user.name,
        datetime.now().astimezone(),
    )
