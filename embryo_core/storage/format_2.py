"""Fill the tables of format 2 from format 1, in which each embryo held all its facts as JSON.

Where those contradict each other, both values are kept in a doubt for a person to look into.
"""

import json
from collections import defaultdict

from embryo_core.intake.sheets.look_alikes import would_bar
from embryo_core.records.archives import archived_among
from embryo_core.records.columns import COLUMNS, OF_CYCLE, Facts, label, spelt_out
from embryo_core.records.embryo import best_first
from embryo_core.records.record import Cycle, Record, StoredEmbryo
from embryo_core.records.transfer import TRANSFER_COLUMNS
from embryo_core.records.transfer_rows import record_rows
from embryo_core.records.unread import KEPT_NAMES
from embryo_core.records.words import Fate, Moment
from embryo_core.storage import archives, format_2_history, record_writer, scopes
from embryo_core.storage.record_reader import read_whole
from embryo_core.storage.workspace import Workspace

# The columns that format 2 adds. Under these names, format 1 could only hold a lab's own.
NEW_COLUMNS = (
    "patient_name",
    "date_of_birth",
    "pregnancy_test",
    "heartbeats",
    "pregnancy_loss",
    "lost_to_follow_up",
    "pgt_detail",
    "iets_stage",
    "day3_fragments",
    "fragments_seen",
    "multinucleation_seen",
    "reverse_cleavage",
    "collapses",
    "tSC",
    "tHB",
)
# Where the Upload page of format 1 put them, unless it was told otherwise.
UPLOADS_DATASET = "Clinic"


def fill(workspace: Workspace) -> None:
    reading = read_whole(workspace, scopes.everything(workspace))
    old = {
        reading.embryos[number]: _with_own_columns_apart(json.loads(facts))
        for number, facts in workspace.db.execute("SELECT id, facts FROM old_facts ORDER BY id")
    }
    for embryo, facts in old.items():
        embryo.findings = {
            name: value for name, value in facts.items() if name not in ("fate", *TRANSFER_COLUMNS)
        }
        _check_day(embryo)
        _check_unused_columns(embryo)
    _restore_decisions(workspace, old)
    _record_fates(old)
    for cycle in reading.record.cycles:
        _share_cycle_facts(cycle)
        _check_doubles(cycle)
    _check_near_misses(reading.record)
    record_writer.write(workspace, record_writer.changes_in(reading), act=None)
    format_2_history.convert(workspace, reading.embryos)
    imports = workspace.db.execute("SELECT id, dataset FROM acts WHERE kind = 'import'").fetchall()
    for act, dataset in imports:
        archived = archived_among(archives.arrivals(workspace, act), dataset != UPLOADS_DATASET)
        archives.set_archived(workspace, archived, True)


def _with_own_columns_apart(facts: Facts) -> Facts:
    return {f"{name} (own)" if name in NEW_COLUMNS else name: facts[name] for name in facts}


def _check_day(embryo: StoredEmbryo) -> None:
    day = embryo.findings.get("day")
    stills = best_first([each for each in embryo.pictures if each.moment is Moment.BLASTOCYST])
    if day and stills and stills[0].day and stills[0].day != day:
        embryo.doubt(f"Its day is {day}, but its latest picture is of day {stills[0].day}.")


def _check_unused_columns(embryo: StoredEmbryo) -> None:
    """A PGT result or a fate under a header that was not known was kept as the lab's own."""
    for name, value in embryo.findings.items():
        if name not in COLUMNS and name not in KEPT_NAMES and would_bar(str(value)):
            embryo.doubt(f'Its column "{name}" says "{value}", which its rank does not allow for.')


def _restore_decisions(workspace: Workspace, old: dict[StoredEmbryo, Facts]) -> None:
    """An import could overwrite a decision. A fate that a person typed later stands."""
    query = "SELECT embryo, fate, at, MAX(id) FROM decisions GROUP BY embryo"
    decided = {row["embryo"]: row for row in workspace.db.execute(query)}
    edited = {}
    for at, subject in workspace.db.execute(
        "SELECT at, subject FROM trail WHERE action = 'edited'"
    ):
        embryo, _, changed = subject.partition(": ")
        if "fate" in changed.split(", "):
            edited[embryo] = at
    for embryo, facts in old.items():
        decision = decided.get(embryo.id)
        if decision is None:
            continue
        fate = facts.get("fate")
        if edited.get(f"embryo {embryo.id}", "") > decision["at"]:
            if decision["fate"] == Fate.TRANSFERRED and fate != Fate.TRANSFERRED:
                _drop_transfer(embryo, facts)
        elif decision["fate"] not in (fate, Fate.FROZEN):
            embryo.doubt(
                f"It was recorded as {decision['fate']} on {decision['at'][:10]}, and a sheet then"
                f" gave it as {fate}. The decision stands."
            )
            facts["fate"] = decision["fate"]


def _drop_transfer(embryo: StoredEmbryo, facts: Facts) -> None:
    """Editing the fate was how a transfer was taken back, and it left the rest standing."""
    if left := {name: facts.pop(name) for name in TRANSFER_COLUMNS if name in facts}:
        embryo.doubt(f"Its transfer was taken back by hand, yet it still had {spelt_out(left)}.")


def _record_fates(old: dict[StoredEmbryo, Facts]) -> None:
    for embryo, text, _ in record_rows(old, may_overrule=lambda _: False):
        embryo.doubt(text)
    doubted = {embryo.transfer for embryo in old if embryo.doubts and embryo.transfer}
    for embryo, facts in old.items():
        if embryo.transfer is None:
            continue
        now = embryo.facts
        lost = {
            name: facts[name]
            for name in ("fate", *TRANSFER_COLUMNS)
            if name in facts and now.get(name) != facts[name]
        }
        if lost and (embryo.transfer in doubted or "fate" in lost):
            embryo.doubt(f"Its transfer now differs from its own row, which had {spelt_out(lost)}.")


def _share_cycle_facts(cycle: Cycle) -> None:
    """With no cycle id, only if every embryo has the same, so that none gains a value."""
    embryos = cycle.embryos
    if cycle.is_anonymous or not embryos:
        return
    values = {name: {each.findings.get(name) for each in embryos} for name in OF_CYCLE}
    if not cycle.cycle_id and any(len(given) > 1 for given in values.values()):
        return
    for name, given in values.items():
        stated = [value for value in given if value is not None]
        if len(stated) > 1:
            listed = " and ".join(sorted(map(str, stated)))
            embryos[0].doubt(f'Its cycle has "{label(name)}" as both {listed}.')
        elif stated:
            cycle.facts[name] = stated[0]
            for embryo in embryos:
                embryo.findings.pop(name, None)


def _check_doubles(cycle: Cycle) -> None:
    """Only a person can say whether two spellings of one id were two embryos."""
    if cycle.is_anonymous:
        return
    by_name = defaultdict(list)
    for embryo in cycle.embryos:
        by_name[embryo.name].append(embryo)
    for namesakes in (namesakes for namesakes in by_name.values() if len(namesakes) > 1):
        listed = " and ".join(embryo.embryo_id for embryo in namesakes)
        for embryo in namesakes:
            embryo.doubt(f"{listed} may be one embryo, stored twice. If so, merge them.")


def _check_near_misses(record: Record) -> None:
    for patient in record.patients.values():
        for other in record.patients_like(patient.patient_id):
            if patient.cohorts and (other.id or 0) < (patient.id or 0):
                patient.cohorts[0].embryos[0].doubt(
                    f"Patients {other.patient_id} and {patient.patient_id} may be one. If so,"
                    " merge them."
                )
