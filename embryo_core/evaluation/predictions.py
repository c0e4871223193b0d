"""What a model said of an embryo that it had not learned from."""

from typing import NamedTuple

from embryo_core.records.words import Comparator, Slot


class Prediction(NamedTuple):
    slot: Slot | Comparator
    embryo: int | None
    """Its row number, if it is stored."""
    patient: int
    """Equal for embryos that must share a fold. It is no id."""
    label: int
    score: float
