"""Read a lab's table into rows of checked facts."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

from embryo_core.intake.sheets import headers
from embryo_core.intake.sheets.cells import read_amh, read_cell
from embryo_core.intake.sheets.dates import day_comes_first
from embryo_core.intake.sheets.grid import Cell
from embryo_core.intake.sheets.tables import Table
from embryo_core.records.columns import COLUMNS, GENETICS, IDS, UNREAD_GENETICS, Facts, Value, label
from embryo_core.records.embryo import Key

# A row that is wrong in one of these cannot be placed, so all of it is left out.
PLACING = {*IDS, "moment", "species"}
# These headers mean other things in other labs, so their first cells decide.
VAGUE_HEADERS = ("grade", "label", "dob", "birthdate", "dateofbirth")
DECIDING_CELLS = 200
CELLS_REMEMBERED = 8192
# pandas saves a column of whole numbers with gaps as 1.0, 2.0.
DECIMAL_ID_OR_BLANK = re.compile(r"(\d+\.0)?")
DIGIT = re.compile(r"\d")
AMH_UNIT = re.compile("pmol|g/", re.IGNORECASE)
# A sheet with AMH in both units has rounded each. They may differ by so many ng/mL and this share.
AMH_ROUNDING = 0.06
AMH_ROUNDING_SHARE = 0.01
TWO_RESULTS = "two results"
"""What is kept under UNREAD_GENETICS when an embryo's results disagree."""
MOST_CHARACTERS_SHOWN = 60


@dataclass
class Row:
    """What one row says of an embryo or, with no embryo id and no image, of a cycle or patient."""

    place: str
    """Where the user can find it, such as "sheet.csv, row 2"."""
    key: Key
    facts: Facts
    image: str = ""


@dataclass
class Sheet:
    """The rows of all of a file's tables, and what was left out of them."""

    rows: list[Row] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    mapping: dict[str, str] = field(default_factory=dict)
    """How each header was read."""

    def note_mapping(self, table: Table, names: list[str]) -> None:
        """Remember what each of a table's columns was taken for."""
        for header, name in zip(table.header, names, strict=True):
            if header:
                self.mapping[header] = name


@dataclass
class _ColumnReader:
    """Reads one column's cells, knowing what only the whole column shows."""

    header: str
    name: str
    has_decimal_ids: bool = False
    day_first: bool | None = None

    def __post_init__(self) -> None:
        # A long sheet has few different dates, grades and ages.
        self.read = lru_cache(CELLS_REMEMBERED)(self._read)

    def _read(self, cell: Cell) -> Facts:
        if self.name in COLUMNS:
            return read_cell(self.name, cell, self.day_first)
        if self.name == headers.AMH_WITHOUT_UNIT:
            return read_amh(cell)
        if self.name == headers.IGNORED:
            return {}
        if self.name != headers.OWN:
            return {self.name: str(cell)}
        # The lab's own column must not pass for one of ours.
        name = f"{self.header} (own)" if self.header in COLUMNS else self.header
        return {name: str(cell)}


def read_table(table: Table, names: list[str], sheet: Sheet) -> None:
    """Add a table's rows to the sheet, given what each of its columns is."""
    readers = [_reader_for(table, index, name, sheet.problems) for index, name in enumerate(names)]
    for number, cells in table.rows:
        place = f"{table.name}, row {number}"
        if any(cells[len(readers) :]):
            sheet.problems.append(f"{place} has more cells than the header, and was left out.")
            continue
        facts = _read_row(cells, readers, place, sheet.problems)
        if facts is not None:
            _add_row(sheet, place, facts)


def share_patients(rows: list[Row]) -> None:
    """A cycle's patient, if written on only some of its rows, holds for the rest."""
    patients_of_cycle = defaultdict(set)
    for row in rows:
        if row.key.patient_id and row.key.cycle_id:
            patients_of_cycle[row.key.folded.cycle_id].add(row.key.patient_id)
    for row in rows:
        if row.key.patient_id:
            continue
        patients = patients_of_cycle[row.key.folded.cycle_id]
        if len(patients) == 1:
            (patient,) = patients
            row.key = row.key._replace(patient_id=patient)


def _reader_for(table: Table, index: int, name: str, problems: list[str]) -> _ColumnReader:
    header = table.header[index]
    cells = table.column(index)
    if name == headers.AMH_WITHOUT_UNIT and any(map(_is_amh_without_unit, cells)):
        problems.append(
            f'{table.name}, column "{header}": is AMH in ng/mL or pmol/L? The column was left '
            "out. Choose its unit, or head it amh_ng_ml or amh_pmol_l."
        )
        return _ColumnReader(header, headers.IGNORED)

    reader = _ColumnReader(header, name)
    if name in IDS:
        reader.has_decimal_ids = all(DECIMAL_ID_OR_BLANK.fullmatch(str(cell)) for cell in cells)
    if name in COLUMNS and COLUMNS[name].kind == "date":
        reader.day_first = day_comes_first(cells)
    is_vague = name in COLUMNS and headers.fold(header) in VAGUE_HEADERS
    if is_vague and not any(_reads_as(name, cell) for cell in cells[:DECIDING_CELLS]):
        return _ColumnReader(header, headers.OWN)
    return reader


def _is_amh_without_unit(cell: Cell) -> bool:
    return DIGIT.search(str(cell)) is not None and AMH_UNIT.search(str(cell)) is None


def _reads_as(name: str, cell: Cell) -> bool:
    """Whether the cell shows that its column is the named one. A bare number may be any grade."""
    try:
        facts = read_cell(name, cell, day_first=True)
        return bool(facts) and (name == "date_of_birth" or not str(cell).isdigit())
    except ValueError:
        return False


def _read_row(
    cells: list[Cell], readers: list[_ColumnReader], place: str, problems: list[str]
) -> Facts | None:
    """The row's facts, or None if it cannot be placed."""
    facts: Facts = {}
    unread = set()
    disputed = set()
    for reader, cell in zip(readers, cells, strict=False):
        if not cell:
            continue
        if reader.has_decimal_ids:
            cell = str(cell).removesuffix(".0")
        try:
            cell_facts = reader.read(cell)
        except ValueError as error:
            unread.add(reader.name)
            problems.append(_unread_cell(place, reader, cell, error))
            if reader.name in GENETICS:
                facts[UNREAD_GENETICS] = str(cell)
            continue
        for name, value in cell_facts.items():
            if name not in facts:
                facts[name] = value
            elif not _agree(name, facts[name], value):
                disputed.add(name)
    _leave_out(disputed, facts, place, problems)
    return facts if PLACING.isdisjoint(unread | disputed) else None


def _unread_cell(place: str, reader: _ColumnReader, cell: Cell, error: ValueError) -> str:
    shown = str(cell)[:MOST_CHARACTERS_SHOWN]
    lost = "row" if reader.name in PLACING else "cell"
    return f'{place}, column "{reader.header}": "{shown}" {error}. The {lost} was left out.'


def _agree(name: str, first: Value, second: Value) -> bool:
    if name != "amh_ng_ml":
        return first == second
    return abs(float(first) - float(second)) < AMH_ROUNDING + AMH_ROUNDING_SHARE * float(first)


def _leave_out(disputed: set[str], facts: Facts, place: str, problems: list[str]) -> None:
    for name in sorted(disputed):
        problems.append(f"{place}: two columns disagree on {label(name)}, so it was left out.")
        del facts[name]
        if name in GENETICS:
            facts[UNREAD_GENETICS] = TWO_RESULTS


def _add_row(sheet: Sheet, place: str, facts: Facts) -> None:
    key = _take_key(facts)
    image = str(facts.pop("image", ""))
    if any(key) or image:
        sheet.rows.append(Row(place, key, facts, image))
    elif facts:
        sheet.problems.append(f"{place} names no patient, embryo or picture, and was left out.")


def _take_key(facts: Facts) -> Key:
    """Take the ids out of the facts. A slide stands in for a cycle, and a well for an embryo."""
    patient, cycle, embryo = (str(facts.pop(name, "")) for name in IDS)
    slide = str(facts.get(headers.SLIDE, ""))
    well = str(facts.get(headers.WELL, ""))
    if not embryo:
        embryo = f"{slide}-{well}" if cycle and slide else well
    return Key(patient, cycle or slide, embryo)
