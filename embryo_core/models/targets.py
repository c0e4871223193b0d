"""What a yes-or-no model predicts: a column with its two sides, and which way up that is."""

import re
from enum import Enum, auto
from typing import Self

from embryo_core.common.text import fold
from embryo_core.intake.sheets.cells import yes_or_no
from embryo_core.intake.sheets.headers import recognise
from embryo_core.models.card import LIVE_BIRTH, Card, is_morphology
from embryo_core.models.figures import Frozen
from embryo_core.records.columns import COLUMNS, Value, label
from embryo_core.records.good_blastocyst import GOOD_BLASTOCYST

BEST_FIRST = {
    "iets": ("1", "2", "3", "4"),
    "quality": ("excellent", "good", "fair", "poor"),
    "pgt": ("euploid", "mosaic", "aneuploid", "affected"),
    "pregnancy_test": ("positive", "negative"),
    "expansion": ("6", "5", "4", "3", "2", "1"),
    **dict.fromkeys(("icm", "te", "day3_grade"), ("a", "b", "c", "d")),
}
GOOD_NEWS = (LIVE_BIRTH, "heartbeats", "babies_born", "pregnancy_test", "quality")
OF_A_TRANSFER = (LIVE_BIRTH, "heartbeats", "pregnancy_test")
BAD_NEWS = ("pregnancy_loss", "reverse_cleavage", "multinucleation_seen")
# For a lab's own columns. A name that has neither, or both, says nothing.
GOOD_WORDS = re.compile("birth|born|pregnan|implant|heart|blast|(?<!an)euploid|usable|viab|outcome")
BAD_WORDS = re.compile("miscarr|loss|lost|aneuploid|arrest|poor|bad|abnormal|discard|fail|^no")


class Direction(Enum):
    """What a higher score means."""

    BETTER = auto()
    WORSE = auto()
    UNKNOWN = auto()


class Sides(Frozen):
    """Equal for two targets that label embryos alike. With no values, yes and good are positive.

    >>> Sides.of("IETS", "1", "3").in_words, Sides.of("iets", "3", "1").direction.name
    ('IETS grade 1 against 3', 'WORSE')
    >>> Sides.of("Live birth", "Yes", "no") == Sides.of("live_birth")
    True
    """

    column: str
    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: str, positive: str = "", negative: str = "") -> Self:
        """From what a user typed. Several values stand between commas."""
        name = column if column in COLUMNS else recognise(column) or column.casefold()
        if fold(name) == fold(GOOD_BLASTOCYST):
            name = GOOD_BLASTOCYST
        yes, no = _values(positive), _values(negative)
        if {yes_or_no(each) for each in yes} <= {True} and {yes_or_no(each) for each in no} <= {
            False
        }:
            return cls(column=name)
        return cls(column=name, positive=yes, negative=no)

    @classmethod
    def of_card(cls, card: Card) -> Self:
        recorded = card.settings.model_extra or {}
        return cls.of(
            card.target, *(str(recorded.get(side, "")) for side in ("positive", "negative"))
        )

    @property
    def in_words(self) -> str:
        if not self.positive:
            return target_label(self.column)
        yes, no = " or ".join(self.positive), " or ".join(self.negative)
        return f"{label(self.column)} {yes} against {no}"

    @property
    def follows_transfer(self) -> bool:
        """Whether yes is a pregnancy or a birth."""
        return self.column in OF_A_TRANSFER and self.direction is Direction.BETTER

    def reverses(self, other: "Sides") -> bool:
        """Whether what one of them calls yes, the other calls no."""
        if fold(self.column) != fold(other.column):
            return False
        pairs = ((self, other), (other, self))
        return any(
            second._calls(value) is not side
            for first, second in pairs
            for side, values in ((True, first.positive), (False, first.negative))
            for value in values
            if second._calls(value) is not None
        )

    @property
    def direction(self) -> Direction:
        is_good = self._positive_is_better()
        if is_good is None:
            return Direction.UNKNOWN
        return Direction.BETTER if is_good else Direction.WORSE

    def _calls(self, value: str) -> bool | None:
        if not self.positive:
            return yes_or_no(value)
        return True if value in self.positive else False if value in self.negative else None

    def _positive_is_better(self) -> bool | None:
        if not self.positive:
            return _yes_is_good(self.column)
        if self.column in BEST_FIRST:
            return self._comes_first_in(BEST_FIRST[self.column])
        says_no = {yes_or_no(each) for each in self.positive} == {False}
        if says_no and (yes_is_good := _yes_is_good(self.column)) is not None:
            return not yes_is_good
        if not is_morphology(self.column):
            return None
        by_words = self._comes_first_in(BEST_FIRST["quality"])
        by_letters = self._comes_first_in(BEST_FIRST["icm"])
        # Most scales of numbers begin with the best, but not all, so the other way is only asked.
        by_numbers = self._comes_first_in(tuple("123456")) or None
        return next((way for way in (by_words, by_letters, by_numbers) if way is not None), None)

    def _comes_first_in(self, scale: tuple[str, ...]) -> bool | None:
        """None unless the whole of one side lies before the whole of the other."""
        if not self.negative or not {*self.positive, *self.negative} <= set(scale):
            return None
        yes, no = (
            [scale.index(value) for value in side] for side in (self.positive, self.negative)
        )
        return True if max(yes) < min(no) else False if max(no) < min(yes) else None


def direction_of(card: Card) -> Direction:
    """A model of stages or grades gives no score to rank by, so it cannot be the wrong way up."""
    return Direction.BETTER if card.head().classes else Sides.of_card(card).direction


def target_label(column: str) -> str:
    return "Becoming a good blastocyst" if column == GOOD_BLASTOCYST else label(column)


def plain_value(value: Value) -> str:
    return str(value).strip().casefold().removesuffix(".0")


def _values(typed: str) -> tuple[str, ...]:
    return tuple(sorted({plain_value(value) for value in typed.split(",")} - {""}))


def _yes_is_good(column: str) -> bool | None:
    if column in COLUMNS:
        return True if column in GOOD_NEWS else False if column in BAD_NEWS else None
    is_good, is_bad = bool(GOOD_WORDS.search(column)), bool(BAD_WORDS.search(column))
    is_good |= is_morphology(column)
    return is_good if is_good != is_bad else None
