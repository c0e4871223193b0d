"""Whole jobs on files from disk, as the command line and the Python API offer them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, part_of, unwatched
from embryo_core.intake.batches import read_batch, read_recordings
from embryo_core.intake.media.time_lapses import Clock, set_clock
from embryo_core.intake.sheets import headers
from embryo_core.records.columns import COLUMNS
from embryo_core.records.embryo import Embryo
from embryo_core.records.words import STAGE, Species
from embryo_core.scoring.ranking import rank_cohorts
from embryo_core.scoring.results import Result
from embryo_core.scoring.scorer import CHUNK, score_embryos
from embryo_core.services import registry
from embryo_core.storage.workspace import Workspace
from embryo_core.time_lapse.moments import find_events, read_time_lapses

if TYPE_CHECKING:
    from embryo_core.services.imports import Imported


def _species(name: str | None) -> Species | None:
    if name and name.lower() not in tuple(Species):
        raise UserError(f'The species is human or bovine, not "{name}".')
    return Species(name.lower()) if name else None


def _columns(workspace: Workspace | None, given: Mapping[str, str] | None) -> dict[str, str]:
    """The mapping remembered from the Upload page, under what was given now."""
    for name in (given or {}).values():
        if name not in (*COLUMNS, headers.OWN, headers.IGNORED):
            raise UserError(
                f'"{name}" is not a column. Use own, ignored or one of: {", ".join(COLUMNS)}.'
            )
    return (workspace.preference("columns", {}) if workspace else {}) | dict(given or {})


def score_paths(
    paths: Sequence[str | Path],
    sheet: str | Path | None,
    species: str | None,
    model: str | None,
    columns: Mapping[str, str] | None = None,
    progress: Progress = unwatched,
    clock: Clock | None = None,
) -> tuple[list[Result], list[str]]:
    """The ranked results, and the problems met. Nothing is stored, not even an embedding."""
    workspace = Workspace.if_present()
    panel, policy = registry.chosen_panel(workspace, model)
    kind = _species(species) or (registry.find(workspace, model).card.species if model else None)
    batch = read_batch(paths, sheet, kind, _columns(workspace, columns))
    set_clock(batch.embryos, clock)
    if not batch.embryos:
        raise UserError("The sheet names no embryo or picture.")
    read_time_lapses(batch.embryos, panel, progress)
    results = score_embryos(batch.embryos, panel, None, progress)
    return rank_cohorts(results, panel, policy), batch.problems


def score_dataset(
    workspace: Workspace, dataset: str, model: str | None, progress: Progress = unwatched
) -> Iterator[Result]:
    """Rank stored embryos, whole cohorts at a time. A run that is stopped loses no embeddings."""
    from embryo_core.services import datasets, time_lapses
    from embryo_core.storage import rows
    from embryo_core.storage.embeddings import StoredEmbeddings

    panel, policy = registry.chosen_panel(workspace, model)
    cohorts = datasets.cohorts_of(workspace, dataset)
    total, done, ids = sum(map(len, cohorts)), 0, []
    for cohort in cohorts:
        ids += cohort
        if len(ids) >= CHUNK or cohort is cohorts[-1]:
            embryos = rows.load_ids(workspace, ids)
            time_lapses.bring_up_to_date(workspace, embryos, progress)
            report = part_of(progress, done, len(ids), total)
            results = score_embryos(embryos, panel, StoredEmbeddings(workspace), report)
            yield from rank_cohorts(results, panel, policy)
            done, ids = done + len(ids), []


def import_paths(
    paths: Sequence[str | Path],
    dataset: str,
    sheet: str | Path | None,
    species: str | None,
    columns: Mapping[str, str] | None = None,
    progress: Progress = unwatched,
    preview: bool = False,
    clock: Clock | None = None,
) -> "Imported":
    from embryo_core.services import time_lapses
    from embryo_core.services.imports import store

    workspace = Workspace()
    batch = read_batch(
        paths, sheet, _species(species), _columns(workspace, columns), archive_tables=True
    )
    set_clock(batch.embryos, clock)
    imported = store(workspace, batch, dataset, progress, preview)
    imported.problems[:0] = batch.problems
    if not preview:
        time_lapses.update_cohorts(workspace, imported.cohorts, progress)
    return imported


def events_in_paths(
    paths: Sequence[str | Path],
    clock: Clock | None = None,
    model: str | None = None,
    progress: Progress = unwatched,
) -> tuple[list[Embryo], list[str]]:
    """The embryos with their time-lapses analysed, and the problems met. Nothing is stored."""
    panel, _ = registry.chosen_panel(Workspace.if_present(), model)
    if model and STAGE not in registry.find(Workspace.if_present(), model).card.slots:
        raise UserError(f"{model} is not a stage model.")
    batch = read_recordings(paths)
    set_clock(batch.embryos, clock)
    for done, embryo in enumerate(batch.embryos):
        progress("Finding events", done, len(batch.embryos))
        find_events(embryo, panel, progress)
        if embryo.time_lapse and not embryo.time_lapse.clock:
            batch.problems.append(
                f"{embryo.key} has no clock, so its events have no hours. Give --times, or --start"
                " and --interval."
            )
    return batch.embryos, batch.problems
