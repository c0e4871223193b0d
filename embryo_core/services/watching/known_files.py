"""A file that is on record stays with its embryo, though a sheet comes or goes beside it."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.questions import Answers
from embryo_core.records.roles import User
from embryo_core.services import correcting
from embryo_core.storage import embryos as stored_embryos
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
    """Pictures that came first took their folders' names for ids, and the sheet has the real ones.

    An import fills in ids that are missing, but it replaces none.
    """
    by_cohorts: dict[tuple[int | None, Key], list[Embryo]] = defaultdict(list)
    for new, holder in _holders(workspace, embryos, ()).items():
        said, stored, named = new.key.folded, holder.key.folded, new.cohort_in_name.folded
        differing = [at for at in (0, 1) if said[at] and stored[at] and said[at] != stored[at]]
        if new.is_listed and differing and all(stored[at] == named[at] for at in differing):
            by_cohorts[holder.cohort, new.key.cohort].append(holder)
    for (cohort, key), holders in by_cohorts.items():
        siblings = stored_embryos.of_cohort(workspace, cohort)
        moving = {holder.id for holder in holders}
        is_only_target = sum(cohort == source for source, _ in by_cohorts) == 1
        if is_only_target and len(moving) == len(siblings):
            correcting.move_cohort(workspace, user, siblings, key, answers)
            continue
        for number in moving:
            for holder in stored_embryos.by_ids(workspace, [number]):
                typed = key._replace(embryo_id=holder.key.embryo_id)
                correcting.move_embryo(workspace, user, holder, typed, answers)


def _holders(
    workspace: Workspace, embryos: Sequence[Embryo], new_names: Collection[str]
) -> dict[Embryo, Embryo]:
    names = {new: [name for name in new.file_names if name not in new_names] for new in embryos}
    by_name = named_embryos.by_file(workspace, (name for each in names.values() for name in each))
    holders = {new: {by_name[n] for n in each if n in by_name} for new, each in names.items()}
    return {new: found.pop() for new, found in holders.items() if len(found) == 1}
