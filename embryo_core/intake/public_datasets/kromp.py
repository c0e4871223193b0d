"""Kromp's tables, whose codes and damaged AMH values need a reader of their own.

They come with the blastocyst pictures of Kromp et al. 2023. A silver grade is one grader's, and a
gold grade is the experts' consensus.
"""

from dataclasses import replace

from embryo_core.common.files import File
from embryo_core.common.text import fold
from embryo_core.intake.sheets import headers
from embryo_core.intake.sheets.grid import Cell
from embryo_core.intake.sheets.rows import Row, Sheet, read_table
from embryo_core.intake.sheets.tables import Table, TableRow
from embryo_core.records.questions import Questions
from embryo_core.records.words import GARDNER_PARTS, Fate, Moment

# The archive itself misspells the first.
TABLE_NAMES = (
    "clincial_annotations",
    "clinical_annotations",
    "gardner_train_silver",
    "gardner_test_gold_onlygardnerscores",
)
NAMES_BY_HEADER = {
    "image": "image",
    "d": "day",
    "amh": "amh_ng_ml",
    "age": "age",
    "lb": "live_birth",
    "expsilver": "expansion",
    "expgold": "expansion",
    "icmsilver": "icm",
    "icmgold": "icm",
    "tesilver": "te",
    "tegold": "te",
}
LETTER_CODES = {"0": "A", "1": "B", "2": "C", "3": ""}
GRADE_CODES = {
    "expansion": {"0": "1", "1": "2", "2": "3", "3": "4", "4": "5"},
    "icm": LETTER_CODES,
    "te": LETTER_CODES,
}
UNGRADED = ("", "ND", "NA")
GERMAN_MONTHS = {
    "jan": 1,
    "jän": 1,
    "feb": 2,
    "mär": 3,
    "mrz": 3,
    "apr": 4,
    "mai": 5,
    "jun": 6,
    "jul": 7,
    "aug": 8,
    "sep": 9,
    "okt": 10,
    "nov": 11,
    "dez": 12,
}
PATIENT_DIGITS = 4
GRADE_SOURCE = "grade_source"
"""The fact that marks a gold grade. Other rows do not have it."""


def is_named_like_a_table(file: File) -> bool:
    """Whether the file has the name of one of the archive's tables."""
    return file.path.stem.lower() in TABLE_NAMES


def is_kromp(table: Table) -> bool:
    """Whether the table has the archive's headers."""
    folded = set(map(fold, table.written))
    return "image" in folded and not folded.isdisjoint({"expsilver", "expgold"})


def read(table: Table, sheet: Sheet) -> None:
    """Add the table's rows to the sheet, with our grades in place of its codes."""
    folded = [fold(header) for header in table.written]
    names = [NAMES_BY_HEADER.get(header, headers.IGNORED) for header in folded]
    decoded = replace(table, rows=[_decode_row(row, names) for row in table.rows])
    sheet.note_columns(table, names)
    for row in read_table(decoded, names, sheet, Questions()):
        _add_what_is_implied(row, is_gold="expgold" in folded)
        sheet.rows.append(row)


def prefer_gold(rows: list[Row]) -> None:
    """Where a picture has the experts' consensus grade, drop its single-grader one."""
    gold_images = {row.image for row in rows if GRADE_SOURCE in row.facts}
    for row in rows:
        if row.image in gold_images and GRADE_SOURCE not in row.facts:
            row.facts = {
                name: value for name, value in row.facts.items() if name not in GARDNER_PARTS
            }


def recover_amh(cell: str) -> str:
    """Undo a German spreadsheet's dates, where only one number can have given them.

    >>> [recover_amh(cell) for cell in ("Jän.26", "10.Sep", "02.Nov", "01.Mai")]
    ['1.26', '10.9', '2.11', '01.Mai']
    """
    whole, _, decimals = cell.lower().partition(".")
    if whole in GERMAN_MONTHS and decimals.isdigit():
        return f"{GERMAN_MONTHS[whole]}.{decimals}"
    if decimals in GERMAN_MONTHS and whole.isdigit():
        month = GERMAN_MONTHS[decimals]
        # Results have three digits, so 10.Sep is 10.9; but 01.Mai is either 1.5 or 1.05.
        if month >= 10 or int(whole) >= 10:
            return f"{int(whole)}.{month}"
    return cell


def _decode_row(row: TableRow, names: list[str]) -> TableRow:
    cells = [_decode(name, str(cell)) for name, cell in zip(names, row.cells, strict=False)]
    return TableRow(row.number, cells)


def _decode(name: str, cell: str) -> Cell:
    if name == "amh_ng_ml":
        return recover_amh(cell)
    if name not in GRADE_CODES:
        return cell
    if cell in UNGRADED:
        return ""
    # An unknown code must be refused, and not be read as the grade that it looks like.
    return GRADE_CODES[name].get(cell, f"code {cell}")


def _add_what_is_implied(row: Row, is_gold: bool) -> None:
    # The part before "_" stands for the patient, and is not always padded.
    patient = row.image.partition("_")[0].zfill(PATIENT_DIGITS)
    row.key = row.key._replace(patient_id=patient)
    row.facts["moment"] = Moment.BLASTOCYST
    if "live_birth" in row.facts:
        row.facts["fate"] = Fate.TRANSFERRED.value
    if is_gold:
        row.facts[GRADE_SOURCE] = "gold"
