"""The acts that changed the record, and what each one changed."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

from embryo_core.records.acts import MOST_NAMED, Act, Difference, Kind
from embryo_core.records.cohort import Cohort
from embryo_core.records.ids import with_cycle
from embryo_core.records.record import StoredEmbryo
from embryo_core.records.transfer import DETAILS
from embryo_core.storage import archives, cohorts, decisions
from embryo_core.storage.record_reader import read_some
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list, local, now

# They only repeat another field in a form that is quick to search, or are not for people.
KEYS = ("patient_key", "likeness", "search_key", "cycle_key", "embryo_key", "name_key")
DERIVED = (*KEYS, "next_step")
OF_FRAMES = ("first_digest", "frames", "is_counted")
UNSHOWN = (*DERIVED, "awaits", "transfer", "stated", "analysed", "merged_into", *OF_FRAMES)
COLUMN_NAMES = {
    "transfers": {name: column for column, name in DETAILS.items()},
    "patients": {"name": "patient_name", "born": "date_of_birth"},
}
MOST_DIFFERENCES = 2000
ROWS_LOOKED_AT = 2000


def begin(
    workspace: Workspace, kind: Kind, user: str, dataset: str = "", undoes: int | None = None
) -> int:
    """Returns the new act's number."""
    insert = (
        "INSERT INTO acts (at, user, dataset, kind, undoes) VALUES (?, ?, ?, ?, ?) RETURNING id"
    )
    return int(workspace.value(insert, now(), user, dataset, kind, undoes))


def note_sheets(workspace: Workspace, act: int, names: Sequence[str]) -> None:
    workspace.db.execute("UPDATE acts SET sheets = ? WHERE id = ?", ("\n".join(names), act))


def next_number(workspace: Workspace) -> int:
    return int(workspace.value("SELECT coalesce(MAX(id), 0) + 1 FROM acts"))


def by_id(workspace: Workspace, number: int) -> Act | None:
    return next(iter(_acts(workspace, "id = ?", number)), None)


def recent(workspace: Workspace, kinds: Sequence[Kind], limit: int) -> list[Act]:
    """Those that may still be undone, newest first, each with the embryos that it touched."""
    condition = (
        f"id IN (SELECT id FROM standing_acts WHERE kind {IN_LIST} AND NOT is_final"
        " ORDER BY id DESC LIMIT ?)"
    )
    acts = _acts(workspace, condition, as_list(kinds), limit)
    for act in acts:
        act.added = workspace.value(
            "SELECT COUNT(*) FROM embryos WHERE added_by = ? AND gone IS NULL", act.id
        )
        act.is_archive = archives.has_any(workspace, act.id)
        act.patients, act.files = _patients_of(workspace, act.id), _files_of(workspace, act.id)
        query = "SELECT old, new FROM changes WHERE act = ? AND in_table = 'datasets'"
        renamed = workspace.db.execute(query, (act.id,)) if act.kind is Kind.RENAME else ()
        act.differences = [Difference("Dataset", "dataset", old, new) for old, new in renamed]
    return acts


def last_news(workspace: Workspace, transfers: Sequence[int]) -> dict[int, int]:
    """For each transfer whose latest standing change recorded a stage of its outcome, that act."""
    query = (
        "SELECT transfer, MAX(act), kind FROM changes JOIN standing_acts a ON a.id = act"
        f" WHERE transfer {IN_LIST} GROUP BY transfer"
    )
    rows = workspace.db.execute(query, (as_list(transfers),))
    return {transfer: act for transfer, act, kind in rows if kind == Kind.OUTCOME}


def _patients_of(workspace: Workspace, act: int) -> list[str]:
    touched = (
        "SELECT cycle FROM embryos WHERE added_by = ?1"
        " UNION ALL SELECT cycle FROM pictures p JOIN embryos e ON e.id = embryo"
        " WHERE p.added_by = ?1"
        " UNION ALL SELECT coalesce(c.cycle, e.cycle, t.cycle) FROM changes c"
        " LEFT JOIN embryos e ON e.id = c.embryo LEFT JOIN embryos t ON t.transfer = c.transfer"
        f" WHERE act = ?1 LIMIT {ROWS_LOOKED_AT}"
    )
    query = (
        f"SELECT DISTINCT patient_id FROM ({touched}) JOIN cycles ON cycles.id = cycle"
        f" JOIN patients ON patients.id = patient LIMIT {MOST_NAMED + 1}"
    )
    return workspace.column(query, act)


def _files_of(workspace: Workspace, act: int) -> list[str]:
    sheets = workspace.value("SELECT sheets FROM acts WHERE id = ?", act).splitlines()
    query = (
        "SELECT name FROM pictures WHERE added_by = ?1"
        f" UNION ALL SELECT name FROM time_lapses WHERE added_by = ?1 LIMIT {MOST_NAMED + 1}"
    )
    return [*sheets, *workspace.column(query, act)][: MOST_NAMED + 1]


def of_cohorts(workspace: Workspace, shown: Sequence[Cohort]) -> list[Act]:
    """Newest first, each with what it did to these cohorts and their patient."""
    numbers = as_list(cohort.id for cohort in shown)
    entries = read_some(workspace, f"cycle {IN_LIST}", numbers, time_lapses=False)
    condition = f"became {IN_LIST} AND cycle NOT {IN_LIST}"
    here = as_list(entry.id for entry in entries)
    entries += read_some(workspace, condition, here, numbers, time_lapses=False)
    by_number = {entry.id: entry for entry in entries}
    changes = _changes_about(workspace, shown, entries)
    additions = _additions(workspace, as_list(by_number))
    made = decisions.on_embryos(workspace, [entry.as_embryo() for entry in entries])
    wanted = {row["act"] for row in (*changes, *additions)} | {each.act for each in made}
    acts = {act.id: act for act in _acts(workspace, f"id {IN_LIST}", as_list(wanted))}
    describer = _Describer(workspace, by_number, with_cycles=len(shown) > 1)
    for row in changes:
        acts[row["act"]].differences += differences(workspace, row, describer.subject(row))
    for row in additions:
        if row["name"] is not None:
            subject = describer.embryo(row["embryo"])
            acts[row["act"]].differences.append(Difference(subject, "file", None, row["name"]))
        else:
            acts[row["act"]].added += 1
    for decision in reversed(made):
        acts[decision.act].decisions.append(decision)
    return sorted(acts.values(), key=lambda act: (act.at, act.id), reverse=True)


def _changes_about(
    workspace: Workspace, shown: Sequence[Cohort], entries: list[StoredEmbryo]
) -> list[sqlite3.Row]:
    subjects: dict[str, list[int | None]] = {
        "patient": [cohort.patient for cohort in shown],
        "cycle": [cohort.id for cohort in shown],
        "embryo": [entry.id for entry in entries],
        "transfer": [entry.transfer.id for entry in entries if entry.transfer],
    }
    query = " UNION ".join(
        f"SELECT id FROM changes WHERE {subject} {IN_LIST}" for subject in subjects
    )
    rows = workspace.db.execute(
        f"SELECT * FROM changes WHERE id IN ({query}) ORDER BY id DESC LIMIT {MOST_DIFFERENCES}",
        [as_list(numbers) for numbers in subjects.values()],
    )
    return rows.fetchall()[::-1]


def _additions(workspace: Workspace, embryos: str) -> list[sqlite3.Row]:
    """A row with no name for each embryo, and one for each file that came later than its embryo."""
    files = (
        "SELECT f.added_by, embryo, name FROM {} f JOIN embryos e ON e.id = embryo"
        f" WHERE embryo {IN_LIST} AND f.added_by IS NOT e.added_by AND f.added_by IS NOT NULL"
    )
    query = (
        f"SELECT added_by AS act, id AS embryo, NULL AS name FROM embryos WHERE id {IN_LIST}"
        " AND added_by IN (SELECT id FROM acts WHERE kind = 'import')"
        " AND (gone IS NULL OR EXISTS (SELECT 1 FROM changes WHERE embryo = embryos.id))"
        f" UNION ALL {files.format('pictures')} UNION ALL {files.format('time_lapses')}"
    )
    return workspace.db.execute(query, [embryos] * 3).fetchall()


class _Describer:
    """Puts names in the place of row numbers."""

    def __init__(
        self, workspace: Workspace, entries: dict[int | None, StoredEmbryo], with_cycles: bool
    ) -> None:
        self.with_cycles = with_cycles
        self.workspace = workspace
        self.entries = entries

    def embryo(self, number: int) -> str:
        entry = self.entries[number]
        name = f"Embryo {entry.embryo_id}"
        return with_cycle(name, entry.cycle.cycle_id) if self.with_cycles else name

    def subject(self, change: sqlite3.Row) -> str:
        if change["in_table"] == "pictures":
            name = self.workspace.value("SELECT name FROM pictures WHERE id = ?", change["row"])
            return f"{self.embryo(change['embryo'])}: {name or 'a picture'}"
        if change["embryo"]:
            return self.embryo(change["embryo"])
        if change["transfer"]:
            transfer = change["transfer"]
            ids = [
                e.embryo_id
                for e in self.entries.values()
                if e.transfer and e.transfer.id == transfer
            ]
            return f"Transfer of {' and '.join(dict.fromkeys(ids))}"
        return "Cycle" if change["cycle"] else "Patient"


def differences(workspace: Workspace, change: sqlite3.Row, subject: str) -> Iterator[Difference]:
    """Those that a row of `changes` holds for people to read."""
    table, name, old, new = (change[column] for column in ("in_table", "field", "old", "new"))
    if name in UNSHOWN:
        return
    if name in ("others", "events"):
        before, after = json.loads(old), json.loads(new)
        for key in (key for key in before | after if before.get(key) != after.get(key)):
            yield Difference(subject, key, _plain(before.get(key)), _plain(after.get(key)))
    elif name in ("cycle", "patient", "became"):
        yield Difference(subject, name, _name(workspace, name, old), _name(workspace, name, new))
    else:
        yield Difference(subject, COLUMN_NAMES.get(table, {}).get(name, name), old, new)


def _name(workspace: Workspace, field: str, number: int | None) -> str | None:
    if field == "cycle":
        cohort = cohorts.by_id(workspace, number or 0)
        return cohort.title if cohort else "another cohort"
    table, column = ("patients", "patient_id") if field == "patient" else ("embryos", "embryo_id")
    name: str | None = workspace.value(f"SELECT {column} FROM {table} WHERE id = ?", number)
    return name


def _plain(value: Any) -> Any:
    """An event is told by its frame."""
    if isinstance(value, dict):
        return "not seen" if value["frame"] is None else f"frame {value['frame']}"
    return value


def _acts(workspace: Workspace, condition: str, *values: Any) -> list[Act]:
    query = f"SELECT * FROM acts WHERE {condition} ORDER BY id DESC"
    acts = {row["id"]: _act(row) for row in workspace.db.execute(query, values)}
    for row in workspace.db.execute(f"SELECT * FROM acts WHERE undoes {IN_LIST}", (as_list(acts),)):
        acts[row["undoes"]].undone_by = _act(row)
    return list(acts.values())


def _act(row: sqlite3.Row) -> Act:
    return Act(
        id=row["id"],
        kind=Kind(row["kind"]),
        at=local(row["at"]),
        user=row["user"],
        dataset=row["dataset"],
        is_final=bool(row["is_final"]),
        undoes=row["undoes"],
    )
