"""What each of a table's columns is: as the lab has taught, as its header says, or as asked."""

import re
from collections.abc import Collection, Sequence

from embryo_core.common.text import fold, some_of
from embryo_core.intake.matching.patterns import CAMERA_WORD
from embryo_core.intake.sheets import headers, look_alikes
from embryo_core.intake.sheets.cells import read_cell
from embryo_core.intake.sheets.dates import is_a_date
from embryo_core.intake.sheets.grades import read_iets_code
from embryo_core.intake.sheets.grid import Cell, shortened
from embryo_core.intake.sheets.tables import Table, names_a_file
from embryo_core.records import ids
from embryo_core.records.columns import COLUMNS, Facts, label
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Question, Questions
from embryo_core.records.unread import BARRING, KEPT_NAMES
from embryo_core.records.words import Species

# These headers mean other things in other labs, so their first cells decide.
VAGUE_HEADERS = ("grade", "label", "dob", "birthdate", "dateofbirth")
DECIDING_CELLS = 200
DIGIT = re.compile(r"\d")
AMH_UNIT = re.compile("pmol|g/", re.IGNORECASE)
UNUSED: dict[str, str] = {
    headers.OWN: "Keep under its own name",
    headers.IGNORED: "Leave out",
}


def meanings(
    table: Table, questions: Questions, species: Species | None, files: Collection[str]
) -> list[str]:
    """One of COLUMNS, or of the names in `headers`, for each column.

    `files` has the `ids.file_key` of each picture that came with the table.
    """
    taught = [questions.profile.answer(Topic.COLUMN, header) for header in table.header]
    names = headers.map_columns(table.written, taught)
    is_bovine = _is_bovine(table, names, species)
    untaught = [index for index, name in enumerate(taught) if name is None]
    for index in untaught:
        names[index] = _by_its_cells(table, index, names[index], is_bovine)
    unused = [index for index in untaught if names[index] in UNUSED]
    if (of_images := _image_column(table, names, unused, files)) is not None:
        names[of_images] = "image"
    for index, name in enumerate(names):
        if is_bovine and name in ("gardner", "quality") and _holds_iets(table.filled(index)):
            names[index] = "iets"
    asking = _Asking(table, names, questions)
    for index, name in enumerate(names):
        if taught[index] is None or name == headers.AMH_WITHOUT_UNIT:
            names[index] = asking.about(index)
    return names


def _is_bovine(table: Table, names: list[str], species: Species | None) -> bool:
    stated = set(table.filled(names.index("species"))) if "species" in names else set()
    if stated:
        return all(_reading("species", cell) == {"species": Species.BOVINE} for cell in stated)
    return species is Species.BOVINE


def _holds_iets(cells: Sequence[str]) -> bool:
    return any(_reading("iets", cell) for cell in cells[:DECIDING_CELLS])


def _by_its_cells(table: Table, index: int, name: str, is_bovine: bool) -> str:
    header = table.written[index]
    if name in COLUMNS and fold(header) in VAGUE_HEADERS:
        cells = table.filled(index)[:DECIDING_CELLS]
        is_iets = is_bovine and name == "gardner" and any(map(read_iets_code, cells))
        return name if is_iets or any(_shows_it_is(name, cell) for cell in cells) else headers.OWN
    return name


def _image_column(
    table: Table, names: list[str], unused: list[int], files: Collection[str]
) -> int | None:
    """The first, if it holds file names and no other names the embryo. Or the one that names
    the files that came."""
    if "image" in names:
        return None
    if 0 in unused and {"embryo_id", headers.WELL}.isdisjoint(names):
        cells = table.first_values(0, DECIDING_CELLS)
        if cells and all(map(names_a_file, cells)):
            return 0
    if not files or headers.NAMING_COLUMNS.isdisjoint(names):
        return None
    naming = [
        index for index in unused if any(_names_one_of(files, c) for c in table.filled(index))
    ]
    return naming[0] if len(naming) == 1 else None


def _names_one_of(files: Collection[str], cell: str) -> bool:
    return bool(names_a_file(cell) or CAMERA_WORD.match(cell)) and ids.file_key(cell) in files


def _reading(name: str, cell: Cell) -> Facts | None:
    try:
        return read_cell(name, cell)
    except ValueError:
        return None


def _shows_it_is(name: str, cell: str) -> bool:
    """A bare number may be any grade."""
    if name == "date_of_birth":
        return is_a_date(cell, is_birth=True)
    return bool(_reading(name, cell)) and not cell.isdigit()


class _Asking:
    """Asks about the columns that cannot be left as they were read."""

    def __init__(self, table: Table, names: list[str], questions: Questions) -> None:
        self.table = table
        self.names = names
        self.questions = questions
        recognised = map(headers.recognise, table.written)
        taught = (questions.profile.answer(Topic.COLUMN, header) for header in table.header)
        naming = headers.NAMING_COLUMNS
        self.is_foreign = naming.isdisjoint(recognised) and not naming.isdisjoint(taught)
        """Whether even its ids had to be taught, so that we may know none of its words."""
        self.taught_words = _taught_words(questions)

    def about(self, index: int) -> str:
        name, header = self.names[index], self.table.header[index]
        if name == headers.AMH_WITHOUT_UNIT:
            return self._about_amh(index)
        if name not in UNUSED or header in KEPT_NAMES or header.startswith(headers.DETECTED):
            return name
        cells = self.table.filled(index)
        if headers.is_export(self.table.written):
            likely = next(filter(None, map(look_alikes.would_bar, dict.fromkeys(cells))), None)
        else:
            likely = look_alikes.resemblance(header, cells, self.taught_words)
        if likely:
            why = f'It looks like "{label(likely)}", which may bar an embryo.'
        elif self._may_be_missing(cells):
            why = "If it gives genetics or a fate, it may bar an embryo."
        else:
            return name
        shown = some_of([f'"{shortened(cell)}"' for cell in dict.fromkeys(cells)], 3)
        choices = {each: label(each) for each in sorted(BARRING, key=lambda each: each != likely)}
        return self._ask(index, f"holds {shown}. {why} What is it?", choices) or name

    def _may_be_missing(self, cells: Sequence[str]) -> bool:
        lacks_one = "fate" not in self.names or "pgt" not in self.names
        return self.is_foreign and lacks_one and look_alikes.are_terms(cells)

    def _about_amh(self, index: int) -> str:
        cells = self.table.filled(index)
        if headers.is_export(self.table.written):
            return headers.OWN
        if all(AMH_UNIT.search(cell) for cell in cells if DIGIT.search(cell)):
            return headers.AMH_WITHOUT_UNIT
        choices = {"amh_ng_ml": "ng/mL", "amh_pmol_l": "pmol/L"}
        return self._ask(index, "gives no unit. Is it ng/mL or pmol/L?", choices) or headers.IGNORED

    def _ask(self, index: int, doubt: str, choices: dict[str, str]) -> str | None:
        header = self.table.header[index]
        text = f'{self.table.name}: the column "{header}" {doubt}'
        return self.questions.ask_once(Question(Topic.COLUMN, text, choices | UNUSED, None, header))


def _taught_words(questions: Questions) -> dict[str, str]:
    """The lab's words for genetics and fates, each with its column."""
    words = {}
    for topic, subject, answer in questions.profile:
        word = subject.partition(":")[2].strip().casefold()
        if topic is Topic.VALUE and sum(map(str.isalpha, word)) > len("yes"):
            for name in ("pgt", "fate"):
                if _reading(name, answer):
                    words[word] = name
    return words
