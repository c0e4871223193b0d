"""Patients and their cycles."""

from embryo_core.records.cohort import Cohort
from embryo_core.records.embryo import Key
from embryo_core.storage.workspace import Workspace, local, now

MOST_LISTED = 100


def latest(workspace: Workspace, limit: int) -> list[Cohort]:
    return _where(workspace, "1", limit=limit)


def by_id(workspace: Workspace, number: int) -> Cohort | None:
    return next(iter(_where(workspace, "c.id = ?", number)), None)


def exists(workspace: Workspace, number: int) -> bool:
    return bool(workspace.value("SELECT 1 FROM cycles WHERE id = ?", number))


def of_patient(workspace: Workspace, patient: int | None) -> list[Cohort]:
    return _where(workspace, "c.patient = ?", patient)


def named(workspace: Workspace, id_: str, limit: int) -> list[Cohort]:
    """Those whose patient or cycle has exactly this id."""
    return _where(workspace, "p.patient_key = ?1 OR c.cycle_key = ?1", id_.casefold(), limit=limit)


def containing(workspace: Workspace, text: str, limit: int) -> list[Cohort]:
    """Those with the text anywhere in a patient, cycle or embryo id."""
    condition = (
        "instr(p.patient_key, ?1) OR instr(c.cycle_key, ?1)"
        " OR c.id IN (SELECT cycle FROM embryos WHERE instr(embryo_key, ?1))"
    )
    return _where(workspace, condition, text.casefold(), limit=limit)


def with_time_lapses(workspace: Workspace, limit: int) -> list[Cohort]:
    condition = "c.id IN (SELECT cycle FROM embryos JOIN time_lapses ON embryo = id)"
    return _where(workspace, condition, limit=limit)


def has_cycle_id(workspace: Workspace, number: int) -> bool:
    return bool(workspace.value("SELECT cycle_id FROM cycles WHERE id = ?", number))


def patients_by_cohort(workspace: Workspace) -> dict[int, int | None]:
    """Row numbers, for every cohort."""
    return dict(workspace.db.execute("SELECT id, patient FROM cycles").fetchall())


def find_or_add(workspace: Workspace, key: Key, number: int | None = None) -> int:
    """The named cycle's row. With no cycle named, a new cohort. A new one may be given a number."""
    patient = _find_or_add_patient(workspace, key.patient_id) if key.patient_id else None
    cycle_key = key.cycle_id.casefold()
    if cycle_key:
        query = "SELECT id FROM cycles WHERE cycle_key = ? AND patient IS ?"
        if found := workspace.value(query, cycle_key, patient):
            return int(found)
    insert = "INSERT INTO cycles VALUES (?1, ?2, ?3, ?4, ?5, ?5) RETURNING id"
    return int(workspace.value(insert, number, patient, key.cycle_id, cycle_key, now()))


def delete_empty(workspace: Workspace) -> None:
    """Cycles with no embryo, and then patients with no cycle."""
    workspace.db.execute("DELETE FROM cycles WHERE id NOT IN (SELECT cycle FROM embryos)")
    workspace.db.execute(
        "DELETE FROM patients WHERE NOT EXISTS (SELECT 1 FROM cycles WHERE patient = patients.id)"
    )


def delete_with_patient(workspace: Workspace, cohort: Cohort) -> None:
    """The cohort and, if it has a patient, all of that patient's."""
    workspace.db.execute("DELETE FROM patients WHERE id = ?", (cohort.patient,))
    workspace.db.execute("DELETE FROM cycles WHERE id = ?", (cohort.id,))


def _find_or_add_patient(workspace: Workspace, patient_id: str) -> int:
    patient_key = patient_id.casefold()
    found = workspace.value("SELECT id FROM patients WHERE patient_key = ?", patient_key)
    insert = "INSERT INTO patients (patient_id, patient_key) VALUES (?, ?) RETURNING id"
    return int(found or workspace.value(insert, patient_id, patient_key))


def _where(
    workspace: Workspace, condition: str, *values: object, limit: int = MOST_LISTED
) -> list[Cohort]:
    """The most recently changed first."""
    query = (
        "SELECT c.*, p.patient_id, (SELECT COUNT(*) FROM embryos WHERE cycle = c.id) AS size"
        " FROM cycles c LEFT JOIN patients p ON p.id = c.patient"
        f" WHERE {condition} ORDER BY c.updated DESC LIMIT {limit:d}"
    )
    return [
        Cohort(
            id=row["id"],
            key=Key(row["patient_id"] or "", row["cycle_id"]),
            created=local(row["created"]),
            updated=local(row["updated"]),
            patient=row["patient"],
            size=row["size"],
        )
        for row in workspace.db.execute(query, values)
    ]
