"""Embryos to and from the database's rows. Callers check the user's rights."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from embryo_core.common.errors import UserError
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.time_lapse import Event, Frame, Source, TimeLapse
from embryo_core.records.words import Moment, Species
from embryo_core.storage.originals import original
from embryo_core.storage.workspace import Workspace, now

EMBRYOS = "embryos e JOIN cycles c ON c.id = e.cycle LEFT JOIN patients p ON p.id = c.patient"
IN_DATASET = "e.id IN (SELECT embryo FROM dataset_embryos WHERE dataset = ?)"
IN_LIST = "e.id IN (SELECT value FROM json_each(?))"
CHANGED = (
    "Somebody else changed this embryo meanwhile, so nothing was saved. Check it and try again."
)


def load(workspace: Workspace, where: str, *values: Any, time_lapses: bool = True) -> list[Embryo]:
    """`where` is SQL of our own over embryos e, cycles c and patients p."""
    query = f"SELECT e.*, c.cycle_id, p.patient_id FROM {EMBRYOS} WHERE {where} ORDER BY e.id"
    embryos = {
        row["id"]: Embryo(
            Key(row["patient_id"] or "", row["cycle_id"], row["embryo_id"]),
            facts=json.loads(row["facts"]),
            species=Species(row["species"]),
            id=row["id"],
            cohort=row["cycle"],
            version=row["version"],
        )
        for row in workspace.db.execute(query, values)
    }
    theirs = "embryo IN (SELECT value FROM json_each(?))", (json.dumps(list(embryos)),)
    for row in workspace.db.execute(
        f"SELECT * FROM pictures WHERE {theirs[0]} ORDER BY id", theirs[1]
    ):
        embryos[row["embryo"]].pictures.append(_picture(workspace, row))
    if time_lapses:
        for row in workspace.db.execute(f"SELECT * FROM time_lapses WHERE {theirs[0]}", theirs[1]):
            embryos[row["embryo"]].time_lapse = _time_lapse(workspace, row)
    return list(embryos.values())


def load_ids(
    workspace: Workspace, ids: Iterable[int | None], time_lapses: bool = True
) -> list[Embryo]:
    return load(workspace, IN_LIST, json.dumps(list(ids)), time_lapses=time_lapses)


def _picture(workspace: Workspace, row: sqlite3.Row) -> Picture:
    return Picture(
        original(workspace, row["digest"], row["name"]),
        Moment(row["moment"]),
        stated=bool(row["stated"]),
        circle=row["circle"] and tuple(json.loads(row["circle"])),
        from_time_lapse=bool(row["from_time_lapse"]),
        arrival=row["import"] or 0,
        **{name: row[name] for name in ("plane", "day", "frame", "digest", "id")},
    )


def _time_lapse(workspace: Workspace, row: sqlite3.Row) -> TimeLapse:
    name = row["name"]
    return TimeLapse(
        name,
        [
            Frame(number, hours, original(workspace, digest, name) if digest else None, digest)
            for number, hours, digest in json.loads(row["frames"])
        ],
        original(workspace, row["video"], name) if row["video"] else None,
        row["video"],
        row["clock"],
        {
            n: Event(e["frame"], e["confidence"], Source(e["source"]))
            for n, e in json.loads(row["events"]).items()
        },
        bool(row["analysed"]),
    )


def name_key(name: str) -> str:
    """A picture's name as a sheet may give it: with no folder, suffix or letter case."""
    last = name.replace("\\", "/").rpartition("/")[2].casefold()
    stem, _, suffix = last.rpartition(".")
    return stem if stem and suffix[:1].isalpha() and len(suffix) <= 4 else last


def cohort_for(workspace: Workspace, key: Key, number: int | None = None) -> int:
    """The named cycle's row, made if need be. With no cycle named, a new cohort."""
    db, folded, patient = workspace.db, key.folded, None
    if key.patient_id:
        found = workspace.column("SELECT id FROM patients WHERE patient_key = ?", folded.patient_id)
        insert = "INSERT INTO patients (patient_id, patient_key) VALUES (?, ?)"
        patient = (
            found[0] if found else db.execute(insert, (key.patient_id, folded.patient_id)).lastrowid
        )
    query = "SELECT id FROM cycles WHERE cycle_key = ? AND patient IS ?"
    if key.cycle_id and (found := workspace.column(query, folded.cycle_id, patient)):
        return int(found[0])
    insert = "INSERT INTO cycles VALUES (?, ?, ?, ?, ?, ?)"
    return (
        db.execute(insert, (number, patient, key.cycle_id, folded.cycle_id, now(), now())).lastrowid
        or 0
    )


def write(workspace: Workspace, embryo: Embryo) -> None:
    """Insert the embryo, or update it unless it has changed since it was loaded."""
    db, key = workspace.db, embryo.key
    values = (
        embryo.cohort,
        key.embryo_id,
        key.folded.embryo_id,
        embryo.species or Species.HUMAN,
        json.dumps(embryo.facts),
    )
    try:
        if embryo.id is None:
            insert = (
                "INSERT INTO embryos (cycle, embryo_id, embryo_key, species, facts) VALUES (?, ?,"
                " ?, ?, ?)"
            )
            embryo.id = db.execute(insert, values).lastrowid
        elif not db.execute(
            "UPDATE embryos SET (cycle, embryo_id, embryo_key, species, facts) = (?, ?, ?, ?, ?), "
            "version = version + 1 WHERE id = ? AND version = ?",
            (*values, embryo.id, embryo.version),
        ).rowcount:
            raise UserError(CHANGED)
    except sqlite3.IntegrityError as error:
        raise UserError(f"There is already another {key}.") from error
    embryo.version += 1
    db.execute("UPDATE cycles SET updated = ? WHERE id = ?", (now(), embryo.cohort))


def write_picture(workspace: Workspace, embryo: Embryo, picture: Picture) -> None:
    name = picture.file.name
    picture.id = workspace.db.execute(
        "REPLACE INTO pictures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(picture.id, embryo.id, picture.arrival or None, picture.digest, name, name_key(name)),
            *(picture.moment, picture.stated, picture.plane, picture.day, picture.frame),
            *(picture.circle and json.dumps(picture.circle), picture.from_time_lapse),
        ),
    ).lastrowid


def write_time_lapse(
    workspace: Workspace, embryo: Embryo, recording: TimeLapse, arrival: int | None = None
) -> None:
    frames = json.dumps([(frame.number, frame.hours, frame.digest) for frame in recording.frames])
    events = json.dumps({name: asdict(event) for name, event in recording.events.items()})
    workspace.db.execute(
        "INSERT INTO time_lapses VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE "
        "SET (name, video, frames, clock, events, analysed) = (?3, ?4, ?5, ?6, ?7, ?8)",
        (
            embryo.id,
            arrival,
            recording.name,
            recording.video_digest,
            frames,
            recording.clock,
            events,
            recording.analysed,
        ),
    )


def drop_empty_cohorts(workspace: Workspace) -> None:
    workspace.db.execute("DELETE FROM cycles WHERE id NOT IN (SELECT cycle FROM embryos)")
    workspace.db.execute(
        "DELETE FROM patients WHERE NOT EXISTS (SELECT 1 FROM cycles WHERE patient = patients.id)"
    )
