"""Import a batch. The page, the command and the Python API all come through `import_batch`."""

from functools import partial

from embryo_core.common.progress import Progress, unwatched
from embryo_core.common.text import counted
from embryo_core.models.active import ActiveModels
from embryo_core.records.acts import Kind
from embryo_core.records.embryo import Batch
from embryo_core.records.questions import Answers, Questions, UnansweredError
from embryo_core.records.roles import Right, User
from embryo_core.services import (
    archiving,
    batch_files,
    continuations,
    datasets,
    profiles,
    time_lapses,
)
from embryo_core.services.access import Action, log, require
from embryo_core.services.import_plans import Imported, Plan
from embryo_core.storage import cache, history, originals, record_writer
from embryo_core.storage.sweeping import sweep
from embryo_core.storage.trail import About
from embryo_core.storage.workspace import Workspace

# After so many plans that others' work has outdated, they wait while the last is made.
UNHINDERED_TRIES = 3


def import_batch(
    workspace: Workspace,
    user: User,
    models: ActiveModels,
    batch: Batch,
    dataset: str,
    progress: Progress = unwatched,
    *,
    answers: Answers | None = None,
    find_events: bool = True,
) -> Imported:
    """Store the batch in one transaction. Importing it twice is the same as once.

    If it raises a question that `answers` does not settle, nothing is stored. Otherwise what
    was taught for reading it is added to the lab's profile.

    The events of its time-lapses are then found and cached. A caller that cannot wait turns off
    `find_events`, and whatever first needs them finds the same ones.
    """
    dataset = _checked(user, batch, dataset)
    if batch.lone_times or any(embryo.has_files for embryo in batch.embryos):
        imported = _store_with_files(workspace, user, batch, dataset, answers or {}, progress)
    else:
        imported = _store(workspace, user, batch, dataset, answers or {}, progress)
    profiles.teach(workspace, user, batch.questions.lessons)
    if find_events:
        time_lapses.analyse_cohorts(workspace, models, imported.cohorts, progress)
    imported.problems = [*batch.problems, *imported.problems]
    return imported


def preview(
    workspace: Workspace,
    user: User,
    batch: Batch,
    dataset: str,
    progress: Progress = unwatched,
    *,
    answers: Answers | None = None,
) -> Imported:
    """What `import_batch` would do, with any questions that are still open. Nothing is written."""
    dataset = _checked(user, batch, dataset)
    shortened = continuations.without_stored_frames(workspace, batch)
    broken = batch_files.check_files(shortened, progress)
    whole, asked = batch_files.without_broken_files(shortened), Questions(answers)
    whole = continuations.with_continuations(workspace, whole, dataset, broken, asked)
    plan = Plan(workspace, whole, dataset, answers or {})
    imported = plan.imported
    imported.questions.asked = asked.asked | imported.questions.asked
    imported.destinations = plan.destinations()
    imported.problems = [*batch.problems, *broken, *imported.problems]
    return imported


def _checked(user: User, batch: Batch, dataset: str) -> str:
    """The dataset's name as it is stored, once nothing stands in the way of the import."""
    require(user, Right.IMPORT)
    batch.settled()
    return datasets.checked_name(dataset)


def _store_with_files(
    workspace: Workspace,
    user: User,
    batch: Batch,
    dataset: str,
    answers: Answers,
    progress: Progress,
) -> Imported:
    with originals.lock(workspace):
        try:
            batch = continuations.without_stored_frames(workspace, batch)
            # Files go before the rows that name them, so that a kill leaves only litter.
            written: set[str] = set()
            keep = partial(originals.keep, workspace, written)
            broken = batch_files.keep_files(batch, keep, progress)
            # What was computed from a damaged copy does not hold for the mended one.
            cache.forget(workspace, written)
            whole = batch_files.without_broken_files(batch)
            asked = Questions(answers)
            whole = continuations.with_continuations(workspace, whole, dataset, broken, asked)
            if asked.unanswered:
                raise UnansweredError(asked.unanswered)
            imported = _store(workspace, user, whole, dataset, answers, progress)
        except Exception:
            sweep(workspace)
            raise
        if imported.has_spare_files:
            sweep(workspace)
    imported.problems = [*broken, *imported.problems]
    return imported


def _store(
    workspace: Workspace,
    user: User,
    batch: Batch,
    dataset: str,
    answers: Answers,
    progress: Progress,
) -> Imported:
    """Others wait only while rows are written, and not at all for a batch with no news."""

    def make_plan() -> Plan:
        progress("Comparing with the record", 0, 1)
        plan = Plan(workspace, batch, dataset, answers)
        if unanswered := plan.imported.questions.unanswered:
            raise UnansweredError(unanswered)
        return plan

    for _ in range(UNHINDERED_TRIES):
        plan = make_plan()
        if not plan.changes:
            return plan.imported
        with workspace.writing():
            if plan.still_holds(workspace):
                return _write(workspace, user, plan, dataset)
    with workspace.writing():
        return _write(workspace, user, make_plan(), dataset)


def _write(workspace: Workspace, user: User, plan: Plan, dataset: str) -> Imported:
    act = history.begin(workspace, Kind.IMPORT, user.name, dataset)
    history.note_sheets(workspace, act, plan.batch.sheets)
    record_writer.write(workspace, plan.changes, act)
    imported = plan.imported
    imported.act = act
    imported.archived = archiving.sort_import(workspace, act, dataset)
    counts = (
        f"{counted(imported.added, 'embryo')} added, {counted(len(imported.changes), 'change')}"
    )
    log(workspace, user, Action.IMPORTED, f"import {act}: {counts}", About(act=act))
    return imported
