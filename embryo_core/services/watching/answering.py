"""What a person does about the files that wait: answer, import after all, or dismiss."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.intake import profile_files
from embryo_core.records.profile import Lesson, Topic
from embryo_core.records.questions import Answers
from embryo_core.records.roles import Right, User
from embryo_core.services import profiles
from embryo_core.services.access import Action, log, require
from embryo_core.services.watching import holding
from embryo_core.services.watching.rounds import Report, Round
from embryo_core.services.watching.survey import Survey
from embryo_core.services.watching.watcher import OUT_OF_REACH
from embryo_core.storage import waiting, watched_files, watched_folders
from embryo_core.storage.waiting import Note, Obstacle, WaitingGroup
from embryo_core.storage.watched_files import Marked
from embryo_core.storage.workspace import Workspace

# Its files have been waiting, so only one that has just joined them can be unfinished.
SECONDS_TO_SETTLE = 0.5
# An answer may settle other groups too. The page tries so many, and the watcher the rest.
MOST_OTHERS_TRIED = 10
DEALT_WITH = "Somebody has dealt with these files meanwhile, or they have changed."


class Waiting(NamedTuple):
    mark: str
    obstacle: Obstacle
    answers: Answers
    held: int
    """How many embryos are out of the choice until it is settled."""


def waiting_groups(workspace: Workspace, user: User) -> list[Waiting]:
    """Those that hold embryos back come first, and then the oldest."""
    require(user, Right.IMPORT)
    found = [
        Waiting(mark, state.obstacle, state.answers, len(waiting.held_by(workspace, mark)))
        for mark, state in waiting.groups(workspace).items()
        if state.obstacle
    ]
    return sorted(found, key=lambda group: not group.held)


def notes(workspace: Workspace, user: User) -> list[Note]:
    require(user, Right.IMPORT)
    return waiting.notes(workspace)


def answer(workspace: Workspace, user: User, mark: str, answers: Answers) -> Report:
    """Import the group at once, or find its next question."""
    with _group(workspace, user, mark) as (state, obstacle):
        state.answers, state.tried_with = state.answers | dict(answers), ""
        files = waiting.files_of(workspace, mark)
        kept = [
            question.id
            for question in obstacle.questions
            if question.default in (answers.get(question.id), answers.get(question.topic))
            if question.default
        ]
        watched_files.add_marks(workspace, Marked.NOTED, kept)
        if obstacle.is_imported:
            watched_files.forget(workspace, files.versions)
        if any(question.default for question in obstacle.questions):
            state.done = []
        waiting.put(workspace, state, files)
    return _try_again(workspace, user, _survey(workspace, state), [mark])


def name_columns(workspace: Workspace, user: User, mark: str, names: Mapping[str, str]) -> Report:
    """Say which of a sheet's headers are the ids. It is kept in the lab's profile."""
    lessons = profile_files.checked([Lesson(Topic.COLUMN, *named) for named in names.items()])
    with _group(workspace, user, mark) as (state, _):
        if not all(lesson.is_lasting for lesson in lessons):
            raise UserError("That column has no header. Give it one, or use Upload.")
        profiles.teach(workspace, user, lessons)
    return _try_again(workspace, user, _survey(workspace, state), [mark])


def import_after_all(workspace: Workspace, user: User, mark: str) -> Report:
    """For files whose import was undone: all of them, and whatever they gain from now on."""
    with _group(workspace, user, mark) as (state, _):
        versions = waiting.files_of(workspace, mark).versions
    survey = _survey(workspace, state)
    changed = [file for file in survey.files if file.mark in versions]
    sources = {survey.mark_of_source(file): file for file in changed}
    files = [file for first in sources.values() for file in survey.files_of_source(first)]
    with _group(workspace, user, mark):
        watched_files.forget_undoing(workspace, sources)
        watched_files.forget(workspace, (file.mark for file in files))
        for file in sources.values():
            watched_files.set_cells(workspace, file.mark, {})
        holding.hold_only(workspace, user, mark, {})
        waiting.remove(workspace, mark)
    marks = {survey.mark_of_group(survey.place(file).group) for file in changed}
    return _try_again(workspace, user, _survey(workspace, state), marks)


def dismiss(workspace: Workspace, user: User, mark: str) -> None:
    """Leave the files out until they change, and a recording for good. Their holds are lifted."""
    with _group(workspace, user, mark) as (state, obstacle):
        if obstacle.is_imported:
            asked = (question.id for question in obstacle.questions)
            watched_files.add_marks(workspace, Marked.NOTED, asked)
        else:
            files = waiting.files_of(workspace, mark)
            watched_files.enter_dismissed(workspace, files.versions)
            watched_files.add_marks(workspace, Marked.DISMISSED, files.recordings)
        holding.hold_only(workspace, user, mark, {})
        waiting.remove(workspace, mark)
        log(workspace, user, Action.DISMISSED, f"files of watched folder {state.folder}")


def dismiss_notes(workspace: Workspace, user: User, marks: Collection[str]) -> None:
    """They are not shown again when their sheet or recording grows."""
    require(user, Right.IMPORT)
    with workspace.writing():
        watched_files.add_marks(workspace, Marked.NOTED, marks)
        waiting.remove_notes(workspace, marks)


def count_dismissed(workspace: Workspace, user: User) -> int:
    require(user, Right.IMPORT)
    return watched_files.count_dismissed(workspace)


def recall_dismissed(workspace: Workspace, user: User) -> None:
    """The next look takes every dismissed file for new."""
    require(user, Right.IMPORT)
    with workspace.writing():
        watched_files.forget_dismissals(workspace)
        log(workspace, user, Action.WATCHED, "the dismissed files again")


@contextmanager
def _group(workspace: Workspace, user: User, mark: str) -> Iterator[tuple[WaitingGroup, Obstacle]]:
    require(user, Right.IMPORT)
    with watched_files.lock(workspace), workspace.writing():
        state = waiting.groups(workspace).get(mark)
        if state is None or state.obstacle is None:
            raise UserError(DEALT_WITH)
        yield state, state.obstacle


def _survey(workspace: Workspace, state: WaitingGroup) -> Survey:
    folder = watched_folders.by_id(workspace, state.folder)
    if folder is None:
        raise UserError(DEALT_WITH)
    try:
        return Survey(workspace, folder, {})
    except OSError as error:
        raise UserError(OUT_OF_REACH.format(error.strerror)) from error


def _try_again(workspace: Workspace, user: User, survey: Survey, marks: Collection[str]) -> Report:
    """With the sheets that wait, which may be about the same embryos."""
    states = waiting.groups(workspace)
    answered = {id_ for mark in marks if mark in states for id_ in states[mark].answers}
    others = [
        mark
        for mark, state in states.items()
        if state.obstacle and any(each.id in answered for each in state.obstacle.questions)
    ]
    sheets = [survey.mark_of_group(survey.place(sheet).group) for sheet in survey.sheets]
    only = {*marks, *others[:MOST_OTHERS_TRIED], *states.keys() & sheets}
    return Round(survey, user).run(SECONDS_TO_SETTLE, can_wait=False, only=only)
