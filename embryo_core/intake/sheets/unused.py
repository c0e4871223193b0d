"""Ask about a column that is not being used, if it may bar an embryo."""

from collections.abc import Sequence
from contextlib import suppress

from embryo_core.common.text import some_of
from embryo_core.intake.sheets import headers, look_alikes
from embryo_core.intake.sheets.cells import read_cell
from embryo_core.intake.sheets.grid import shortened
from embryo_core.intake.sheets.tables import Table
from embryo_core.records.columns import COLUMNS, label
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Question, Questions
from embryo_core.records.unread import BARRING, KEPT_NAMES

UNUSED: dict[str, str] = {headers.OWN: "Keep under its own name", headers.IGNORED: "Leave out"}
SAMPLES_SHOWN = 3
UNIT_LETTERS = str.maketrans("", "", "µμºª")


def ask_about_column(
    table: Table, index: int, doubt: str, choices: dict[str, str], questions: Questions
) -> str | None:
    header = table.header[index]
    text = f'{table.name}: the column "{header}" {doubt}'
    return questions.ask_once(Question(Topic.COLUMN, text, choices | UNUSED, None, header))


class UnusedColumns:
    def __init__(self, table: Table, names: list[str], questions: Questions) -> None:
        """`names` is what each column is taken for, and may change as answers come."""
        self.table = table
        self.names = names
        self.questions = questions
        self.is_foreign = _is_foreign(table, names)
        self.taught_words = _taught_words(questions)

    def meaning(self, index: int) -> str:
        """What the lab says that the column is or, until it has, what it was taken for."""
        name, header = self.names[index], self.table.header[index]
        if header in KEPT_NAMES or header.startswith(headers.DETECTED):
            return name
        cells = self.table.filled(index)
        likely = self._resemblance(index, cells)
        if likely:
            why = f'It looks like "{label(likely)}", which may bar an embryo.'
        elif self._may_be_missing(cells):
            why = "If it gives genetics or a fate, it may bar an embryo."
        else:
            return name
        shown = some_of([f'"{shortened(cell)}"' for cell in dict.fromkeys(cells)], SAMPLES_SHOWN)
        choices = {each: label(each) for each in sorted(BARRING, key=lambda each: each != likely)}
        doubt = f"holds {shown}. {why} What is it?"
        return ask_about_column(self.table, index, doubt, choices, self.questions) or name

    def _resemblance(self, index: int, cells: Sequence[str]) -> str | None:
        written = self.table.written
        if not headers.is_export(written):
            return look_alikes.resemblance(written[index], cells, self.taught_words, self.names)
        if index in headers.exported_as_own(written):
            return None
        return look_alikes.barring_among(dict.fromkeys(cells))

    def _may_be_missing(self, cells: Sequence[str]) -> bool:
        lacks_one = "fate" not in self.names or "pgt" not in self.names
        return self.is_foreign and lacks_one and look_alikes.are_terms(cells)


def _is_foreign(table: Table, names: list[str]) -> bool:
    """Whether we may know none of its words, so that any of its columns may be the one."""
    if headers.NAMING_COLUMNS.isdisjoint(names) or headers.is_export(table.written):
        return False
    readings = [headers.recognise(header) for header in table.written]
    if headers.NAMING_COLUMNS.isdisjoint(readings):
        return True
    unknown = [index for index, name in enumerate(readings) if name is None]
    taught = sum(names[index] in COLUMNS for index in unknown)
    letters = "".join(table.written[index] for index in unknown).translate(UNIT_LETTERS)
    has_other_letters = any(letter.isalpha() and not letter.isascii() for letter in letters)
    return taught > len(readings) - len(unknown) or (has_other_letters and len(unknown) > 1)


def _taught_words(questions: Questions) -> dict[str, str]:
    """The lab's words for genetics and fates, each with its column."""
    words = {}
    for word, meaning in questions.profile.words().items():
        for name in ("pgt", "fate") if sum(map(str.isalpha, word)) > len("yes") else ():
            with suppress(ValueError):
                if read_cell(name, meaning):
                    words[word] = name
    return words
