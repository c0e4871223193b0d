"""The facts in one row's cells. What cannot be read is kept as text."""

from collections import defaultdict
from itertools import takewhile

from embryo_core.intake.sheets import headers
from embryo_core.intake.sheets.barring import bars
from embryo_core.intake.sheets.grid import Cell, is_error, shortened
from embryo_core.intake.sheets.look_alikes import barring_among, would_bar
from embryo_core.intake.sheets.readers import PLACING, ColumnReader
from embryo_core.records import unread
from embryo_core.records.columns import IDS, Facts, Value, label
from embryo_core.records.disputes import settle
from embryo_core.records.transfer import TRANSFER_COLUMNS
from embryo_core.records.words import GARDNER_PARTS

# A sheet with AMH in both units has rounded each. They may differ by so many ng/mL and this share.
AMH_ROUNDING = 0.06
AMH_ROUNDING_SHARE = 0.01
OF_APPEARANCE = ("gardner", *GARDNER_PARTS, "quality", "day", "day3_grade", "iets", "pgt_detail")


def read_row(
    cells: list[Cell], readers: list[ColumnReader], place: str, problems: list[str]
) -> Facts | None:
    """The row's facts, or None if it cannot be placed."""
    facts: Facts = {}
    others: dict[str, list[Value]] = defaultdict(list)
    is_placed = True
    unread_cells = []
    for reader, cell in zip(readers, cells, strict=False):
        if not cell:
            continue
        cell_facts, why_unread, is_asked = reader.read(cell)
        if why_unread:
            is_placed &= reader.name not in PLACING
            name = unread.UNREAD.get(reader.name, unread.UNREAD["amh_ng_ml"])
            cell_facts = {name: str(cell)}
            unread_cells.append((reader, str(cell), "" if is_asked else why_unread))
        for name, value in cell_facts.items():
            if not _agree(name, facts.setdefault(name, value), value):
                others[name].append(value)
    for name, values in others.items():
        if not settle(name, list(dict.fromkeys([facts.get(name, values[0]), *values])), facts):
            is_placed &= name not in PLACING
            problems.append(f"{place}: two columns disagree on {label(name)}, so it was left out.")
    for reader, text, why in unread_cells:
        is_held = reader.name in unread.BARRING
        if barring := _what_it_may_bar_by(reader.name, text, facts):
            unread.keep(facts, unread.UNREAD[barring], text)
            is_held = True
        if why:
            problems.append(_unread_cell(place, reader, text, why, is_held))
    if unread.UNREAD["fate"] in facts and "fate" not in facts:
        # Without its fate, nobody knows whether the row only repeats a sibling's transfer.
        for name in facts.keys() & TRANSFER_COLUMNS:
            facts[unread.UNREAD[name]] = str(facts.pop(name))
    return facts if is_placed else None


def read_overfull_row(
    cells: list[Cell], readers: list[ColumnReader], place: str, problems: list[str]
) -> Facts | None:
    """A stray separator has shifted its cells. Ids before all else still say whom it may bar."""
    leading = list(takewhile(lambda reader: reader.name in PLACING, readers))
    others = {reader.name for reader in readers[len(leading) :]}
    barring = next((name for name in unread.BARRING if name in others), None)
    has_its_ids = leading and others.isdisjoint((*IDS, headers.SLIDE, headers.WELL))
    facts = read_row(cells, leading, place, problems) if barring and has_its_ids else None
    result = "Its embryo is held back" if facts else "It was left out"
    problems.append(f"{place} has more cells than the header. {result}.")
    if not (facts and barring):
        return None
    return facts | {unread.UNREAD[barring]: ", ".join(map(str, cells[len(leading) :]))}


def _what_it_may_bar_by(name: str, text: str, facts: Facts) -> str | None:
    """The barring column whose news an unread cell of another may hold."""
    if name == "transfer_date":
        # Had the date been read, the embryo would count as transferred.
        is_only_sign = facts.keys().isdisjoint(("fate", *TRANSFER_COLUMNS))
        return "fate" if is_only_sign and (is_error(text) or any(map(str.isdigit, text))) else None
    if name not in OF_APPEARANCE or bars(facts):
        return None
    # A lab may write "discarded" or "aneuploid" where the grade should be.
    likely = barring_among([text])
    return would_bar(text) or (likely if likely not in facts else None)


def _unread_cell(place: str, reader: ColumnReader, cell: str, why: str, is_held: bool) -> str:
    if reader.name in PLACING:
        result = "The row was left out."
    elif is_held:
        result = "The embryo is held back."
    else:
        result = "The cell was left out."
    return f'{place}, column "{reader.header}": "{shortened(cell)}" {why}. {result}'


def _agree(name: str, first: Value, second: Value) -> bool:
    if name != "amh_ng_ml":
        return first == second
    return abs(float(first) - float(second)) < AMH_ROUNDING + AMH_ROUNDING_SHARE * float(first)
