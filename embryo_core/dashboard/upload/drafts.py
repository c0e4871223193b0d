"""An upload that has been read and not yet saved, with all that the user has said of it."""

from dataclasses import dataclass, field, replace
from typing import Any

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.dashboard.upload.previews import Previews
from embryo_core.intake import batches, corrections
from embryo_core.intake.batches import Delivery
from embryo_core.intake.corrections import CorrectionRow, Line
from embryo_core.intake.sheets.reading import UnplacedSheetError, read_sheet
from embryo_core.intake.sheets.rows import ReadColumn, Sheet
from embryo_core.records.embryo import Batch, Key
from embryo_core.records.profile import Lesson, Profile
from embryo_core.records.questions import Questions
from embryo_core.records.words import Moment, Species
from embryo_core.services import batch_files
from embryo_core.services.import_plans import Change


@dataclass
class Draft:
    """What the user has said outlasts each reading, and the adding or removing of a file."""

    key: str
    """For its widgets."""
    file_ids: tuple[str, ...] = ()
    delivery: Delivery = field(default_factory=Delivery)

    answers: dict[str, str] = field(default_factory=dict)
    told: Profile = field(default_factory=Profile)
    corrections: dict[tuple[str, str, int], dict[str, Any]] = field(default_factory=dict)
    """For a line's id, each field that was changed: `keep`, an id, `moment` or `day`."""
    sheets_left_out: set[str] = field(default_factory=set)
    lessons_put_aside: set[Lesson] = field(default_factory=set)
    """Those of the profile that do not hold for these files."""

    batch: Batch = field(default_factory=Batch)
    lines: list[Line] = field(default_factory=list)
    columns: dict[str, ReadColumn] = field(default_factory=dict)
    """Of all its sheets, by header."""
    refusals: dict[str, UserError] = field(default_factory=dict)
    """Why each sheet that could not be read was not."""
    previews: Previews = field(default_factory=Previews)
    shown: list[Change] | None = None
    """The changes that the user last saw. Another tab may have made them others since."""
    _digests: dict[File, str] = field(default_factory=dict)
    _read_with: object = None

    @property
    def is_understood(self) -> bool:
        return not (self.refusals or self.batch.questions.unanswered)

    def tell(self, lesson: Lesson) -> None:
        self.told |= Profile([lesson])

    def release(self) -> None:
        """Let go of its files. Streamlit keeps each callback, and so the draft, for good."""
        vars(self).update(vars(Draft(self.key)))

    def read(self, profile: Profile, species: Species | None) -> None:
        """Make the batch anew, if anything that bears on reading it has changed."""
        profile = Profile(each for each in profile if each not in self.lessons_put_aside)
        said = (self.file_ids, list(profile), list(self.told), set(self.sheets_left_out), species)
        if self._read_with != (said, self._answers_on_reading()):
            self._read(Questions(dict(self.answers), profile, self.told), species)
            self._read_with = said, self._answers_on_reading()

    def rows(self, default: Key) -> list[CorrectionRow]:
        """One for each line, as the user has left it."""
        rows = []
        for line in self.lines:
            row = corrections.row_of(line, default)
            changes = self.corrections.get(line.id)
            rows.append(_changed(row, changes) if changes else row)
        return rows

    def _answers_on_reading(self) -> list[str | None]:
        asked = self.batch.questions.asked.values()
        return [self.answers.get(name) for each in asked for name in (each.id, each.topic)]

    def _read(self, questions: Questions, species: Species | None) -> None:
        self.columns, self.refusals = {}, {}
        files = [file for file in self.delivery.sheets if file.name not in self.sheets_left_out]
        sheets = list(filter(None, (self._sheet(file, questions, species) for file in files)))
        batch = batches.make_batch(self.delivery, sheets, questions, species)
        pictures = [picture for embryo in batch.embryos for picture in embryo.pictures]
        # Each picture is checked once, and not again at each answer.
        for picture in pictures:
            picture.digest = self._digests.get(picture.file, "")
        batch.problems += batch_files.check_files(batch)
        self._digests = {picture.file: picture.digest for picture in pictures}
        self.batch = batch_files.without_broken_files(batch)
        self.lines = corrections.lines_of(self.batch)

    def _sheet(self, file: File, questions: Questions, species: Species | None) -> Sheet | None:
        try:
            sheet = read_sheet(file, questions, species, self.delivery.picture_names)
        except UserError as error:
            self.refusals[file.name] = error.with_traceback(None)
            if isinstance(error, UnplacedSheetError):
                self.columns |= error.sheet.columns
            return None
        self.columns |= sheet.columns
        return sheet


def _changed(row: CorrectionRow, changes: dict[str, Any]) -> CorrectionRow:
    """A moment that only followed from the day follows the new day."""
    ids = {name: changes[name] for name in Key._fields if name in changes}
    others = {name: changes[name] for name in changes if name not in ids}
    if "day" in changes and row.moment is Moment.of_day(row.day):
        others.setdefault("moment", Moment.of_day(changes["day"]))
    return replace(row, key=row.key._replace(**ids), **others)
