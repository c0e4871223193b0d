"""A dataset as a sheet that can be imported again."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, unwatched
from embryo_core.common.text import counted
from embryo_core.intake.sheets.headers import DETECTED, END_OF_EXPORT
from embryo_core.intake.sheets.look_alikes import barring_among
from embryo_core.records import ids
from embryo_core.records.columns import COLUMNS, OF_PATIENT, PMOL_PER_NG, Value, number
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import DETECTED_EVENTS, TIMINGS, Source
from embryo_core.records.grades import gardner
from embryo_core.records.roles import Right, User
from embryo_core.records.time_lapse import PAPER_OFFSETS
from embryo_core.records.unread import KEPT_NAMES
from embryo_core.records.words import Moment
from embryo_core.services import datasets
from embryo_core.services.access import Action, log, require
from embryo_core.storage import changed_since, cohorts
from embryo_core.storage import embryos as stored_embryos
from embryo_core.storage.changed_since import Departure
from embryo_core.storage.workspace import Workspace

ONLY_IF_USED = (
    *OF_PATIENT,
    "pgt_detail",
    "iets_stage",
    "day3_fragments",
    "pregnancy_test",
    "heartbeats",
    "pregnancy_loss",
    "lost_to_follow_up",
    "fragments_seen",
    "multinucleation_seen",
    "reverse_cleavage",
    "collapses",
)

SheetRow = dict[str, Value | None]


class Export(NamedTuple):
    columns: list[str]
    """Those of the whole dataset, whichever of its embryos have a row."""
    rows: Iterator[SheetRow]
    """One an embryo."""
    ids: Iterator[SheetRow]
    """Of every embryo that is in the dataset now."""
    departures: list[Departure]
    """Since the time that was given."""
    as_of: datetime
    """Every act that began before this is in it."""


def time_in(text: str) -> datetime:
    """An ISO date or time. With no zone, it is this computer's."""
    try:
        return datetime.fromisoformat(text.strip()).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise UserError(
            f'"{text}" is no date or time. Write it as 2027-01-31 or 2027-01-31T18:00.'
        ) from None


def export_dataset(
    workspace: Workspace,
    user: User,
    dataset: str,
    progress: Progress = unwatched,
    since: datetime | None = None,
) -> Export:
    """With `since`, only embryos whose rows may have changed from then on have one.

    A role that may not see patients gets numbers for ids, and no file names.
    """
    require(user, Right.RESEARCH)
    names_patients = user.may(Right.SEE_PATIENTS)
    as_of = changed_since.settled_time(workspace)
    with workspace.reading():
        members = list(chain(*datasets.ids_by_cohort(workspace, dataset)))
        everyone = stored_embryos.by_ids(workspace, members, time_lapses=since is None)
        wanted = _changed_among(workspace, everyone, since) if since else everyone
        has_recordings = changed_since.any_has_recording(workspace, members)
        departures = []
        if since and names_patients:
            departures = changed_since.departures(workspace, dataset.strip(), since)
    if any(embryo.time_lapse for embryo in wanted):
        # Loaded only now, since it brings in OpenCV and ONNX Runtime.
        from embryo_core.services import time_lapses

        time_lapses.add_detected_events(workspace, wanted, progress)
    log(workspace, user, Action.EXPORTED, f"a dataset of {counted(len(wanted), 'embryo')}")

    wanted = datasets.as_seen(workspace, user, wanted)
    everyone = datasets.as_seen(workspace, user, everyone) if since else wanted
    uploads = _upload_names(workspace, everyone)
    rows = (_row(embryo, names_patients) | uploads.get(embryo.cohort, {}) for embryo in wanted)
    every_id = ({**embryo.key._asdict(), **uploads.get(embryo.cohort, {})} for embryo in everyone)
    return Export(_columns(everyone, has_recordings), rows, every_id, departures, as_of)


def _changed_among(workspace: Workspace, everyone: list[Embryo], since: datetime) -> list[Embryo]:
    """A cohort with no cycle id is named only while another has ids like its own."""
    changed = changed_since.embryos_changed(workspace, since)
    unnamed = [embryo for embryo in everyone if not embryo.key.cycle_id]
    if unnamed and not changed_since.may_have_freed_ids(workspace, since):
        keys = {embryo.key.folded for embryo in unnamed if embryo.id in changed}
        alike = {e.cohort for e in unnamed if e.key.folded in keys and e.id not in changed}
        arrived = {embryo.cohort for embryo in unnamed if embryo.id in changed}
        named = _upload_names(workspace, unnamed).keys() & (alike | arrived)
        unnamed = [embryo for embryo in unnamed if embryo.cohort in named]
    changed.update(embryo.id or 0 for embryo in unnamed)
    return stored_embryos.by_ids(workspace, [each.id for each in everyone if each.id in changed])


def _columns(embryos: list[Embryo], has_recordings: bool) -> list[str]:
    every_name = dict.fromkeys(name for embryo in embryos for name in embryo.facts | embryo.person)
    columns = [name for name in COLUMNS if name in every_name or name not in ONLY_IF_USED]
    if has_recordings:
        columns += [DETECTED + event for event in DETECTED_EVENTS]
    columns += [name for name in every_name if name not in COLUMNS]
    if _has_own_column_that_looks_barring(embryos):
        columns.append(END_OF_EXPORT)
    return columns


def _has_own_column_that_looks_barring(embryos: list[Embryo]) -> bool:
    """Importing the export would ask about it, unless it is marked."""
    texts: dict[str, dict[str, None]] = defaultdict(dict)
    for embryo in embryos:
        for name in embryo.facts.keys() - COLUMNS.keys() - KEPT_NAMES:
            texts[name][str(embryo.facts[name])] = None
    return any(map(barring_among, texts.values()))


def _upload_names(workspace: Workspace, embryos: list[Embryo]) -> dict[int | None, SheetRow]:
    """A cycle id for each cohort that has none, and whose rows could be taken for another's."""
    cohorts_with = defaultdict(set)
    for embryo in embryos:
        if not embryo.key.cycle_id:
            cohorts_with[embryo.key.folded].add(embryo.cohort or 0)
    alike = {number for numbers in cohorts_with.values() if len(numbers) > 1 for number in numbers}
    found = filter(None, (cohorts.by_id(workspace, number) for number in alike))
    return {cohort.id: {"cycle_id": ids.upload_name(cohort.id, cohort.created)} for cohort in found}


def _row(embryo: Embryo, names_files: bool) -> SheetRow:
    amh = number(embryo.facts, "amh_ng_ml")
    latest = _latest_picture(embryo) if names_files else None
    return {
        **embryo.key._asdict(),
        "image": latest.name if latest else None,
        "moment": latest.moment if latest else None,
        "species": embryo.species,
        "gardner": gardner(embryo.facts),
        "amh_pmol_l": None if amh is None else round(amh * PMOL_PER_NG, 2),
        "day": latest.day if latest else None,
        **embryo.person,
        **embryo.facts,
        **_timings(embryo),
    }


class _Pictured(NamedTuple):
    name: str
    moment: Moment | None
    """None if nobody stated it."""
    day: int | None


def _latest_picture(embryo: Embryo) -> _Pictured | None:
    """The still or recording that shows the embryo's latest moment."""
    recording, frames = embryo.time_lapse, embryo.moment_frames(PAPER_OFFSETS)
    for moment in reversed(Moment):
        shown = [
            _Pictured(still.file.name, moment if still.stated else None, still.day)
            for still in embryo.pictures_of(moment)[:1]
        ]
        if recording and moment in frames:
            day = recording.day_of(frames[moment], PAPER_OFFSETS[moment])
            shown.append(_Pictured(recording.name, moment, day))
        if shown:
            return max(shown, key=lambda pictured: pictured.day or 0)
    return None


def _timings(embryo: Embryo) -> dict[str, float | None]:
    """What people gave goes under the sheet's names, and what was detected under its own."""
    recording = embryo.time_lapse
    if recording is None:
        return {}
    timings: dict[str, float | None] = {
        name: None
        for name, event in embryo.events.items()
        if name in TIMINGS and event.source is Source.CONFIRMED and event.frame is None
    }
    for name, event in recording.events.items():
        hours = recording.hours_at(event.frame)
        is_in_facts = event.source is Source.SHEET and name in embryo.facts
        if name in TIMINGS and hours is not None and not is_in_facts:
            timings[DETECTED + name if event.source is Source.DETECTED else name] = hours
    return timings
