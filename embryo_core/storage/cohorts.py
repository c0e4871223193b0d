"""Patients and their cycles."""

from embryo_core.records import ids
from embryo_core.records.cohort import Cohort
from embryo_core.records.embryo import Key
from embryo_core.storage.workspace import Workspace, local

MOST_LISTED = 100
HAS_EMBRYOS = "EXISTS (SELECT 1 FROM embryos WHERE cycle = c.id AND gone IS NULL)"
# A cohort whose embryos were removed can still be searched for, to undo that or to erase it.
HAS_ENTRIES = "EXISTS (SELECT 1 FROM embryos WHERE cycle = c.id AND became IS NULL)"


def latest(workspace: Workspace, limit: int) -> list[Cohort]:
    return _where(workspace, HAS_EMBRYOS, limit=limit)


def by_id(workspace: Workspace, number: int) -> Cohort | None:
    return next(iter(_where(workspace, "c.id = ?", number)), None)


def of_patient(workspace: Workspace, patient: int | None) -> list[Cohort]:
    return _where(workspace, f"c.patient = ? AND {HAS_EMBRYOS}", patient)


def named(workspace: Workspace, id_: str, limit: int) -> list[Cohort]:
    """Those whose patient or cycle has exactly this id."""
    condition = (
        "(c.patient IN (SELECT coalesce(merged_into, id) FROM patients WHERE patient_key = ?)"
        f" OR c.name_key = ?) AND {HAS_ENTRIES}"
    )
    return _where(workspace, condition, id_.casefold(), ids.cycle_name(id_), limit=limit)


def emptied(workspace: Workspace, patient_id: str) -> list[Cohort]:
    """Those of a patient with exactly this id, all of whose embryos have gone elsewhere."""
    condition = f"p.patient_key = ? AND NOT {HAS_ENTRIES}"
    return _where(workspace, condition, patient_id.casefold())


def containing(workspace: Workspace, text: str, limit: int) -> list[Cohort]:
    """Those with the text anywhere in a patient, cycle or embryo id."""
    condition = (
        "(instr(p.patient_key, ?1) OR instr(c.cycle_key, ?1)"
        " OR c.id IN (SELECT cycle FROM embryos WHERE instr(embryo_key, ?1)))"
        f" AND {HAS_ENTRIES}"
    )
    return _where(workspace, condition, text.casefold(), limit=limit)


def with_time_lapses(workspace: Workspace, limit: int) -> list[Cohort]:
    condition = (
        "c.id IN (SELECT cycle FROM embryos JOIN time_lapses ON embryo = id WHERE gone IS NULL)"
    )
    return _where(workspace, condition, limit=limit)


def patients_by_cohort(workspace: Workspace) -> dict[int, int | None]:
    """Row numbers, for every cohort."""
    return dict(workspace.db.execute("SELECT id, patient FROM cycles").fetchall())


def _where(
    workspace: Workspace, condition: str, *values: object, limit: int = MOST_LISTED
) -> list[Cohort]:
    """The most recently changed first."""
    query = (
        "SELECT c.*, p.patient_id,"
        " (SELECT COUNT(*) FROM embryos WHERE cycle = c.id AND gone IS NULL) AS size"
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
