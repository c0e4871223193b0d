"""The tables of Kromp et al.

2023, whose codes and damaged AMH values need a reader of their own.
"""

import re
from dataclasses import replace

from embryo_core.intake.sheets import headers
from embryo_core.intake.sheets.rows import Row, Sheet, read_table
from embryo_core.intake.sheets.tables import Cell, Table
from embryo_core.records.words import GARDNER_PARTS, Moment

COLUMNS = {"image": "image", "d": "day", "amh": "amh_ng_ml", "age": "age", "lb": "live_birth"}
COLUMNS |= {
    f"{short}{kind}": part
    for short, part in zip(("exp", "icm", "te"), GARDNER_PARTS, strict=True)
    for kind in ("silver", "gold")
}
CODES = {"expansion": dict(zip("01234", "12345", strict=True))}
CODES |= {part: dict(zip("012", "ABC", strict=True)) for part in ("icm", "te")}
MONTHS = (
    "jan|jän",
    "feb",
    "mär|mrz",
    "apr",
    "mai",
    "jun",
    "jul",
    "aug",
    "sep",
    "okt",
    "nov",
    "dez",
)
GOLD = "grade_source"


def is_kromp(table: Table) -> bool:
    names = set(map(headers.fold, table.header))
    return "image" in names and not names.isdisjoint({"expsilver", "expgold"})


def recover_amh(cell: str) -> str:
    """Undo a German spreadsheet's dates, where only one number can have given them.

    >>> [recover_amh(cell) for cell in ("Jän.26", "10.Sep", "02.Nov", "01.Mai")]
    ['1.26', '10.9', '2.11', '01.Mai']
    """
    first, _, second = cell.lower().partition(".")
    months = [
        next((n for n, m in enumerate(MONTHS, 1) if re.fullmatch(m, word)), 0)
        for word in (first, second)
    ]
    if months[0] and second.isdigit():
        return f"{months[0]}.{second}"
    # Results have three digits, so 10.Sep is 10.9; but 01.Mai is either 1.5 or 1.05.
    if months[1] and first.isdigit() and (months[1] >= 10 or int(first) >= 10):
        return f"{int(first)}.{months[1]}"
    return cell


def read(table: Table, sheet: Sheet) -> None:
    names = [COLUMNS.get(headers.fold(header), headers.IGNORED) for header in table.header]

    def decoded(name: str, cell: str) -> str:
        if name in CODES:
            return CODES[name].get(
                cell, "" if cell in ("3", "ND", "NA") else f"code {cell}" * bool(cell)
            )
        return recover_amh(cell) if name == "amh_ng_ml" else cell

    cells: list[tuple[int, list[Cell]]] = [
        (n, [decoded(name, str(cell)) for name, cell in zip(names, row, strict=False)])
        for n, row in table.rows
    ]
    start = len(sheet.rows)
    read_table(replace(table, rows=cells), names, sheet)
    sheet.mapping |= {
        header: name for header, name in zip(table.header, names, strict=True) if header
    }
    for row in sheet.rows[start:]:
        # The part before "_" stands for the patient, and is not always padded.
        row.key = row.key._replace(patient_id=row.image.partition("_")[0].zfill(4))
        row.facts |= {"moment": Moment.BLASTOCYST}
        row.facts |= {"fate": "transferred"} if "live_birth" in row.facts else {}
        row.facts |= {GOLD: "gold"} if "expgold" in map(headers.fold, table.header) else {}


def prefer_gold(rows: list[Row]) -> None:
    """Where a picture has the experts' consensus grade, drop its single-grader one."""
    gold = {row.image for row in rows if GOLD in row.facts}
    for row in rows:
        if row.image in gold and GOLD not in row.facts:
            row.facts = {
                name: value for name, value in row.facts.items() if name not in GARDNER_PARTS
            }
