"""Named sets of embryos, as research uses them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, unwatched
from embryo_core.intake.sheets.cells import yes_or_no
from embryo_core.records.acts import RIGHTS, Kind
from embryo_core.records.columns import COLUMNS, Facts, Value
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.roles import Right, Role, User
from embryo_core.services.access import Action, log, require
from embryo_core.storage import cohorts, dataset_names, datasets, embryos, history
from embryo_core.storage.trail import About
from embryo_core.storage.workspace import Workspace

LONGEST_CODE = 2
"""A lab's own column may hold a grade or a count of so many digits. More could be an id."""


class QuickMembers(NamedTuple):
    embryos: list[Embryo]
    events_to_find: int
    """How many of their time-lapses have not been analysed yet."""


def sizes(workspace: Workspace) -> dict[str, int]:
    """Each dataset's number of embryos, the largest first."""
    return datasets.sizes(workspace)


def shown_to(workspace: Workspace, user: User) -> dict[str, int]:
    """`sizes`, without any whose name may be a patient's, for a role that may not see those."""
    return {
        name: size
        for name, size in sizes(workspace).items()
        if user.may(Right.SEE_PATIENTS) or not dataset_names.may_name_a_patient(workspace, name)
    }


def checked_name(typed: str) -> str:
    name = typed.strip()
    if not 0 < len(name) <= limits.ID_LENGTH:
        raise UserError(f"A dataset's name has 1 to {limits.ID_LENGTH} characters.")
    return name


def rename(workspace: Workspace, user: User, dataset: str, typed: str) -> None:
    """Its models, evaluations and studies follow it."""
    require(user, RIGHTS[Kind.RENAME])
    name = checked_name(typed)
    with workspace.writing():
        act = history.begin(workspace, Kind.RENAME, user.name)
        datasets.rename(workspace, dataset, name, act)
        log(workspace, user, Action.RENAMED, "a dataset", About(act=act))


def ids_by_cohort(workspace: Workspace, dataset: str) -> list[list[int]]:
    """The embryos' row numbers, cohort by cohort. It raises if there is no such dataset."""
    found = datasets.ids_by_cohort(workspace, dataset.strip())
    if not found:
        # A job's message is shown to researchers.
        known = ", ".join(shown_to(workspace, User("", Role.RESEARCHER)))
        raise UserError(
            f'There is no dataset "{dataset}".' + (f" There are: {known}." if known else "")
        )
    return found


def members(workspace: Workspace, user: User, dataset: str) -> list[Embryo]:
    """As stored, with their ids, to compute on. What a user is shown goes through `as_seen`."""
    require(user, Right.RESEARCH)
    return embryos.by_ids(workspace, chain(*ids_by_cohort(workspace, dataset)))


def members_with_events(
    workspace: Workspace, user: User, dataset: str, progress: Progress = unwatched
) -> list[Embryo]:
    """`members`, with the events of their time-lapses. Any that are not cached are found now."""
    found = members(workspace, user, dataset)
    if any(embryo.time_lapse for embryo in found):
        # Loaded only now, since it brings in OpenCV and ONNX Runtime.
        from embryo_core.services import time_lapses

        time_lapses.add_detected_events(workspace, found, progress)
    return found


def quick_members(workspace: Workspace, user: User, dataset: str) -> QuickMembers:
    """`members` for a page, with only those events that are cached."""
    from embryo_core.services import time_lapses

    found = members(workspace, user, dataset)
    return QuickMembers(found, time_lapses.add_known_events(workspace, found))


def as_seen(workspace: Workspace, user: User, found: Sequence[Embryo]) -> list[Embryo]:
    """For a role that may not see patients: numbers for ids, and no names, dates or free text."""
    if user.may(Right.SEE_PATIENTS):
        return list(found)
    patients = cohorts.patients_by_cohort(workspace)
    return [_without_ids(embryo, patients[embryo.cohort or 0]) for embryo in found]


def _without_ids(embryo: Embryo, patient: int | None) -> Embryo:
    facts: Facts = {
        name: value for name, value in embryo.facts.items() if name in COLUMNS or _is_code(value)
    }
    transfer = embryo.transfer
    if transfer and (transfer.name or transfer.date):
        transfer = replace(transfer, name=f"T{transfer.id}", date=None)
        facts.pop("transfer_date", None)
        facts["transfer_id"] = f"T{transfer.id}"
    return replace(
        embryo,
        key=Key(f"P{patient}" if patient else "", f"C{embryo.cohort}", f"E{embryo.id}"),
        facts=facts,
        pictures=[],
        transfer=transfer,
        person={},
        doubts=[],
        time_lapse=replace(embryo.time_lapse, name="") if embryo.time_lapse else None,
    )


def _is_code(value: Value) -> bool:
    text = str(value)
    return yes_or_no(value) is not None or (text.isdigit() and len(text) <= LONGEST_CODE)
