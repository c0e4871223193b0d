"""Keep stored time-lapses' events and moments up to date, and take people's corrections."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, unwatched
from embryo_core.models.bundle import ActiveModels
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import Right
from embryo_core.records.time_lapse import EVENTS, Event, Source
from embryo_core.services import registry
from embryo_core.storage import originals, rows
from embryo_core.storage.workspace import Workspace
from embryo_core.time_lapse.moments import cut_moments, find_events, offsets_of


def update_cohorts(
    workspace: Workspace, cohorts: Sequence[int], progress: Progress = unwatched
) -> None:
    """One embryo at a time, so that a run that is stopped picks up where it was."""
    query = (
        "SELECT embryo FROM time_lapses JOIN embryos e ON e.id = embryo WHERE cycle IN (SELECT"
        " value FROM json_each(?))"
    )
    ids = workspace.column(query, json.dumps(list(cohorts)))
    for done, id_ in enumerate(ids):
        progress("Finding events", done, len(ids))
        bring_up_to_date(workspace, rows.load_ids(workspace, [id_]))


def bring_up_to_date(
    workspace: Workspace, embryos: Sequence[Embryo], progress: Progress = unwatched
) -> None:
    """Analyse what is new, and cut again each moment whose event has moved."""
    recorded = [embryo for embryo in embryos if embryo.time_lapse]
    panel = registry.panel(workspace) if recorded else {}
    for done, embryo in enumerate(recorded):
        was_analysed = embryo.time_lapse and embryo.time_lapse.analysed
        if not was_analysed:
            progress("Finding events", done, len(recorded))
        find_events(embryo, panel, progress)
        _recut(
            workspace,
            embryo,
            panel,
            changed=embryo.time_lapse and embryo.time_lapse.analysed != was_analysed,
        )


def _recut(workspace: Workspace, embryo: Embryo, panel: ActiveModels, changed: object) -> None:
    before = list(embryo.pictures)
    cut_moments(embryo, offsets_of(panel, embryo.species))
    if not embryo.time_lapse or (not changed and set(before) == set(embryo.pictures)):
        return
    with workspace.lock("originals"), workspace.writing() as db:
        # Whoever changed it meanwhile has the newer word, and the next look starts from theirs.
        if workspace.column("SELECT version FROM embryos WHERE id = ?", embryo.id) != [
            embryo.version
        ]:
            return
        rows.write_time_lapse(workspace, embryo, embryo.time_lapse)
        db.execute("DELETE FROM pictures WHERE embryo = ? AND from_time_lapse", (embryo.id,))
        for picture in embryo.pictures:
            if picture.from_time_lapse:
                picture.digest = picture.digest or originals.keep(workspace, picture.file)
                rows.write_picture(workspace, embryo, picture)


def _correct(workspace: Workspace, embryo: Embryo, what: str) -> None:
    with workspace.writing():
        rows.write(workspace, embryo)
        if embryo.time_lapse:
            rows.write_time_lapse(workspace, embryo, embryo.time_lapse)
        workspace.log("edited", f"embryo {embryo.id}: {what}")


def confirm(workspace: Workspace, embryo: Embryo, frames: Mapping[str, int | None]) -> None:
    """Set events as a person saw them. None means that it did not happen in the recording."""
    workspace.require(Right.IMPORT)
    if not (recording := embryo.time_lapse):
        raise UserError("This embryo has no time-lapse.")
    if set(frames.values()) - {None, *(frame.number for frame in recording.frames)}:
        raise UserError("The time-lapse has no such frame.")
    changed = replace(
        recording,
        events=recording.events | {n: Event(f, source=Source.CONFIRMED) for n, f in frames.items()},
    )
    settled = changed.settled_events(embryo.facts)
    given = [
        e.frame
        for n in EVENTS
        if (e := settled.get(n)) and e.frame is not None and e.source == Source.CONFIRMED
    ]
    if given != sorted(given):
        raise UserError(
            f"Events come in the order {', '.join(EVENTS)}. Move the other confirmed one first."
        )
    _correct(workspace, replace(embryo, time_lapse=changed), ", ".join(frames))


def set_interval(
    workspace: Workspace, embryos: Sequence[Embryo], start: float, minutes: float
) -> None:
    """Give a clock. Events are then detected again, now that lengths of time can help."""
    workspace.require(Right.IMPORT)
    with workspace.writing():
        for embryo in embryos:
            if embryo.time_lapse:
                embryo.time_lapse.set_interval(start, minutes)
                embryo.time_lapse.analysed = False
                _correct(workspace, embryo, "clock")
