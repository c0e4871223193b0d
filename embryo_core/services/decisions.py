"""Record what was done with an embryo, together with the ranking that was on the screen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from embryo_core.common.errors import OutdatedError, UserError
from embryo_core.records import fates, unread
from embryo_core.records.acts import RIGHTS, Kind
from embryo_core.records.decision import Confirmation, Decision, ShownRow
from embryo_core.records.embryo import Embryo
from embryo_core.records.record import StoredEmbryo
from embryo_core.records.roles import Right, User
from embryo_core.records.transfer import MOST_IN_A_TRANSFER, Transfer
from embryo_core.records.usual_number import UsualNumber, usual_number
from embryo_core.records.words import Fate
from embryo_core.scoring.results import Result
from embryo_core.services.access import require
from embryo_core.services.changing import changing
from embryo_core.storage import archives, decisions, scopes, taken_back
from embryo_core.storage.record_reader import read_whole
from embryo_core.storage.workspace import Workspace

# A later correction may give the embryo to another patient, whose record must not hold these.
NOT_KEPT = {"patient_id": "", "file": ""}
MOST_WITHOUT_REASON = 2


class Concerns(NamedTuple):
    """What a person should know before they confirm a decision."""

    needs_a_reason: str
    """Why it does. Empty if it does not."""
    transferred: int
    """How many embryos her transfer of that day would have."""
    usual: UsualNumber | None
    days_early: int
    """How long before its cohort was first uploaded it is dated."""


def concerns(
    workspace: Workspace, user: User, chosen: Sequence[Result], fate: Fate, done_on: date
) -> Concerns:
    """Of the decision that `decide` would record. It raises what that would."""
    require(user, RIGHTS[_kind(fate)])
    cohorts = [result.embryo.cohort or 0 for result in chosen]
    with workspace.reading():
        stored = read_whole(workspace, scopes.of_ids(workspace, cohorts)).embryos
    if any(result.embryo.id not in stored for result in chosen):
        raise OutdatedError
    entries = [stored[result.embryo.id or 0] for result in chosen]
    transfer = _checked_transfer(entries, fate, done_on)
    why = _why_a_reason_is_needed(chosen, fate, transfer)
    days_early = (min(entry.cycle.created.date() for entry in entries) - done_on).days
    if transfer is None:
        return Concerns(why, 0, None, days_early)
    earlier = [each for each in entries[0].cycle.owners_embryos if each.transfer is transfer]
    together = [entry.as_embryo() for entry in (*earlier, *entries)]
    return Concerns(why, transfer.embryo_count, usual_number(together), days_early)


def decide(
    workspace: Workspace,
    user: User,
    shown: Mapping[Result, ShownRow],
    chosen: Sequence[Result],
    fate: Fate,
    said: Confirmation,
) -> int:
    """Give the chosen embryos a fate. A patient's transferred on one day are one transfer.

    `shown` is each ranked embryo with its row. If any has changed since, nothing is recorded.
    Returns the act's number.
    """
    said = replace(said, note=said.note.strip(), witness=said.witness.strip())
    if said.witness.casefold() == user.name.casefold():
        raise UserError("The witness must be somebody else. Nothing was recorded.")
    with workspace.writing():
        with changing(workspace, user, _kind(fate), [result.embryo for result in shown]) as change:
            entries = [change.entry(result.embryo) for result in chosen]
            transfer = _checked_transfer(entries, fate, said.done_on, f"D{change.act}")
            if not said.note and (why := _why_a_reason_is_needed(chosen, fate, transfer)):
                raise UserError(f"{why} Give the reason. Nothing was recorded.")
            for entry in entries:
                fates.move(entry, fate, transfer)
                entry.findings.pop(unread.UNREAD["fate"], None)
            change.subject = "; ".join(f"embryo {entry.id}: {fate}" for entry in entries)
        for result in chosen:
            others = [other for other in shown if other is not result]
            rows = [shown[listed] | NOT_KEPT for listed in (result, *others)]
            decisions.add(workspace, change.act, result.embryo, fate, said, rows)
        archives.set_archived(workspace, archives.changed_by(workspace, change.act), False)
    return change.act


def clear_fate(workspace: Workspace, user: User, embryo: Embryo) -> None:
    """Take back one embryo's fate, wherever it came from. One that was frozen is so again."""
    with changing(workspace, user, _kind(embryo.fate), [embryo]) as change:
        entry = change.entry(embryo)
        transfer = entry.transfer
        if transfer and transfer.outcome.facts and transfer.members == 1:
            raise UserError("Its transfer has an outcome. Clear that under Outcomes first.")
        before = taken_back.former_values(workspace, embryo, "fate")
        was_thawed = transfer is not None and transfer.kind == "frozen"
        was_frozen = before[0] == Fate.FROZEN if before else was_thawed
        fates.take_back(entry, Fate.FROZEN if was_frozen else None)
        change.subject = f"embryo {embryo.id}: fate cleared"


def history(workspace: Workspace, user: User, decided: Sequence[Embryo]) -> list[Decision]:
    """Every decision on these embryos, newest first, with those that were withdrawn."""
    require(user, Right.SEE_PATIENTS)
    return decisions.on_embryos(workspace, decided)


def _kind(fate: Fate | None) -> Kind:
    return Kind.TRANSFER if fate is Fate.TRANSFERRED else Kind.DECISION


def _checked_transfer(
    entries: list[StoredEmbryo], fate: Fate, done_on: date, name: str = ""
) -> Transfer | None:
    """The transfer that the embryos would be in, once it is clear that they may have the fate."""
    if not entries:
        raise UserError("Choose at least one embryo.")
    if done_on > date.today():
        raise UserError("The date is in the future.")
    for entry in entries:
        if not fates.may_become(entry, fate):
            raise UserError(f"Embryo {entry.embryo_id} is already {entry.state}.")
    return _days_transfer(entries, str(done_on), name) if fate is Fate.TRANSFERRED else None


def _days_transfer(entries: list[StoredEmbryo], day: str, name: str) -> Transfer:
    """The one that their patient had that day, or a new one. Its size counts them in."""
    transfer = fates.transfer_on(day, entries[0])
    if transfer is None:
        is_thawed = any(entry.state is Fate.FROZEN for entry in entries)
        transfer = Transfer(name, day, "frozen" if is_thawed else "fresh")
    elif transfer.outcome.facts:
        raise UserError(
            "She has a transfer of that date that already has an outcome. Correct its date under"
            " Outcomes first."
        )
    transfer.size = max(transfer.size or 0, transfer.members + len(entries))
    if transfer.size > MOST_IN_A_TRANSFER:
        raise UserError(
            f"One transfer takes {MOST_IN_A_TRANSFER} embryos at most, and not {transfer.size}."
        )
    return transfer


def _why_a_reason_is_needed(chosen: Sequence[Result], fate: Fate, transfer: Transfer | None) -> str:
    for result in chosen:
        name = f"Embryo {result.embryo.key.embryo_id}"
        if transfer and result.barred:
            return f"{name} is set apart."
        if transfer and result.has_abnormal_genetics:
            return f"{name} has an abnormal PGT result."
        if transfer and result.embryo.doubts:
            return f"The record of {name.lower()} is in doubt."
        if fate is Fate.DISCARDED and result.rank == 1:
            return f"{name} ranks first."
    if transfer and transfer.embryo_count > MOST_WITHOUT_REASON:
        return f"That makes {transfer.embryo_count} embryos in one transfer."
    return ""
