"""Time-lapses from the database's rows.

`frames` is a JSON list with `[number, hours, file, ...]` for each frame. A file is
`[digest, container, place, planes]`, and a TIFF's has the plane of its middle pages too.
"""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple

from embryo_core.records.embryo import Key
from embryo_core.records.events import Event, Source
from embryo_core.records.frames import MIDDLE_PLANE, Container, Frame, Original, Shot
from embryo_core.records.time_lapse import ClockSource, TimeLapse
from embryo_core.storage.originals import original, size_of
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list


class Listed(NamedTuple):
    """A stored time-lapse, by its embryo's row number and ids."""

    embryo: int
    name: str
    key: Key


def embryos_with_one(workspace: Workspace, cohorts: Iterable[int]) -> list[int]:
    """The row numbers of the cohorts' embryos that have a time-lapse."""
    query = (
        "SELECT embryo FROM time_lapses JOIN embryos e ON e.id = embryo"
        f" WHERE cycle {IN_LIST} AND gone IS NULL"
    )
    return workspace.column(query, as_list(cohorts))


def beginning_with(workspace: Workspace, digest: str) -> list[TimeLapse]:
    """Those whose first frame is in that file."""
    rows = workspace.db.execute("SELECT * FROM time_lapses WHERE first_digest = ?", (digest,))
    return [from_row(workspace, row) for row in rows]


def of_well(workspace: Workspace, name: str) -> TimeLapse | None:
    """The only one that came from an incubator's database under that name, in whatever folder."""
    query = (
        "SELECT t.* FROM time_lapses t CROSS JOIN embryos e ON e.id = embryo"
        " WHERE substr('/' || name, -length(?1)) = ?1 AND clock = ?2 AND gone IS NULL LIMIT 2"
    )
    ending = f"/{name.rpartition('/')[2]}"
    rows = workspace.db.execute(query, (ending, ClockSource.INCUBATOR)).fetchall()
    is_there = len(rows) == 1 and size_of(workspace, rows[0]["first_digest"]) is not None
    return from_row(workspace, rows[0]) if is_there else None


def in_dataset(workspace: Workspace, dataset: str) -> list[Listed]:
    """In order of arrival, and without reading their frames."""
    query = (
        "SELECT e.id, t.name, coalesce(patient_id, ''), cycle_id, embryo_id FROM time_lapses t"
        " CROSS JOIN dataset_embryos d ON d.embryo = t.embryo AND dataset = ?"
        " JOIN embryos e ON e.id = t.embryo JOIN cycles c ON c.id = cycle"
        " LEFT JOIN patients p ON p.id = patient WHERE gone IS NULL ORDER BY e.id"
    )
    rows = workspace.db.execute(query, (dataset,))
    return [Listed(embryo, name, Key(*key)) for embryo, name, *key in rows]


def from_row(workspace: Workspace, row: sqlite3.Row) -> TimeLapse:
    """As it is stored: with the events that people gave, and perhaps no others."""
    name = row["name"]
    by_digest: dict[tuple[str, int], Original] = {}
    frames = []
    for number, hours, *files in json.loads(row["frames"]):
        shots: dict[int, Shot] = {}
        for digest, container, place, planes, *rest in files:
            middle = rest[0] if rest else MIDDLE_PLANE
            if (digest, middle) not in by_digest:
                file = original(workspace, digest, name)
                by_digest[digest, middle] = Original(
                    file, Container(container), digest, middle, is_stored=True
                )
            shots |= dict.fromkeys(planes, Shot(by_digest[digest, middle], place))
        frames.append(Frame(number, hours, shots))
    return TimeLapse(
        name,
        frames,
        clock=ClockSource(row["clock"]) if row["clock"] else None,
        is_counted=bool(row["is_counted"]),
        correction=row["correction"],
        events={name: _event(fields) for name, fields in json.loads(row["events"]).items()},
        analysed=bool(row["analysed"]),
    )


def _event(fields: dict[str, Any]) -> Event:
    source, again = Source(fields["source"]), tuple(fields.get("again", ()))
    return Event(fields["frame"], fields["confidence"], source, again, fields.get("watched_until"))
