"""Delete every row that is about a patient, also those left behind by corrections."""

from typing import NamedTuple

from embryo_core.records.cohort import Cohort
from embryo_core.storage import dataset_names, patient_rows, strayed_names
from embryo_core.storage.removals import COHORT_MARK, EMBRYO_MARK, PICTURE_MARK, Removal, Removed
from embryo_core.storage.watched_erasing import forgetting
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list, now


class _Rows(NamedTuple):
    cycles: list[int]
    embryos: str
    """An `as_list`, with the entries that they have left behind."""
    former_cycles: list[int]
    former_patients: list[int]


def delete_with_patient(workspace: Workspace, cohort: Cohort) -> None:
    """The cohort and, if it has a patient, all of that patient's."""
    rows = _rows_of(workspace, cohort)
    strayed_names.forget(workspace, cohort.patient)
    with (
        forgetting(workspace, cohort.patient, rows.embryos, [*rows.cycles, *rows.former_cycles]),
        dataset_names.forgetting(workspace, cohort.patient, rows.embryos),
    ):
        _delete(workspace, cohort, rows)


def removals_of(workspace: Workspace, cohort: Cohort) -> list[Removal]:
    """What `delete_with_patient` would take and leave, for doing the same in older copies."""
    rows, at = _rows_of(workspace, cohort), now()
    hers = as_list(patient_rows.with_merged(workspace, cohort.patient))
    # A former cohort goes with her if it holds nobody else's embryo.
    cohorts = workspace.column(
        f"SELECT {COHORT_MARK} FROM cycles WHERE id {IN_LIST} AND (patient {IN_LIST} OR NOT EXISTS"
        f" (SELECT 1 FROM embryos WHERE cycle = cycles.id AND id NOT {IN_LIST}))",
        as_list([*rows.cycles, *rows.former_cycles]),
        hers,
        rows.embryos,
    )
    embryos = workspace.column(
        f"SELECT {EMBRYO_MARK} FROM embryos WHERE id {IN_LIST}", rows.embryos
    )
    ever_moved = workspace.column(
        f"SELECT {EMBRYO_MARK} FROM embryos WHERE id NOT {IN_LIST} AND (became IS NOT NULL"
        " OR id IN (SELECT embryo FROM changes WHERE field = 'cycle')"
        " OR cycle IN (SELECT cycle FROM changes WHERE field = 'patient'))",
        rows.embryos,
    )
    misfiled = workspace.column(
        f"SELECT {PICTURE_MARK} FROM pictures WHERE removed AND embryo NOT {IN_LIST}"
        f" AND digest IN (SELECT digest FROM pictures WHERE NOT removed AND embryo {IN_LIST})",
        rows.embryos,
        rows.embryos,
    )
    return [
        *(Removal(Removed.PICTURE, mark, at=at) for mark in misfiled),
        *(Removal(Removed.COHORT, mark, hers, at) for mark in cohorts),
        *(Removal(Removed.EMBRYO, mark, at=at) for mark in embryos),
        *(Removal(Removed.SPARED, mark) for mark in ever_moved),
    ]


def _rows_of(workspace: Workspace, cohort: Cohort) -> _Rows:
    cycles = workspace.column(
        "SELECT id FROM cycles WHERE id = ? OR patient = ?", cohort.id, cohort.patient
    )
    hers = f"SELECT id FROM embryos WHERE cycle {IN_LIST} AND became IS NULL"
    embryos = as_list(
        workspace.column(
            f"WITH RECURSIVE entries (id) AS ({hers} UNION"
            " SELECT former.id FROM embryos former JOIN entries ON became = entries.id)"
            " SELECT id FROM entries",
            as_list(cycles),
        )
    )
    return _Rows(cycles, embryos, *_former_ids(workspace, embryos, cycles))


def _delete(workspace: Workspace, cohort: Cohort, rows: _Rows) -> None:
    transfers = patient_rows.transfers_of(workspace, rows.embryos)
    # A picture that was first given to somebody else has left its row there.
    workspace.db.execute(
        "DELETE FROM pictures WHERE removed"
        f" AND digest IN (SELECT digest FROM pictures WHERE embryo {IN_LIST})",
        (rows.embryos,),
    )
    # A patient whose id is nearly hers may have a doubt that names her.
    workspace.db.execute(
        "DELETE FROM doubts WHERE instr(text, ?) AND embryo IN (SELECT e.id FROM patients her"
        " JOIN patients other USING (likeness) JOIN cycles c ON c.patient = other.id"
        " JOIN embryos e ON e.cycle = c.id WHERE her.id = ?)",
        (cohort.key.patient_id, cohort.patient),
    )
    # Any of them may be named after her.
    workspace.db.execute("UPDATE acts SET sheets = '' WHERE sheets != ''")
    workspace.db.execute("DELETE FROM patients WHERE id = ?", (cohort.patient,))
    workspace.db.execute("DELETE FROM cycles WHERE id = ?", (cohort.id,))
    leftovers = (
        ("cycles", rows.former_cycles, "SELECT 1 FROM embryos WHERE cycle = cycles.id"),
        ("patients", rows.former_patients, "SELECT 1 FROM cycles WHERE patient = patients.id"),
        ("transfers", transfers, "SELECT 1 FROM embryos WHERE transfer = transfers.id"),
    )
    for table, numbers, users in leftovers:
        delete = f"DELETE FROM {table} WHERE id {IN_LIST} AND NOT EXISTS ({users})"
        workspace.db.execute(delete, (as_list(numbers),))


def _former_ids(
    workspace: Workspace, embryos: str, cycles: list[int]
) -> tuple[list[int], list[int]]:
    """The cohorts that her embryos have been in, and the patients that those have been of."""
    former_cycles = workspace.column(
        f"SELECT cycle FROM embryos WHERE id {IN_LIST} UNION"
        f" SELECT old FROM changes WHERE embryo {IN_LIST} AND field = 'cycle'",
        embryos,
        embryos,
    )
    patients = workspace.column(
        f"SELECT patient FROM cycles WHERE id {IN_LIST} UNION"
        f" SELECT old FROM changes WHERE cycle {IN_LIST} AND field = 'patient'",
        as_list(former_cycles),
        as_list(cycles),
    )
    return former_cycles, patients
