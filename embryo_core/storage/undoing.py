"""Put back the values that an act replaced, and take out the rows that it added."""

import json
import sqlite3
from collections import defaultdict
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.storage import datasets, tables
from embryo_core.storage.dependents import FILE_TABLES
from embryo_core.storage.record_writer import mark_changed, note_changes
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

STANDING = "in_table = 'embryos' AND field IN ('fate', 'transfer')"


class FormerStanding(NamedTuple):
    """Those of an embryo's `fate` and `transfer` that an act replaced, as they were."""

    embryo: int
    fields: dict[str, str | int | None]


def former_standings(workspace: Workspace, act: int) -> list[FormerStanding]:
    fields: dict[int, dict[str, str | int | None]] = defaultdict(dict)
    query = f"SELECT row, field, old FROM changes WHERE act = ? AND {STANDING}"
    for embryo, field, old in workspace.db.execute(query, (act,)):
        fields[embryo][field] = old
    return [FormerStanding(*item) for item in fields.items()]


def cohorts_of(workspace: Workspace, act: int) -> list[int]:
    """Those in which the act changed or added anything."""
    of_embryos = " UNION ".join(
        [
            "SELECT embryo FROM changes WHERE act = :act",
            "SELECT id FROM embryos WHERE added_by = :act",
            "SELECT e.id FROM changes JOIN embryos e USING (transfer) WHERE act = :act",
            *(f"SELECT embryo FROM {table} WHERE added_by = :act" for table in FILE_TABLES),
            "SELECT embryo FROM dataset_embryos WHERE added_by = :act",
        ]
    )
    query = (
        f"SELECT cycle FROM embryos WHERE id IN ({of_embryos})"
        " UNION SELECT id FROM cycles WHERE id IN (SELECT cycle FROM changes WHERE act = :act)"
        " OR patient IN (SELECT patient FROM changes WHERE act = :act)"
        " UNION SELECT old FROM changes WHERE act = :act AND field = 'cycle'"
    )
    return [number for (number,) in workspace.db.execute(query, {"act": act})]


def put_back(workspace: Workspace, act: int, undo: int) -> None:
    """Every value but an embryo's fate and transfer, which are for `fates.move` to put back."""
    query = f"SELECT * FROM changes WHERE act = ? AND NOT ({STANDING}) ORDER BY id DESC"
    rows: dict[tuple[str, int], list[sqlite3.Row]] = defaultdict(list)
    for change in workspace.db.execute(query, (act,)).fetchall():
        rows[change["in_table"], change["row"]].append(change)
    for (name, number), changes in rows.items():
        if name == "datasets":
            datasets.rename(workspace, changes[0]["new"], changes[0]["old"], undo)
        else:
            _put_back_row(workspace, tables.TABLES[name], number, changes, undo)


def take_out_added(workspace: Workspace, act: int) -> None:
    """Its embryos and files."""
    # The outlines of frames that went with a recording which the act brought.
    workspace.db.execute(
        "DELETE FROM pictures WHERE from_time_lapse AND embryo IN (SELECT embryo FROM time_lapses"
        " WHERE added_by = ?1 OR (NOT instr(frames, digest) AND embryo IN"
        " (SELECT embryo FROM changes WHERE act = ?1 AND field = 'frames')"
        " AND pictures.added_by >= ?1))",
        (act,),
    )
    for table in (*FILE_TABLES, "dataset_embryos", "embryos"):
        workspace.db.execute(f"DELETE FROM {table} WHERE added_by = ?", (act,))


def take_out_unused(workspace: Workspace) -> None:
    """The transfers, cycles and patients of undone acts, unless something else is now there."""
    children = {
        # One whose outcome was ever changed keeps that history, while its embryos last.
        "transfer": (
            "SELECT 1 FROM embryos WHERE transfer = transfers.id UNION ALL SELECT 1 FROM changes"
            " WHERE field = 'transfer' AND old = +transfers.id"
            " AND EXISTS (SELECT 1 FROM changes own WHERE own.transfer = transfers.id)"
        ),
        "cycle": "SELECT 1 FROM embryos WHERE cycle = cycles.id",
        "patient": (
            "SELECT 1 FROM cycles WHERE patient = patients.id"
            " UNION ALL SELECT 1 FROM patients other WHERE other.merged_into = patients.id"
        ),
    }
    for name, query in children.items():
        # With any that an earlier undo had to leave, but none that another undo may yet need.
        workspace.db.execute(
            f"DELETE FROM {name}s WHERE added_by IN (SELECT undoes FROM acts)"
            f" AND NOT EXISTS ({query}) AND id NOT IN (SELECT old FROM changes WHERE field = ?"
            " AND old IS NOT NULL AND act IN (SELECT id FROM standing_acts))",
            (name,),
        )


def mark_cohorts_changed(workspace: Workspace, cohorts: list[int], undo: int) -> None:
    embryos = workspace.column(f"SELECT id FROM embryos WHERE cycle {IN_LIST}", as_list(cohorts))
    mark_changed(workspace, undo, embryos, cohorts)


def with_embryos(workspace: Workspace, cohorts: list[int]) -> list[int]:
    query = f"SELECT DISTINCT cycle FROM embryos WHERE cycle {IN_LIST} AND +gone IS NULL"
    return workspace.column(query, as_list(cohorts))


def _put_back_row(
    workspace: Workspace, table: tables.Table, number: int, changes: list[sqlite3.Row], undo: int
) -> None:
    fields = ", ".join(f"{change['field']} = ?" for change in changes)
    try:
        workspace.db.execute(
            f"UPDATE {table.name} SET {fields} WHERE {table.key} = ?",
            [*(_old_value(workspace, change) for change in changes), number],
        )
    except sqlite3.IntegrityError as error:
        raise UserError(
            "Its old ids have since been taken or erased, so nothing was undone."
        ) from error
    note_changes(
        workspace,
        table,
        [(undo, number, c["field"], c["new"], c["old"], c[table.subject]) for c in changes],
    )


def _old_value(workspace: Workspace, change: sqlite3.Row) -> object:
    """The reverse of `tables.as_kept`."""
    if change["field"] == "frames" and change["new"] is None:
        frames = workspace.value("SELECT frames FROM time_lapses WHERE embryo = ?", change["row"])
        return json.dumps(json.loads(frames)[: change["old"]])
    return change["old"]
