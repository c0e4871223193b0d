"""The record's tables, and the row that each thing in it has there."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

from embryo_core.records import ids
from embryo_core.records.columns import OF_CYCLE
from embryo_core.records.embryo import Doubt, Picture
from embryo_core.records.events import Event
from embryo_core.records.follow_up import next_step
from embryo_core.records.frames import Frame
from embryo_core.records.record import Cycle, Patient, StoredEmbryo
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.records.transfer import STAGES, Transfer

Row = tuple[Any, ...]
UNSAVED = -1
"""In place of the number of a row that has none yet."""

FINDINGS = (
    "day",
    "pronuclei",
    "day3_cells",
    "day3_grade",
    "expansion",
    "icm",
    "te",
    "diameter_um",
    "iets",
    "quality",
    "pgt",
    "pgt_m",
    "previous_transfers",
)
"""Those with a column of their own in `embryos`."""
_HAS_COLUMN = frozenset(FINDINGS)


class Table(NamedTuple):
    name: str
    columns: tuple[str, ...]
    subject: str
    """The column of `changes` that says whom a change of one of its rows is about."""
    key: str = "id"

    @property
    def select(self) -> str:
        """Its row's number, and then its columns."""
        return f"SELECT {self.key}, {', '.join(self.columns)} FROM {self.name}"


PATIENTS = Table(
    "patients",
    ("patient_id", "patient_key", "likeness", "search_key", "name", "born", "merged_into"),
    "patient",
)
CYCLES = Table("cycles", ("patient", "cycle_id", "cycle_key", "name_key", *OF_CYCLE), "cycle")
TRANSFERS = Table("transfers", ("name", "date", "kind", "size"), "transfer")
OUTCOMES = Table("outcomes", (*STAGES, "next_step"), "transfer")
_IDS = ("cycle", "embryo_id", "embryo_key", "name_key", "species")
EMBRYOS = Table(
    "embryos",
    (*_IDS, "fate", "transfer", "gone", "became", "others", "awaits", *FINDINGS),
    "embryo",
)
_FILE = ("embryo", "digest", "name", "name_key", "plane", "frame", "from_time_lapse")
PICTURES = Table("pictures", (*_FILE, "moment", "stated", "day", "circle", "removed"), "embryo")
TIME_LAPSES = Table(
    "time_lapses",
    ("name", "first_digest", "frames", "clock", "is_counted", "correction", "events", "analysed"),
    "embryo",
    "embryo",
)
DOUBTS = Table("doubts", ("embryo", "text", "is_settled"), "embryo")
TABLES = {
    table.name: table
    for table in (PATIENTS, CYCLES, TRANSFERS, OUTCOMES, EMBRYOS, PICTURES, TIME_LAPSES, DOUBTS)
}
"""Parents first."""


def number_of(thing: Patient | Cycle | Transfer | StoredEmbryo | None) -> int | None:
    return None if thing is None else thing.id or UNSAVED


def patient_row(patient: Patient) -> Row:
    id_ = patient.patient_id
    keys = id_.casefold(), ids.likeness(id_), ids.search_key(id_, patient.name)
    return id_, *keys, patient.name, patient.born, number_of(patient.merged_into)


def cycle_row(cycle: Cycle) -> Row:
    id_ = cycle.cycle_id
    facts = map(cycle.facts.get, OF_CYCLE)
    return number_of(cycle.patient), id_, id_.casefold(), ids.cycle_name(id_), *facts


def transfer_row(transfer: Transfer) -> Row:
    return transfer.name, transfer.date, transfer.kind, transfer.size


def outcome_row(transfer: Transfer) -> Row:
    return *(getattr(transfer.outcome, stage) for stage in STAGES), next_step(transfer.outcome)


def embryo_row(embryo: StoredEmbryo) -> Row:
    findings = embryo.findings
    others = {name: value for name, value in findings.items() if name not in _HAS_COLUMN}
    return (
        number_of(embryo.cycle),
        embryo.embryo_id,
        embryo.embryo_id.casefold(),
        embryo.name,
        embryo.species,
        embryo.fate,
        number_of(embryo.transfer),
        embryo.gone,
        number_of(embryo.became),
        json.dumps(others) if others else "{}",
        embryo.awaits,
        *map(findings.get, FINDINGS),
    )


def picture_row(embryo: StoredEmbryo, picture: Picture, is_removed: bool) -> Row:
    return (
        number_of(embryo),
        picture.digest,
        picture.file.name,
        ids.file_key(picture.file.name),
        picture.plane,
        picture.frame,
        picture.from_time_lapse,
        picture.moment,
        picture.stated,
        picture.day,
        json.dumps(picture.outline) if picture.outline else None,
        is_removed,
    )


def time_lapse_row(recording: TimeLapse) -> Row:
    frames = [(frame.number, frame.hours, *_files_of(frame)) for frame in recording.frames]
    events = {name: _event_fields(event) for name, event in recording.events.items()}
    return (
        recording.name,
        recording.first_digest,
        json.dumps(frames),
        recording.clock or "",
        recording.is_counted,
        recording.correction,
        json.dumps(events),
        recording.analysed,
    )


def _files_of(frame: Frame) -> Iterator[Row]:
    """As `recordings.py` reads them."""
    planes = defaultdict(list)
    for plane, shot in frame.shots.items():
        planes[shot].append(plane)
    for (original, place), of_shot in planes.items():
        middle = [original.middle] if original.middle else []
        yield original.digest, original.container, place, of_shot, *middle


def _event_fields(event: Event) -> dict[str, Any]:
    fields = asdict(event)
    return {
        name: fields[name] for name in fields if name == "frame" or fields[name] not in (None, ())
    }


def as_kept(field: str, old: Any, new: Any) -> tuple[Any, Any]:
    """What the history keeps of a change. Of frames that were only added to, it is their count,
    since a recording may grow hundreds of times.

    >>> as_kept("frames", "[[1, 9.0]]", "[[1, 9.0], [2, 9.5]]")
    (1, None)
    """
    if field == "frames" and new.startswith(f"{old[:-1]}, "):
        return len(json.loads(old)), None
    return old, new


def doubt_row(embryo: StoredEmbryo, doubt: Doubt) -> Row:
    return number_of(embryo), doubt.text, doubt.is_settled
