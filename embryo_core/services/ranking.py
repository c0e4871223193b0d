"""Rank embryos. Every page, command and evaluation that scores an embryo comes through `rank`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, part_of, unwatched
from embryo_core.common.text import fold
from embryo_core.intake.matching import cycle_results, unmatched
from embryo_core.models.active import ActiveModels
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import Right, User
from embryo_core.records.transfer_rows import give_transfers
from embryo_core.scoring.examination import CHUNK, pictures_to_do
from embryo_core.scoring.flags import SharedPicture
from embryo_core.scoring.ranking import rank_cohorts
from embryo_core.scoring.results import Result
from embryo_core.scoring.scorer import examine_for, needs_of, score_embryos
from embryo_core.services import batches, datasets, policies
from embryo_core.services.access import require
from embryo_core.storage import embryos as stored_embryos
from embryo_core.storage import pictures
from embryo_core.storage.cache import StoredCache
from embryo_core.storage.workspace import Workspace
from embryo_core.time_lapse.detection import add_cached_events, add_events

# A page may wait for so many new pictures. More are a job's work.
QUICK_PICTURES = 40


class RankedFiles(NamedTuple):
    results: list[Result]
    problems: list[str]
    """Files and cells that were left out, and why."""
    unused_columns: list[str]


def rank(
    workspace: Workspace | None,
    user: User,
    models: ActiveModels,
    embryos: Sequence[Embryo],
    progress: Progress = unwatched,
    *,
    across_cycles: bool = False,
    right: Right = Right.SEE_PATIENTS,
) -> list[Result]:
    """Score the embryos and rank each cohort, under the workspace's policy. It writes no record.

    What is computed for stored embryos is cached, and of others nothing is kept. With
    `across_cycles` they are one patient's, and are ranked together. A caller that shows only
    figures asks under the right to research.
    """
    require(user, right)
    are_stored = all(embryo.id is not None for embryo in embryos)
    cache = StoredCache(workspace) if workspace and are_stored else None
    give_transfers(embryos)
    add_events(embryos, models, cache, progress)
    results = score_embryos(embryos, models, cache, progress)
    if cache:
        _note_frames(cache, results)
        _flag_pictures_stored_elsewhere(cache, results)
    return rank_cohorts(results, models, policies.policy_of(workspace), across_cycles)


def rank_files(
    workspace: Workspace | None,
    user: User,
    models: ActiveModels,
    files: batches.BatchFiles,
    progress: Progress = unwatched,
) -> RankedFiles:
    """Rank embryos from their files, and store nothing."""
    batch = batches.read_files(workspace, files, models.default_species)
    if not batch.embryos:
        raise UserError("The sheet names no embryo or picture.")
    cycle_results.give_within(batch)
    unmatched.ask_within(batch)
    results = rank(workspace, user, models, batch.embryos, progress)
    factors = {fold(column.name) for model in models for column in model.card.more_factors}
    unused = [header for header in batch.unused_columns if fold(header) not in factors]
    return RankedFiles(results, batch.problems, unused)


def rank_dataset(
    workspace: Workspace,
    user: User,
    models: ActiveModels,
    dataset: str,
    progress: Progress = unwatched,
) -> Iterator[Result]:
    """Rank stored embryos, a few cohorts at a time. A run that is stopped loses no embeddings."""
    cohorts = datasets.ids_by_cohort(workspace, dataset)
    total, done = sum(map(len, cohorts)), 0
    for ids in _whole_cohorts(cohorts):
        embryos = stored_embryos.by_ids(workspace, ids)
        yield from rank(workspace, user, models, embryos, part_of(progress, done, len(ids), total))
        done += len(ids)


def is_long_work(workspace: Workspace, models: ActiveModels, embryos: Sequence[Embryo]) -> bool:
    """Whether ranking these stored embryos would keep a page waiting, so that a job should
    `prepare` them first."""
    cache = StoredCache(workspace)
    if add_cached_events(embryos, models, cache):
        return True
    return pictures_to_do(embryos, needs_of(models), cache) > QUICK_PICTURES


def prepare(
    workspace: Workspace,
    user: User,
    models: ActiveModels,
    embryo_ids: Sequence[int],
    progress: Progress = unwatched,
) -> None:
    """Do the slow part of ranking, and leave it in the cache."""
    require(user, Right.SEE_PATIENTS)
    embryos = stored_embryos.by_ids(workspace, embryo_ids)
    cache = StoredCache(workspace)
    add_events(embryos, models, cache, progress)
    for _chunk in examine_for(models, embryos, cache, progress):
        pass


def _whole_cohorts(cohorts: list[list[int]]) -> Iterator[list[int]]:
    """The embryos in lots of about a chunk, with no cohort split."""
    lot: list[int] = []
    for cohort in cohorts:
        lot += cohort
        if len(lot) >= CHUNK:
            yield lot
            lot = []
    if lot:
        yield lot


def _note_frames(cache: StoredCache, results: list[Result]) -> None:
    """So that the same frame is noticed if it turns up in another cohort."""
    for result in results:
        shown = [analysis.picture for analysis in result.shown.values()]
        cache.note_frames(result.embryo, [picture for picture in shown if picture.from_time_lapse])


def _flag_pictures_stored_elsewhere(cache: StoredCache, results: list[Result]) -> None:
    digests = {
        result: result.main.picture.digest
        for result in results
        if result.main and result.main.is_usable and not _is_flagged_as_shared(result)
    }
    holders = pictures.cohorts_with(cache.workspace, digests.values())
    for digest, cohort in cache.cohorts_with_frames(digests.values()):
        holders[digest].add(cohort)
    for result, digest in digests.items():
        if holders[digest] - {result.embryo.cohort}:
            result.flags.append(SharedPicture(other=None))


def _is_flagged_as_shared(result: Result) -> bool:
    return any(isinstance(flag, SharedPicture) for flag in result.flags)
