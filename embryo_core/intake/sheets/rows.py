"""Read a lab's table into rows of checked facts."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from embryo_core.common.text import fold
from embryo_core.intake.sheets import headers
from embryo_core.intake.sheets.readers import ColumnReader
from embryo_core.intake.sheets.row_facts import read_overfull_row, read_row
from embryo_core.intake.sheets.tables import Table
from embryo_core.records import unread
from embryo_core.records.columns import IDS, Facts
from embryo_core.records.embryo import Key
from embryo_core.records.questions import Questions

SUMMARIES = ("total", "totals", "subtotal", "grandtotal", "average")
"""What stands in place of the first id in a row that sums up the others."""
SLIDE_WITH_WELL = re.compile(r"(?P<slide>.*[^\W\d].*)-0*(?P<well>\d+)")
SAMPLED_CELLS = 3


@dataclass
class Row:
    """What one row says of an embryo or, with no embryo id and no image, of a cycle or patient."""

    table: str
    number: int
    key: Key
    facts: Facts
    image: str = ""

    @property
    def place(self) -> str:
        """Where the user can find it."""
        return f"{self.table}, row {self.number}"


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
    barring_columns: dict[str, set[str]] = field(default_factory=dict)
    unplaced_rows: dict[str, str] = field(default_factory=dict)
    """Both as in a `Batch`."""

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
    """A table's rows, given what each of its columns is. The sheet notes what is left out."""
    readers = [ColumnReader(table, index, name, questions) for index, name in enumerate(names)]
    rows = []
    for number, cells in table.rows:
        place = f"{table.name}, row {number}"
        if any(cells[len(readers) :]):
            facts = read_overfull_row(cells, readers, place, sheet.problems)
        else:
            facts = read_row(cells, readers, place, sheet.problems)
        if facts is None:
            sheet.unplaced_rows[place] = table.name
        elif _is_about_somebody(row := _as_row(table, number, facts), sheet):
            rows.append(row)
    _take_wells_off_slides(rows)
    for row in rows:
        row.key = _with_slide_and_well(row)
    return rows


def _as_row(table: Table, number: int, facts: Facts) -> Row:
    key = Key(*(str(facts.pop(name, "")) for name in IDS))
    return Row(table.name, number, key, facts, str(facts.pop("image", "")))


def _is_about_somebody(row: Row, sheet: Sheet) -> bool:
    # A row of units has dashes for ids.
    ids = [fold(id_) for id_ in row.key if id_.strip("-–— ")]
    has_ids = bool(ids) and ids[0] not in SUMMARIES
    if has_ids or row.image or headers.WELL in row.facts or headers.SLIDE in row.facts:
        return True
    if row.facts:
        sheet.problems.append(f"{row.place} names no patient, embryo or picture, and was left out.")
    if not row.facts.keys().isdisjoint((*unread.BARRING, *unread.HOLDS)):
        sheet.unplaced_rows[row.place] = row.table
    return False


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
