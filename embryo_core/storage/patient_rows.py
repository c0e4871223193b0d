"""The numbers of the rows that are about one patient."""

from typing import NamedTuple

from embryo_core.records.cohort import Cohort
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list


class PatientRows(NamedTuple):
    cycles: list[int]
    embryos: list[int]
    changes: list[int]
    acts: list[int]


def of_cohort(workspace: Workspace, cohort: Cohort) -> PatientRows:
    """Those of its patient, and of any that were merged into her. Or its own, if it has none."""
    query = "SELECT id FROM patients WHERE id = ?1 OR merged_into = ?1"
    patients = as_list(workspace.column(query, cohort.patient))
    query = f"SELECT id FROM cycles WHERE id = ? OR patient {IN_LIST}"
    cycles = workspace.column(query, cohort.id, patients)
    embryos = workspace.column(f"SELECT id FROM embryos WHERE cycle {IN_LIST}", as_list(cycles))
    hers = as_list(embryos)
    transfers = workspace.column(
        f"SELECT transfer FROM embryos WHERE id {IN_LIST} UNION"
        f" SELECT old FROM changes WHERE embryo {IN_LIST} AND +field = 'transfer'",
        hers,
        hers,
    )
    subjects = {
        "patient": patients,
        "cycle": as_list(cycles),
        "embryo": hers,
        "transfer": as_list(transfers),
    }
    query = " UNION ".join(f"SELECT id FROM changes WHERE {name} {IN_LIST}" for name in subjects)
    changes = workspace.column(query, *subjects.values())
    # An embryo that was moved away took its history along, but left an entry that names the move.
    changes += workspace.column(
        "SELECT c.id FROM embryos left_behind JOIN changes c ON c.embryo = became"
        f" WHERE left_behind.id {IN_LIST} AND +act = added_by",
        hers,
    )
    acts = workspace.column(
        f"SELECT act FROM changes WHERE id {IN_LIST}"
        f" UNION SELECT added_by FROM embryos WHERE id {IN_LIST}"
        f" UNION SELECT added_by FROM pictures WHERE embryo {IN_LIST}"
        f" UNION SELECT added_by FROM time_lapses WHERE embryo {IN_LIST}",
        as_list(changes),
        *[hers] * 3,
    )
    return PatientRows(cycles, embryos, changes, [act for act in acts if act])
