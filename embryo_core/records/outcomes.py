"""Which embryos have a known outcome. Unknown is never read as "no"."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from embryo_core.records.columns import YES
from embryo_core.records.embryo import Embryo
from embryo_core.records.left_out import LeftOut
from embryo_core.records.transfer import Transfer
from embryo_core.records.transfer_rows import give_transfers

# Ten months. Failures are reported first, so newer transfers would look worse than they are.
FOLLOW_UP = timedelta(days=304)


@dataclass(frozen=True)
class Label:
    """An embryo's yes or no, or why it has none."""

    value: bool | None
    why_not: str = ""
    multiple_transfer: bool = False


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


def _label(transfer: Transfer | None, today: date, boy_girl_twins_only: bool) -> Label:
    if transfer is None:
        return Label(None, LeftOut.NEVER_TRANSFERRED)
    outcome, transferred = transfer.outcome, transfer.embryo_count
    if transfer.date and date.fromisoformat(transfer.date) > today - FOLLOW_UP:
        return Label(None, LeftOut.TOO_RECENT)
    if outcome.lost_to_follow_up == YES:
        return Label(None, LeftOut.LOST_TO_FOLLOW_UP)
    if outcome.is_birth is None:
        return Label(None, LeftOut.OUTCOME_PENDING)
    if not outcome.is_birth:
        return Label(False, multiple_transfer=transferred > 1)
    if transferred == 1:
        return Label(True)
    if (outcome.babies_born or 0) < transferred:
        return Label(None, LeftOut.NOT_ALL_BORN)
    if boy_girl_twins_only and outcome.twins != "boy_girl":
        return Label(None, LeftOut.MAYBE_IDENTICAL_TWINS)
    return Label(True, multiple_transfer=True)


def _heartbeat_label(transfer: Transfer | None) -> Label:
    if transfer is None:
        return Label(None, LeftOut.NEVER_TRANSFERRED)
    outcome, transferred = transfer.outcome, transfer.embryo_count
    if outcome.heartbeats == 0 or outcome.pregnancy_test == "negative":
        return Label(False, multiple_transfer=transferred > 1)
    if outcome.heartbeats is None:
        return Label(None, LeftOut.OUTCOME_PENDING)
    seen = outcome.heartbeats if isinstance(outcome.heartbeats, int) else 1
    if seen < transferred:
        return Label(None, LeftOut.NOT_ALL_SEEN)
    return Label(True, multiple_transfer=transferred > 1)
