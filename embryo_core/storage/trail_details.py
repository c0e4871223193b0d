"""Whom the trail's entries are about, and what they changed.

It is read from the record and its history each time, so what has been erased there is gone here.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from embryo_core.records.acts import Difference
from embryo_core.records.cohort import cohort_title
from embryo_core.records.embryo import Key
from embryo_core.storage import history
from embryo_core.storage.patient_rows import PatientRows
from embryo_core.storage.trail import TrailEntry
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list, local

ALL = -1
"""As a limit."""
# Adds today's names to rows that have an embryo, a cycle, a patient and a transfer, or NULL.
NAMED = """SELECT t.*, y.id AS cohort, y.cycle_id, y.created, p.patient_id, p.name AS patient_name,
        e.added_by AS embryo_added_by,
        coalesce((SELECT group_concat(embryo_id, ' and ') FROM embryos WHERE transfer = t.transfer),
            e.embryo_id) AS embryo_id
    FROM ({}) t
    LEFT JOIN embryos e ON e.id = coalesce(t.embryo,
        (SELECT id FROM embryos WHERE transfer = t.transfer),
        (SELECT embryo FROM changes WHERE field = 'transfer' AND old = +t.transfer))
    LEFT JOIN cycles y ON y.id = coalesce(e.cycle, t.cycle)
    LEFT JOIN patients p ON p.id = coalesce(t.patient, y.patient)"""
ONLY_EMBRYO = "NULL AS cycle, NULL AS patient, NULL AS transfer"


class Detail(NamedTuple):
    """Somebody whom an entry is about, perhaps with one value that it changed."""

    cohort: str
    """Its title, or only the patient's id."""
    patient_name: str
    embryo_id: str
    difference: Difference | None = None


@dataclass
class DetailedEntry:
    entry: TrailEntry
    details: list[Detail] = field(default_factory=list)
    is_cut_short: bool = False


def detailed(
    workspace: Workspace, entries: Sequence[TrailEntry], hers: PatientRows | None, most: int = ALL
) -> list[DetailedEntry]:
    """Of an act, at most so many changes and so many additions are read, and only `hers`."""
    acts = [entry.about.act for entry in entries if entry.about.act]
    by_act: dict[int | None, list[Detail]] = defaultdict(list)
    cut_short = set()
    # A limit holds for each act, which then needs a query of its own.
    groups = [acts] if most == ALL else [[act] for act in acts]
    for group in groups:
        changes = _changes(workspace, group, hers, most)
        additions = _additions(workspace, group, hers, most)
        for row in changes:
            by_act[row["act"]] += _changed(workspace, row)
        for row in additions:
            by_act[row["act"]].append(_added(row))
        if most != ALL and max(len(changes), len(additions)) >= most:
            cut_short.update(group)
    named = _named_outright(workspace, entries)
    return [
        DetailedEntry(
            entry,
            by_act.get(entry.about.act) or named.get(entry.number, []),
            entry.about.act in cut_short,
        )
        for entry in entries
    ]


def _changes(
    workspace: Workspace, acts: list[int], hers: PatientRows | None, most: int
) -> list[sqlite3.Row]:
    # An import may have changed thousands, so a plus keeps SQLite from the act's index.
    among = f"+act {IN_LIST} AND id {IN_LIST}" if hers else f"act {IN_LIST}"
    query = (
        "SELECT *, (SELECT name FROM pictures WHERE id = row AND in_table = 'pictures') AS file"
        f" FROM changes WHERE {among} LIMIT {most:d}"
    )
    values = [acts, hers.changes] if hers else [acts]
    return workspace.db.execute(NAMED.format(query), [*map(as_list, values)]).fetchall()


def _additions(
    workspace: Workspace, acts: list[int], hers: PatientRows | None, most: int
) -> list[sqlite3.Row]:
    """A row with no file for each embryo, and one for each file."""
    among = f"+added_by {IN_LIST} AND embryo {IN_LIST}" if hers else f"added_by {IN_LIST}"
    sources = (
        "(SELECT added_by, id AS embryo, NULL AS name FROM embryos)",
        "(SELECT added_by, embryo, name FROM pictures WHERE NOT from_time_lapse)",
        "time_lapses",
    )
    query = " UNION ALL ".join(
        f"SELECT added_by AS act, embryo, name AS file, {ONLY_EMBRYO} FROM {source} WHERE {among}"
        for source in sources
    )
    values = [acts, hers.embryos] if hers else [acts]
    limited = NAMED.format(f"{query} LIMIT {most:d}")
    return workspace.db.execute(limited, [*map(as_list, values)] * len(sources)).fetchall()


def _named_outright(workspace: Workspace, entries: Sequence[TrailEntry]) -> dict[int, list[Detail]]:
    """For entries with no act: saved files, and the decisions and edits of format 1."""
    numbers = [entry.number for entry in entries if entry.about.cycle or entry.about.embryo]
    query = (
        f"SELECT id, embryo, cycle, NULL AS patient, NULL AS transfer FROM trail WHERE id {IN_LIST}"
    )
    rows = workspace.db.execute(NAMED.format(query), (as_list(numbers),))
    return {row["id"]: [_whose(row)] for row in rows if row["cohort"]}


def _changed(workspace: Workspace, change: sqlite3.Row) -> Iterator[Detail]:
    whose = _whose(change)
    differences = list(history.differences(workspace, change, _subject(change)))
    for difference in differences:
        yield whose._replace(difference=difference)
    if not differences:
        yield whose


def _added(row: sqlite3.Row) -> Detail:
    """Like a cohort's history, it names only the files that came later than their embryo."""
    if row["file"] is None or row["act"] == row["embryo_added_by"]:
        return _whose(row)
    difference = Difference(f"Embryo {row['embryo_id']}", "file", None, row["file"])
    return _whose(row)._replace(difference=difference)


def _subject(change: sqlite3.Row) -> str:
    embryo_id = change["embryo_id"]
    if change["in_table"] == "pictures":
        return f"Embryo {embryo_id}: {change['file'] or 'a picture'}"
    if change["embryo"]:
        return f"Embryo {embryo_id}"
    if change["transfer"]:
        return f"Transfer of {embryo_id}" if embryo_id else "Transfer"
    if change["cycle"]:
        return "Cycle"
    return "Patient" if change["patient"] else "Dataset"


def _whose(row: sqlite3.Row) -> Detail:
    title = row["patient_id"] or ""
    if row["cohort"]:
        title = cohort_title(Key(title, row["cycle_id"]), row["cohort"], local(row["created"]))
    return Detail(title, row["patient_name"] or "", row["embryo_id"] or "")
