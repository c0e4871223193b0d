"""The facts in one row's cells. What cannot be read is kept as text."""

from collections import defaultdict
from itertools import takewhile

from embryo_core.intake.sheets.grid import Cell, shortened
from embryo_core.intake.sheets.look_alikes import barring_among
from embryo_core.intake.sheets.readers import PLACING, ColumnReader
from embryo_core.records import unread
from embryo_core.records.columns import Facts, Value, label
from embryo_core.records.disputes import settle
from embryo_core.records.transfer import TRANSFER_COLUMNS
from embryo_core.records.words import Fate

# A sheet with AMH in both units has rounded each. They may differ by so many ng/mL and this share.
AMH_ROUNDING = 0.06
AMH_ROUNDING_SHARE = 0.01


def read_row(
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
            cell_facts = _as_unread(reader.name, str(cell))
            if not is_asked:
                problems.append(_unread_cell(place, reader, cell, why_unread, cell_facts))
        for name, value in cell_facts.items():
            if not _agree(name, facts.setdefault(name, value), value):
                others[name].append(value)
    for name, values in others.items():
        if not settle(name, list(dict.fromkeys([facts.get(name, values[0]), *values])), facts):
            is_placed &= name not in PLACING
            problems.append(f"{place}: two columns disagree on {label(name)}, so it was left out.")
    _settle_unread_transfer(facts)
    return facts if is_placed else None


def read_overfull_row(
    cells: list[Cell], readers: list[ColumnReader], place: str, problems: list[str]
) -> Facts | None:
    """A stray separator has shifted its cells. Ids before all else still say whom it may bar."""
    leading = list(takewhile(lambda reader: reader.name in PLACING, readers))
    others = {reader.name for reader in readers[len(leading) :]}
    barring = next((name for name in unread.BARRING if name in others), None)
    facts = (
        read_row(cells, leading, place, problems)
        if barring and others.isdisjoint(PLACING)
        else None
    )
    result = "Its embryo is held back" if facts else "It was left out"
    problems.append(f"{place} has more cells than the header. {result}.")
    if not (facts and barring):
        return None
    return facts | {unread.UNREAD[barring]: ", ".join(map(str, cells[len(leading) :]))}


def _as_unread(name: str, text: str) -> Facts:
    """A lab may write "discarded" or "aneuploid" where the grade should be."""
    facts: Facts = {unread.UNREAD.get(name, unread.UNREAD["amh_ng_ml"]): text}
    if name not in (*unread.BARRING, *TRANSFER_COLUMNS) and (likely := barring_among([text])):
        facts[unread.UNREAD[likely]] = text
    return facts


def _unread_cell(place: str, reader: ColumnReader, cell: Cell, why: str, kept: Facts) -> str:
    if reader.name in PLACING:
        result = "The row was left out."
    elif unread.holds(kept):
        result = "The embryo is held back."
    else:
        result = "The cell was left out."
    return f'{place}, column "{reader.header}": "{shortened(cell)}" {why}. {result}'


def _agree(name: str, first: Value, second: Value) -> bool:
    if name != "amh_ng_ml":
        return first == second
    return abs(float(first) - float(second)) < AMH_ROUNDING + AMH_ROUNDING_SHARE * float(first)


def _settle_unread_transfer(facts: Facts) -> None:
    if "fate" in facts:
        held_for = facts.get(unread.UNREAD["fate"])
        if facts["fate"] != Fate.FROZEN and list(facts.values()).count(held_for or "") > 1:
            # Such as "arrested" for a grade, beside a fate that already takes it out of the choice.
            del facts[unread.UNREAD["fate"]]
        return
    of_transfer = facts.keys() & TRANSFER_COLUMNS
    if unread.UNREAD["fate"] in facts:
        # Without its fate, nobody knows whether the row only repeats a sibling's transfer.
        for name in of_transfer:
            facts[unread.UNREAD[name]] = str(facts.pop(name))
    elif (date := facts.get(unread.UNREAD["transfer_date"])) and not of_transfer:
        # Had the date been read, the embryo would count as transferred.
        facts[unread.UNREAD["fate"]] = f"transfer date {date}"
