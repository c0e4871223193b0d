"""Why a model of timings gives an embryo no score."""

from dataclasses import dataclass

from embryo_core.models.bundle import Model
from embryo_core.models.card import Reached


@dataclass(frozen=True)
class LeftBehind:
    """An event that a sibling has shown, or that is due, was looked for and not seen."""

    model: Model
    event: str
    recorded_until: float | None
    by_siblings: bool


@dataclass(frozen=True)
class NotFollowed:
    """Its timings end before such an event, and nothing tells whether it has stopped."""

    model: Model
    event: str
    by_siblings: bool


@dataclass(frozen=True)
class EndsEarly:
    """Its timings end before those of nearly all that the model learned from."""

    model: Model


@dataclass(frozen=True)
class UnseenStage:
    model: Model
    reached: Reached


@dataclass(frozen=True)
class UnusualTiming:
    """A timing, an interval or a sign lies outside what the model has seen."""

    model: Model
    name: str


Unscored = LeftBehind | NotFollowed | EndsEarly | UnseenStage | UnusualTiming
