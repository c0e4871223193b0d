"""Transfers that are waiting for their outcome."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from embryo_core.records.columns import COLUMNS
from embryo_core.records.embryo import Embryo
from embryo_core.records.outcomes import transfer_of
from embryo_core.records.roles import Right, User
from embryo_core.services.access import Action, log, require
from embryo_core.storage import embryos
from embryo_core.storage.workspace import Workspace

MOST_IN_A_TRANSFER = int(COLUMNS["embryos_transferred"].high)


def pending(
    workspace: Workspace, user: User, text: str = "", limit: int = 25
) -> list[list[Embryo]]:
    """The embryos of each transfer, oldest first. `text` is part of a patient's or cycle's id."""
    require(user, Right.SEE_PATIENTS)
    transfers = defaultdict(list)
    for embryo in embryos.awaiting_outcome(workspace, text.strip(), MOST_IN_A_TRANSFER * limit):
        transfers[transfer_of(embryo)].append(embryo)
    return sorted(transfers.values(), key=_date_of)[:limit]


def record(workspace: Workspace, user: User, transfer: Sequence[Embryo], babies: int) -> None:
    """Note how many babies were born of a transfer."""
    require(user, Right.EDIT)
    with workspace.writing():
        for embryo in transfer:
            embryos.write(workspace, replace(embryo, facts=embryo.facts | {"babies_born": babies}))
            log(workspace, user, Action.EDITED, f"embryo {embryo.id}: babies_born")


def _date_of(transfer: list[Embryo]) -> str:
    return str(transfer[0].facts.get("transfer_date", ""))
