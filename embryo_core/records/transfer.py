"""A transfer of one or more of a patient's embryos, and its one outcome."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

from embryo_core.records.columns import COLUMNS, NO, YES, Facts, TakenBack, label

MOST_IN_A_TRANSFER = int(COLUMNS["embryos_transferred"].high)
# A sheet's columns, and the fields of Transfer that they fill.
DETAILS = {
    "transfer_id": "name",
    "transfer_date": "date",
    "transfer_type": "kind",
    "embryos_transferred": "size",
}


class ContradictionError(ValueError):
    """Two stages of an outcome cannot both be true. The message names them."""


def _true(**tests: bool) -> list[str]:
    return [name for name, is_true in tests.items() if is_true]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What is known so far, stage by stage. One that contradicts itself cannot be made.

    Each field is named for its column, and holds only what somebody stated.

    >>> Outcome(pregnancy_test="negative").is_birth
    False
    """

    pregnancy_test: str | None = None
    heartbeats: int | str | None = None
    """How many were seen, or YES if they were not counted."""
    pregnancy_loss: str | None = None
    """Of the whole pregnancy."""
    babies_born: int | None = None
    twins: str | None = None
    live_birth: str | None = None
    lost_to_follow_up: str | None = None

    def __post_init__(self) -> None:
        if pair := self._contradiction():
            first, second = (f'"{label(name)}: {getattr(self, name)}"' for name in pair)
            raise ContradictionError(f"{first} and {second} cannot both be true")

    @classmethod
    def of(cls, facts: Facts) -> Self:
        """From those of the facts that are about an outcome."""
        stated: dict[str, Any] = {name: facts[name] for name in STAGES if name in facts}
        return cls(**stated)

    @property
    def facts(self) -> Facts:
        return {name: value for name in STAGES if (value := getattr(self, name)) is not None}

    @property
    def is_birth(self) -> bool | None:
        """None while that is not known."""
        if self._signs_of_birth():
            return True
        return False if self._signs_of_no_birth() else None

    @property
    def is_closed(self) -> bool:
        """Whether nothing more is awaited."""
        return self.is_birth is not None or self.lost_to_follow_up == YES

    def followed_by(self, later: "Outcome") -> "Outcome":
        """With later news added. If that undoes any of this, it raises ContradictionError."""
        known, news = self.facts, later.facts
        if later.is_birth is not None and self.lost_to_follow_up == YES:
            del known["lost_to_follow_up"]
        for name in [name for name in news if known.get(name, news[name]) != news[name]]:
            if _is_overtaken(name, news[name], by=known[name]):
                del news[name]
            elif not _is_overtaken(name, known[name], by=news[name]):
                raise ContradictionError(f"{label(name)} is {known[name]}, and not {news[name]}")
        return Outcome.of(known | news)

    def _signs_of_birth(self) -> list[str]:
        return _true(babies_born=bool(self.babies_born), live_birth=self.live_birth == YES)

    def _signs_of_no_birth(self) -> list[str]:
        return _true(
            pregnancy_test=self.pregnancy_test == "negative",
            heartbeats=self.heartbeats == 0,
            pregnancy_loss=self.pregnancy_loss == YES,
            babies_born=self.babies_born == 0,
            live_birth=self.live_birth == NO,
        )

    def _contradiction(self) -> tuple[str, str] | None:
        birth, no_birth = self._signs_of_birth(), self._signs_of_no_birth()
        pregnancy = _true(
            heartbeats=bool(self.heartbeats), pregnancy_loss=self.pregnancy_loss == YES
        )
        if birth and no_birth:
            return no_birth[0], birth[0]
        if pregnancy and self.pregnancy_test == "negative":
            return "pregnancy_test", pregnancy[0]
        if isinstance(self.heartbeats, int) and (self.babies_born or 0) > self.heartbeats:
            return "heartbeats", "babies_born"
        if self.twins and self.babies_born in (0, 1):
            return "babies_born", "twins"
        if self.lost_to_follow_up == YES and (birth or no_birth):
            return (birth or no_birth)[0], "lost_to_follow_up"
        return None


STAGES = tuple(stage.name for stage in fields(Outcome))
TRANSFER_COLUMNS = (*DETAILS, *STAGES)
NO_OUTCOME = Outcome()


@dataclass(eq=False, slots=True)
class Transfer:
    name: str | None = None
    """The lab's id for it."""
    date: str | None = None
    kind: str | None = None
    """Fresh or frozen."""
    size: int | None = None
    """How many embryos it took, if that was stated. Some of them may not be stored."""
    outcome: Outcome = field(default=NO_OUTCOME)
    members: int = 0
    """How many of its embryos are stored."""
    arrival: int | None = None
    """The act that brought it."""
    taken_back: TakenBack = frozenset()
    id: int | None = None

    @property
    def embryo_count(self) -> int:
        return max(self.size or 1, self.members)

    @property
    def details(self) -> Facts:
        """All but its outcome, under a sheet's columns."""
        stated = {column: getattr(self, name) for column, name in DETAILS.items()}
        stated["embryos_transferred"] = self.size and self.embryo_count
        return {column: value for column, value in stated.items() if value is not None}

    @details.setter
    def details(self, facts: Facts) -> None:
        for column, name in DETAILS.items():
            setattr(self, name, facts.get(column))

    @property
    def facts(self) -> Facts:
        return self.details | self.outcome.facts


def _is_overtaken(name: str, value: object, by: object) -> bool:
    """Whether the value is only what was known before the other, and no contradiction of it."""
    if name == "heartbeats":
        return value == YES and by != 0
    return name in ("pregnancy_loss", "lost_to_follow_up") and value == NO
