"""Transfers that are waiting for their outcome, and its stages as they become known."""

from collections import defaultdict
from collections.abc import Sequence

from embryo_core.common.errors import UserError
from embryo_core.records.acts import Kind
from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import Right, User
from embryo_core.records.transfer import ContradictionError, Outcome, Transfer
from embryo_core.services.access import require
from embryo_core.services.changing import changing
from embryo_core.storage import embryos
from embryo_core.storage.workspace import Workspace


def pending(
    workspace: Workspace, user: User, text: str = "", limit: int = 25
) -> dict[Transfer, list[Embryo]]:
    """Each with its embryos, oldest first. `text` is part of a patient's or cycle's id."""
    require(user, Right.SEE_PATIENTS)
    transfers = defaultdict(list)
    for embryo in embryos.awaiting_outcome(workspace, text.strip(), limit):
        if embryo.transfer:
            transfers[embryo.transfer].append(embryo)
    return dict(sorted(transfers.items(), key=lambda item: (item[0].date or "", item[0].id)))


def record(workspace: Workspace, user: User, transferred: Sequence[Embryo], news: Facts) -> None:
    """Add a stage to the outcome of the embryos' transfer."""
    with changing(workspace, user, Kind.OUTCOME, transferred) as change:
        transfer = change.entry(transferred[0]).transfer
        if transfer is None:
            raise UserError("That embryo has not been transferred.")
        try:
            transfer.outcome = transfer.outcome.followed_by(Outcome.of(news))
        except ContradictionError as error:
            raise UserError(f"{error}. Nothing was saved.") from error
        change.subject = f"transfer {transfer.id}: {', '.join(news)}"
