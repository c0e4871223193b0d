"""Time-lapses to and from the database's rows."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import asdict

from embryo_core.records.embryo import Embryo
from embryo_core.records.time_lapse import ClockSource, Event, Frame, Source, TimeLapse
from embryo_core.storage import pictures
from embryo_core.storage.originals import original
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list


def of_embryos(workspace: Workspace, embryo_ids: Iterable[int]) -> dict[int, TimeLapse]:
    """As they are stored: with the events that people gave, and perhaps no others."""
    query = f"SELECT * FROM time_lapses WHERE embryo {IN_LIST}"
    recordings = {
        row["embryo"]: _time_lapse(workspace, row)
        for row in workspace.db.execute(query, (as_list(embryo_ids),))
    }
    if recordings:
        for embryo_id, outlines in pictures.frame_outlines_of(workspace, recordings).items():
            recordings[embryo_id].outlines = outlines
    return recordings


def write(
    workspace: Workspace, embryo: Embryo, recording: TimeLapse, arrival: int | None = None
) -> None:
    """Insert or update it. `arrival` is the import that first brought the embryo one."""
    frames = [(frame.number, frame.hours, frame.digest) for frame in recording.frames]
    events = {name: asdict(event) for name, event in recording.events.items()}
    workspace.db.execute(
        "INSERT INTO time_lapses"
        " VALUES (:embryo, :import, :name, :video, :frames, :clock, :events, :analysed)"
        " ON CONFLICT DO UPDATE SET (name, video, frames, clock, events, analysed)"
        " = (:name, :video, :frames, :clock, :events, :analysed)",
        {
            "embryo": embryo.id,
            "import": arrival,
            "name": recording.name,
            "video": recording.video_digest,
            "frames": json.dumps(frames),
            "clock": recording.clock or "",
            "events": json.dumps(events),
            "analysed": recording.analysed,
        },
    )


def embryos_with_one(workspace: Workspace, cohorts: Iterable[int]) -> list[int]:
    """The row numbers of the cohorts' embryos that have a time-lapse."""
    query = f"SELECT embryo FROM time_lapses JOIN embryos e ON e.id = embryo WHERE cycle {IN_LIST}"
    return workspace.column(query, as_list(cohorts))


def names(workspace: Workspace) -> dict[int, str]:
    """Each recording's name, by its embryo's row number."""
    return dict(workspace.db.execute("SELECT embryo, name FROM time_lapses").fetchall())


def _time_lapse(workspace: Workspace, row: sqlite3.Row) -> TimeLapse:
    name = row["name"]
    frames = [
        Frame(number, hours, original(workspace, digest, name) if digest else None, digest)
        for number, hours, digest in json.loads(row["frames"])
    ]
    events = {
        event_name: Event(event["frame"], event["confidence"], Source(event["source"]))
        for event_name, event in json.loads(row["events"]).items()
    }
    return TimeLapse(
        name,
        frames,
        video=original(workspace, row["video"], name) if row["video"] else None,
        video_digest=row["video"],
        clock=ClockSource(row["clock"]) if row["clock"] else None,
        events=events,
        analysed=bool(row["analysed"]),
    )
