"""Import one lot, or find what stands in its way."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress
from embryo_core.intake.sheets.reading import UnplacedSheetError
from embryo_core.intake.sheets.rows import Row
from embryo_core.records.embryo import Batch, Embryo, Key
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Question, UnansweredError
from embryo_core.records.roles import User
from embryo_core.services import importing, registry
from embryo_core.services.import_plans import Imported
from embryo_core.services.watching import holding
from embryo_core.services.watching.grouping import FileKind, Group
from embryo_core.services.watching.listing import FolderFile
from embryo_core.services.watching.reading import Reader, Reading
from embryo_core.services.watching.survey import Lot
from embryo_core.storage import named_embryos, watched_files
from embryo_core.storage.waiting import WaitingGroup
from embryo_core.storage.watched_files import mark_of

# While one of these is open, any of a sheet's rows may turn out to bar its embryo.
ABOUT_WHOLE_SHEETS = (Topic.COLUMN, Topic.WORKSHEET, Topic.ENCODING, Topic.BLANKS)
PUT_IT_RIGHT = "Put that right in the folder, or dismiss it here and use Upload."
AFTER_ITS_PICTURES = "Some of its rows wait for the answer about their pictures."


@dataclass
class Outcome:
    """A part of a sheet may be imported while another waits."""

    imported: Imported | None = None
    has_changed_record: bool = False
    questions: list[Question] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    headers: list[str] = field(default_factory=list)
    superseded: list[FolderFile] = field(default_factory=list)
    unpictured: list[Embryo] = field(default_factory=list)
    """New rows, whose pictures are yet to come."""
    pictured: list[Key] = field(default_factory=list)

    @property
    def must_wait(self) -> bool:
        return bool(self.questions or self.refusals)


class Taking:
    """One try at one lot. What it gets done of a sheet is added to `state.done`."""

    def __init__(
        self, reader: Reader, user: User, lot: Lot, state: WaitingGroup, progress: Progress
    ) -> None:
        self.reader, self.survey, self.workspace = reader, reader.survey, reader.survey.workspace
        self.user, self.lot, self.state, self.progress = user, lot, state, progress
        self.outcome = Outcome()

    def run(self, waiting_for_rows: Collection[Group]) -> Outcome:
        """`waiting_for_rows` are the groups of pictures that could not be matched with theirs."""
        try:
            reading = self.reader.read(self.lot, self.state.answers)
        except UserError as error:
            self._refuse(error)
            self._hold_for_unread()
            return self.outcome
        try:
            reading.batch.settled()
            if reading.rows or reading.changes:
                self._take_sheet(reading, waiting_for_rows)
            else:
                self._take_pictures(reading.batch)
                self.outcome.superseded = reading.superseded
        except UserError as error:
            self._refuse(error)
            self._hold_for_whole(reading)
        return self.outcome

    def hold_only(self) -> None:
        """For a sheet that waits for another reason than a question of its own."""
        try:
            reading = self.reader.read(self.lot, {})
        except UserError:
            self._hold_for_unread()
        else:
            self.outcome.questions = reading.batch.questions.unanswered
            self._hold_for_whole(reading)

    def _take_pictures(self, batch: Batch) -> None:
        # Unlike an import that stops at a question, a preview copies no file.
        if self.state.obstacle and (asked := self._preview(batch).questions.unanswered):
            raise UnansweredError(asked)
        self._hold([], [])
        self._import(batch)
        self.outcome.pictured = [embryo.key for embryo in batch.embryos if embryo.has_files]

    def _take_sheet(self, reading: Reading, waiting_for_rows: Collection[Group]) -> None:
        """A question about one patient holds up only her rows."""
        batch = _without(reading.batch, self.state.done)
        later = self._unmatched_parts(reading, waiting_for_rows)
        ready = _without(batch, later)
        preview = self._preview(ready)
        if asked := preview.questions.unanswered:
            later |= {_part(e.key) for e in ready.embryos if e.key not in preview.destinations}
            ready = _without(batch, later)
            if self._preview(ready).questions.unanswered:
                raise UnansweredError(asked)
            self.outcome.questions += asked
        rows = [_as_row(e) for e in batch.embryos if e.is_listed and _part(e.key) in later]
        # First, since the record does not let an old result release a held embryo unasked.
        self._hold(rows, self._pictures_of(reading))
        self._import(ready)
        keys = [*(embryo.key for embryo in ready.embryos), *(key for key, _ in ready.cycle_facts)]
        self.state.done = sorted({*self.state.done, *map(_part, keys)})
        self.outcome.unpictured = [
            embryo
            for embryo in ready.embryos
            if embryo.wanted and (to := preview.destinations.get(embryo.key)) and to.is_new
        ]
        if reading.changes:
            reading.changes.remember(self._unsettled_rows(reading, later, preview))

    def _unsettled_rows(self, reading: Reading, later: set[str], preview: Imported) -> list[str]:
        """The places of those that wait, had nowhere to go, or may have been overruled."""

        def is_overruled(embryo: Embryo) -> bool:
            to = preview.destinations.get(embryo.key)
            return to is None or not embryo.facts.items() <= to.facts.items()

        places = [
            embryo.first_row
            for embryo in reading.batch.embryos
            if embryo.is_listed
            if _part(embryo.key) in later or (preview.kept_back and is_overruled(embryo))
        ]
        for row in reading.rows:
            if self.survey.erased.has_key(row.key):
                places.append(row.place)
            elif not (row.key.embryo_id or row.image):
                is_open = preview.kept_back or _part(row.key) in later
                if is_open or not named_embryos.under(self.workspace, row.key):
                    places.append(row.place)
        return places

    def _unmatched_parts(self, reading: Reading, waiting_for_rows: Collection[Group]) -> set[str]:
        about = reading.rows_about
        places = {row.place for group in waiting_for_rows for row in about.get(group, ())}
        later = {_part(each.key) for each in reading.batch.embryos if each.first_row in places}
        if later:
            self.outcome.refusals.append(AFTER_ITS_PICTURES)
        for embryos, questions, ambiguities in reading.doubtful:
            parts = {_part(embryo.key) for embryo in embryos if embryo.is_listed}
            if not parts.issubset(self.state.done):
                later |= parts
                self.outcome.questions += questions
                self.outcome.refusals += [*ambiguities, PUT_IT_RIGHT] if ambiguities else []
        return later

    def _preview(self, batch: Batch) -> Imported:
        dataset, answers = self.survey.folder.dataset, self.state.answers
        return importing.preview(self.workspace, self.user, batch, dataset, answers=answers)

    def _import(self, batch: Batch) -> None:
        workspace, lot = self.workspace, self.lot
        if not (batch.embryos or batch.cycle_facts):
            self.outcome.imported = Imported(problems=batch.problems)
            return
        # Undoing some frames is no word on the table that came with them.
        files = [f for f in lot.files if self.survey.place(f).kind is not FileKind.SIDE_TABLE]
        sources = {self.survey.mark_of_source(file) for file in files or lot.files}
        watched_files.begin_import(workspace, sources, self.user.name)
        try:
            self.outcome.imported = importing.import_batch(
                workspace,
                self.user,
                registry.active_models(workspace),
                batch,
                self.survey.folder.dataset,
                self.progress,
                answers=self.state.answers,
                find_events=False,
            )
        finally:
            self.outcome.has_changed_record = watched_files.end_import(workspace)

    def _refuse(self, error: UserError) -> None:
        if isinstance(error, UnansweredError):
            self.outcome.questions = list(error.questions)
        elif isinstance(error, UnplacedSheetError):
            self.outcome.refusals = [
                "Which of its columns names the patient, and which the embryo?"
            ]
            self.outcome.headers = list(error.sheet.columns)
        else:
            self.outcome.refusals = [*str(error).splitlines(), PUT_IT_RIGHT]

    def _hold_for_whole(self, reading: Reading) -> None:
        if not (reading.rows or reading.changes):
            self._hold_for_unread()
            return
        rows = [row for row in reading.rows if _part(row.key) not in self.state.done]
        topics = {question.topic for question in self.outcome.questions}
        self._hold(rows, self._pictures_of(reading), topics.isdisjoint(ABOUT_WHOLE_SHEETS))

    def _hold_for_unread(self) -> None:
        if self.lot.is_sheet:
            sheet, beside = self.lot.files[0].file, self.reader.pictures_beside(self.lot)
            holds = holding.at_stake_in_unread(self.workspace, sheet, beside)
            holding.hold_only(self.workspace, self.user, self.lot.mark, holds)

    def _hold(self, rows: list[Row], pictures: list[str], is_understood: bool = True) -> None:
        holds = holding.at_stake(self.workspace, rows, pictures, is_understood) if rows else {}
        holding.hold_only(self.workspace, self.user, self.lot.mark, holds)

    def _pictures_of(self, reading: Reading) -> list[str]:
        files = (file for group in reading.rows_about for file in self.survey.groups[group])
        return list({self.survey.place(file).source for file in files})


def _part(key: Key) -> str:
    """A patient's rows go together, as her transfers do."""
    return mark_of(key.folded.patient_id or key.folded.cycle_id)


def _without(batch: Batch, parts: Iterable[str]) -> Batch:
    left_out = set(parts)
    return replace(
        batch,
        embryos=[embryo for embryo in batch.embryos if _part(embryo.key) not in left_out],
        cycle_facts=[row for row in batch.cycle_facts if _part(row[0]) not in left_out],
    )


def _as_row(embryo: Embryo) -> Row:
    image = next(iter([*embryo.wanted, *embryo.file_names]), "")
    return Row("", 0, embryo.key, embryo.facts, image)
