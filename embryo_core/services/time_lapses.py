"""Find the events in time-lapses."""

from collections.abc import Sequence
from pathlib import Path

from embryo_core.common.progress import Progress, part_of, unwatched
from embryo_core.intake.batches import read_recordings
from embryo_core.intake.media.clocks import Clock, set_clock
from embryo_core.models.active import ActiveModels
from embryo_core.records.embryo import Batch, Embryo
from embryo_core.records.roles import Right, User
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.scoring.scorer import needs_of
from embryo_core.services import registry
from embryo_core.services.access import require
from embryo_core.storage import embryos as stored_embryos
from embryo_core.storage import recordings
from embryo_core.storage.cache import StoredCache
from embryo_core.storage.workspace import Workspace
from embryo_core.time_lapse.detection import add_cached_events, add_events
from embryo_core.time_lapse.moments import moment_pictures

WELLS_A_DISH = 16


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
    """Put the events and frames of the cohorts' time-lapses in the cache, a dish at a time."""
    embryo_ids = recordings.embryos_with_one(workspace, cohorts)
    cache = StoredCache(workspace)
    for done in range(0, len(embryo_ids), WELLS_A_DISH):
        embryos = stored_embryos.by_ids(workspace, embryo_ids[done : done + WELLS_A_DISH])
        add_events(embryos, models, cache, part_of(progress, done, len(embryos), len(embryo_ids)))
        for embryo in embryos:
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
