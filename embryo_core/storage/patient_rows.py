"""The numbers of the rows that are about one patient."""

from typing import NamedTuple

from embryo_core.records.cohort import Cohort
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list


class PatientRows(NamedTuple):
    cycles: list[int]
    embryos: list[int]
    changes: list[int]
    acts: list[int]


def with_merged(workspace: Workspace, patient: int | None) -> list[int]:
    """Her number, and those of any patients that were merged into her."""
    return workspace.column(
        "WITH RECURSIVE hers (id) AS (SELECT id FROM patients WHERE id = ? UNION"
        " SELECT patients.id FROM patients JOIN hers ON merged_into = hers.id) SELECT id FROM hers",
        patient,
    )


def ids_and_names(workspace: Workspace, patient: int | None) -> list[tuple[str, str | None]]:
    """Hers, and those of the patients that were merged into her."""
    query = f"SELECT patient_id, name FROM patients WHERE id {IN_LIST}"
    rows = workspace.db.execute(query, (as_list(with_merged(workspace, patient)),))
    return [(patient_id, name) for patient_id, name in rows]


def transfers_of(workspace: Workspace, embryos: str) -> list[int]:
    """All that the embryos, an `as_list`, are or have been in."""
    return workspace.column(
        f"SELECT transfer FROM embryos WHERE id {IN_LIST} UNION"
        f" SELECT old FROM changes WHERE embryo {IN_LIST} AND +field = 'transfer'",
        embryos,
        embryos,
    )


def of_cohort(workspace: Workspace, cohort: Cohort) -> PatientRows:
    """Those of its patient, and of any that were merged into her. Or its own, if it has none."""
    patients = as_list(with_merged(workspace, cohort.patient))
    query = f"SELECT id FROM cycles WHERE id = ? OR patient {IN_LIST}"
    cycles = workspace.column(query, cohort.id, patients)
    embryos = workspace.column(f"SELECT id FROM embryos WHERE cycle {IN_LIST}", as_list(cycles))
    hers = as_list(embryos)
    subjects = {
        "patient": patients,
        "cycle": as_list(cycles),
        "embryo": hers,
        "transfer": as_list(transfers_of(workspace, hers)),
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
