"""Turn format 1's imports and decisions into acts with their changes.

An act stays undoable where format 1 kept enough to undo it exactly. The others become final.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from embryo_core.records.acts import Kind
from embryo_core.records.columns import OF_CYCLE, Facts
from embryo_core.records.record import StoredEmbryo
from embryo_core.records.transfer import TRANSFER_COLUMNS
from embryo_core.records.words import Fate
from embryo_core.storage import tables
from embryo_core.storage.record_writer import note_changes
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

NOW_ELSEWHERE = ("fate", *TRANSFER_COLUMNS, *OF_CYCLE)


def convert(workspace: Workspace, embryos: Mapping[int, StoredEmbryo]) -> None:
    final = _convert_imports(workspace, embryos)
    _convert_recordings(workspace)
    # A picture that was moved is no longer with an embryo that its import knew.
    final.update(
        workspace.column(
            "SELECT DISTINCT added_by FROM pictures p WHERE NOT from_time_lapse AND NOT EXISTS"
            " (SELECT 1 FROM old_import_changes WHERE import = added_by AND embryo = p.embryo)"
        )
    )
    workspace.db.execute(f"UPDATE acts SET is_final = 1 WHERE id {IN_LIST}", (as_list(final),))
    for table, column in (("transfers", "transfer"), ("cycles", "cycle")):
        workspace.db.execute(
            f"UPDATE {table} SET added_by ="
            f" (SELECT MIN(added_by) FROM embryos WHERE {column} = {table}.id)"
        )
    workspace.db.execute(
        "UPDATE patients SET added_by ="
        " (SELECT MIN(added_by) FROM cycles WHERE patient = patients.id)"
    )
    _convert_decisions(workspace, embryos)


def _convert_imports(workspace: Workspace, embryos: Mapping[int, StoredEmbryo]) -> set[int]:
    """Each embryo's imports, from the latest back. Returns those that cannot be undone."""
    final, changes, added = set(), [], []
    rows = workspace.db.execute(
        "SELECT c.*, f.facts, f.version AS latest FROM old_import_changes c"
        " JOIN old_facts f ON f.id = embryo ORDER BY embryo, import DESC"
    )
    number, version, facts, cohort = 0, 0, {}, None
    for row in rows.fetchall():
        if row["embryo"] != number:
            number, version, facts = row["embryo"], row["latest"], json.loads(row["facts"])
            cohort = [list(embryos[number].key), embryos[number].species]
        act = row["import"]
        if row["version"] != version:
            final.add(act)
        if row["before"] is None:
            added.append((act, number))
            continue
        key, _, species, before, earlier_version, pictures = json.loads(row["before"])
        differing = {name for name in before | facts if before.get(name) != facts.get(name)}
        stills = {each.id: [each.moment, each.day] for each in embryos[number].pictures}
        is_restated = any(stills.get(id_, rest[:2]) != rest[:2] for *rest, id_ in pictures)
        if differing & set(NOW_ELSEWHERE) or [key, species] != cohort or is_restated:
            final.add(act)
        changes += [
            (act, number, *each, number) for each in _differences(before, facts, embryos[number])
        ]
        # What came before an edit can no longer be undone, and no version is ever 0.
        version = 0 if act in final else earlier_version
        facts, cohort = before, [key, species]
    workspace.db.executemany("UPDATE embryos SET added_by = ? WHERE id = ?", added)
    note_changes(workspace, tables.EMBRYOS, sorted(changes, key=lambda change: change[0]))
    return final


def _differences(before: Facts, after: Facts, embryo: StoredEmbryo) -> list[tuple[str, Any, Any]]:
    """Facts that are now the cycle's or the transfer's are listed too, for the history to show."""
    listed = (*tables.FINDINGS, *NOW_ELSEWHERE)
    found: list[tuple[str, Any, Any]] = [
        (name, before.get(name), after.get(name))
        for name in listed
        if before.get(name) != after.get(name)
    ]
    own = {name: value for name, value in embryo.findings.items() if name in OF_CYCLE}
    old, new = (
        {n: v for n, v in facts.items() if n not in listed} | own for facts in (before, after)
    )
    return found if old == new else [*found, ("others", json.dumps(old), json.dumps(new))]


def _convert_recordings(workspace: Workspace) -> None:
    """The files of a replaced recording stay, for as long as a change names them."""
    columns = tables.TIME_LAPSES.columns
    later = {row["embryo"]: row for row in workspace.db.execute(tables.TIME_LAPSES.select)}
    changes = []
    for row in workspace.db.execute("SELECT * FROM old_time_lapses ORDER BY replaced_by DESC"):
        number = row["embryo"]
        after, later[number] = later.get(number, row), row
        changes += [
            (row["replaced_by"], number, name, row[name], after[name], number)
            for name in columns
            if row[name] != after[name]
        ]
    note_changes(workspace, tables.TIME_LAPSES, changes)


def _convert_decisions(workspace: Workspace, embryos: Mapping[int, StoredEmbryo]) -> None:
    """An embryo's latest decision can be withdrawn, if it still holds and has no outcome."""
    by_embryo: dict[int, list[sqlite3.Row]] = defaultdict(list)
    for row in workspace.db.execute("SELECT id, embryo, at, user, fate FROM decisions ORDER BY id"):
        by_embryo[row["embryo"]].append(row)
    acts: dict[object, int] = {}
    for number, made in by_embryo.items():
        embryo = embryos[number]
        for decision in made:
            stands = decision is made[-1] and decision["fate"] == embryo.state
            transfer = embryo.transfer if stands else None
            together = transfer or decision["id"]
            if together not in acts:
                is_final = not stands or bool(transfer and transfer.outcome.facts)
                acts[together] = _add_act(workspace, decision, is_final)
            act = acts[together]
            workspace.db.execute("UPDATE decisions SET act = ? WHERE id = ?", (act, decision["id"]))
            if not stands:
                continue
            was_frozen = any(each["fate"] == Fate.FROZEN for each in made[:-1])
            if transfer:
                was_frozen = transfer.kind == "frozen"
            before = Fate.FROZEN if was_frozen and embryo.fate is not Fate.FROZEN else None
            changes = [(act, number, "fate", before, embryo.fate, number)]
            note_changes(workspace, tables.EMBRYOS, changes)
            if transfer:
                joined = [(act, number, "transfer", None, transfer.id, number)]
                note_changes(workspace, tables.EMBRYOS, joined)


def _add_act(workspace: Workspace, decision: sqlite3.Row, is_final: bool) -> int:
    kind = Kind.TRANSFER if decision["fate"] == Fate.TRANSFERRED else Kind.DECISION
    insert = (
        "INSERT INTO acts (at, user, dataset, kind, is_final) VALUES (?, ?, '', ?, ?) RETURNING id"
    )
    return int(workspace.value(insert, decision["at"], decision["user"], kind, is_final))
