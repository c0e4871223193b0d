"""The decisions that still stand, and were made with their ranking in view."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby

from embryo_core.common.progress import Progress
from embryo_core.records.decision import Decision
from embryo_core.records.words import Fate
from embryo_core.storage import decisions, embryos, in_use
from embryo_core.storage.in_use import Decided
from embryo_core.storage.workspace import Workspace

EMBRYOS_AT_ONCE = 500
# One that is dated longer before its cohort's upload was written down in hindsight.
USUAL_DELAY = timedelta(days=7)


def by_owner(workspace: Workspace, progress: Progress) -> Iterator[list[Decision]]:
    """Each patient's, oldest first."""
    decided = in_use.decided(workspace)
    done = 0
    for lot in _whole_owners(decided):
        progress("Reading decisions", done, len(decided))
        read = embryos.by_ids(workspace, lot, time_lapses=False)
        standing = defaultdict(list)
        for decision in reversed(decisions.on_embryos(workspace, read)):
            about = lot[decision.embryo.id or 0]
            if _stands(decision, about):
                standing[about.owner].append(decision)
        yield from standing.values()
        done += len(lot)


def day_of(decision: Decision) -> date:
    """For a transfer, the date that it has now, which may have been corrected."""
    transfer = decision.embryo.transfer
    if decision.fate is Fate.TRANSFERRED and transfer and transfer.date:
        return date.fromisoformat(transfer.date)
    return decision.done_on


def _stands(decision: Decision, about: Decided) -> bool:
    if decision.withdrawn or (decision.fate is Fate.TRANSFERRED and not decision.embryo.transfer):
        return False
    # An embryo that was in the wrong cohort was ranked among strangers.
    was_misplaced = about.moved_by > decision.act
    return not was_misplaced and day_of(decision) >= about.uploaded - USUAL_DELAY


def _whole_owners(decided: list[Decided]) -> Iterator[dict[int, Decided]]:
    lot: dict[int, Decided] = {}
    for _, hers in groupby(decided, key=lambda each: each.owner):
        lot |= {each.embryo: each for each in hers}
        if len(lot) >= EMBRYOS_AT_ONCE:
            yield lot
            lot = {}
    if lot:
        yield lot
