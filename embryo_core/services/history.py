"""What has been done to the record, and undoing it. A withdrawn decision is an undone one."""

from collections.abc import Sequence

from embryo_core.common.errors import UserError
from embryo_core.records import fates
from embryo_core.records.acts import RIGHTS, Act, Kind
from embryo_core.records.cohort import Cohort
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import Right, User
from embryo_core.records.words import Fate
from embryo_core.services.access import Action, log, require
from embryo_core.storage import (
    dependents,
    embryos,
    history,
    originals,
    record_writer,
    scopes,
    undoing,
)
from embryo_core.storage.record_reader import read_whole
from embryo_core.storage.sweeping import sweep
from embryo_core.storage.trail import About
from embryo_core.storage.workspace import Workspace

MOST_DOUBTS = 1_000_000


def of_cohorts(workspace: Workspace, user: User, cohorts: Sequence[Cohort]) -> list[Act]:
    """Newest first."""
    require(user, Right.SEE_PATIENTS)
    with workspace.reading():
        return history.of_cohorts(workspace, cohorts)


def recent(workspace: Workspace, user: User, kind: Kind, limit: int = 10) -> list[Act]:
    """Those of a kind that have not been undone, newest first."""
    require(user, RIGHTS[kind])
    return history.recent(workspace, [kind], limit)


def in_doubt(workspace: Workspace, user: User, limit: int = MOST_DOUBTS) -> list[Embryo]:
    """The latest embryos whose record has a doubt that nobody has settled."""
    require(user, Right.SEE_PATIENTS)
    return embryos.in_doubt(workspace, limit)


def count_in_doubt(workspace: Workspace) -> int:
    return embryos.count_in_doubt(workspace)


def undo(workspace: Workspace, user: User, number: int) -> list[int]:
    """Put back what an act changed. It is refused while a later one builds on it.

    Returns the row numbers of the cohorts that it changed, and that have embryos.
    """
    act = _undoable(workspace, number)
    require(user, RIGHTS[act.kind])
    if act.kind is not Kind.IMPORT:
        return _undo(workspace, user, number)
    with originals.lock(workspace):
        cohorts = _undo(workspace, user, number)
        sweep(workspace)
    return cohorts


def _undoable(workspace: Workspace, number: int) -> Act:
    act = history.by_id(workspace, number)
    if act and act.undone_by:
        raise UserError("That has already been undone.")
    if act is None or not act.may_be_undone:
        raise UserError("That cannot be undone.")
    return act


def _undo(workspace: Workspace, user: User, number: int) -> list[int]:
    with workspace.writing():
        act = _undoable(workspace, number)
        if later := history.by_id(workspace, dependents.latest(workspace, number) or 0):
            raise UserError(
                f"The {later.kind.noun} by {later.user} on {later.at:%d %b %Y at %H:%M} builds on"
                " this, so nothing was undone. Undo that first."
            )
        undo_act = history.begin(workspace, Kind.UNDO, user.name, undoes=number)
        cohorts = undoing.cohorts_of(workspace, number)
        undoing.put_back(workspace, number, undo_act)
        undoing.take_out_added(workspace, number)
        _put_back_fates(workspace, number, undo_act, cohorts)
        undoing.take_out_unused(workspace)
        undoing.mark_cohorts_changed(workspace, cohorts, undo_act)
        log(workspace, user, Action.UNDID, f"{act.kind} {number}", About(act=undo_act))
        return undoing.with_embryos(workspace, cohorts)


def _put_back_fates(workspace: Workspace, number: int, undo_act: int, cohorts: list[int]) -> None:
    former = undoing.former_standings(workspace, number)
    transfers = {int(each.fields.get("transfer") or 0) for each in former}
    reading = read_whole(workspace, scopes.of_ids(workspace, cohorts), transfers)
    for embryo, fields in former:
        entry = reading.embryos[embryo]
        fate = fields.get("fate", entry.fate)
        transfer = entry.transfer
        if "transfer" in fields:
            transfer = reading.transfers.get(int(fields["transfer"] or 0))
        fates.move(entry, Fate(str(fate)) if fate else None, transfer, correcting=True)
    reading.record.check()
    record_writer.write(workspace, record_writer.changes_in(reading), undo_act)
