"""Rows that leave their patient or cycle blank, because a row above has it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from embryo_core.intake.sheets.rows import Row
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


def fill_down(rows: Sequence[Row], header: str, questions: Questions) -> list[str]:
    """Give one table's rows the ids above them, once the lab has confirmed that it writes so.

    `header` is that of the patient's column or, with none, the cycle's. Returns any problems.
    """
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
    return _fill(rows, filled)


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


def _fill(rows: Sequence[Row], filled: list[tuple[Row, Key]]) -> list[str]:
    """Where the embryos start again from the first, the next patient's id has been forgotten."""
    keys = {id(row): key for row, key in filled}
    problems = []
    first = previous = Key()
    has_lost_track = False
    for row in rows:
        key = keys.get(id(row), row.key)
        is_of_one_picture = row.facts.keys() & {"moment", "day"} and row.image
        if id(row) not in keys or key.cohort != first.cohort:
            first, has_lost_track = key, has_lost_track and id(row) in keys
        elif key.embryo_id and key == first != previous and not is_of_one_picture:
            has_lost_track = True
            problems.append(
                f"{row.place} has embryo {key.embryo_id} again, so it and the rows below it were"
                f" not given to {key.cohort}."
            )
        previous = key
        if not has_lost_track:
            row.key = key
    return problems
