"""What is next to be learned of a transfer, and when."""

from datetime import date, timedelta
from enum import StrEnum

from embryo_core.records.transfer import Outcome, Transfer
from embryo_core.records.words import Species


class Step(StrEnum):
    TEST = "test"
    SCAN = "scan"
    BIRTH = "birth"


class Standing(StrEnum):
    """Of the transfers to list."""

    AWAITED = "awaited"
    DUE = "due"
    CLOSED = "closed"
    ANY = "any"


# Days from the transfer. A woman's scan is at about seven and a half weeks of pregnancy, and her
# term 261 days after a blastocyst's transfer. A cow is checked on about days 30 and 60.
DAYS_UNTIL = {
    Species.HUMAN: {Step.TEST: 14, Step.SCAN: 35, Step.BIRTH: 261},
    Species.BOVINE: {Step.TEST: 23, Step.SCAN: 53, Step.BIRTH: 276},
}
# After this, nobody is still asking.
LONG_OVERDUE = timedelta(days=365)


def next_step(outcome: Outcome) -> Step | None:
    """None once nothing more is awaited.

    >>> next_step(Outcome(pregnancy_test="positive")).value
    'scan'
    """
    if outcome.is_closed:
        return None
    if outcome.heartbeats:
        return Step.BIRTH
    return Step.SCAN if outcome.pregnancy_test else Step.TEST


def due_on(transfer: Transfer, species: Species) -> date | None:
    """Of its next step. None if there is none, or the transfer has no date."""
    step = next_step(transfer.outcome)
    if step is None or transfer.date is None:
        return None
    return date.fromisoformat(transfer.date) + timedelta(days=DAYS_UNTIL[species][step])
