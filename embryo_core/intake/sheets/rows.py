"""Read a lab's table into rows of checked facts."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from embryo_core.intake.sheets import headers
from embryo_core.intake.sheets.grid import Cell, shortened
from embryo_core.intake.sheets.readers import PLACING, ColumnReader
from embryo_core.intake.sheets.tables import Table
from embryo_core.records import unread
from embryo_core.records.columns import IDS, Facts, Value, label
from embryo_core.records.disputes import settle
from embryo_core.records.embryo import Key
from embryo_core.records.questions import Questions
from embryo_core.records.transfer import TRANSFER_COLUMNS

# A sheet with AMH in both units has rounded each. They may differ by so many ng/mL and this share.
AMH_ROUNDING = 0.06
AMH_ROUNDING_SHARE = 0.01
SLIDE_WITH_WELL = re.compile(r"(?P<slide>.*[^\W\d].*)-0*(?P<well>\d+)")
SAMPLED_CELLS = 3


@dataclass
class Row:
    """What one row says of an embryo or, with no embryo id and no image, of a cycle or patient."""

    place: str
    """Where the user can find it, such as "sheet.csv, row 2"."""
    key: Key
    facts: Facts
    image: str = ""


class ReadColumn(NamedTuple):
    name: str
    """What it was taken for."""
    sample: list[str]
    """Its first few different values."""


@dataclass
class Sheet:
    """The rows of all of a file's tables, and what was left out of them."""

    name: str
    rows: list[Row] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    columns: dict[str, ReadColumn] = field(default_factory=dict)
    """By header."""
    unplaced_rows: list[str] = field(default_factory=list)
    """The places of those that were left out whole."""

    @property
    def unused_columns(self) -> list[str]:
        return [
            header
            for header, (name, sample) in self.columns.items()
            if name in (headers.OWN, headers.IGNORED) and sample
            if header not in unread.KEPT_NAMES and not header.startswith(headers.DETECTED)
        ]

    def note_columns(self, table: Table, names: list[str]) -> None:
        for index, name in enumerate(names):
            sample = table.first_values(index, SAMPLED_CELLS)
            if sample or table.written[index]:
                self.columns[table.header[index]] = ReadColumn(name, sample)


def read_table(table: Table, names: list[str], sheet: Sheet, questions: Questions) -> list[Row]:
    """Add a table's rows to the sheet, given what each of its columns is, and return them."""
    readers = [ColumnReader(table, index, name, questions) for index, name in enumerate(names)]
    rows = []
    for number, cells in table.rows:
        place = f"{table.name}, row {number}"
        if any(cells[len(readers) :]):
            sheet.problems.append(f"{place} has more cells than the header, and was left out.")
            facts = None
        else:
            facts = _read_row(cells, readers, place, sheet.problems)
        if facts is None:
            sheet.unplaced_rows.append(place)
        elif row := _as_row(place, facts, sheet):
            rows.append(row)
    _take_wells_off_slides(rows)
    for row in rows:
        row.key = _with_slide_and_well(row)
    sheet.rows += rows
    return rows


def _read_row(
    cells: list[Cell], readers: list[ColumnReader], place: str, problems: list[str]
) -> Facts | None:
    """The row's facts, or None if it cannot be placed."""
    facts: Facts = {}
    others: dict[str, list[Value]] = defaultdict(list)
    is_placed = True
    for reader, cell in zip(readers, cells, strict=False):
        if not cell:
            continue
        cell_facts, why_unread, is_asked = reader.read(cell)
        if why_unread:
            is_placed &= reader.name not in PLACING
            cell_facts = {unread.UNREAD.get(reader.name, unread.UNREAD["amh_ng_ml"]): str(cell)}
            if not is_asked:
                problems.append(_unread_cell(place, reader, cell, why_unread))
        for name, value in cell_facts.items():
            if not _agree(name, facts.setdefault(name, value), value):
                others[name].append(value)
    for name, values in others.items():
        if not settle(name, list(dict.fromkeys([facts.get(name, values[0]), *values])), facts):
            is_placed &= name not in PLACING
            problems.append(f"{place}: two columns disagree on {label(name)}, so it was left out.")
    if unread.UNREAD["fate"] in facts and "fate" not in facts:
        _keep_transfer_as_text(facts)
    return facts if is_placed else None


def _unread_cell(place: str, reader: ColumnReader, cell: Cell, why: str) -> str:
    if reader.name in PLACING:
        result = "The row was left out."
    elif reader.name in unread.BARRING:
        result = "The embryo is held back."
    else:
        result = "The cell was left out."
    return f'{place}, column "{reader.header}": "{shortened(cell)}" {why}. {result}'


def _agree(name: str, first: Value, second: Value) -> bool:
    if name != "amh_ng_ml":
        return first == second
    return abs(float(first) - float(second)) < AMH_ROUNDING + AMH_ROUNDING_SHARE * float(first)


def _keep_transfer_as_text(facts: Facts) -> None:
    """Without its fate, nobody knows whether the row only repeats a sibling's transfer."""
    for name in facts.keys() & TRANSFER_COLUMNS:
        facts[unread.UNREAD[name]] = str(facts.pop(name))


def _as_row(place: str, facts: Facts, sheet: Sheet) -> Row | None:
    key = Key(*(str(facts.pop(name, "")) for name in IDS))
    image = str(facts.pop("image", ""))
    if any(key) or image or headers.WELL in facts or headers.SLIDE in facts:
        return Row(place, key, facts, image)
    if facts:
        sheet.problems.append(f"{place} names no patient, embryo or picture, and was left out.")
    if not facts.keys().isdisjoint((*unread.BARRING, *unread.HOLDS)):
        sheet.unplaced_rows.append(place)
    return None


def _take_wells_off_slides(rows: list[Row]) -> None:
    """EmbryoViewer may end each row's slide with its own well, as in D2020.01.01_S00001_P-3."""
    on_slides = [row for row in rows if headers.SLIDE in row.facts]
    slides = []
    for row in on_slides:
        parts = SLIDE_WITH_WELL.fullmatch(str(row.facts[headers.SLIDE]))
        if parts is None or parts["well"] != str(row.facts.get(headers.WELL)).lstrip("0"):
            return
        slides.append(parts["slide"])
    for row, slide in zip(on_slides, slides, strict=True):
        row.facts[headers.SLIDE] = slide


def _with_slide_and_well(row: Row) -> Key:
    """A slide stands in for a cycle, and a well for an embryo."""
    patient, cycle, embryo = row.key
    slide = str(row.facts.get(headers.SLIDE, ""))
    well = str(row.facts.get(headers.WELL, ""))
    if not embryo:
        embryo = f"{slide}-{well}" if cycle and slide and well else well
    return Key(patient, cycle or slide, embryo)
