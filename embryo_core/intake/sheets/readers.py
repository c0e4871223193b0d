"""Read one column's cells, with what only the whole column, or the lab, can tell."""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.intake.sheets import dates, headers, scales
from embryo_core.intake.sheets.cells import read_amh, read_cell
from embryo_core.intake.sheets.choices import choice_spelled
from embryo_core.intake.sheets.grid import Cell, Uncomputed, is_error, shortened
from embryo_core.intake.sheets.tables import Table
from embryo_core.records.columns import COLUMNS, IDS, YES, Facts
from embryo_core.records.profile import Lesson, Profile, Topic
from embryo_core.records.questions import Choice, Question, Questions
from embryo_core.records.unread import BARRING
from embryo_core.records.words import Genetics

# A row that is wrong in one of these cannot be placed, so all of it is left out.
PLACING = {*IDS, "image", "moment", "species", headers.SLIDE, headers.WELL}
CELLS_REMEMBERED = 8192
# pandas saves a column of whole numbers with gaps as 1.0, 2.0.
DECIMAL_ID = re.compile(r"\d+\.0")
OFFERED = {"pgt": tuple(Genetics), "pronuclei": ("0PN", "1PN", "2PN", "2.1PN", "3PN")}
IDLE_WORDS = re.compile(r"[\W_]|\b(?:date|day|on|of|embryo|was|y/n|yes/no)\b", re.IGNORECASE)
PER_CENT = re.compile("%|per ?cent|^day3_fragments$", re.IGNORECASE)
TICKS = ("x", "✓", "✔")


class Reading(NamedTuple):
    facts: Facts
    why_unread: str = ""
    """It goes on from the cell's text."""
    is_asked: bool = False
    """Whether a question about it is holding up the batch."""


class ColumnReader:
    def __init__(self, table: Table, index: int, name: str, questions: Questions) -> None:
        self.table, self.index, self.name, self.questions = table, index, name, questions
        self.header = table.header[index]
        self._readings: dict[Cell, Reading] = {}

    def read(self, cell: Cell) -> Reading:
        if isinstance(cell, Uncomputed) and self.name not in (headers.OWN, headers.IGNORED):
            return Reading({}, "is a formula with no stored result: open the file and save it")
        # A long sheet has few different dates, grades and ages.
        reading = self._readings.get(cell) or self._read(cell)
        if len(self._readings) < CELLS_REMEMBERED:
            self._readings[cell] = reading
        return reading

    def _read(self, cell: Cell) -> Reading:
        if self.name == headers.IGNORED:
            return Reading({})
        if self.name == headers.OWN:
            # The lab's own column must not pass for one of ours.
            name = f"{self.header} (own)" if self.header in COLUMNS else self.header
            return Reading({name: str(cell)})
        if is_error(cell):
            return Reading({}, "is a spreadsheet's error")
        if meaning := self._taught(cell):
            return self._meant(cell, meaning)
        try:
            return Reading(self._as_written(cell))
        except dates.UnknownOrderError as error:
            return self._in_asked_order(cell, str(error))
        except ValueError as error:
            return self._asked_about(cell, str(error))

    def _as_written(self, cell: Cell) -> Facts:
        if self.name == headers.AMH_WITHOUT_UNIT:
            return read_amh(cell)
        if self.name not in COLUMNS:
            return {self.name: str(cell)}
        if self.name in IDS and self._has_decimal_ids:
            cell = str(cell).removesuffix(".0")
        if self._fate_in_header and (is_ticked := _is_ticked(cell)) is not None:
            return {"fate": self._fate_in_header} if is_ticked else {}
        if self._may_be_fragment_grades:
            raise ValueError('may be a grade: if it is per cent, add "%" to the header')
        if COLUMNS[self.name].kind == "date":
            return read_cell(self.name, self._dates.padded(cell), self._dates.order_of(cell))
        return read_cell(self.name, cell)

    def _taught(self, cell: Cell) -> str | None:
        if not self._may_be_taught:
            return None
        answers = (
            self.questions.profile.answer(Topic.VALUE, f"{column}:{cell}")
            for column in (self.header, self.name)
        )
        return next(filter(None, answers), None)

    def _meant(self, cell: Cell, meaning: str) -> Reading:
        if meaning == Choice.HOLD:
            return Reading({}, "is not understood")
        try:
            return Reading({} if meaning == Choice.BLANK else read_cell(self.name, meaning))
        except ValueError as error:
            raise UserError(
                f'"{shortened(cell)}" in the column "{self.header}" is said to mean "{meaning}",'
                f" which {error}. Correct that in the lab's profile."
            ) from error

    def _in_asked_order(self, cell: Cell, why: str) -> Reading:
        question = self._dates.question(self.table.name, self.header, str(cell))
        answer = self.questions.ask_once(question)
        if answer is None or answer == Choice.HOLD:
            return Reading({}, why, is_asked=answer is None)
        try:
            written = cell if answer == dates.Order.SERIAL else self._dates.padded(cell)
            return Reading(read_cell(self.name, written, dates.Order(answer)))
        except ValueError as error:
            return Reading({}, str(error))

    def _asked_about(self, cell: Cell, why: str) -> Reading:
        """A number on an unknown scale and a word of the lab's are questions. The rest is bad."""
        if scales.is_on_a_scale(self.name, str(cell)):
            return self._on_asked_scale(str(cell), why)
        anywhere = self._may_be_taught and self.questions.profile.answer(Topic.VALUE, str(cell))
        if anywhere and is_value_of(self.name, anywhere):
            # It is remembered for this column alone.
            self.questions.told |= Profile([Lesson(Topic.VALUE, f"{self.header}:{cell}", anywhere)])
            return self._meant(cell, anywhere)
        if not self._is_worth_asking(cell):
            return Reading({}, why)
        answer = self.questions.ask_once(self._question(cell))
        if answer is None or answer == Choice.HOLD:
            return Reading({}, why, is_asked=answer is None)
        return self._meant(cell, answer)

    def _on_asked_scale(self, text: str, why: str) -> Reading:
        answer = self.questions.ask_once(scales.question(self.table.name, self.header, self.name))
        if answer is None:
            return Reading({}, why, is_asked=True)
        letter = scales.letter(self.name, text, answer)
        return (
            Reading({self.name: letter}) if letter else Reading({}, f"is not on the scale {answer}")
        )

    def _is_worth_asking(self, cell: Cell) -> bool:
        if not isinstance(cell, str) or self.name not in COLUMNS:
            return False
        if self.name == "pronuclei":
            return not cell.isdecimal()
        return bool(COLUMNS[self.name].choices)

    def _question(self, cell: Cell) -> Question:
        """A word that stands once may be a slip, and stops nothing unless it may bar an embryo."""
        column, count = COLUMNS[self.name], self._counts[str(cell)]
        offered = OFFERED.get(self.name, column.choices)
        choices = {str(choice): choice.replace("_", " ") for choice in offered}
        choices[Choice.BLANK] = "nothing"
        choices[Choice.HOLD] = "cannot say: keep only the text"
        if self.name in BARRING:
            choices[Choice.HOLD] = "cannot say: hold it back"
        may_wait = count == 1 and self.name not in (*BARRING, *PLACING)
        rows = f" It stands in {count:,} rows." if count > 1 else ""
        text = (
            f'{self.table.name}: what does "{shortened(cell)}" mean in the column'
            f' "{self.header}"?{rows}'
        )
        default = Choice.HOLD if may_wait else None
        return Question(Topic.VALUE, text, choices, default, f"{self.header}:{cell}")

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self.table.filled(self.index))

    @cached_property
    def _dates(self) -> dates.DateColumn:
        return dates.DateColumn(self._counts, is_birth=self.name == "date_of_birth")

    @cached_property
    def _has_decimal_ids(self) -> bool:
        return all(map(DECIMAL_ID.fullmatch, self._counts))

    @cached_property
    def _may_be_fragment_grades(self) -> bool:
        """Many labs grade fragmentation from 1 to 4 or 5."""
        if self.name != "day3_fragments" or PER_CENT.search(self.header):
            return False
        return all(scales.NUMBER.fullmatch(text) for text in self._counts if text)

    @cached_property
    def _may_be_taught(self) -> bool:
        return self.name in COLUMNS and COLUMNS[self.name].kind not in ("id", "text")

    @cached_property
    def _fate_in_header(self) -> str | None:
        """A column such as "Discarded" or "Freeze date" is ticked, or dated, for that fate."""
        words = IDLE_WORDS.sub(" ", self.header).strip()
        return choice_spelled("fate", words) if self.name == "fate" else None


def _is_ticked(cell: Cell) -> bool | None:
    text = str(cell)
    if answer := choice_spelled("live_birth", text):
        return answer == YES
    return True if text.casefold() in TICKS or dates.is_a_date(text) else None


def is_value_of(name: str, meaning: str) -> bool:
    try:
        return meaning == Choice.BLANK or bool(read_cell(name, meaning))
    except ValueError:
        return False
