"""One round over a watched folder: import what is ready, and leave the rest for a person."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from embryo_core.common.failures import explain, is_unexpected
from embryo_core.common.problems import FileProblem, MissingPictures
from embryo_core.common.progress import Progress, unwatched
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Question
from embryo_core.records.roles import User
from embryo_core.services import profiles
from embryo_core.services.import_plans import Imported
from embryo_core.services.watching import listing, moved_files, notes
from embryo_core.services.watching.grouping import FileKind, Group
from embryo_core.services.watching.listing import FolderFile
from embryo_core.services.watching.reading import Reader
from embryo_core.services.watching.survey import Lot, Survey
from embryo_core.services.watching.taking import Outcome, Taking
from embryo_core.storage import embryos, history, waiting, watched_files, watched_folders
from embryo_core.storage.waiting import GroupFiles, Obstacle, WaitingGroup
from embryo_core.storage.watched_files import FileState, Marked, Version, mark_of

OF_MATCHING = (Topic.FILES, Topic.EMBRYO)
GONE = "The sheet is no longer in the folder. Dismiss it to release the embryos that it held back."


class Taken(NamedTuple):
    title: str
    imported: Imported


@dataclass
class Report:
    """What is new since the round before."""

    taken: list[Taken] = field(default_factory=list)
    obstacles: list[Obstacle] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unfinished: int = 0
    """How many files are left for a later round."""
    of_erased: int = 0
    trouble: str = ""
    """Why the folder, or a part of it, could not be read."""


class Round:
    def __init__(
        self,
        survey: Survey,
        user: User,
        progress: Progress = unwatched,
        report: Report | None = None,
    ) -> None:
        self.survey, self.workspace = survey, survey.workspace
        self.user, self.progress = user, progress
        self.report = report or Report()
        self._waiting_for_rows: set[Group] = set()
        # A person's word on pictures with no row holds for their sheet too.
        self._file_answers: dict[str, str] = {}

    def run(
        self, seconds_to_settle: float, can_wait: bool, only: Collection[str] | None = None
    ) -> Report:
        """A file that has not changed in `seconds_to_settle` is taken for finished.

        `can_wait` says that another round follows. With `only`, it tries just the groups with
        those marks.
        """
        survey = self.survey
        news = self._news()
        lots = survey.lots(news)
        self._drop_vanished({lot.mark for lot in lots})
        states = waiting.groups(self.workspace)
        lots = [lot for lot in lots if only is None or lot.mark in only]
        in_lots = {file.mark for lot in lots for file in lot.files}
        loose_tables = [file for file in news if file.mark not in in_lots and only is None]
        untried = [lot for lot in lots if not self._is_as_tried(lot, states.get(lot.mark))]
        if not (untried or loose_tables):
            return self.report
        if loose_tables or any(self._may_be_coming(lot, states.get(lot.mark)) for lot in untried):
            time.sleep(seconds_to_settle)
        unfinished = self._unfinished(
            [*(file for lot in lots for file in lot.files), *loose_tables], can_wait
        )
        self.report.unfinished = len(unfinished)
        reader = Reader(survey, unfinished)
        with self.workspace.writing():
            # They are read whenever their recordings come.
            survey.enter((f for f in loose_tables if f.mark not in unfinished), FileState.TAKEN)
        for lot in lots:
            lot.files = [file for file in lot.files if file.mark not in unfinished]
            with watched_files.lock(self.workspace):
                self._try(reader, lot)
        return self.report

    def _news(self) -> list[FolderFile]:
        survey = self.survey
        changed = list(filter(survey.is_news, survey.files))
        news = [file for file in changed if not survey.is_erased(file)]
        self.report.of_erased = len(changed) - len(news)
        moved_files.recognise(survey, news)
        if dismissed := list(filter(survey.is_dismissed, filter(survey.is_news, news))):
            with self.workspace.writing():
                watched_files.enter_dismissed(self.workspace, _versions(dismissed))
            survey.catch_up(dismissed)
        return list(filter(survey.is_news, news))

    def _drop_vanished(self, marks: Collection[str]) -> None:
        """A share that is not connected may look like an empty folder."""
        if self.survey.closed or not self.survey.files:
            return
        for state in waiting.groups(self.workspace).values():
            is_imported = state.obstacle and state.obstacle.is_imported
            if state.folder != self.survey.folder.id or state.mark in marks or is_imported:
                continue
            if not waiting.held_by(self.workspace, state.mark):
                waiting.remove(self.workspace, state.mark)
            elif not state.obstacle or state.obstacle.refusals != [GONE]:
                title = state.obstacle.title if state.obstacle else "A sheet"
                state.obstacle, state.tried_with = Obstacle(title, refusals=[GONE]), ""
                waiting.put(self.workspace, state, GroupFiles({}, []))

    def _may_be_coming(self, lot: Lot, state: WaitingGroup | None) -> bool:
        return state is None or state.tried_files != _mark_of_files(lot)

    def _unfinished(self, files: list[FolderFile], can_wait: bool) -> set[str]:
        unfinished = set()
        for file in files:
            try:
                if not listing.is_finished(file, can_wait):
                    unfinished.add(file.mark)
            except OSError:
                unfinished.add(file.mark)
                self.survey.closed.append(file.name)
        sources = {self.survey.place(file).source: file for file in files}
        few = {name for name, file in sources.items() if self.survey.is_too_few(file, unfinished)}
        return unfinished | {file.mark for file in files if self.survey.place(file).source in few}

    def _is_as_tried(self, lot: Lot, state: WaitingGroup | None) -> bool:
        if state is None or state.tried_files != _mark_of_files(lot):
            return False
        return state.tried_with == self._circumstances(state)

    def _circumstances(self, state: WaitingGroup) -> str:
        """Whatever may have settled a lot's questions."""
        profile = list(profiles.profile_of(self.workspace))
        sheets = [(sheet.mark, sheet.version) for sheet in self.survey.recent_sheets]
        return mark_of(state.answers, profile, sorted(sheets), history.next_number(self.workspace))

    def _try(self, reader: Reader, lot: Lot) -> None:
        survey, workspace = self.survey, self.workspace
        watched_files.end_import(workspace)
        survey.catch_up(lot.files)
        lot.files = [
            file
            for file in lot.files
            if survey.is_news(file) or survey.place(file).kind is FileKind.SIDE_TABLE
            if not survey.is_erased(file) and survey.is_undone(file) == lot.was_undone
        ]
        state = waiting.groups(workspace).get(lot.mark) or WaitingGroup(lot.mark, survey.folder.id)
        if not lot.files or not watched_folders.by_id(workspace, survey.folder.id):
            return
        if not self._is_as_tried(lot, state):
            self._take(reader, lot, state)
        obstacle = state.obstacle
        if obstacle and not (lot.is_sheet or obstacle.is_imported or obstacle.was_undone):
            topics = {question.topic for question in obstacle.questions}
            if obstacle.refusals or not topics.isdisjoint(OF_MATCHING):
                self._waiting_for_rows.add(lot.group)

    def _take(self, reader: Reader, lot: Lot, state: WaitingGroup) -> None:
        if state.tried_files != _mark_of_files(lot):
            state.done = []
        taking = Taking(reader, self.user, lot, state, self.progress)
        if lot.was_undone:
            if lot.is_sheet:
                taking.hold_only()
            self._keep(lot, state, Obstacle(self._title(lot), was_undone=True))
            return
        self._file_answers |= {
            id_: choice for id_, choice in state.answers.items() if id_.startswith(Topic.FILES)
        }
        state.answers = self._file_answers | state.answers
        try:
            outcome = taking.run(self._waiting_for_rows)
        except Exception as error:
            # Neither stops the other lots. A full disk or a lost share passes, and a fault stays.
            if not is_unexpected(error):
                self.report.trouble = explain(error)
                return
            outcome = Outcome(refusals=[explain(error)])
        with self.workspace.writing():
            self._record(lot, state, outcome)

    def _record(self, lot: Lot, state: WaitingGroup, outcome: Outcome) -> None:
        title, imported, erased = self._title(lot), outcome.imported, self.survey.erased
        if imported:
            self._note_import(lot, imported, outcome.has_changed_record)
            notes.follow_pictures(
                self.workspace, self.survey.folder, outcome.unpictured, outcome.pictured
            )
        kept_back = self._unseen(imported.kept_back) if imported else []
        questions = [erased.blotted_question(each) for each in (*outcome.questions, *kept_back)]
        refusals = list(map(erased.blotted, outcome.refusals))
        if state.obstacle and state.obstacle.is_imported and not lot.group.file:
            self._note_overtaken(lot, state, questions)
        if outcome.must_wait:
            self._keep(lot, state, Obstacle(title, questions, refusals, outcome.headers))
            return
        self._enter(lot, imported.problems if imported else [])
        self.survey.enter(outcome.superseded, FileState.LEFT_OUT)
        if imported:
            self._enter_misfits(lot, imported)
        if kept_back:
            # A person's word against the record is for this once.
            answers = state.answers.items()
            state.answers = {id_: to for id_, to in answers if not id_.startswith(Topic.RECORD)}
            state.done = []
            self._keep(lot, state, Obstacle(title, questions, is_imported=True))
        else:
            state.obstacle = None
            waiting.remove(self.workspace, lot.mark)

    def _note_overtaken(self, lot: Lot, state: WaitingGroup, asked: list[Question]) -> None:
        """A group has one place on Home, so what it asked of its earlier files becomes a note."""
        earlier = state.obstacle.questions if state.obstacle else []
        texts = [
            f"{question.text} The record was kept. To change that, use Upload."
            for question in earlier
            if question not in asked and question.id not in state.answers
        ]
        notes.add(self.workspace, self.survey.folder, dict.fromkeys(texts, lot.mark))

    def _note_import(self, lot: Lot, imported: Imported, has_changed_record: bool) -> None:
        if lot.is_sheet and not has_changed_record:
            return
        watched_files.note_cohorts(self.workspace, imported.cohorts)
        if has_changed_record:
            watched_folders.note_import(self.workspace, self.survey.folder.id)
            self.report.taken.append(Taken(self._title(lot), imported))

    def _enter(self, lot: Lot, problems: list[str]) -> None:
        """Each file has been dealt with, unless the trouble was that it went out of reach."""
        by_name = {} if lot.is_sheet else {file.name: file for file in lot.files}
        named = {
            text: by_name.get(text.file_name) if isinstance(text, FileProblem) else None
            for text in problems
            # Each of those has a note of its own.
            if not (lot.is_sheet and isinstance(text, MissingPictures))
        }
        left_out = set(filter(None, named.values()))
        if not all(map(listing.is_unchanged, left_out)):
            lot.files = list(filter(listing.is_unchanged, lot.files))
            left_out.intersection_update(lot.files)
        self.survey.enter((file for file in lot.files if file not in left_out), FileState.TAKEN)
        self.survey.enter(left_out, FileState.LEFT_OUT)
        subjects = {
            self.survey.erased.blotted(text): file
            for text, file in named.items()
            if file is None or file in left_out
        }
        self.report.notes += notes.replace(self.workspace, self.survey.folder, lot, subjects)

    def _enter_misfits(self, lot: Lot, imported: Imported) -> None:
        """Frames that the record has not taken, as they may be of another embryo."""
        survey = self.survey
        sources = {
            survey.place(f).source: f for f in lot.files if survey.place(f).kind is FileKind.FRAME
        }
        frames = [frame for file in sources.values() for frame in survey.files_of_source(file)]
        doubted = [frame for frame in frames if survey.is_entered_as(frame, FileState.MISFIT)]
        if any(each.topic is Topic.TIME_LAPSE for each in imported.questions.asked.values()):
            doubted += filter(survey.stands, set(lot.files).intersection(frames))
        if not doubted:
            return
        stored = (each for at in imported.cohorts for each in embryos.of_cohort(self.workspace, at))
        digests = {digest for embryo in stored for digest in embryo.digests}
        for frame in doubted:
            is_stored = survey.content_of(frame) in digests
            survey.enter([frame], FileState.TAKEN if is_stored else FileState.MISFIT)

    def _keep(self, lot: Lot, state: WaitingGroup, obstacle: Obstacle) -> None:
        if obstacle != state.obstacle:
            self.report.obstacles.append(obstacle)
        state.obstacle, state.tried_with = obstacle, self._circumstances(state)
        state.tried_files = _mark_of_files(lot)
        if obstacle.refusals and not all(map(listing.is_unchanged, lot.files)):
            # They may only have gone out of reach while they were read.
            state.tried_with = ""
        survey = self.survey
        growing = filter(survey.is_growing, lot.files)
        recordings = sorted({survey.mark_of_source(file) for file in growing})
        waiting.put(self.workspace, state, GroupFiles(_versions(lot.files), recordings))

    def _unseen(self, questions: list[Question]) -> list[Question]:
        seen = watched_files.marks(self.workspace, Marked.NOTED) if questions else set()
        return [question for question in questions if question.id not in seen]

    def _title(self, lot: Lot) -> str:
        """The file, or else the folder with the ids in its files' names."""
        if len(lot.files) == 1:
            return lot.files[0].name
        directory = min((file.directory for file in lot.files), key=len)
        return f"{directory} ({lot.group.cohort})" if any(lot.group.cohort) else directory


def _versions(files: list[FolderFile]) -> dict[str, Version]:
    return {file.mark: file.version for file in files}


def _mark_of_files(lot: Lot) -> str:
    return mark_of(*(f"{file.mark} {file.version}" for file in lot.files))
