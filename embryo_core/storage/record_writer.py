"""Write what has changed in a record since it was read, and keep each value that it replaces."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC
from functools import partial
from typing import Any, NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.records.embryo import Doubt, Picture
from embryo_core.records.record import Cycle, Patient, StoredEmbryo
from embryo_core.records.transfer import Transfer
from embryo_core.storage import tables
from embryo_core.storage.record_reader import Reading
from embryo_core.storage.tables import Row, Table
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list, now

Numbered = Patient | Cycle | Transfer | StoredEmbryo | Picture | Doubt


class _Write(NamedTuple):
    thing: Numbered
    """Its number is the row's."""
    subject: Numbered
    """Whom the row is about."""
    before: Row | None
    row: Callable[[], Row]
    """Called only once every new thing has its number."""


@dataclass
class Changes:
    """What differs from the tables. Finding it takes no lock, and writing it is quick."""

    writes: dict[Table, list[_Write]]
    memberships: list[tuple[str, StoredEmbryo]]
    touched: list[StoredEmbryo]
    """Every embryo that now reads differently."""

    def __bool__(self) -> bool:
        return bool(self.writes or self.memberships)


def changes_in(reading: Reading) -> Changes:
    writes: dict[Table, list[_Write]] = defaultdict(list)
    for table, thing, subject, row in _things(reading):
        before = reading.rows[table].get(thing.id or 0)
        if before is None or before != row():
            writes[table].append(_Write(thing, subject, before, row))
    entries = reading.record.entries
    memberships = [
        (dataset, entry)
        for entry in entries
        for dataset in entry.datasets
        if (dataset, entry.id) not in reading.memberships
    ]
    changed = {write.subject for of_table in writes.values() for write in of_table}
    touched = [
        entry
        for entry in entries
        if not changed.isdisjoint((entry, entry.transfer, entry.cycle, entry.cycle.patient))
    ]
    return Changes(dict(writes), memberships, touched)


def write(workspace: Workspace, changes: Changes, act: int | None) -> None:
    """The caller holds the transaction. With no act, no history is kept."""
    stored = [entry.id for entry in changes.touched if entry.id]
    for table in (tables.PATIENTS, tables.CYCLES, tables.TRANSFERS, tables.EMBRYOS):
        _number_new(workspace, table, changes.writes.get(table, []))
    for table in (tables.PICTURES, tables.DOUBTS):
        _number_new(workspace, table, changes.writes.get(table, []))
    workspace.db.execute("PRAGMA defer_foreign_keys = ON")
    try:
        for table in tables.TABLES.values():
            _update(workspace, table, changes.writes.get(table, []), act)
            _insert(workspace, table, changes.writes.get(table, []), act)
    except sqlite3.IntegrityError as error:
        raise UserError("Another patient or embryo already has that id.") from error
    workspace.db.executemany(
        "INSERT OR IGNORE INTO dataset_embryos VALUES (?, ?, ?)",
        [(dataset, entry.id, act) for dataset, entry in changes.memberships],
    )
    if act:
        cycles = {entry.cycle.id for entry in changes.touched}
        cycles.update(entry.cycle.id for _, entry in changes.memberships)
        cycle = tables.EMBRYOS.columns.index("cycle")
        embryos = changes.writes.get(tables.EMBRYOS, ())
        cycles.update(each.before[cycle] for each in embryos if each.before)
        mark_changed(workspace, act, stored, cycles)


def mark_changed(
    workspace: Workspace, act: int, embryos: Iterable[int | None], cycles: Iterable[int | None]
) -> None:
    """So that whoever has read them before this act is told to read them again."""
    update = f"UPDATE embryos SET version = version + 1 WHERE id {IN_LIST}"
    workspace.db.execute(update, (as_list(embryos),))
    update = f"UPDATE cycles SET updated = ?, revision = ? WHERE id {IN_LIST}"
    workspace.db.execute(update, (now(), act, as_list(cycles)))


def note_changes(
    workspace: Workspace, table: Table, changes: Iterable[tuple[int, int, str, Any, Any, int]]
) -> None:
    """Each is an act, a row, a field, its old and new value, and the row's subject."""
    workspace.db.executemany(
        f"INSERT INTO changes (in_table, act, row, field, old, new, {table.subject})"
        f" VALUES ('{table.name}', ?, ?, ?, ?, ?, ?)",
        changes,
    )


def _things(reading: Reading) -> Iterator[tuple[Table, Numbered, Numbered, Callable[[], Row]]]:
    """All that has a row, or is to get one. A patient or cycle that came to nothing gets none."""
    record = reading.record
    cycles = [cycle for cycle in record.cycles if cycle.id or cycle.entries]
    in_use = {cycle.patient for cycle in cycles}
    in_use.update(each.merged_into for each in record.patients.values())
    for patient in record.patients.values():
        if patient.id or patient.merged_into or patient in in_use:
            yield tables.PATIENTS, patient, patient, partial(tables.patient_row, patient)
    for cycle in cycles:
        yield tables.CYCLES, cycle, cycle, partial(tables.cycle_row, cycle)
    transfers = [*reading.transfers.values(), *(entry.transfer for entry in record.entries)]
    for transfer in filter(None, dict.fromkeys(transfers)):
        yield tables.TRANSFERS, transfer, transfer, partial(tables.transfer_row, transfer)
        yield tables.OUTCOMES, transfer, transfer, partial(tables.outcome_row, transfer)
    for entry in record.entries:
        yield tables.EMBRYOS, entry, entry, partial(tables.embryo_row, entry)
        for picture in (*entry.pictures, *entry.outlined_frames):
            yield (
                tables.PICTURES,
                picture,
                entry,
                partial(tables.picture_row, entry, picture, False),
            )
        for picture in entry.removed_pictures:
            yield tables.PICTURES, picture, entry, partial(tables.picture_row, entry, picture, True)
        for doubt in entry.doubts:
            yield tables.DOUBTS, doubt, entry, partial(tables.doubt_row, entry, doubt)
        recording = entry.time_lapse
        if recording and recording is not reading.time_lapses.get(entry.id or 0):
            yield tables.TIME_LAPSES, entry, entry, partial(tables.time_lapse_row, recording)


def _number_new(workspace: Workspace, table: Table, writes: list[_Write]) -> None:
    last = workspace.value("SELECT seq FROM sqlite_sequence WHERE name = ?", table.name) or 0
    new = (each.thing for each in writes if each.before is None)
    for number, thing in enumerate(new, last + 1):
        thing.id = number


def _update(workspace: Workspace, table: Table, writes: list[_Write], act: int | None) -> None:
    rows, replaced = [], []
    for thing, subject, before, make_row in writes:
        if before is None:
            continue
        row = make_row()
        rows.append((*row, thing.id))
        for name, old, new in zip(table.columns, before, row, strict=True):
            if old != new and act:
                replaced.append(
                    (act, thing.id or 0, name, *tables.as_kept(name, old, new), subject.id or 0)
                )
    marks = ", ".join("?" * len(table.columns))
    workspace.db.executemany(
        f"UPDATE {table.name} SET ({', '.join(table.columns)}) = ({marks}) WHERE {table.key} = ?",
        rows,
    )
    note_changes(workspace, table, replaced)


def _insert(workspace: Workspace, table: Table, writes: list[_Write], act: int | None) -> None:
    columns = [table.key, *table.columns, "added_by"]
    if table is tables.CYCLES:
        columns += ["created", "updated"]
    workspace.db.executemany(
        f"INSERT INTO {table.name} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",
        (
            (each.thing.id, *each.row(), act, *_times(each.thing))
            for each in writes
            if each.before is None
        ),
    )


def _times(thing: Numbered) -> tuple[str, ...]:
    if not isinstance(thing, Cycle):
        return ()
    created = thing.created.astimezone(UTC).isoformat(timespec="milliseconds")
    return created, created
