"""Embryos to and from the database's rows."""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any

from embryo_core.common.errors import UserError
from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.words import Species
from embryo_core.storage import pictures, recordings
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list, now

JOINED = "embryos e JOIN cycles c ON c.id = e.cycle LEFT JOIN patients p ON p.id = c.patient"
CHANGED = (
    "Somebody else changed this embryo meanwhile, so nothing was saved. Check it and try again."
)
# Written as the index embryos_pending has it, so that SQLite uses that.
AWAITS_OUTCOME = (
    "json_extract(facts, '$.fate') = 'transferred' AND json_extract(facts, '$.live_birth') IS NULL"
    " AND json_extract(facts, '$.babies_born') IS NULL"
)


def where(
    workspace: Workspace, condition: str, *values: Any, time_lapses: bool = True
) -> list[Embryo]:
    """For `storage` alone: `condition` is SQL over embryos e, cycles c and patients p."""
    query = f"SELECT e.*, c.cycle_id, p.patient_id FROM {JOINED} WHERE {condition} ORDER BY e.id"
    embryos = {row["id"]: _embryo(row) for row in workspace.db.execute(query, values)}
    if not embryos:
        return []
    for embryo_id, stills in pictures.stills_of(workspace, embryos).items():
        embryos[embryo_id].pictures = stills
    if time_lapses:
        for embryo_id, recording in recordings.of_embryos(workspace, embryos).items():
            embryos[embryo_id].time_lapse = recording
    return list(embryos.values())


def by_ids(
    workspace: Workspace, ids: Iterable[int | None], time_lapses: bool = True
) -> list[Embryo]:
    """Those of the row numbers that are still there, in the order of their arrival."""
    return where(workspace, f"e.id {IN_LIST}", as_list(ids), time_lapses=time_lapses)


def of_cohort(workspace: Workspace, cohort: int | None, time_lapses: bool = True) -> list[Embryo]:
    return where(workspace, "e.cycle = ?", cohort, time_lapses=time_lapses)


def of_patient(workspace: Workspace, patient: int | None) -> list[Embryo]:
    return where(workspace, "c.patient = ?", patient)


def under_ids(workspace: Workspace, key: Key) -> list[Embryo]:
    """Those of the patient, the cycle or both, whichever the key gives. Without time-lapses."""
    folded = key.folded
    tests = {"p.patient_key = ?": folded.patient_id, "c.cycle_key = ?": folded.cycle_id}
    given = {test: id_ for test, id_ in tests.items() if id_}
    return where(workspace, " AND ".join(given), *given.values(), time_lapses=False)


def awaiting_outcome(workspace: Workspace, text: str, limit: int) -> list[Embryo]:
    """The earliest transferred with no outcome, of patients or cycles with the text in their id."""
    query = (
        f"SELECT e.id FROM {JOINED} WHERE {AWAITS_OUTCOME}"
        " AND (instr(p.patient_key, ?1) OR instr(c.cycle_key, ?1))"
        " ORDER BY json_extract(facts, '$.transfer_date'), c.patient LIMIT ?2"
    )
    return by_ids(workspace, workspace.column(query, text.casefold(), limit), time_lapses=False)


def any_stored(workspace: Workspace) -> bool:
    return bool(workspace.value("SELECT 1 FROM embryos LIMIT 1"))


def facts_of(workspace: Workspace, ids: Iterable[int]) -> dict[int, Facts]:
    query = f"SELECT id, facts FROM embryos WHERE id {IN_LIST}"
    return {id_: json.loads(facts) for id_, facts in workspace.db.execute(query, (as_list(ids),))}


def versions_of(workspace: Workspace, ids: Iterable[int | None]) -> dict[int, int]:
    query = f"SELECT id, version FROM embryos WHERE id {IN_LIST}"
    return dict(workspace.db.execute(query, (as_list(ids),)).fetchall())


def write(workspace: Workspace, embryo: Embryo) -> None:
    """Insert the embryo, or update it unless it has changed since it was loaded.

    Its id and version are set. Its pictures and time-lapse are written apart.
    """
    row = {
        "id": embryo.id,
        "version": embryo.version,
        "cycle": embryo.cohort,
        "embryo_id": embryo.key.embryo_id,
        "embryo_key": embryo.key.embryo_id.casefold(),
        "species": embryo.species_or_human,
        "facts": json.dumps(embryo.facts),
    }
    try:
        if embryo.id is None:
            embryo.id = _insert(workspace, row)
        else:
            _update(workspace, row)
    except sqlite3.IntegrityError as error:
        raise UserError(f"There is already another {embryo.key}.") from error
    embryo.version += 1
    workspace.db.execute("UPDATE cycles SET updated = ? WHERE id = ?", (now(), embryo.cohort))


def delete(workspace: Workspace, embryo: Embryo) -> None:
    """With every row that is about it."""
    workspace.db.execute("DELETE FROM embryos WHERE id = ?", (embryo.id,))


def _insert(workspace: Workspace, row: dict[str, Any]) -> int | None:
    return workspace.db.execute(
        "INSERT INTO embryos (cycle, embryo_id, embryo_key, species, facts)"
        " VALUES (:cycle, :embryo_id, :embryo_key, :species, :facts)",
        row,
    ).lastrowid


def _update(workspace: Workspace, row: dict[str, Any]) -> None:
    updated = workspace.db.execute(
        "UPDATE embryos SET (cycle, embryo_id, embryo_key, species, facts, version)"
        " = (:cycle, :embryo_id, :embryo_key, :species, :facts, version + 1)"
        " WHERE id = :id AND version = :version",
        row,
    )
    if not updated.rowcount:
        raise UserError(CHANGED)


def _embryo(row: sqlite3.Row) -> Embryo:
    return Embryo(
        Key(row["patient_id"] or "", row["cycle_id"], row["embryo_id"]),
        facts=json.loads(row["facts"]),
        species=Species(row["species"]),
        id=row["id"],
        cohort=row["cycle"],
        version=row["version"],
    )
