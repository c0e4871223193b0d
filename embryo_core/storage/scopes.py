"""Which part of the record a batch or a correction may be about."""

from collections.abc import Iterable, Sequence

from embryo_core.intake.joining.identification import key_in_name
from embryo_core.records import ids
from embryo_core.records.embryo import Batch, Embryo, Key
from embryo_core.storage.record_reader import Scope, completed
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

IN_DATASET = "EXISTS (SELECT 1 FROM dataset_embryos WHERE dataset = ? AND embryo = e.id)"
ANONYMOUS = "SELECT id FROM cycles WHERE name_key = '' AND patient IS NULL"


def of_ids(workspace: Workspace, cycles: Iterable[int], keys: Sequence[Key] = ()) -> Scope:
    """The cohorts, and whatever has ids like the keys."""
    scope = _with_ids(workspace, keys)
    scope.cycles.update(cycles)
    return completed(workspace, scope)


def of_batch(workspace: Workspace, batch: Batch, dataset: str) -> Scope:
    """Whatever shares an id or a file with the batch."""
    keys = {(key_in_name(new) or new.key).cohort for new in batch.embryos}
    keys.update(key for key, _ in batch.cycle_facts)
    scope = _with_ids(workspace, list(keys))
    scope.cycles.update(_with_files(workspace, batch.embryos, dataset))
    scope.cycles.update(_with_names(workspace, batch.embryos, dataset))
    return completed(workspace, scope)


def everything(workspace: Workspace) -> Scope:
    patients = workspace.column("SELECT id FROM patients")
    return Scope(set(patients), set(workspace.column("SELECT id FROM cycles")))


def revisions(workspace: Workspace, scope: Scope) -> tuple[set[int], dict[int, int]]:
    """Equal at two times only if nothing in the scope was changed in between."""
    query = f"SELECT id, revision FROM cycles WHERE id {IN_LIST}"
    return scope.patients, dict(workspace.db.execute(query, (as_list(scope.cycles),)).fetchall())


def _with_ids(workspace: Workspace, keys: Sequence[Key]) -> Scope:
    likenesses = {ids.likeness(key.patient_id) for key in keys if key.patient_id}
    alone = {ids.cycle_name(key.cycle_id) for key in keys if key.cycle_id and not key.patient_id}
    named = {ids.cycle_name(key.cycle_id) for key in keys if key.cycle_id}
    uploads = {ids.upload_number(key.cycle_id) for key in keys} - {None}
    patients = workspace.column(
        f"SELECT id FROM patients WHERE likeness {IN_LIST}", as_list(likenesses)
    )
    cycles = workspace.column(
        f"SELECT id FROM cycles WHERE name_key {IN_LIST}"
        f" UNION SELECT id FROM cycles WHERE name_key {IN_LIST} AND patient IS NULL"
        f" UNION SELECT id FROM cycles WHERE id {IN_LIST}",
        as_list(alone),
        as_list(named),
        as_list(uploads),
    )
    return Scope(set(patients), set(cycles))


def _with_files(workspace: Workspace, embryos: Sequence[Embryo], dataset: str) -> list[int]:
    digests = {picture.digest for new in embryos for picture in new.pictures}
    wanted = {ids.file_key(new.wanted[0]) for new in embryos if new.wanted}
    # Where a row gives its patient, her own files are found with her.
    nobodys = {ids.file_key(new.wanted[0]) for new in embryos if new.wanted and not new.key[0]}
    numbers = workspace.column(
        f"SELECT embryo FROM pictures WHERE digest {IN_LIST}", as_list(digests)
    )
    if firsts := {new.time_lapse.first_digest for new in embryos if new.time_lapse}:
        numbers += workspace.column(
            f"SELECT embryo FROM time_lapses WHERE first_digest {IN_LIST}", as_list(firsts)
        )
    numbers += [new.continues for new in embryos if new.continues]
    numbers += [new.renames for new in embryos if new.renames]
    cycles = workspace.column(f"SELECT cycle FROM embryos WHERE id {IN_LIST}", as_list(numbers))
    arrived = {ids.file_key(name) for new in embryos for name in new.file_names}
    cycles += workspace.column(
        f"SELECT cycle FROM embryos WHERE awaits {IN_LIST}", as_list(arrived)
    )
    if not wanted:
        return cycles
    named = workspace.db.execute(
        f"SELECT embryo, name FROM pictures WHERE name_key {IN_LIST}"
        " UNION ALL SELECT embryo, name FROM time_lapses",
        (as_list(wanted),),
    ).fetchall()
    query = f"SELECT cycle FROM embryos e JOIN cycles c ON c.id = cycle WHERE e.id {IN_LIST}"
    for names, condition in ((nobodys, "1"), (wanted, "c.patient IS NULL")):
        numbers = [number for number, name in named if ids.file_key(name) in names]
        cycles += workspace.column(
            f"{query} AND {condition} AND {IN_DATASET}", as_list(numbers), dataset
        )
    return cycles


def _with_names(workspace: Workspace, embryos: Sequence[Embryo], dataset: str) -> list[int]:
    """Any name may be in an upload with no ids. Elsewhere it must be rare, or be a bare row's."""
    names = set()
    telling: set[str] = set()
    for new in embryos:
        name = new.key.folded.embryo_id
        names.add(name)
        if ids.embryo_number(new.key.embryo_id):
            telling.add(new.key.embryo_id.casefold())
        if not ids.is_common(name) or not (new.has_files or any(new.key.cohort)):
            telling.update((name, new.key.embryo_id.casefold()))
    return workspace.column(
        f"SELECT cycle FROM embryos e WHERE cycle IN ({ANONYMOUS}) AND +name_key {IN_LIST}"
        f" AND {IN_DATASET}"
        f" UNION SELECT cycle FROM embryos e WHERE name_key {IN_LIST} AND {IN_DATASET}"
        f" UNION SELECT cycle FROM embryos e WHERE embryo_key {IN_LIST} AND {IN_DATASET}",
        *(as_list(names), dataset, as_list(telling), dataset, as_list(telling), dataset),
    )
