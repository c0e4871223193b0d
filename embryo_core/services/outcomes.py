"""Find transfers, and record the stages of their outcomes as they become known."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.records.acts import Kind
from embryo_core.records.cohort import Cohort
from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Embryo
from embryo_core.records.follow_up import Standing
from embryo_core.records.roles import Right, User
from embryo_core.records.transfer import ContradictionError, Outcome, Transfer
from embryo_core.services.access import require
from embryo_core.services.changing import changing
from embryo_core.storage import cohorts, embryos, history, transfers
from embryo_core.storage.workspace import Workspace


class Listed(NamedTuple):
    transfer: Transfer
    embryos: list[Embryo]
    cohorts: list[Cohort]
    last_news: int | None
    """The latest act that recorded a stage, unless it has been undone or built on."""


def find(
    workspace: Workspace, user: User, standing: Standing, among: Sequence[int] | None = None
) -> list[int]:
    """The row numbers of all such transfers, or of those `among` some cohorts."""
    require(user, Right.SEE_PATIENTS)
    return transfers.numbers(workspace, standing, date.today(), among)


def listed(workspace: Workspace, user: User, numbers: Sequence[int]) -> dict[int, Listed]:
    """Those of the transfers that are still there, by their row numbers."""
    require(user, Right.SEE_PATIENTS)
    with workspace.reading():
        transferred = embryos.of_transfers(workspace, numbers)
        of_embryos = cohorts.by_ids(workspace, {embryo.cohort or 0 for embryo in transferred})
        last_news = history.last_news(workspace, numbers)
    members = defaultdict(list)
    for embryo in transferred:
        if embryo.transfer:
            members[embryo.transfer].append(embryo)
    found = {}
    for transfer, together in members.items():
        own = {embryo.cohort for embryo in together}
        hers = [cohort for cohort in of_embryos if cohort.id in own]
        found[transfer.id or 0] = Listed(transfer, together, hers, last_news.get(transfer.id or 0))
    return found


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
