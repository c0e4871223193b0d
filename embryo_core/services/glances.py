"""What a list shows of a cohort at a glance. Nothing is scored or analysed for it."""

from collections.abc import Sequence

from embryo_core.common.text import natural
from embryo_core.imaging.locate import Circle
from embryo_core.imaging.preprocessing import DEFAULT_PREPROCESSING
from embryo_core.models.active import ActiveModels
from embryo_core.records.embryo import Embryo, Picture, best_first
from embryo_core.records.roles import Right, User
from embryo_core.records.time_lapse import Summary
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.scoring.scorer import needs_of
from embryo_core.services import registry
from embryo_core.services.access import require
from embryo_core.storage import embryos, worklist
from embryo_core.storage.cache import StoredCache
from embryo_core.storage.summaries import load_summaries, save_summaries
from embryo_core.storage.workspace import Workspace
from embryo_core.time_lapse.detection import add_cached_events
from embryo_core.time_lapse.moments import frame_pictures, moment_pictures, uncut_frames


def latest_pictures(
    workspace: Workspace, user: User, cohort: int, most: int
) -> list[tuple[Picture, Circle | None]]:
    """Of the first few embryos that have any, each with its outline if that has been found."""
    require(user, Right.SEE_PATIENTS)
    pictured = embryos.pictured_of_cohort(workspace, cohort, most)
    pictured.sort(key=lambda embryo: natural(embryo.key.embryo_id))
    models, cache = registry.active_models(workspace), StoredCache(workspace)
    add_cached_events(pictured, models, cache)
    found = []
    for embryo in pictured:
        if candidates := [*embryo.pictures, *_frames(embryo, models, cache)]:
            latest = max(best_first(candidates), key=lambda picture: picture.moment.number)
            analysis = PictureAnalysis(latest, DEFAULT_PREPROCESSING)
            cache.load_analysis(analysis, ())
            found.append((latest, analysis.circle))
    return found


def summaries(
    workspace: Workspace, recorded: Sequence[worklist.Recorded]
) -> dict[worklist.Recorded, Summary]:
    """Only an embryo that has changed since it was last summed up is read."""
    if not recorded:
        return {}
    models = registry.active_models(workspace)
    known = load_summaries(workspace, recorded, models)
    changed = {each.id: each for each in recorded if each not in known}
    read = embryos.by_ids(workspace, changed)
    unanalysed = [
        recording for recording, _ in add_cached_events(read, models, StoredCache(workspace))
    ]
    final = {}
    for embryo in read:
        recording, each = embryo.time_lapse, changed[embryo.id or 0]
        if recording is None:
            continue
        is_analysed = all(recording is not other for other in unanalysed)
        is_doubtful = any(event.is_doubtful for event in embryo.events.values())
        hours = recording.frames[-1].hours if recording.frames else None
        known[each] = Summary(is_doubtful or not is_analysed, hours)
        if is_analysed:
            final[each] = known[each]
    save_summaries(workspace, final, models)
    return known


def _frames(embryo: Embryo, models: ActiveModels, cache: StoredCache) -> list[Picture]:
    """Those that have been cut for scoring, or else the last."""
    recording, framings = embryo.time_lapse, needs_of(models)[embryo.species_or_human]
    if recording is None or not recording.frames:
        return []
    cut = {} if uncut_frames(embryo, framings, cache) else moment_pictures(embryo, framings, cache)
    return list((cut or frame_pictures(recording, [recording.frames[-1].number])).values())
