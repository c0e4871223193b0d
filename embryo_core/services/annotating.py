"""Take what people say of a time-lapse: their marks, and its clock."""

from collections.abc import Sequence

from embryo_core.common.errors import UserError
from embryo_core.intake.media.clocks import Clock
from embryo_core.records.acts import Kind
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import FACT_OF_EVENT
from embryo_core.records.marks import Mark, check_clock, marked
from embryo_core.records.record import StoredEmbryo
from embryo_core.records.roles import Right, User
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.services import time_lapses
from embryo_core.services.access import require
from embryo_core.services.changing import changing
from embryo_core.services.editing import set_findings
from embryo_core.storage import embryos as stored_embryos
from embryo_core.storage.marks import fact_before
from embryo_core.storage.workspace import Workspace


def with_known_events(workspace: Workspace, user: User, embryo_id: int) -> Embryo | None:
    """A stored embryo, with the events that have been detected so far."""
    require(user, Right.SEE_PATIENTS)
    found = stored_embryos.by_ids(workspace, [embryo_id])
    time_lapses.add_known_events(workspace, found)
    return next(iter(found), None)


def save_mark(workspace: Workspace, user: User, embryo: Embryo, mark: Mark) -> Embryo:
    """Returns the embryo as this mark left it, so that the next one notices anyone else's change.

    Withdrawing a number or a sign brings back the one that it replaced, such as a sheet's 3PN.
    """
    with workspace.writing():
        if mark.is_withdrawn and mark.name in FACT_OF_EVENT:
            before = fact_before(workspace, embryo, mark.name, FACT_OF_EVENT[mark.name])
            mark = mark._replace(restores=before)
        annotate(workspace, user, embryo, [mark])
        (saved,) = stored_embryos.by_ids(workspace, [embryo.id])
    time_lapses.add_known_events(workspace, [saved])
    return saved


def annotate(workspace: Workspace, user: User, embryo: Embryo, marks: Sequence[Mark]) -> None:
    """Set events as a person saw them, all or none. A number or a sign also sets its fact."""
    require(user, Right.IMPORT)
    with_fact = [mark for mark in marks if mark.name in FACT_OF_EVENT]
    kind = Kind.EDIT if with_fact else Kind.PICTURE
    with changing(workspace, user, kind, [embryo]) as change:
        entry = change.entry(embryo)
        entry.time_lapse = marked(_stored_recording(entry), marks, embryo)
        typed = {FACT_OF_EVENT[mark.name]: mark.value for mark in with_fact}
        set_findings(entry, {name: "" if v is None else str(v) for name, v in typed.items()})
        change.subject = f"embryo {embryo.id}: {', '.join(mark.name for mark in marks)}"


def set_clock_of(workspace: Workspace, user: User, embryos: Sequence[Embryo], clock: Clock) -> None:
    """Give a clock, or correct one. Marks stay on their frames, and other events are found anew."""
    with changing(workspace, user, Kind.PICTURE, embryos) as change:
        for embryo in embryos:
            entry = change.entry(embryo)
            entry.time_lapse = _stored_recording(entry).copy()
            clock.give_to([entry.time_lapse])
            check_clock(entry.time_lapse)
            entry.time_lapse.analysed = False
        change.subject = "; ".join(f"embryo {embryo.id}: clock" for embryo in embryos)


def _stored_recording(entry: StoredEmbryo) -> TimeLapse:
    """The caller's own has detected events, which must not become record."""
    if entry.time_lapse is None:
        raise UserError("This embryo has no time-lapse.")
    return entry.time_lapse
