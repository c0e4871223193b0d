"""Undo a mistaken import."""

import json
from dataclasses import replace
from typing import Any

from embryo_core.common.errors import UserError
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.roles import Right
from embryo_core.records.words import Species
from embryo_core.storage import originals, rows
from embryo_core.storage.workspace import Workspace


def recent_imports(workspace: Workspace, limit: int = 10) -> list[dict[str, Any]]:
    workspace.require(Right.IMPORT)
    query = (
        "SELECT i.*, (SELECT COUNT(*) FROM import_changes WHERE import = i.id) AS embryos "
        "FROM imports i WHERE NOT undone ORDER BY id DESC LIMIT ?"
    )
    return [dict(row) for row in workspace.db.execute(query, (limit,))]


def undo(workspace: Workspace, number: int) -> None:
    """Put back what the import changed, unless somebody has built on it since."""
    workspace.require(Right.IMPORT)
    with workspace.lock("originals"):
        with workspace.writing() as db:
            if not db.execute(
                "UPDATE imports SET undone = 1 WHERE id = ? AND NOT undone", (number,)
            ).rowcount:
                raise UserError(f"There is no import {number} to undo.")
            changes = {
                row["embryo"]: row
                for row in db.execute("SELECT * FROM import_changes WHERE import = ?", (number,))
            }
            for embryo in rows.load_ids(workspace, changes, time_lapses=False):
                _restore(workspace, embryo, changes[embryo.id])
            db.execute(
                "DELETE FROM pictures WHERE from_time_lapse AND embryo IN (SELECT embryo FROM"
                " time_lapses WHERE import = ?)",
                (number,),
            )
            for table in ("pictures", "time_lapses", "dataset_embryos", "import_changes"):
                db.execute(f"DELETE FROM {table} WHERE import = ?", (number,))
            for _, *replaced in db.execute(
                "DELETE FROM replaced_time_lapses WHERE replaced_by = ? RETURNING *", (number,)
            ).fetchall():
                db.execute("REPLACE INTO time_lapses VALUES (?, ?, ?, ?, ?, ?, ?, ?)", replaced)
            rows.drop_empty_cohorts(workspace)
            workspace.log("undid", f"import {number}")
        originals.sweep(workspace)


def _restore(workspace: Workspace, embryo: Embryo, change: Any) -> None:
    if embryo.version != change["version"]:
        raise UserError(
            f"{embryo.key} has been changed or decided on since, so nothing was undone."
        )
    if change["before"] is None:
        workspace.db.execute("DELETE FROM embryos WHERE id = ?", (embryo.id,))
        return
    ids, cohort, species, facts, version, pictures = json.loads(change["before"])
    workspace.db.executemany(
        "UPDATE pictures SET (moment, day, stated) = (?, ?, ?) WHERE id = ?", pictures
    )
    if not workspace.column("SELECT 1 FROM cycles WHERE id = ?", cohort):
        cohort = rows.cohort_for(workspace, Key(*ids), cohort)
    rows.write(
        workspace,
        replace(embryo, key=Key(*ids), cohort=cohort, species=Species(species), facts=facts),
    )
    # So that the import before this one can be undone in its turn.
    workspace.db.execute(
        "UPDATE import_changes SET version = ? WHERE embryo = ? AND version = ?",
        (embryo.version + 1, embryo.id, version),
    )
