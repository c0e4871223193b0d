"""A file that is on record stays with its embryo, though a sheet comes or goes beside it."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from embryo_core.records import corrections, ids
from embryo_core.records.acts import Kind
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.questions import Answers, Questions
from embryo_core.records.record import Cycle, StoredEmbryo
from embryo_core.records.roles import User
from embryo_core.services.changing import changing
from embryo_core.storage import named_embryos
from embryo_core.storage.workspace import Workspace


def keep_with_holders(
    workspace: Workspace, embryos: Sequence[Embryo], new_names: Collection[str]
) -> None:
    """Give each embryo the ids under which its earlier files stand now.

    Nothing is known of a file by one of the `new_names`, which may have been another's.
    """
    for new, holder in _holders(workspace, embryos, new_names).items():
        if any(holder.key.cohort):
            new.key = holder.key


def give_sheets_ids(
    workspace: Workspace, user: User, embryos: Sequence[Embryo], answers: Answers
) -> None:
    """Pictures that came first took ids from their names, and the sheet has the real ones.

    An import fills in ids that are missing, but it replaces none, and would add each embryo again.
    """
    keys = {
        holder: new.key._replace(
            patient_id=new.key.patient_id or holder.key.patient_id,
            cycle_id=new.key.cycle_id or holder.key.cycle_id,
        )
        for new, holder in _holders(workspace, embryos, ()).items()
        if new.is_listed and _is_named_otherwise(new, holder)
    }
    if not keys:
        return
    questions = Questions(answers)
    with changing(workspace, user, Kind.MOVE, list(keys), list(keys.values())) as change:
        moves: dict[tuple[Cycle, Key], dict[StoredEmbryo, str]] = defaultdict(dict)
        for holder, key in keys.items():
            entry = change.entry(holder)
            moves[entry.cycle, key.cohort][entry] = key.embryo_id
        for (cycle, key), new_ids in moves.items():
            is_whole = len(new_ids) == len(cycle.embryos)
            to = corrections.cohort_for(change.record, key, questions, cycle, is_whole)
            if is_whole and to is not cycle:
                corrections.move_cohort(change.record, cycle, to, questions)
            for entry, embryo_id in new_ids.items():
                if to.embryo_called(embryo_id) is not entry.today:
                    corrections.move_embryo(change.record, entry.today, to, embryo_id, questions)
        change.subject = f"{len(keys)} embryos, to the ids in a watched sheet"


def _is_named_otherwise(new: Embryo, holder: Embryo) -> bool:
    """Whether their ids differ, and only where the stored ones are from the files' names."""
    said, stored, named = new.key.folded, holder.key.folded, new.cohort_in_name.folded
    if not any(stored.cohort):
        return False
    differing = [
        stored_id == named_id
        for said_id, stored_id, named_id in zip(said[:2], stored[:2], named[:2], strict=True)
        if said_id and stored_id and said_id != stored_id
    ]
    if said.embryo_id not in (stored.embryo_id, ids.embryo_number(holder.key.embryo_id)):
        own_id = holder.key.embryo_id.casefold()
        differing.append(
            any(
                own_id == ids.file_key(name) or (not ids.is_common(own_id) and own_id in name)
                for name in map(str.casefold, new.file_names)
            )
        )
    return bool(differing) and all(differing)


def _holders(
    workspace: Workspace, embryos: Sequence[Embryo], new_names: Collection[str]
) -> dict[Embryo, Embryo]:
    names = {new: [name for name in new.file_names if name not in new_names] for new in embryos}
    by_name = named_embryos.by_file(workspace, (name for each in names.values() for name in each))
    holders = {new: {by_name[n] for n in each if n in by_name} for new, each in names.items()}
    return {new: found.pop() for new, found in holders.items() if len(found) == 1}
