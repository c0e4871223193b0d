"""The record's history, in words."""

from collections.abc import Sequence
from datetime import datetime

from embryo_core.common.text import capitalised, counted, first_few, sentences
from embryo_core.records.acts import MOST_NAMED, Act, Difference, Kind
from embryo_core.records.columns import label
from embryo_core.records.decision import Decision
from embryo_core.records.embryo import Key
from embryo_core.records.ids import with_cycle
from embryo_core.records.record import Gone
from embryo_core.reports.identity import day_in_words

MOST_LINES = 12
TITLES = {
    Kind.IMPORT: "Upload",
    Kind.TRANSFER: "Fate cleared",
    Kind.DECISION: "Fate cleared",
    Kind.OUTCOME: "Outcome",
    Kind.EDIT: "Details edited",
    Kind.PICTURE: "Picture corrected",
    Kind.MOVE: "Moved",
    Kind.MERGE: "Merged",
    Kind.REMOVAL: "Removed",
    Kind.RENAME: "Renamed",
    Kind.UNDO: "Undone",
}
FIELD_LABELS = {
    "cycle": "Cohort",
    "patient": "Patient",
    "moment": "Stage",
    "clock": "Clock",
    "correction": "Hours added to the clock",
    "name": "File",
}


def heading(act: Act) -> str:
    title = "Decision" if act.decisions else TITLES[act.kind]
    return f"{_when(act.at)} · {title}, by {act.user}"


def undo_verb(act: Act) -> str:
    return "Withdraw" if act.decisions else "Undo"


def what_was_done(act: Act, with_cycles: bool = False) -> str:
    """A line for each decision, or for each value that was changed."""
    if act.decisions:
        return _decided(act.decisions, with_cycles)
    lines = [f"{counted(act.added, 'embryo')} added."] if act.added else []
    lines += dict.fromkeys(filter(None, map(difference_line, act.differences)))
    return "\n".join(first_few(lines, MOST_LINES))


def how_it_ended(act: Act) -> str:
    """Empty unless it was undone."""
    undo = act.undone_by
    if undo is None:
        return ""
    verb = "Withdrawn" if act.decisions else "Undone"
    return f"{verb} on {_when(undo.at)}, by {undo.user}."


def upload_line(act: Act) -> str:
    what = f"{counted(act.added, 'embryo')} added to" if act.added else "Changes in"
    return f"{_when(act.at)} · {what} {act.dataset}, by {act.user}"


def upload_contents(act: Act) -> str:
    def listed(names: list[str]) -> str:
        return ", ".join(names[:MOST_NAMED]) + (" and others" if names[MOST_NAMED:] else "")

    word = "Patient" if len(act.patients) == 1 else "Patients"
    patients = f"{word} {listed(act.patients)}" if act.patients else "No patient"
    return f"{patients} · {listed(act.files)}" if act.files else patients


def _when(at: datetime) -> str:
    return f"{day_in_words(at)}, {at:%H:%M}"


def _decided(decisions: Sequence[Decision], with_cycles: bool) -> str:
    def named(key: Key) -> str:
        return with_cycle(key.embryo_id, key.cycle_id) if with_cycles else key.embryo_id

    first = decisions[0]
    ids = " and ".join(named(decision.embryo.key) for decision in decisions)
    word = "Embryo" if len(decisions) == 1 else "Embryos"
    when = f" on {day_in_words(first.done_on)}" if first.done_on != first.at.date() else ""
    witnessed = f"Witness: {first.witness}." if first.witness else ""
    return sentences(f"{word} {ids} {first.fate}{when}.", witnessed, first.note)


def difference_line(difference: Difference) -> str:
    """Empty if there is nothing to tell."""
    subject, name, old, new = difference
    match name:
        case "gone":
            return f"{subject} was removed." if new == Gone.REMOVED else ""
        case "became":
            return f"{subject} was merged into embryo {new}." if new else ""
        case "removed":
            return f"{subject} was removed." if new else f"{subject} was brought back."
        case "file":
            return f"{subject}: {new} was added."
        case "circle":
            return f"{subject}: the outline was changed."
        case "is_settled":
            return f"{subject}: a doubt was checked."
        case "dataset":
            return f"Dataset {old} was renamed {new}."
    what = FIELD_LABELS.get(name) or label(name)
    if old is None and new is None:
        return f"{subject}: {what} was changed, and has been erased."
    if old in (None, ""):
        return f"{subject}: {what} set to {new}."
    if new in (None, ""):
        return f"{subject}: {what} cleared. It was {old}."
    return f"{subject}: {capitalised(what)} changed from {old} to {new}."
