"""Rows that leave their patient or cycle blank, because a row above has it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from embryo_core.common.text import natural
from embryo_core.intake.sheets.rows import Row
from embryo_core.intake.sheets.tables import Table
from embryo_core.records.embryo import Key
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Question, Questions

ABOVE = "above"
NONE = "none"


def share_patients(rows: Sequence[Row]) -> None:
    """A cycle's patient, if written on only some of its rows, holds for the rest."""
    patients_of_cycle = _patients_of_cycles(rows)
    for row in rows:
        patients = () if row.key.patient_id else patients_of_cycle[row.key.folded.cycle_id]
        if len(patients) == 1:
            row.key = row.key._replace(patient_id=next(iter(patients)))


def fill_down(table: Table, rows: Sequence[Row], index: int, questions: Questions) -> list[Row]:
    """Give the table's rows the ids above them, once the lab has confirmed that it writes so.

    `index` is that of the patient's column or, with none, the cycle's. It returns the rows
    whose patient is not known after all.
    """
    header = table.header[index]
    filled = list(_with_ids_from_above(rows))
    patients_of_cycle = _patients_of_cycles(rows) if filled else {}
    in_doubt = [
        (row, key)
        for row, key in filled
        if patients_of_cycle.get(row.key.folded.cycle_id) != {key.patient_id}
    ]
    if not in_doubt:
        return []
    row, key = in_doubt[0]
    text = f'{row.place} leaves "{header}" blank. Is it of {key.cohort}, from the row above?'
    choices = {ABOVE: "Yes: a blank means the same as above", NONE: "No: such a row has none"}
    if questions.ask_once(Question(Topic.BLANKS, text, choices, subject=header)) != ABOVE:
        return []
    left_out = {number for number, _ in table.rows} - {row.number for row in rows}
    return _fill(rows, {row.number: key for row, key in filled}, left_out)


def _patients_of_cycles(rows: Sequence[Row]) -> dict[str, set[str]]:
    patients = defaultdict(set)
    for row in rows:
        if row.key.patient_id and row.key.cycle_id:
            patients[row.key.folded.cycle_id].add(row.key.patient_id)
    return patients


def _with_ids_from_above(rows: Sequence[Row]) -> Iterator[tuple[Row, Key]]:
    above = Key()
    for row in rows:
        key = row.key
        if not key.patient_id and (above.patient_id or not key.cycle_id):
            key = Key(above.patient_id, key.cycle_id or above.cycle_id, key.embryo_id)
        if key != row.key:
            yield row, key
        above = key


def _fill(rows: Sequence[Row], keys: dict[int, Key], left_out: set[int]) -> list[Row]:
    """`keys` are by row number. It stops wherever the next patient's id may have been lost."""
    unknown = []
    block: dict[Key, Row] = {}
    has_lost_track = False
    for above, row in pairwise([rows[0], *rows]):
        key = keys.get(row.number, row.key)
        if row.number not in keys:
            block, has_lost_track = {}, False
        else:
            has_lost_track = has_lost_track or _may_be_anothers(row, key, above, block, left_out)
        if has_lost_track:
            unknown.append(row)
        else:
            row.key = key
            block[key.folded] = row
    return unknown


def _may_be_anothers(
    row: Row, key: Key, above: Row, block: dict[Key, Row], left_out: set[int]
) -> bool:
    """After a row that was left out, or where the embryos' ids start again."""
    between = range(above.number + 1, row.number)
    if not left_out.isdisjoint(between):
        return True
    if not key.embryo_id or key.cohort != above.key.cohort or key == above.key:
        return False
    is_of_one_picture = row.image and row.facts.keys() & {"moment", "day"}
    goes_back = natural(key.embryo_id) < natural(above.key.embryo_id)
    return (key.folded in block and not is_of_one_picture) or bool(between and goes_back)
