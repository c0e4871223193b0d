"""Read a lab's table into rows of checked facts."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from embryo_core.intake.sheets import cells, headers
from embryo_core.intake.sheets.tables import Cell, Table
from embryo_core.records.columns import COLUMNS, GENETICS, IDS, UNREAD_GENETICS, Facts, label
from embryo_core.records.embryo import Key

# A row that is wrong in one of these cannot be placed, so all of it is left out.
PLACING = {*IDS, "moment", "species"}


@dataclass
class Row:
    place: str
    key: Key
    facts: Facts
    image: str = ""


@dataclass
class Sheet:
    rows: list[Row] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    mapping: dict[str, str] = field(default_factory=dict)
    """How each header was read."""


def read_table(table: Table, names: list[str], sheet: Sheet) -> None:
    """Add a table's rows to the sheet, given what each of its columns is."""
    columns: list[list[Cell]] = [
        [row[i] if i < len(row) else "" for _, row in table.rows] for i in range(len(names))
    ]
    names = [
        _usable(table, *column, sheet) for column in zip(table.header, names, columns, strict=True)
    ]
    decimal_ids = [
        name in IDS and all(re.fullmatch(r"(\d+\.0)?", str(cell)) for cell in column)
        for name, column in zip(names, columns, strict=True)
    ]
    day_first = [
        cells.day_comes_first(column) if name == "transfer_date" else None
        for name, column in zip(names, columns, strict=True)
    ]
    for number, row in table.rows:
        place = f"{table.name}, row {number}"
        if any(row[len(names) :]):
            sheet.problems.append(f"{place} has more cells than the header, and was left out.")
            continue
        # pandas saves a column of whole numbers with gaps as 1.0, 2.0.
        row = [
            str(cell).removesuffix(".0") if cut else cell
            for cell, cut in zip(row, decimal_ids, strict=False)
        ]
        facts: Facts = {}
        clashes, placed = set(), True
        for header, name, cell, order in zip(table.header, names, row, day_first, strict=False):
            try:
                read = _read(header, name, cell, order) if cell else {}
            except ValueError as error:
                placed &= name not in PLACING
                facts |= {UNREAD_GENETICS: str(cell)} if name in GENETICS else {}
                outcome = "The cell" if name not in PLACING else "The row"
                sheet.problems.append(
                    f'{place}, column "{header}": "{str(cell)[:60]}" {error}. {outcome} was left'
                    " out."
                )
                continue
            clashes |= {
                k for k, value in read.items() if not _agree(k, facts.setdefault(k, value), value)
            }
        for name in sorted(clashes):
            sheet.problems.append(
                f"{place}: two columns disagree on {label(name)}, so it was left out."
            )
            del facts[name]
            facts |= {UNREAD_GENETICS: "two results"} if name in GENETICS else {}
        if placed and not clashes & PLACING:
            _add_row(sheet, place, facts)


def _agree(name: str, first: object, second: object) -> bool:
    if name == "amh_ng_ml":
        # A sheet with both units has rounded each.
        return abs(float(str(first)) - float(str(second))) < 0.06 + 0.01 * float(str(first))
    return first == second


def _usable(table: Table, header: str, name: str, column: list[Cell], sheet: Sheet) -> str:
    if name == headers.AMH_WITHOUT_UNIT:
        bare = (str(cell) for cell in column if re.search(r"\d", str(cell)))
        if any(not re.search("pmol|g/", cell, re.IGNORECASE) for cell in bare):
            sheet.problems.append(
                f'{table.name}, column "{header}": is AMH in ng/mL or pmol/L? The column was left '
                "out. Choose its unit, or head it amh_ng_ml or amh_pmol_l."
            )
            return headers.IGNORED
    if headers.fold(header) in ("grade", "label") and name in COLUMNS:
        # These headers mean other things in other labs, so their cells decide.
        return name if any(_reads_as(name, cell) for cell in column[:200]) else headers.OWN
    return name


def _reads_as(name: str, cell: Cell) -> bool:
    try:
        return bool(cells.read_cell(name, cell)) and not str(cell).isdigit()
    except ValueError:
        return False


def _read(header: str, name: str, cell: Cell, day_first: bool | None) -> Facts:
    if name in COLUMNS:
        return cells.read_cell(name, cell, day_first)
    if name == headers.AMH_WITHOUT_UNIT:
        return cells.read_amh(cell)
    if name == headers.OWN:
        # The lab's own column must not pass for one of ours.
        return {f"{header} (own)" if header in COLUMNS else header: str(cell)}
    return {} if name == headers.IGNORED else {name: str(cell)}


def _add_row(sheet: Sheet, place: str, facts: Facts) -> None:
    patient, cycle, embryo, image = (str(facts.pop(name, "")) for name in (*IDS, "image"))
    slide, well = (str(facts.get(name, "")) for name in (headers.SLIDE, headers.WELL))
    key = Key(patient, cycle or slide, embryo or (f"{slide}-{well}" if cycle and slide else well))
    if any(key) or image:
        sheet.rows.append(Row(place, key, facts, image))
    elif facts:
        sheet.problems.append(f"{place} names no patient, embryo or picture, and was left out.")


def share_patients(rows: list[Row]) -> None:
    """A cycle's patient, if written on only some of its rows, holds for the rest."""
    patients = defaultdict(set)
    for row in rows:
        if row.key.patient_id and row.key.cycle_id:
            patients[row.key.folded.cycle_id].add(row.key.patient_id)
    for row in rows:
        if not row.key.patient_id and len(known := patients[row.key.folded.cycle_id]) == 1:
            row.key = row.key._replace(patient_id=min(known))
