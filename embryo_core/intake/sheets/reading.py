"""Read a file's tables into a sheet of rows, and note what has to be asked."""

from collections.abc import Collection

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.common.text import some_of
from embryo_core.intake.public_datasets import kromp
from embryo_core.intake.sheets import blanks, encodings, headers
from embryo_core.intake.sheets.grid import shortened
from embryo_core.intake.sheets.meanings import meanings
from embryo_core.intake.sheets.rows import Sheet, read_table
from embryo_core.intake.sheets.tables import Table, read_tables
from embryo_core.records.columns import GENETICS
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Questions
from embryo_core.records.transfer import TRANSFER_COLUMNS
from embryo_core.records.unread import BARRING
from embryo_core.records.words import GARDNER_PARTS, Species

MOST_HEADERS_SHOWN = 12
OF_ONE_EMBRYO = (*GENETICS, "pronuclei", "gardner", *GARDNER_PARTS, "day3_grade", "iets")


class UnplacedSheetError(UserError):
    """No column says which embryo a row is about. `sheet` has how each was read."""

    def __init__(self, table: Table, sheet: Sheet) -> None:
        listed = some_of([shortened(header) for header in table.header], MOST_HEADERS_SHOWN)
        super().__init__(
            f"{table.name} has no column that names the embryo or its picture. Its headers:"
            f' {listed}. Say which is which, as in --column "HEADER=embryo_id".'
        )
        self.sheet = sheet


def read_sheet(
    file: File, questions: Questions, species: Species | None = None, files: Collection[str] = ()
) -> Sheet:
    """Read every worksheet that names patients or embryos.

    `species` is for rows with none, and `files` has the `ids.file_key` of the pictures that came.
    """
    sheet = Sheet(file.path.name)
    tables = _tables(file, questions)
    unplaced = []
    for table in tables:
        if kromp.is_kromp(table):
            kromp.read(table, sheet)
            continue
        names = meanings(table, questions, species, files)
        sheet.note_columns(table, names)
        if not headers.NAMING_COLUMNS.isdisjoint(names):
            if _is_of_unnamed_embryos(table, names):
                raise UnplacedSheetError(table, sheet)
            _read_rows(table, names, sheet, questions)
        elif set(BARRING).isdisjoint(names) or _is_a_list_of_words(table, names):
            unplaced.append(table)
        else:
            raise UnplacedSheetError(table, sheet)
    if tables and len(unplaced) == len(tables):
        raise UnplacedSheetError(unplaced[0], sheet)
    sheet.problems += [f"{t.name} names no patient or embryo, and was not read." for t in unplaced]
    return sheet


def _tables(file: File, questions: Questions) -> list[Table]:
    """None at all while the file's alphabet is an open question."""

    def is_known(header: str) -> bool:
        return bool(headers.recognise(header) or questions.profile.answer(Topic.COLUMN, header))

    tables = read_tables(file, is_known)
    table = tables[0]
    if table.code_page is None or kromp.is_kromp(table):
        return tables
    taught = [questions.profile.answer(Topic.COLUMN, header) for header in table.header]
    question = encodings.question(table, headers.map_columns(table.written, taught))
    if question is None:
        return tables
    code_page = questions.ask_once(question)
    return read_tables(file, is_known, code_page) if code_page else []


def _is_of_unnamed_embryos(table: Table, names: list[str]) -> bool:
    """Read as rows about whole cycles, one embryo's result would be given to all the others."""
    if not {"embryo_id", "image", headers.WELL}.isdisjoint(names):
        return False
    if any(
        table.first_values(index, 1) for index, name in enumerate(names) if name in OF_ONE_EMBRYO
    ):
        return True
    # A cycle may have a row for each of its transfers.
    if not set(TRANSFER_COLUMNS).isdisjoint(names):
        return False
    ids = [index for index, name in enumerate(names) if name in headers.NAMING_COLUMNS]
    different_rows = {tuple(cells) for _, cells in table.rows}
    owners = {tuple(cells[index : index + 1] for index in ids) for cells in different_rows}
    return 2 * len(owners) <= len(different_rows)


def _is_a_list_of_words(table: Table, names: list[str]) -> bool:
    """Such as a worksheet of the choices for another's drop-down lists: none comes twice."""
    columns = [table.filled(index) for index, name in enumerate(names) if name in BARRING]
    is_ragged = len({len(table.filled(index)) for index in range(len(names))} - {0}) > 1
    return all(len(set(cells)) == len(cells) for cells in columns) and (
        is_ragged or len(names) == 1
    )


def _read_rows(table: Table, names: list[str], sheet: Sheet, questions: Questions) -> None:
    rows = read_table(table, names, sheet, questions)
    owner = next((name for name in ("patient_id", "cycle_id") if name in names), None)
    if owner and not headers.is_export(table.written):
        sheet.problems += blanks.fill_down(rows, table.header[names.index(owner)], questions)
