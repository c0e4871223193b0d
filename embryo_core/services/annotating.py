"""Mark an embryo's time-lapse one event after another, as the player does."""

from embryo_core.records.embryo import Embryo
from embryo_core.records.marks import FACT_OF_EVENT, Mark
from embryo_core.records.roles import Right, User
from embryo_core.services import time_lapses
from embryo_core.services.access import require
from embryo_core.storage import embryos, marks
from embryo_core.storage.workspace import Workspace


def with_known_events(workspace: Workspace, user: User, embryo_id: int) -> Embryo | None:
    """A stored embryo, with the events that have been detected so far."""
    require(user, Right.SEE_PATIENTS)
    found = embryos.by_ids(workspace, [embryo_id])
    time_lapses.add_known_events(workspace, found)
    return next(iter(found), None)


def save_mark(workspace: Workspace, user: User, embryo: Embryo, mark: Mark) -> Embryo:
    """Returns the embryo as this mark left it, so that the next one notices anyone else's change.

    Withdrawing a number or a sign brings back the one that it replaced, such as a sheet's 3PN.
    """
    with workspace.writing():
        if mark.is_withdrawn and mark.name in FACT_OF_EVENT:
            before = marks.fact_before(workspace, embryo, mark.name, FACT_OF_EVENT[mark.name])
            mark = mark._replace(restores=before)
        time_lapses.annotate(workspace, user, embryo, [mark])
        (saved,) = embryos.by_ids(workspace, [embryo.id])
    time_lapses.add_known_events(workspace, [saved])
    return saved
