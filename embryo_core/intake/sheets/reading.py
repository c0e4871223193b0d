"""Read a file's tables into a sheet of rows, and note what has to be asked."""

from collections.abc import Collection

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake.public_datasets import kromp
from embryo_core.intake.sheets import blanks, encodings, headers, worksheets
from embryo_core.intake.sheets.look_alikes import barring_among
from embryo_core.intake.sheets.meanings import meanings, taught_meanings
from embryo_core.intake.sheets.rows import Sheet, read_table
from embryo_core.intake.sheets.tables import Table, read_tables
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Questions
from embryo_core.records.unread import BARRING
from embryo_core.records.words import Species


class UnplacedSheetError(UserError):
    """No column says which embryo a row is about. `sheet` has how each was read."""

    def __init__(self, table: Table, sheet: Sheet) -> None:
        super().__init__(
            f"{table.name} has no column that names the embryo or its picture. Its headers:"
            f' {table.headers_listed}. Say which is which, as in --column "HEADER=embryo_id".'
        )
        self.sheet = sheet


def read_sheet(
    file: File, questions: Questions, species: Species | None = None, files: Collection[str] = ()
) -> Sheet:
    """Read every worksheet that names patients or embryos.

    `species` is for rows with none, and `files` has the `ids.file_key` of the pictures that came.
    """
    sheet = Sheet(file.path.name)
    tables = [each for each in _tables(file, questions) if _is_wanted(each, questions)]
    unplaced = {}
    for table in tables:
        if kromp.is_kromp(table):
            kromp.read(table, sheet)
            continue
        names = meanings(table, questions, species, files)
        sheet.note_columns(table, names)
        if worksheets.is_placed(table, names):
            _read_rows(table, names, sheet, questions)
        else:
            unplaced[table] = names
    if tables and len(unplaced) == len(tables):
        raise UnplacedSheetError(tables[0], sheet)
    for table, names in unplaced.items():
        sheet.problems.append(f"{table.name} has no column that names an embryo, and was not read.")
        if not set(BARRING).isdisjoint(names):
            worksheets.ask_about_unplaced(table, questions)
    return sheet


def _is_wanted(table: Table, questions: Questions) -> bool:
    if not table.is_hidden:
        return True
    names = headers.map_columns(table.written, taught_meanings(table, questions))
    columns = (dict.fromkeys(table.filled(index)) for index in range(len(names)))
    may_bar = not set(BARRING).isdisjoint(names) or any(map(barring_among, columns))
    is_placed = worksheets.is_placed(table, names)
    return may_bar and is_placed and worksheets.ask_about_hidden(table, questions)


def _tables(file: File, questions: Questions) -> list[Table]:
    """None at all while the file's alphabet is an open question."""

    def is_known(header: str) -> bool:
        return bool(headers.recognise(header) or questions.profile.answer(Topic.COLUMN, header))

    tables = read_tables(file, is_known)
    table = tables[0]
    if table.code_page is None or kromp.is_kromp(table):
        return tables
    taught = taught_meanings(table, questions)
    question = encodings.question(table, headers.map_columns(table.written, taught))
    if question is None:
        return tables
    code_page = questions.ask_once(question)
    return read_tables(file, is_known, code_page) if code_page else []


def _read_rows(table: Table, names: list[str], sheet: Sheet, questions: Questions) -> None:
    rows = read_table(table, names, sheet, questions)
    if barring := set(BARRING).intersection(names):
        sheet.barring_columns[table.name] = barring
    owner = next((name for name in ("patient_id", "cycle_id") if name in names), None)
    if owner and not headers.is_export(table.written):
        for row in blanks.fill_down(table, rows, names.index(owner), questions):
            sheet.problems.append(f"{row.place} may be of another patient, and was left out.")
            sheet.unplaced_rows[row.place] = table.name
    sheet.rows += [row for row in rows if row.place not in sheet.unplaced_rows]
