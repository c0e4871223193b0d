"""Read a lot into a batch, so that each file comes to the same embryo whatever came with it.

New pictures borrow their ids from the sheets that are about them. A new sheet is read with the
pictures on record that it is about. So it does not matter which of the two comes first.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake.batches import Delivery, make_batch, sort_files
from embryo_core.intake.matching import unmatched
from embryo_core.intake.sheets.reading import read_sheet
from embryo_core.intake.sheets.rows import Row, Sheet
from embryo_core.records import ids, unread
from embryo_core.records.columns import Facts, of_cycle
from embryo_core.records.embryo import Batch, Embryo, Key
from embryo_core.records.questions import Answers, Question, Questions, UnansweredError
from embryo_core.records.words import Species
from embryo_core.services import profiles
from embryo_core.services.watching import known_files
from embryo_core.services.watching.grouping import FileKind, Group
from embryo_core.services.watching.listing import FolderFile
from embryo_core.services.watching.sheet_changes import SheetChanges
from embryo_core.services.watching.sheet_rows import SheetRows, only_naming
from embryo_core.services.watching.survey import Lot, Survey
from embryo_core.storage import named_embryos, recordings

PLACEHOLDER = "placeholder of the watched folder.jpg"
# A sheet of years is read with its latest pictures. The record knows the others by their ids.
MOST_FILES_WITH_A_SHEET = 2000
MOST_BYTES_WITH_A_SHEET = 2000 * limits.MEGABYTE


class Doubtful(NamedTuple):
    """Some of a sheet's embryos, which could not be matched with their pictures."""

    embryos: list[Embryo]
    questions: list[Question]
    ambiguities: list[str]


@dataclass
class Reading:
    batch: Batch
    rows: list[Row] = field(default_factory=list)
    """Those of the lot's own sheets, as far as they are news."""
    changes: SheetChanges | None = None
    superseded: list[FolderFile] = field(default_factory=list)
    """Frames of the embryo that had the recording's name before."""
    rows_about: dict[Group, list[Row]] = field(default_factory=dict)
    doubtful: list[Doubtful] = field(default_factory=list)


class Reader:
    def __init__(self, survey: Survey, unfinished: Collection[str]) -> None:
        self.survey = survey
        self._unfinished = unfinished
        chosen = profiles.upload_settings(survey.workspace).species
        # Human is left unsaid, so that it overrules nothing that is known of a stored embryo.
        self._species = None if chosen is Species.HUMAN else chosen
        self._lenders: dict[FolderFile, SheetRows | None] = {}
        self._picture_names: dict[str, set[str]] = {}

    def read(self, lot: Lot, answers: Answers) -> Reading:
        """It raises if a sheet cannot be read at all."""
        questions = Questions(answers, profiles.profile_of(self.survey.workspace))
        if lot.is_sheet:
            reading = self._of_sheet(lot.files[0], questions)
        else:
            reading = self._of_pictures(lot, questions)
        self.survey.erased.take_out_of(reading.batch)
        return reading

    def pictures_beside(self, lot: Lot) -> list[str]:
        """The names of the sources that even an unreadable sheet may be about."""
        depth = len(lot.group.folders)
        return [
            self.survey.place(file).source
            for group, files in self.survey.groups.items()
            if (group.folders[:depth] == lot.group.folders if depth else not group.is_named)
            for file in files
        ]

    def _of_pictures(self, lot: Lot, questions: Questions) -> Reading:
        survey = self.survey
        anothers = known_files.ask_about_reused_names(survey, lot, questions)
        if questions.unanswered:
            return Reading(Batch(questions=questions))
        with_company = survey.with_company(lot, set(anothers))
        files = [file for file in with_company if file.mark not in self._unfinished]
        delivery = sort_files(file.file for file in files)
        own = [
            read_sheet(file, questions, self._species, delivery.picture_names)
            for file in delivery.sheets
        ]
        borrowed = [] if own else self._borrowed(lot, files, bool(anothers))
        batch = self._batch(delivery, files, own + borrowed, questions)
        if borrowed:
            batch.sheets = []
            # Rows that found no picture matter only beside pictures that found no row.
            if all(embryo.is_listed for embryo in batch.embryos):
                batch.embryos = [embryo for embryo in batch.embryos if embryo.has_files]
            _ask_about_unlisted(batch.embryos, batch, questions)
        if not own:
            known_files.keep_with_holders(survey, batch.embryos, lot, anothers, questions)
            batch.cycle_facts += self._borrowed_ages(lot, batch)
        rows = [row for sheet in own for row in sheet.rows]
        return Reading(batch, rows, superseded=list(filter(survey.stands, anothers)))

    def _borrowed(self, lot: Lot, files: list[FolderFile], is_another: bool) -> list[Sheet]:
        """An old row's 1.jpg is not the one that has taken its place, unless in her own folder."""
        survey = self.survey
        lent = {
            file: rows
            for file, lender in self._lenders_at_hand().items()
            if (rows := lender.about(lot.group, files, survey.is_alone(lot.group)))
        }
        replaced = [file for file in lot.files if survey.is_replaced(file)]
        if is_another or any(survey.place(file).kind is FileKind.PICTURE for file in replaced):
            fresh = {file: self._new_rows(file, rows) for file, rows in lent.items()}
            if is_another or any(fresh.values()) or not lot.group.is_named:
                lent = fresh
        sources = {survey.place(file).source: file for file in lot.files}.values()
        if replaced or any(
            survey.stands(f) for file in sources for f in survey.files_of_source(file)
        ):
            # An erased patient's row is about the files that had these names before.
            lent = {
                file: [row for row in rows if not survey.erased.has_key(row.key)]
                for file, rows in lent.items()
            }
        return [
            _part_of(lender.sheet, map(only_naming, rows))
            for file, rows in lent.items()
            if rows and (lender := self._lender(file))
        ]

    def _new_rows(self, sheet: FolderFile, rows: list[Row]) -> list[Row]:
        if not self.survey.is_news(sheet):
            return []
        changes = SheetChanges(self.survey.workspace, sheet.mark, rows, {})
        return [row for row in rows if changes.is_new_row(row.place)]

    def _borrowed_ages(self, lot: Lot, batch: Batch) -> list[tuple[Key, Facts]]:
        """A row about a whole cycle that came before its first embryo had nowhere to go."""
        lenders = self._lenders_at_hand().values()
        if not lenders or any(map(self.survey.stands, self.survey.groups[lot.group])):
            return []
        cohorts = {embryo.key.folded.cohort for embryo in batch.embryos if embryo.key.patient_id}
        return [
            (row.key, of_cycle(row.facts))
            for lender in lenders
            for row in lender.sheet.rows
            if row.key.folded in cohorts and not row.image and of_cycle(row.facts)
        ]

    def _lenders_at_hand(self) -> dict[FolderFile, SheetRows]:
        survey = self.survey

        def may_lend(file: FolderFile) -> bool:
            if survey.is_news(file):
                return file.mark not in self._unfinished and not survey.is_undone(file)
            return survey.stands(file)

        sheets = filter(may_lend, survey.recent_sheets)
        return {file: lender for file in sheets if (lender := self._lender(file))}

    def _lender(self, file: FolderFile) -> SheetRows | None:
        """None for a sheet that cannot be read without asking."""
        if file not in self._lenders:
            self._lenders[file] = None
            questions = Questions(profile=profiles.profile_of(self.survey.workspace))
            with suppress(UserError):
                rows = self._rows_of(file, questions)
                self._lenders[file] = None if questions.unanswered else rows
        return self._lenders[file]

    def _rows_of(self, file: FolderFile, questions: Questions) -> SheetRows:
        if file.directory not in self._picture_names:
            beneath = f"{file.directory}/"
            names = (each.name for each in self.survey.files if each.name.startswith(beneath))
            self._picture_names[file.directory] = set(map(ids.file_key, names))
        sheet = read_sheet(file.file, questions, self._species, self._picture_names[file.directory])
        return SheetRows(sheet, self.survey.place(file).group.folders)

    def _of_sheet(self, file: FolderFile, questions: Questions) -> Reading:
        survey, indexed = self.survey, self._rows_of(file, questions)
        sheet = indexed.sheet
        rows_about = {
            group: rows
            for group, files in survey.groups.items()
            if (rows := indexed.about(group, files, survey.is_alone(group)))
        }
        cohorts_beside = self._cohorts_beside(rows_about)
        changes = SheetChanges(survey.workspace, file.mark, sheet.rows, cohorts_beside)
        news = [changes.news_in(row) for row in sheet.rows if changes.is_news(row.place)]
        with_news = {
            group: list(map(changes.news_in, rows))
            for group, rows in rows_about.items()
            if any(changes.is_news(row.place) for row in rows)
        }
        matched = [] if questions.unanswered else self._with_their_pictures(with_news)
        places = {row.place for _, rows in matched for row in rows}
        rest = [replace(row) for row in news if row.place not in places]
        batch = make_batch(Delivery(), [replace(sheet, rows=rest)], questions, self._species)
        reading = Reading(batch, news, changes, rows_about=rows_about)
        for files, rows in matched:
            delivery = sort_files(each.file for each in files)
            # What the pictures are was settled when they came.
            unasked = Questions(profile=questions.profile)
            part = self._batch(delivery, files, [_part_of(sheet, rows)], unasked)
            if unasked.unanswered:
                part = make_batch(Delivery(), [_part_of(sheet, rows)], questions, self._species)
            survey.erased.take_out_of(part)
            # The record asks by itself about a new row in a cohort that has pictures.
            cohorts = {embryo.key.folded.cohort for embryo in part.embryos if embryo.has_files}
            strangers = [
                embryo
                for embryo in part.embryos
                if embryo.has_files or embryo.key.folded.cohort not in cohorts - {Key()}
            ]
            of_files = Questions(questions.answers)
            _ask_about_unlisted(strangers, part, of_files)
            # An unchanged row moves nothing, but it shows that its embryo has a row.
            unmoved = known_files.under_their_ids(survey.workspace, part.embryos)
            part.embryos = [e for e in part.embryos if changes.has_news_of(e) or e in unmoved]
            known_files.give_sheets_ids(survey.workspace, part.embryos, of_files)
            if of_files.unanswered or part.ambiguities:
                reading.doubtful.append(
                    Doubtful(part.embryos, of_files.unanswered, part.ambiguities)
                )
            batch.embryos += filter(_is_news_of_sheet, part.embryos)
            batch.problems += [each for each in part.problems if each not in delivery.problems]
        return reading

    def _cohorts_beside(self, rows_about: dict[Group, list[Row]]) -> dict[str, set[int]]:
        """For the place of each row with no patient, those that have the files it may be about."""
        survey = self.survey
        found: dict[str, set[int]] = defaultdict(set)
        for group, rows in rows_about.items():
            if places := [row.place for row in rows if not row.key.patient_id]:
                names = {survey.place(file).source for file in survey.first_files(group)}
                holders = named_embryos.by_file(survey.workspace, names).values()
                for place in places:
                    found[place].update(holder.cohort or 0 for holder in holders)
        return found

    def _with_their_pictures(
        self, rows_about: dict[Group, list[Row]]
    ) -> list[tuple[list[FolderFile], list[Row]]]:
        """Groups are matched apart, unless a row may be about several."""
        matched: list[tuple[list[FolderFile], dict[str, Row]]] = []
        count = size = 0
        for group, its_rows in rows_about.items():
            files = []
            for file in self.survey.first_files(group):
                is_whole_file = self.survey.place(file).kind is not FileKind.DATABASE
                if count < MOST_FILES_WITH_A_SHEET and size < MOST_BYTES_WITH_A_SHEET:
                    files.append(file)
                    count, size = count + 1, size + (file.version.size if is_whole_file else 0)
            if not files:
                continue
            rows = {row.place: row for row in its_rows}
            for other in [each for each in matched if not rows.keys().isdisjoint(each[1])]:
                matched.remove(other)
                files, rows = other[0] + files, other[1] | rows
            matched.append((files, rows))
        return [(files, list(rows.values())) for files, rows in matched]

    def _batch(
        self,
        delivery: Delivery,
        files: Sequence[FolderFile],
        sheets: list[Sheet],
        questions: Questions,
    ) -> Batch:
        """A batch ignores the folders that all of its files share, and names a well that is alone
        in a folder after that. Placeholders stand for the files that may yet come.
        """
        shared = {file.directory for file in files if self.survey.place(file).shares_folder}
        shared.add(files[0].name.partition("/")[0])
        placeholders = [File.in_memory(f"{folder}/{PLACEHOLDER}", b"") for folder in shared]
        with_them = replace(delivery, pictures=[*delivery.pictures, *placeholders])
        with_them.stored_well = partial(recordings.of_well, self.survey.workspace)
        batch = make_batch(with_them, sheets, questions, self._species)
        batch.embryos = [
            embryo
            for embryo in batch.embryos
            if not any(name.endswith(PLACEHOLDER) for name in embryo.file_names)
        ]
        return batch


def _ask_about_unlisted(embryos: list[Embryo], batch: Batch, questions: Questions) -> None:
    """A row with no picture may bar a picture with no row. The record asks only if both are new."""
    if batch.barring_columns:
        with suppress(UnansweredError):
            unmatched.ask_within(replace(batch, embryos=embryos, questions=questions))


def _is_news_of_sheet(embryo: Embryo) -> bool:
    return embryo.is_listed or unread.NO_ROW in embryo.facts


def _part_of(sheet: Sheet, rows: Iterable[Row]) -> Sheet:
    return Sheet(sheet.name, [replace(row) for row in rows], barring_columns=sheet.barring_columns)
