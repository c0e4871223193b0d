"""Give stored embryos the ids that a batch has for them, as part of its import."""

from collections import defaultdict
from collections.abc import Sequence

from embryo_core.records import corrections
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.questions import Questions
from embryo_core.records.record import Cycle, Record, StoredEmbryo


def rename(record: Record, embryos: Sequence[Embryo], questions: Questions) -> None:
    """It raises if a move needs a person's word."""
    keys = {new.renames: new.key for new in embryos if new.renames}
    moves: dict[tuple[Cycle, Key], dict[StoredEmbryo, str]] = defaultdict(dict)
    for entry in record.embryos:
        if entry.id and (key := keys.get(entry.id)):
            moves[entry.cycle, key.cohort][entry] = key.embryo_id
    for (cycle, key), new_ids in moves.items():
        is_whole = len(new_ids) == len(cycle.embryos)
        to = corrections.cohort_for(record, key, questions, cycle, is_whole)
        if is_whole and to is not cycle:
            corrections.move_cohort(record, cycle, to, questions)
        for entry, embryo_id in new_ids.items():
            if to.embryo_called(embryo_id) is not entry.today:
                corrections.move_embryo(record, entry.today, to, embryo_id, questions)
