"""How an embryo goes from one state to the next. Pages, sheets and undo all use `move`."""

from embryo_core.common.errors import UserError
from embryo_core.records.record import StoredEmbryo
from embryo_core.records.transfer import Transfer
from embryo_core.records.words import Fate, Species

# None is an embryo in culture. Any other step undoes a recorded fate.
NEXT_STATES: dict[Fate | None, tuple[Fate, ...]] = {
    None: (Fate.FROZEN, Fate.TRANSFERRED, Fate.DISCARDED),
    Fate.FROZEN: (Fate.TRANSFERRED, Fate.DISCARDED),
    Fate.TRANSFERRED: (),
    Fate.DISCARDED: (),
}


def may_become(embryo: StoredEmbryo, state: Fate | None) -> bool:
    return state in NEXT_STATES[embryo.state]


def move(
    embryo: StoredEmbryo,
    fate: Fate | None,
    transfer: Transfer | None = None,
    *,
    correcting: bool = False,
) -> None:
    """Give the embryo its fate and, if it was transferred, its transfer.

    Only a person who is `correcting` the record can take it back, or out of its transfer.
    """
    state = Fate.TRANSFERRED if transfer else fate
    if (state is Fate.TRANSFERRED) != bool(transfer) or fate not in (None, state):
        raise ValueError(f"An embryo has a transfer if and only if it is transferred, not {fate}.")
    stays = (state, transfer) == (embryo.state, embryo.transfer)
    if not (stays or correcting or may_become(embryo, state)):
        raise UserError(f"Embryo {embryo.embryo_id} is already {embryo.state}.")
    if embryo.transfer:
        embryo.transfer.members -= 1
    if transfer:
        transfer.members += 1
    embryo.fate, embryo.transfer = fate, transfer


def take_back(embryo: StoredEmbryo, fate: Fate | None) -> None:
    """Replace its fate, whatever that is. Any transfer that it was in had one embryo fewer."""
    transfer = embryo.transfer
    if transfer and transfer.members > 1 and transfer.size == transfer.members:
        transfer.size -= 1
    move(embryo, fate, correcting=True)


def transfer_on(date: str, embryo: StoredEmbryo) -> Transfer | None:
    """The transfer that the embryo's patient had that day, unless it is the embryo's own."""
    # A donor cow's embryos go to many recipients in a day.
    if embryo.cycle.is_anonymous or embryo.species is not Species.HUMAN:
        return None
    transfers = (sibling.transfer for sibling in embryo.cycle.owners_embryos)
    others = (each for each in transfers if each and each is not embryo.transfer)
    return next((transfer for transfer in others if transfer.date == date), None)


def join(embryo: StoredEmbryo, other: Transfer) -> None:
    """The embryo's transfer was part of the other. Their outcomes may raise ContradictionError."""
    transfer = embryo.transfer
    if transfer is None:
        return
    other.outcome = other.outcome.followed_by(transfer.outcome)
    other.details = transfer.details | other.details
    for member in embryo.cycle.owners_embryos:
        if member.transfer is transfer:
            move(member, member.fate, other, correcting=True)
