"""Look-ups for the stored embryos that share an id or a file with another. Keys come folded."""

from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.storage import embryos
from embryo_core.storage.pictures import name_key
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

IN_DATASET = "EXISTS (SELECT 1 FROM dataset_embryos WHERE dataset = ? AND embryo = e.id)"


def with_all_ids(workspace: Workspace, key: Key) -> list[Embryo]:
    condition = "p.patient_key = ? AND c.cycle_key = ? AND e.embryo_key = ?"
    return embryos.where(workspace, condition, key.patient_id, key.cycle_id, key.embryo_id)


def in_cycle(workspace: Workspace, key: Key) -> list[Embryo]:
    """With the cycle and embryo id. If the key names a patient, only those that have none."""
    condition = "c.cycle_key = ? AND e.embryo_key = ?"
    if key.patient_id:
        condition += " AND c.patient IS NULL"
    return embryos.where(workspace, condition, key.cycle_id, key.embryo_id)


def of_patient(workspace: Workspace, key: Key) -> list[Embryo]:
    """With the patient and embryo id, in any cycle."""
    condition = "p.patient_key = ? AND e.embryo_key = ?"
    return embryos.where(workspace, condition, key.patient_id, key.embryo_id)


def in_dataset(workspace: Workspace, key: Key, dataset: str) -> list[Embryo]:
    """With the embryo id, among those that lack the cycle, or else the patient, that it gives."""
    condition = f"e.embryo_key = ? AND {IN_DATASET}"
    if key.cycle_id:
        condition += " AND c.cycle_key = ''"
    elif key.patient_id:
        condition += " AND c.patient IS NULL"
    return embryos.where(workspace, condition, key.embryo_id, dataset)


def with_picture(workspace: Workspace, key: Key, picture: Picture) -> list[Embryo]:
    """With the same picture, under the same file name or embryo id."""
    condition = (
        "e.id IN (SELECT embryo FROM pictures JOIN embryos owner ON owner.id = embryo"
        " WHERE digest = ? AND (name_key = ? OR owner.embryo_key = ?))"
    )
    file_name = name_key(picture.file.name)
    return embryos.where(workspace, condition, picture.digest, file_name, key.embryo_id)


def with_file_named(
    workspace: Workspace, name: str, dataset: str, recorded: list[int]
) -> list[Embryo]:
    """Those of a dataset with a picture of that name, or among `recorded`, by row number."""
    condition = (
        "e.id IN (SELECT embryo FROM pictures WHERE name_key = ?"
        f" UNION SELECT id FROM embryos WHERE id {IN_LIST}) AND {IN_DATASET}"
    )
    return embryos.where(workspace, condition, name_key(name), as_list(recorded), dataset)
