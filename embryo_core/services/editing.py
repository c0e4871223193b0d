"""Corrections to what is known of an embryo. Each fails if it has changed since the user saw it."""

from collections.abc import Mapping
from dataclasses import replace

from embryo_core.common.errors import UserError
from embryo_core.intake.sheets.cells import read_cell
from embryo_core.records import cycle_facts, fates, patients, unread
from embryo_core.records.acts import Kind
from embryo_core.records.columns import OF_CYCLE, OF_PATIENT, Facts, label
from embryo_core.records.embryo import Doubt, Embryo, Picture, best_first, with_latest_day
from embryo_core.records.outline import Outline
from embryo_core.records.record import StoredEmbryo
from embryo_core.records.roles import User
from embryo_core.records.transfer import TRANSFER_COLUMNS, ContradictionError, Outcome
from embryo_core.records.words import GARDNER_PARTS, Moment
from embryo_core.services.changing import changing
from embryo_core.storage.workspace import Workspace

# In widths of the picture.
TALLEST_PICTURE = 8
SMALLEST_RADIUS = 0.01


def edit_facts(workspace: Workspace, user: User, embryo: Embryo, typed: Mapping[str, str]) -> None:
    """Read what was typed as a sheet's cells are read. An empty one clears its fact.

    Each goes to the patient, the cycle, the embryo or its transfer, whichever it is about.
    """
    with changing(workspace, user, Kind.EDIT, [embryo]) as change:
        _edit(change.entry(embryo), typed)
        change.subject = _subject(embryo, typed)


def edit_several(
    workspace: Workspace, user: User, typed: Mapping[Embryo, Mapping[str, str]]
) -> None:
    """Like `edit_facts` for each embryo, as one act: all of it is saved, or none."""
    with changing(workspace, user, Kind.EDIT, list(typed)) as change:
        for embryo, cells in typed.items():
            try:
                _edit(change.entry(embryo), cells)
            except UserError as error:
                raise UserError(f"Embryo {embryo.key.embryo_id}. {error}") from error
        change.subject = "; ".join(map(_subject, typed, typed.values()))


def set_findings(entry: StoredEmbryo, typed: Mapping[str, str]) -> None:
    """Within a change that is under way, for facts that are the embryo's own."""
    entry.findings = _with_findings(entry, set(typed), _read_typed(typed))


def set_moment(
    workspace: Workspace,
    user: User,
    embryo: Embryo,
    picture: Picture,
    moment: Moment,
    day: int | None,
) -> None:
    """Say when a still was taken. The embryo's day follows that of its latest still."""
    with changing(workspace, user, Kind.PICTURE, [embryo]) as change:
        entry, still = change.entry(embryo), change.still(embryo, picture)
        was_embryos_day = (still.day or entry.findings.get("day")) == entry.findings.get("day")
        still.moment, still.day, still.stated = moment, day, True
        if day and was_embryos_day and "day" in entry.findings and still in _latest_stills(entry):
            entry.findings["day"] = day
        entry.findings = with_latest_day(entry.findings, entry.pictures)
        change.subject = f"picture {picture.id} of embryo {embryo.id}"


def set_outline(
    workspace: Workspace, user: User, embryo: Embryo, picture: Picture, outline: Outline | None
) -> None:
    """Say where the embryo is in a still or a frame. With None, it is found again."""
    if outline and not _lies_in_picture(outline):
        raise UserError("The outline must lie in the picture.")
    with changing(workspace, user, Kind.PICTURE, [embryo]) as change:
        if picture.from_time_lapse:
            _outlined_frame(change.entry(embryo), picture).outline = outline
        else:
            change.still(embryo, picture).outline = outline
        change.subject = f"an outline of embryo {embryo.id}"


def dismiss_unread(workspace: Workspace, user: User, embryo: Embryo, name: str) -> None:
    """A person has found that a kept text says nothing. It stays in the history."""
    if name not in unread.KEPT_NAMES:
        raise ValueError(f"Expected the name of a kept text, and got {name}.")
    with changing(workspace, user, Kind.EDIT, [embryo]) as change:
        change.entry(embryo).findings.pop(name, None)
        change.subject = f"embryo {embryo.id}: {name}"


def settle_doubt(workspace: Workspace, user: User, embryo: Embryo, doubt: Doubt) -> None:
    """Note that a person has looked into it. It stays in the history."""
    with changing(workspace, user, Kind.EDIT, [embryo]) as change:
        for stored in change.entry(embryo).doubts:
            stored.is_settled |= stored.id == doubt.id
        change.subject = f"embryo {embryo.id}: doubt {doubt.id}"


def _edit(entry: StoredEmbryo, typed: Mapping[str, str]) -> None:
    if "fate" in typed:
        raise UserError("A fate is changed by a decision, or by withdrawing one.")
    said = _read_typed(typed)

    def edited(facts: Facts, names: tuple[str, ...]) -> Facts:
        kept = {name: value for name, value in facts.items() if name not in typed}
        return kept | {name: said[name] for name in names if name in said}

    names = typed.keys() | said.keys()
    if "gardner" in typed:
        # The whole grade is replaced, also by one that has no letters.
        names |= set(GARDNER_PARTS)
    if entry.cycle.patient:
        patients.set_facts(entry.cycle.patient, edited(entry.cycle.patient.facts, OF_PATIENT))
    elif said.keys() & OF_PATIENT:
        raise UserError("Give the embryo a patient first, under Correct a mistake.")
    if names & set(TRANSFER_COLUMNS):
        _edit_transfer(entry, edited(entry.facts, TRANSFER_COLUMNS))
    own = names - {*OF_PATIENT, *OF_CYCLE, *TRANSFER_COLUMNS}
    entry.restate(_with_findings(entry, own, said))
    if "day" in typed:
        _give_day_to_pictures(entry)
    if of_cycle := {name: said.get(name) for name in OF_CYCLE if name in names}:
        cycle_facts.correct(entry, of_cycle)


def _subject(embryo: Embryo, typed: Mapping[str, str]) -> str:
    return f"embryo {embryo.id}: {', '.join(sorted(typed))}"


def _read_typed(typed: Mapping[str, str]) -> Facts:
    facts: Facts = {}
    for name, text in typed.items():
        try:
            facts |= read_cell(name, text.strip())
        except ValueError as error:
            raise UserError(f'{label(name)}: "{text}" {error}. Nothing was saved.') from error
    return facts


def _with_findings(entry: StoredEmbryo, names: set[str], said: Facts) -> Facts:
    replaced = names | unread.settled_by(said)
    if "pgt" in names:
        replaced.add("pgt_detail")
    kept = {name: value for name, value in entry.findings.items() if name not in replaced}
    return kept | {name: said[name] for name in said if name in names}


def _edit_transfer(entry: StoredEmbryo, facts: Facts) -> None:
    transfer = entry.transfer
    if transfer is None:
        if facts.keys() & TRANSFER_COLUMNS:
            raise UserError("It has not been transferred. Record that first.")
        return
    if int(facts.get("embryos_transferred", transfer.members)) < transfer.members:
        raise UserError(f"{transfer.members} embryos are recorded in this transfer.")
    date = str(facts.get("transfer_date", ""))
    same_day = fates.transfer_on(date, entry) if date and date != transfer.date else None
    try:
        transfer.details, transfer.outcome = facts, Outcome.of(facts)
        if same_day:
            fates.join(entry, same_day)
    except ContradictionError as error:
        why = (
            "She has another transfer of that date, and the two would be one. " if same_day else ""
        )
        raise UserError(f"{why}{error}. Nothing was saved.") from error


def _latest_stills(entry: StoredEmbryo) -> list[Picture]:
    """The focal planes of its latest moment and day."""
    for moment in reversed(Moment):
        if stills := best_first([each for each in entry.pictures if each.moment is moment]):
            return [still for still in stills if still.day == stills[0].day]
    return []


def _give_day_to_pictures(entry: StoredEmbryo) -> None:
    """No still is of a later day than its embryo, and the latest is of that very day."""
    day = int(entry.findings["day"]) if "day" in entry.findings else None
    latest = _latest_stills(entry)
    for still in entry.pictures:
        is_dated_latest = still in latest and (still.moment is Moment.BLASTOCYST or day is None)
        if still.day and (is_dated_latest or (day and still.day > day)):
            still.day = day


def _outlined_frame(entry: StoredEmbryo, frame: Picture) -> Picture:
    """Of a frame only the outline is kept."""
    for stored in reversed(entry.outlined_frames):
        if stored.frame == frame.frame:
            return stored
    entry.outlined_frames.append(replace(frame, id=None))
    return entry.outlined_frames[-1]


def _lies_in_picture(outline: Outline) -> bool:
    is_inside = 0 <= outline.x <= 1 and 0 <= outline.y <= TALLEST_PICTURE
    return is_inside and SMALLEST_RADIUS <= outline.radius <= 1
