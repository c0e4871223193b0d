"""Delete every row that is about a patient, also those left behind by corrections."""

from embryo_core.records.cohort import Cohort
from embryo_core.storage import dataset_names, removals
from embryo_core.storage.removals import COHORT_MARK, Removal, Removed
from embryo_core.storage.watched_erasing import forgetting
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list, now


def delete_with_patient(workspace: Workspace, cohort: Cohort) -> None:
    """The cohort and, if it has a patient, all of that patient's."""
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
    former_cycles, former_patients = _former_ids(workspace, embryos, cycles)
    _note_removal(workspace, cohort.patient, [*cycles, *former_cycles], embryos)
    with (
        forgetting(workspace, cohort.patient, embryos, [*cycles, *former_cycles]),
        dataset_names.forgetting(workspace, cohort.patient, embryos),
    ):
        _delete(workspace, cohort, embryos, former_cycles, former_patients)


def _note_removal(
    workspace: Workspace, patient: int | None, cycles: list[int], embryos: str
) -> None:
    """Of the cohorts that go with her: those that hold nobody else's embryo."""
    hers = workspace.column("SELECT id FROM patients WHERE ? IN (id, merged_into)", patient)
    query = (
        f"SELECT {COHORT_MARK} FROM cycles WHERE id {IN_LIST} AND (patient {IN_LIST} OR NOT EXISTS"
        f" (SELECT 1 FROM embryos WHERE cycle = cycles.id AND id NOT {IN_LIST}))"
    )
    marks = workspace.column(query, as_list(cycles), as_list(hers), embryos)
    removals.add(workspace, [Removal(Removed.COHORT, mark, as_list(hers), now()) for mark in marks])


def _delete(
    workspace: Workspace,
    cohort: Cohort,
    embryos: str,
    former_cycles: list[int],
    former_patients: list[int],
) -> None:
    transfers = workspace.column(
        f"SELECT transfer FROM embryos WHERE id {IN_LIST} UNION"
        f" SELECT old FROM changes WHERE embryo {IN_LIST} AND field = 'transfer'",
        embryos,
        embryos,
    )
    # A picture that was first given to somebody else has left its row there.
    workspace.db.execute(
        "DELETE FROM pictures WHERE removed"
        f" AND digest IN (SELECT digest FROM pictures WHERE embryo {IN_LIST})",
        (embryos,),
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
        ("cycles", former_cycles, "SELECT 1 FROM embryos WHERE cycle = cycles.id"),
        ("patients", former_patients, "SELECT 1 FROM cycles WHERE patient = patients.id"),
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
