"""Repeat erasures in an older copy of the workspace, where embryos may be filed otherwise."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from embryo_core.records.cohort import Cohort
from embryo_core.storage import cohorts, removals, strayed_names
from embryo_core.storage.erasing import delete_with_patient, removals_of
from embryo_core.storage.removals import Removal, Removed
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list, now


class ErasedAgain(NamedTuple):
    patients: int
    """Or cohorts that have none."""
    without_patient: list[Cohort]
    """Somebody else's embryos, which were then filed under an erased patient by mistake."""


def erase_again(copy: Workspace, known: Sequence[Removal]) -> ErasedAgain:
    erased = set(removals.rows_marked(copy, known, Removed.EMBRYO).values())
    spared = set(removals.rows_marked(copy, known, Removed.SPARED).values()) - erased
    numbers = removals.rows_marked(copy, known, Removed.COHORT)
    patients, kept = 0, []
    for removal in (each for each in known if each.kind == Removed.COHORT):
        if cohort := cohorts.by_id(copy, numbers.get(removal.mark, 0)):
            # It may have been filed under somebody else then.
            hers = json.loads(removal.patients)
            if cohort.patient not in hers:
                strayed_names.take_back(copy, hers, cohort.patient)
                cohort = replace(cohort, patient=None)
            query = "SELECT id FROM cycles WHERE id = ? OR patient = ?"
            for cycle in copy.column(query, cohort.id, cohort.patient):
                kept += _set_apart(copy, cycle, spared)
            delete_with_patient(copy, cohort)
            patients += 1
    query = f"SELECT DISTINCT cycle FROM embryos WHERE id {IN_LIST}"
    for cycle in copy.column(query, as_list(erased)):
        for misfiled in _set_apart(copy, cycle, erased):
            delete_with_patient(copy, misfiled)
    pictures = removals.rows_marked(copy, known, Removed.PICTURE).values()
    copy.db.execute(f"DELETE FROM pictures WHERE id {IN_LIST}", (as_list(pictures),))
    return ErasedAgain(patients, kept)


def removals_in(copy: Workspace, workspace: Workspace, erased_id: str) -> list[Removal]:
    """Of a patient just erased from the workspace. After a restore she may have been imported
    anew, and then the copy that was set aside has her in other rows."""
    query = "SELECT c.id FROM cycles c JOIN patients p ON p.id = patient WHERE patient_key = ?"
    cohort = cohorts.by_id(copy, copy.value(query, erased_id.casefold()) or 0)
    found = removals_of(copy, cohort) if cohort else []
    living_cohorts = removals.rows_marked(workspace, found, Removed.COHORT)
    living_embryos = removals.rows_marked(workspace, found, Removed.EMBRYO)
    living = {Removed.COHORT: living_cohorts, Removed.EMBRYO: living_embryos}
    gone = [each for each in found if each.mark not in living.get(Removed(each.kind), ())]
    return gone + [Removal(Removed.SPARED, mark) for mark in living_embryos]


def _set_apart(copy: Workspace, cycle: int, embryos: Collection[int]) -> list[Cohort]:
    """Give those of the embryos that are in the cycle a cohort with no patient, if any are."""
    query = f"SELECT id FROM embryos WHERE cycle = ? AND became IS NULL AND +id {IN_LIST}"
    moving = copy.column(query, cycle, as_list(embryos))
    if not moving:
        return []
    number = copy.value(
        "INSERT INTO cycles (cycle_id, cycle_key, created, updated) VALUES ('', '', ?1, ?1)"
        " RETURNING id",
        now(),
    )
    copy.db.execute(f"UPDATE embryos SET cycle = ? WHERE id {IN_LIST}", (number, as_list(moving)))
    return cohorts.by_ids(copy, [number])
