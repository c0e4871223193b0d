"""Patients and their cycles."""

from collections.abc import Collection, Iterable
from datetime import date

from embryo_core.records import ids
from embryo_core.records.cohort import Cohort
from embryo_core.records.columns import DONOR_EGGS
from embryo_core.records.embryo import Key
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list, local

MOST_LISTED = 100
LATEST_FIRST = "ORDER BY c.updated DESC"
HAS_EMBRYOS = "EXISTS (SELECT 1 FROM embryos WHERE cycle = c.id AND gone IS NULL)"
# A cohort whose embryos were removed can still be searched for, to undo that or to erase it.
HAS_ENTRIES = "EXISTS (SELECT 1 FROM embryos WHERE cycle = c.id AND became IS NULL)"


def latest(workspace: Workspace, limit: int) -> list[Cohort]:
    return _archives_last(workspace, HAS_EMBRYOS, limit)


def by_id(workspace: Workspace, number: int) -> Cohort | None:
    return next(iter(_where(workspace, "c.id = ?", number)), None)


def by_ids(workspace: Workspace, numbers: Collection[int]) -> list[Cohort]:
    """Those that are still there, in the order given."""
    found = _where(workspace, f"c.id {IN_LIST}", as_list(numbers), limit=len(numbers))
    by_number = {cohort.id: cohort for cohort in found}
    return [by_number[number] for number in numbers if number in by_number]


def of_patient(workspace: Workspace, patient: int | None) -> list[Cohort]:
    return _where(workspace, f"c.patient = ? AND {HAS_EMBRYOS}", patient)


def emptied(workspace: Workspace, patient_id: str) -> list[Cohort]:
    """Those of a patient with exactly this id, all of whose embryos have gone elsewhere."""
    condition = f"p.patient_key = ? AND NOT {HAS_ENTRIES}"
    return _where(workspace, condition, patient_id.casefold())


def matching(workspace: Workspace, text: str) -> list[int]:
    """The row numbers of those with the text in a cycle's or embryo's id, or with each of its
    words in the patient's id or name. Exact ids come first, and then the latest changed."""
    if not text:
        return workspace.column(f"SELECT id FROM cycles c WHERE {HAS_EMBRYOS} {LATEST_FIRST}")
    hers = "SELECT coalesce(merged_into, id) FROM patients"
    query = f"""SELECT id FROM (
            SELECT *, coalesce(patient IN ({hers} WHERE patient_key = ?1), 0) OR name_key = ?2
                AS is_exact FROM cycles) c
        WHERE (is_exact OR instr(cycle_key, ?1)
            OR patient IN ({hers} WHERE instr(patient_key, ?1)
                OR instr(search_key, json_extract(?3, '$[0]')) AND NOT EXISTS (
                SELECT 1 FROM json_each(?3) WHERE NOT instr(search_key, value)))
            OR id IN (SELECT cycle FROM embryos WHERE instr(embryo_key, ?1)))
        AND {HAS_ENTRIES} ORDER BY is_exact DESC, updated DESC"""
    words = ids.searchable(text).replace(",", " ").split() or [text]
    return workspace.column(query, text.casefold(), ids.cycle_name(text), as_list(words))


def latest_first(workspace: Workspace, numbers: Iterable[int]) -> list[int]:
    query = f"SELECT id FROM cycles c WHERE id {IN_LIST} {LATEST_FIRST}"
    return workspace.column(query, as_list(numbers))


def with_time_lapses(workspace: Workspace, limit: int) -> list[Cohort]:
    condition = (
        "c.id IN (SELECT cycle FROM embryos JOIN time_lapses ON embryo = id WHERE gone IS NULL)"
    )
    return _archives_last(workspace, condition, limit)


def patients_by_cohort(workspace: Workspace) -> dict[int, int | None]:
    """Row numbers, for every cohort."""
    return dict(workspace.db.execute("SELECT id, patient FROM cycles").fetchall())


def _archives_last(workspace: Workspace, condition: str, limit: int) -> list[Cohort]:
    """So that an archive which has just come does not crowd out the clinic's own work."""
    found = _where(workspace, f"NOT c.is_archived AND {condition}", limit=limit)
    if len(found) < limit:
        found += _where(workspace, f"c.is_archived AND {condition}", limit=limit - len(found))
    return found


def _where(
    workspace: Workspace, condition: str, *values: object, limit: int = MOST_LISTED
) -> list[Cohort]:
    """The most recently changed first."""
    query = (
        "SELECT c.*, p.patient_id, p.name, p.born,"
        " (SELECT COUNT(*) FROM embryos WHERE cycle = c.id AND gone IS NULL) AS size"
        " FROM cycles c LEFT JOIN patients p ON p.id = c.patient"
        f" WHERE {condition} {LATEST_FIRST} LIMIT {limit:d}"
    )
    return [
        Cohort(
            id=row["id"],
            key=Key(row["patient_id"] or "", row["cycle_id"]),
            created=local(row["created"]),
            updated=local(row["updated"]),
            patient=row["patient"],
            size=row["size"],
            patient_name=row["name"] or "",
            born=date.fromisoformat(row["born"]) if row["born"] else None,
            age=row["age"],
            has_donor_eggs=row["egg_source"] == DONOR_EGGS,
        )
        for row in workspace.db.execute(query, values)
    ]
