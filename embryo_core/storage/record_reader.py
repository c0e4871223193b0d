"""Read the record from its tables."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from embryo_core.records.columns import OF_CYCLE, Facts
from embryo_core.records.embryo import Doubt, Picture
from embryo_core.records.outline import Outline
from embryo_core.records.record import Cycle, Gone, Patient, Record, StoredEmbryo
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.records.transfer import STAGES, Outcome, Transfer
from embryo_core.records.words import Fate, Moment, Species
from embryo_core.storage import recordings, tables
from embryo_core.storage.originals import original
from embryo_core.storage.tables import Row, Table
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list, local


@dataclass
class Scope:
    """Row numbers of patients and cycles."""

    patients: set[int] = field(default_factory=set)
    cycles: set[int] = field(default_factory=set)


@dataclass
class Reading:
    """A record, with its rows as they were read, so that only what changes is written."""

    record: Record = field(default_factory=Record)
    patients: dict[int, Patient] = field(default_factory=dict)
    cycles: dict[int, Cycle] = field(default_factory=dict)
    transfers: dict[int, Transfer] = field(default_factory=dict)
    embryos: dict[int, StoredEmbryo] = field(default_factory=dict)
    rows: dict[Table, dict[int, Row]] = field(
        default_factory=lambda: {table: {} for table in tables.TABLES.values()}
    )
    time_lapses: dict[int, TimeLapse] = field(default_factory=dict)
    memberships: set[tuple[str, int]] = field(default_factory=set)


def completed(workspace: Workspace, scope: Scope) -> Scope:
    """With each patient whole, and with whatever their entries were merged into or moved to."""
    whole = Scope()
    patients, cycles = set(scope.patients), set(scope.cycles)
    while patients or cycles:
        whole.patients |= patients
        whole.cycles |= cycles
        of_patients, of_cycles = as_list(patients), as_list(cycles)
        patients = set(
            workspace.column(
                f"SELECT patient FROM cycles WHERE id {IN_LIST} AND patient IS NOT NULL UNION"
                f" SELECT merged_into FROM patients WHERE id {IN_LIST} AND merged_into IS NOT NULL",
                of_cycles,
                of_patients,
            )
        )
        cycles = set(
            workspace.column(
                f"SELECT id FROM cycles WHERE patient {IN_LIST} UNION SELECT now.cycle"
                " FROM embryos former CROSS JOIN embryos now ON now.id = former.became"
                f" WHERE former.cycle {IN_LIST} AND former.gone > ''",
                of_patients,
                of_cycles,
            )
        )
        patients -= whole.patients
        cycles -= whole.cycles
    return whole


def read_whole(workspace: Workspace, scope: Scope, transfers: Collection[int] = ()) -> Reading:
    """To be changed. `scope` is `completed`, and `transfers` are read even if they are empty."""
    reader = _Reader(workspace)
    rows = reader.embryo_rows(f"cycle {IN_LIST}", as_list(scope.cycles))
    reader.read(rows, scope, transfers, time_lapses=True)
    reader.read_datasets()
    return reader.reading


def read_some(
    workspace: Workspace, condition: str, *values: Any, time_lapses: bool = True
) -> list[StoredEmbryo]:
    """To be looked at, without their siblings. `condition` is SQL over `embryos`."""
    reader = _Reader(workspace)
    with workspace.reading():
        if rows := reader.embryo_rows(condition, *values):
            reader.read(rows, Scope(), (), time_lapses)
    return reader.reading.record.entries


class _Reader:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.reading = Reading()

    def embryo_rows(self, condition: str, *values: Any) -> list[sqlite3.Row]:
        columns = ", ".join(tables.EMBRYOS.columns)
        query = f"SELECT id, {columns}, version FROM embryos WHERE {condition} ORDER BY id"
        return self.workspace.db.execute(query, values).fetchall()

    def read(
        self, rows: list[sqlite3.Row], scope: Scope, transfers: Collection[int], time_lapses: bool
    ) -> None:
        self._read_cycles(scope.cycles | {row["cycle"] for row in rows}, scope.patients)
        self._read_transfers({*transfers, *(row["transfer"] for row in rows)} - {None})
        self._read_embryos(rows)
        numbers = as_list(self.reading.embryos)
        self._read_pictures(numbers)
        for row in self._rows(tables.DOUBTS, f"embryo {IN_LIST}", numbers):
            doubt = Doubt(row["text"], bool(row["is_settled"]), row["id"])
            self.reading.embryos[row["embryo"]].doubts.append(doubt)
        if time_lapses:
            self._read_time_lapses(numbers)

    def read_datasets(self) -> None:
        query = f"SELECT dataset, embryo FROM dataset_embryos WHERE embryo {IN_LIST}"
        for dataset, number in self.workspace.db.execute(query, (as_list(self.reading.embryos),)):
            self.reading.embryos[number].datasets.add(dataset)
            self.reading.memberships.add((dataset, number))

    def _rows(
        self, table: Table, condition: str, *values: Any, also: str = ""
    ) -> Iterator[sqlite3.Row]:
        """The table's rows, which are noted as read. `also` names further columns to get."""
        query = table.select.replace(" FROM ", f"{also} FROM ", 1)
        noted, width = self.reading.rows[table], len(table.columns)
        for row in self.workspace.db.execute(f"{query} WHERE {condition} ORDER BY 1", values):
            noted[row[0]] = row[1 : 1 + width]
            yield row

    def _read_cycles(self, numbers: set[int], patients: set[int]) -> None:
        reading = self.reading
        rows = list(self._rows(tables.CYCLES, f"id {IN_LIST}", as_list(numbers), also=", created"))
        self._read_patients(patients | {row["patient"] for row in rows if row["patient"]})
        for row in rows:
            cycle = Cycle(
                reading.patients.get(row["patient"]),
                row["cycle_id"],
                _stated(row, OF_CYCLE),
                local(row["created"]),
                row["id"],
            )
            reading.cycles[row["id"]] = reading.record.add_cycle(cycle)

    def _read_patients(self, numbers: set[int]) -> None:
        patients = self.reading.patients
        rows = list(self._rows(tables.PATIENTS, f"id {IN_LIST}", as_list(numbers)))
        for row in rows:
            patient = Patient(row["patient_id"], row["name"], row["born"], id=row["id"])
            patients[row["id"]] = self.reading.record.add_patient(patient)
        for row in rows:
            patients[row["id"]].merged_into = patients.get(row["merged_into"])

    def _read_transfers(self, numbers: set[Any]) -> None:
        transfers, wanted = self.reading.transfers, as_list(numbers)
        members = "SELECT COUNT(*) FROM embryos WHERE transfer = transfers.id AND gone IS NULL"
        also = f", added_by, ({members})"
        for row in self._rows(tables.TRANSFERS, f"id {IN_LIST}", wanted, also=also):
            transfers[row["id"]] = Transfer(
                row["name"],
                row["date"],
                row["kind"],
                row["size"],
                members=row[-1],
                arrival=row["added_by"],
                id=row["id"],
            )
        # Outcomes cannot be changed in place, and few of them differ.
        outcomes: dict[Row, Outcome] = {}
        for row in self._rows(tables.OUTCOMES, f"id {IN_LIST}", wanted):
            stages = row[1 : 1 + len(STAGES)]
            if stages not in outcomes:
                outcomes[stages] = Outcome(*stages)
            transfers[row["id"]].outcome = outcomes[stages]

    def _read_embryos(self, rows: list[sqlite3.Row]) -> None:
        reading = self.reading
        for row in rows:
            # In the order of `embryo_rows`, since names are slow to look up for every row.
            number, cycle, embryo_id, _, _, species, fate, transfer, gone, _, others = row[:11]
            stated = zip(tables.FINDINGS, row[12:-1], strict=True)
            findings = {name: value for name, value in stated if value is not None}
            embryo = StoredEmbryo(
                reading.cycles[cycle],
                embryo_id,
                Species(species),
                findings if others == "{}" else findings | json.loads(others),
                Fate(fate) if fate else None,
                reading.transfers.get(transfer),
                Gone(gone) if gone else None,
                awaits=row["awaits"],
                id=number,
                version=row[-1],
            )
            reading.embryos[number] = reading.record.add_embryo(embryo)
            reading.rows[tables.EMBRYOS][number] = row[1:-1]
        for row in rows:
            if row["became"]:
                reading.embryos[row["id"]].became = reading.embryos.get(row["became"])

    def _read_pictures(self, numbers: str) -> None:
        for row in self._rows(tables.PICTURES, f"embryo {IN_LIST}", numbers, also=", added_by"):
            embryo = self.reading.embryos[row["embryo"]]
            picture = Picture(
                original(self.workspace, row["digest"], row["name"]),
                Moment(row["moment"]),
                stated=bool(row["stated"]),
                plane=row["plane"],
                day=row["day"],
                frame=row["frame"],
                digest=row["digest"],
                outline=Outline(*json.loads(row["circle"])) if row["circle"] else None,
                from_time_lapse=bool(row["from_time_lapse"]),
                arrival=row["added_by"] or 0,
                id=row["id"],
            )
            if row["removed"]:
                embryo.removed_pictures.append(picture)
            elif picture.from_time_lapse:
                embryo.outlined_frames.append(picture)
            else:
                embryo.pictures.append(picture)

    def _read_time_lapses(self, numbers: str) -> None:
        for row in self._rows(tables.TIME_LAPSES, f"embryo {IN_LIST}", numbers):
            embryo = self.reading.embryos[row["embryo"]]
            recording = recordings.from_row(self.workspace, row)
            recording.outlines = {
                frame.frame: frame.outline
                for frame in embryo.outlined_frames
                if frame.frame is not None and frame.outline
            }
            embryo.time_lapse = self.reading.time_lapses[row["embryo"]] = recording


def _stated(row: sqlite3.Row, names: Iterable[str]) -> Facts:
    return {name: row[name] for name in names if row[name] is not None}
