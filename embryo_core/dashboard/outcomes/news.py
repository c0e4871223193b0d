"""All that can be learned of a transfer with one click."""

from typing import NamedTuple

from embryo_core.records.columns import YES, Facts
from embryo_core.records.follow_up import Step
from embryo_core.records.transfer import ContradictionError, Outcome


class News(NamedTuple):
    label: str
    """Under its group's heading."""
    in_full: str
    facts: Facts

    def is_recorded_in(self, outcome: Outcome) -> bool:
        return self.facts.items() <= outcome.facts.items()

    def can_follow(self, outcome: Outcome) -> bool:
        """Nothing is offered after an end with no birth, though "no heartbeat" would be true."""
        if outcome.is_birth is False:
            return False
        try:
            return outcome.followed_by(Outcome.of(self.facts)) != outcome
        except ContradictionError:
            return False


class Group(NamedTuple):
    heading: str
    step: Step | None
    news: tuple[News, ...]


GROUPS = (
    Group(
        "Test",
        Step.TEST,
        (
            News("Positive", "Test positive", {"pregnancy_test": "positive"}),
            News("Negative", "Test negative", {"pregnancy_test": "negative"}),
        ),
    ),
    Group(
        "Heartbeats",
        Step.SCAN,
        (
            News("0", "No heartbeat", {"heartbeats": 0}),
            News("1", "One heartbeat", {"heartbeats": 1}),
            News("2", "Two heartbeats", {"heartbeats": 2}),
            News("3", "Three heartbeats", {"heartbeats": 3}),
        ),
    ),
    Group(
        "Babies born",
        Step.BIRTH,
        (
            News("0", "No birth", {"babies_born": 0}),
            News("1", "One baby", {"babies_born": 1}),
            News("2", "Two babies", {"babies_born": 2}),
            News("3", "Three babies", {"babies_born": 3}),
        ),
    ),
    Group(
        "Or",
        None,
        (
            News("Loss", "Pregnancy lost", {"pregnancy_loss": YES}),
            News("No follow-up", "Lost to follow-up", {"lost_to_follow_up": YES}),
        ),
    ),
)
