"""Find the events in time-lapses, and take people's corrections to them."""

from collections.abc import Sequence
from pathlib import Path

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, unwatched
from embryo_core.intake.batches import read_recordings
from embryo_core.intake.media.clocks import Clock, set_clock
from embryo_core.models.active import ActiveModels
from embryo_core.records.acts import Kind
from embryo_core.records.embryo import Batch, Embryo
from embryo_core.records.marks import FACT_OF_EVENT, Mark, marked
from embryo_core.records.record import StoredEmbryo
from embryo_core.records.roles import Right, User
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.scoring.scorer import needs_of
from embryo_core.services import registry
from embryo_core.services.access import require
from embryo_core.services.changing import changing
from embryo_core.services.editing import set_findings
from embryo_core.storage import embryos as stored_embryos
from embryo_core.storage import recordings
from embryo_core.storage.cache import StoredCache
from embryo_core.storage.workspace import Workspace
from embryo_core.time_lapse.detection import FINDING_EVENTS, add_cached_events, add_events
from embryo_core.time_lapse.moments import moment_pictures


def events_in_files(
    models: ActiveModels,
    paths: Sequence[str | Path],
    clock: Clock | None = None,
    progress: Progress = unwatched,
) -> Batch:
    """Every video and folder of pictures as an embryo with its events. Nothing is stored."""
    batch = read_recordings(paths)
    set_clock(batch.embryos, clock)
    add_events(batch.embryos, models, progress=progress)
    for embryo in batch.embryos:
        if embryo.time_lapse and not embryo.time_lapse.clock:
            batch.problems.append(
                f"{embryo.key} has no clock, so its events have no hours. Give --times, or --start"
                " and --interval."
            )
    return batch


def analyse_cohorts(
    workspace: Workspace, models: ActiveModels, cohorts: Sequence[int], progress: Progress
) -> None:
    """Put the events and frames of the cohorts' time-lapses in the cache, an embryo at a time."""
    embryo_ids = recordings.embryos_with_one(workspace, cohorts)
    cache = StoredCache(workspace)
    for done, embryo_id in enumerate(embryo_ids):
        progress(FINDING_EVENTS, done, len(embryo_ids))
        for embryo in stored_embryos.by_ids(workspace, [embryo_id]):
            add_events([embryo], models, cache)
            frames = moment_pictures(embryo, needs_of(models)[embryo.species_or_human], cache)
            cache.note_frames(embryo, frames.values())


def add_detected_events(
    workspace: Workspace, embryos: Sequence[Embryo], progress: Progress
) -> None:
    """Give stored embryos the events that the active stage models find."""
    add_events(embryos, registry.active_models(workspace), StoredCache(workspace), progress)


def add_known_events(workspace: Workspace, embryos: Sequence[Embryo]) -> int:
    """Like `add_detected_events`, from the cache alone. Returns how many recordings are left."""
    models = registry.active_models(workspace)
    return len(add_cached_events(embryos, models, StoredCache(workspace)))


def recording_of(workspace: Workspace, user: User, embryo_id: int) -> TimeLapse | None:
    """A stored embryo's time-lapse, for its frames."""
    require(user, Right.SEE_PATIENTS)
    return next((each.time_lapse for each in stored_embryos.by_ids(workspace, [embryo_id])), None)


def annotate(workspace: Workspace, user: User, embryo: Embryo, marks: Sequence[Mark]) -> None:
    """Set events as a person saw them, all or none. A number or a sign also sets its fact."""
    require(user, Right.IMPORT)
    with_fact = [mark for mark in marks if mark.name in FACT_OF_EVENT]
    kind = Kind.EDIT if with_fact else Kind.PICTURE
    with changing(workspace, user, kind, [embryo]) as change:
        entry = change.entry(embryo)
        entry.time_lapse = marked(_stored_recording(entry), marks, embryo.events)
        typed = {FACT_OF_EVENT[mark.name]: mark.value for mark in with_fact}
        set_findings(entry, {name: "" if v is None else str(v) for name, v in typed.items()})
        change.subject = f"embryo {embryo.id}: {', '.join(mark.name for mark in marks)}"


def set_clock_of(workspace: Workspace, user: User, embryos: Sequence[Embryo], clock: Clock) -> None:
    """Give a clock, or correct one. Marks stay on their frames, and other events are found anew."""
    with changing(workspace, user, Kind.PICTURE, embryos) as change:
        for embryo in embryos:
            entry = change.entry(embryo)
            entry.time_lapse = _stored_recording(entry).copy()
            clock.give_to([entry.time_lapse])
            entry.time_lapse.analysed = False
        change.subject = "; ".join(f"embryo {embryo.id}: clock" for embryo in embryos)


def _stored_recording(entry: StoredEmbryo) -> TimeLapse:
    """The caller's own has detected events, which must not become record."""
    if entry.time_lapse is None:
        raise UserError("This embryo has no time-lapse.")
    return entry.time_lapse
