"""The stored embryos that a row or a file may be about, before anybody has said which."""

from collections.abc import Iterable

from embryo_core.records import ids
from embryo_core.records.embryo import Embryo, Key
from embryo_core.storage import embryos
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list


def under(workspace: Workspace, key: Key) -> list[Embryo]:
    """Those of the cycle or else, as it may have another id on record, all of the patient's."""
    cycle = key.folded.cycle_id
    hers = "patient IN (SELECT coalesce(merged_into, id) FROM patients WHERE likeness = ?)"
    tries: list[tuple[str, ...]] = []
    if key.patient_id:
        patient = ids.likeness(key.patient_id)
        tries += [(f"{hers} AND name_key = ?", patient, cycle)] if cycle else []
        tries.append((hers, patient))
    if cycle and (ids.is_serial(cycle) or not key.patient_id):
        tries.append(("name_key = ?", cycle))
    for condition, *values in tries:
        in_cycles = f"cycle IN (SELECT id FROM cycles WHERE {condition}) AND gone IS NULL"
        if found := embryos.where(workspace, in_cycles, *values, time_lapses=False):
            return found
    return []


def of_patients(workspace: Workspace, patient_ids: Iterable[str]) -> list[Embryo]:
    patients = f"SELECT coalesce(merged_into, id) FROM patients WHERE patient_key {IN_LIST}"
    condition = f"cycle IN (SELECT id FROM cycles WHERE patient IN ({patients})) AND gone IS NULL"
    keys = as_list(id_.casefold() for id_ in patient_ids)
    return embryos.where(workspace, condition, keys, time_lapses=False)


def called(workspace: Workspace, embryo_ids: Iterable[str]) -> list[Embryo]:
    """Those with any of the ids, unless it is one that every cohort has."""
    names = [ids.embryo_name("", "", id_) for id_ in embryo_ids]
    rare = as_list(name for name in names if not ids.is_common(name))
    return embryos.where(workspace, f"name_key {IN_LIST} AND gone IS NULL", rare, time_lapses=False)


def by_file(workspace: Workspace, names: Iterable[str]) -> dict[str, Embryo]:
    """For each name, the embryo that last got a picture or a recording of that name."""
    wanted = list(names)
    query = (
        "SELECT name, embryo FROM (SELECT name, embryo, added_by FROM pictures WHERE name_key"
        f" {IN_LIST} AND NOT removed UNION ALL SELECT name, embryo, added_by FROM time_lapses)"
        f" WHERE name {IN_LIST} ORDER BY added_by"
    )
    values = (as_list(map(ids.file_key, wanted)), as_list(wanted))
    numbers = dict(workspace.db.execute(query, values).fetchall())
    found = {each.id: each for each in embryos.by_ids(workspace, numbers.values(), False)}
    return {name: found[number] for name, number in numbers.items() if number in found}


def any_has_file(workspace: Workspace, digest: str) -> bool:
    """As a still, or as the first of a time-lapse's."""
    query = (
        "SELECT 1 FROM pictures WHERE digest = ?1"
        " UNION ALL SELECT 1 FROM time_lapses WHERE first_digest = ?1"
    )
    return bool(workspace.value(query, digest))


def was_moved(workspace: Workspace, embryo: Embryo) -> bool:
    """Whether a person has given it, or its cohort, its ids."""
    query = """
        SELECT 1 FROM standing_acts WHERE kind IN ('move', 'merge') AND id IN (
            SELECT act FROM changes WHERE embryo = ?1 OR cycle = ?2
            UNION SELECT act FROM changes JOIN embryos e ON e.id = embryo WHERE became = ?1)"""
    return bool(workspace.value(query, embryo.id, embryo.cohort))
