"""Which embryos have a known outcome. Unknown is never read as "no"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from embryo_core.records.columns import YES
from embryo_core.records.embryo import Embryo
from embryo_core.records.left_out import LeftOut
from embryo_core.records.transfer import Transfer
from embryo_core.records.transfer_rows import give_transfers

# Ten months. Failures are reported first, so newer transfers would look worse than they are.
FOLLOW_UP = timedelta(days=304)


@dataclass(frozen=True)
class Count:
    """How many of a transfer's embryos succeeded, from `fewest` to `most`."""

    transfer: int
    """As `transfer_number` gives it."""
    transferred: int
    fewest: int
    most: int
    stands_in: bool = False
    """Whether it is of heartbeats, for births that are not yet known."""


@dataclass(frozen=True)
class Label:
    """An embryo's yes or no, or why it has none."""

    value: bool | None
    why_not: str = ""
    multiple_transfer: bool = False
    count: Count | None = None
    """What can still be learned from one that has no yes or no."""


def live_births(
    embryos: Sequence[Embryo], today: date, boy_girl_twins_only: bool = False
) -> list[Label]:
    """Label each embryo by the outcome of its transfer."""
    give_transfers(embryos)
    return [_label(embryo.transfer, today, boy_girl_twins_only) for embryo in embryos]


def heartbeats(embryos: Sequence[Embryo]) -> list[Label]:
    """Label each embryo by whether it came to have a heartbeat."""
    give_transfers(embryos)
    return [_heartbeat_label(embryo.transfer) for embryo in embryos]


def has_outcome(embryo: Embryo) -> bool:
    """Whether it is known if its transfer led to a birth."""
    return embryo.transfer is not None and embryo.transfer.outcome.is_birth is not None


def transfer_number(transfer: Transfer) -> int:
    """The same for all of a transfer's embryos, whether or not it is stored."""
    return id(transfer) if transfer.id is None else transfer.id


def _label(transfer: Transfer | None, today: date, boy_girl_twins_only: bool) -> Label:
    if transfer is None:
        return Label(None, LeftOut.NEVER_TRANSFERRED)
    outcome, transferred = transfer.outcome, transfer.embryo_count
    if transfer.date and date.fromisoformat(transfer.date) > today - FOLLOW_UP:
        return Label(None, LeftOut.TOO_RECENT, count=_heartbeats_for_births(transfer))
    if outcome.lost_to_follow_up == YES:
        return Label(None, LeftOut.LOST_TO_FOLLOW_UP, count=_heartbeats_for_births(transfer))
    if outcome.is_birth is None:
        return Label(None, LeftOut.OUTCOME_PENDING, count=_heartbeats_for_births(transfer))
    if not outcome.is_birth:
        return Label(False, multiple_transfer=transferred > 1)
    if transferred == 1:
        return Label(True)
    if (outcome.babies_born or 0) < transferred:
        return Label(None, LeftOut.NOT_ALL_BORN, count=_count(transfer, outcome.babies_born))
    if boy_girl_twins_only and outcome.twins != "boy_girl":
        return Label(None, LeftOut.MAYBE_IDENTICAL_TWINS, count=_count(transfer, None))
    return Label(True, multiple_transfer=True)


def _heartbeat_label(transfer: Transfer | None) -> Label:
    if transfer is None:
        return Label(None, LeftOut.NEVER_TRANSFERRED)
    outcome, transferred = transfer.outcome, transfer.embryo_count
    if outcome.heartbeats == 0 or outcome.pregnancy_test == "negative":
        return Label(False, multiple_transfer=transferred > 1)
    if outcome.heartbeats is None:
        return Label(None, LeftOut.OUTCOME_PENDING)
    seen = outcome.heartbeats if isinstance(outcome.heartbeats, int) else None
    if (seen or 1) < transferred:
        return Label(None, LeftOut.NOT_ALL_SEEN, count=_count(transfer, seen))
    return Label(True, multiple_transfer=transferred > 1)


def _heartbeats_for_births(transfer: Transfer) -> Count | None:
    heartbeat = _heartbeat_label(transfer)
    count = heartbeat.count
    if heartbeat.value is not None:
        count = _count(transfer, transfer.embryo_count if heartbeat.value else 0)
    return replace(count, stands_in=True) if count else None


def _count(transfer: Transfer, successes: int | None) -> Count:
    """With None, there was at least one."""
    size = transfer.embryo_count
    fewest, most = (1, size) if successes is None else (successes, successes)
    return Count(transfer_number(transfer), size, fewest, most)
