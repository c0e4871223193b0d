"""Time-lapses from the database's rows."""

import json
import sqlite3
from collections.abc import Iterable

from embryo_core.records.events import Event, Source
from embryo_core.records.time_lapse import ClockSource, Frame, TimeLapse
from embryo_core.storage.originals import original
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list


def embryos_with_one(workspace: Workspace, cohorts: Iterable[int]) -> list[int]:
    """The row numbers of the cohorts' embryos that have a time-lapse."""
    query = (
        "SELECT embryo FROM time_lapses JOIN embryos e ON e.id = embryo"
        f" WHERE cycle {IN_LIST} AND gone IS NULL"
    )
    return workspace.column(query, as_list(cohorts))


def from_row(workspace: Workspace, row: sqlite3.Row) -> TimeLapse:
    """As it is stored: with the events that people gave, and perhaps no others."""
    name = row["name"]
    frames = [
        Frame(number, hours, original(workspace, digest, name) if digest else None, digest)
        for number, hours, digest in json.loads(row["frames"])
    ]
    events = {
        event_name: Event(
            event["frame"],
            event["confidence"],
            Source(event["source"]),
            tuple(event.get("again", ())),
            event.get("watched_until"),
        )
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
