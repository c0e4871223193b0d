"""What each of a table's columns is: as the lab has taught, as its header says, or as asked."""

import re
from collections.abc import Collection

from embryo_core.common.text import fold
from embryo_core.intake.matching.patterns import CAMERA_WORD
from embryo_core.intake.sheets import headers
from embryo_core.intake.sheets.cells import read_cell
from embryo_core.intake.sheets.choices import choice_spelled
from embryo_core.intake.sheets.dates import is_a_date
from embryo_core.intake.sheets.grades import read_iets_code
from embryo_core.intake.sheets.grid import Cell
from embryo_core.intake.sheets.tables import Table, names_a_file
from embryo_core.intake.sheets.unused import UNUSED, UnusedColumns, ask_about_column
from embryo_core.records import ids
from embryo_core.records.columns import COLUMNS, Facts
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Questions
from embryo_core.records.words import Species

# These headers mean other things in other labs, so their first cells decide.
VAGUE_HEADERS = ("grade", "label", "transfer", "dob", "birthdate", "dateofbirth")
DECIDING_CELLS = 200
DIGIT = re.compile(r"\d")
AMH_UNIT = re.compile("pmol|g/", re.IGNORECASE)


def meanings(
    table: Table, questions: Questions, species: Species | None, files: Collection[str]
) -> list[str]:
    """One of COLUMNS, or of the names in `headers`, for each column.

    `files` has the `ids.file_key` of each picture that came with the table.
    """
    taught = taught_meanings(table, questions)
    names = headers.map_columns(table.written, taught)
    is_bovine = _is_bovine(table, names, species)
    untaught = [index for index, name in enumerate(taught) if name is None]
    for index in untaught:
        names[index] = _by_its_cells(table, index, names[index], is_bovine)
    unused = [index for index in untaught if names[index] in UNUSED]
    if (of_images := _image_column(table, names, unused, files)) is not None:
        names[of_images] = "image"
    if is_bovine:
        names = [_in_a_herd(table, index, name) for index, name in enumerate(names)]
    unused_columns = UnusedColumns(table, names, questions)
    for index, name in enumerate(names):
        if name == headers.AMH_WITHOUT_UNIT:
            names[index] = _amh_column(table, index, questions)
        elif name in UNUSED and taught[index] is None:
            names[index] = unused_columns.meaning(index)
    return names


def taught_meanings(table: Table, questions: Questions) -> list[str | None]:
    """What a lab has said of its own "PGT" does not hold for the column in our exports."""
    is_export = headers.is_export(table.written)
    return [
        (questions.told if is_export and header in COLUMNS else questions.profile).answer(
            Topic.COLUMN, header
        )
        for header in table.header
    ]


def _is_bovine(table: Table, names: list[str], species: Species | None) -> bool:
    stated = set(table.filled(names.index("species"))) if "species" in names else set()
    if stated:
        return all(_reading("species", cell) == {"species": Species.BOVINE} for cell in stated)
    return species is Species.BOVINE


def _in_a_herd(table: Table, index: int, name: str) -> str:
    """Bovine embryos have a stage and a quality, each a number."""
    is_stage = name == headers.OWN and fold(table.written[index]) == "stage"
    if not (is_stage or name in ("gardner", "quality")):
        return name
    numbered = "iets_stage" if is_stage else "iets"
    cells = table.filled(index)[:DECIDING_CELLS]
    are_numbers = 2 * sum(bool(_reading(numbered, cell)) for cell in cells) > len(cells)
    return numbered if are_numbers else name


def _by_its_cells(table: Table, index: int, name: str, is_bovine: bool) -> str:
    header = table.written[index]
    if name in COLUMNS and fold(header) in VAGUE_HEADERS:
        cells = table.filled(index)[:DECIDING_CELLS]
        is_iets = is_bovine and name == "gardner" and any(map(read_iets_code, cells))
        return (
            name
            if is_iets or not cells or any(_shows_it_is(name, cell) for cell in cells)
            else headers.OWN
        )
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
    if name == "transfer_id":
        return not (choice_spelled("live_birth", cell) or cell.casefold() == "x")
    if name == "date_of_birth":
        return is_a_date(cell, is_birth=True)
    return bool(_reading(name, cell)) and not cell.isdigit()


def _amh_column(table: Table, index: int, questions: Questions) -> str:
    if headers.is_export(table.written):
        return headers.OWN
    if all(AMH_UNIT.search(cell) for cell in table.filled(index) if DIGIT.search(cell)):
        return headers.AMH_WITHOUT_UNIT
    choices = {"amh_ng_ml": "ng/mL", "amh_pmol_l": "pmol/L"}
    doubt = "gives no unit. Is it ng/mL or pmol/L?"
    return ask_about_column(table, index, doubt, choices, questions) or headers.IGNORED
