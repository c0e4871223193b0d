"""The lab's fixed vocabularies."""

from enum import StrEnum

NOTICE = "For research and decision support. Not a medical device."
SIMULATED = "Simulated clinic: every embryo, outcome and model here is made up."


class Species(StrEnum):
    HUMAN = "human"
    BOVINE = "bovine"


class Moment(StrEnum):
    """When a picture was taken, in order of development."""

    PN = "pn"
    TWO_CELL = "two_cell"
    FOUR_CELL = "four_cell"
    MORULA = "morula"
    BLASTOCYST = "blastocyst"

    @classmethod
    def of_day(cls, day: float | None) -> "Moment":
        """The one that an embryo has usually reached by then."""
        return _EARLY_DAYS.get(day or 0, cls.BLASTOCYST)

    @property
    def number(self) -> int:
        """Its place in development, from 0."""
        return list(Moment).index(self)

    @property
    def label(self) -> str:
        """The moment's name for people."""
        return _MOMENT_LABELS[self]


_MOMENT_LABELS = {
    Moment.PN: "Pronuclei",
    Moment.TWO_CELL: "Two cells",
    Moment.FOUR_CELL: "Cleavage",
    Moment.MORULA: "Morula",
    Moment.BLASTOCYST: "Blastocyst",
}
_EARLY_DAYS: dict[float, Moment] = {
    1: Moment.PN,
    2: Moment.FOUR_CELL,
    3: Moment.FOUR_CELL,
    4: Moment.MORULA,
}
EARLY_MOMENTS = (Moment.PN, Moment.TWO_CELL, Moment.FOUR_CELL, Moment.MORULA)


class Stage(StrEnum):
    """What a stage classifier may call a frame, in order. The five moments are among them."""

    NO_PN = "no_pn"
    PN = "pn"
    TWO_CELL = "two_cell"
    FOUR_CELL = "four_cell"
    EIGHT_CELL = "eight_cell"
    SIXTEEN_CELL = "sixteen_cell"
    MORULA = "morula"
    EARLY_BLASTOCYST = "early_blastocyst"
    BLASTOCYST = "blastocyst"


class Slot(StrEnum):
    """What a model's head is for. A species has at most one active head in each slot."""

    PN = "pn"
    TWO_CELL = "two_cell"
    FOUR_CELL = "four_cell"
    MORULA = "morula"
    BLASTOCYST = "blastocyst"
    STACKED = "stacked"
    """A score from all moments together."""
    FUSION = "fusion"
    """A score that joins all that is known of an embryo."""
    CLINICAL = "clinical"
    """A score from the clinical factors, and perhaps the timings, with no picture."""
    TIMINGS = "timings"
    """A score from the timings alone."""
    STAGE = "stage"
    EXPANSION = "expansion"
    ICM = "icm"
    TE = "te"
    IETS = "iets"

    @classmethod
    def of(cls, moment: Moment) -> "Slot":
        """The slot of the head that scores a picture of this moment."""
        return cls(moment)

    @property
    def moment(self) -> Moment | None:
        """The moment whose picture the head scores, if it is of that kind."""
        return Moment(self.value) if self in MOMENT_SLOTS else None


MOMENT_SLOTS = tuple(Slot.of(moment) for moment in Moment)
EARLY_SLOTS = tuple(Slot.of(moment) for moment in EARLY_MOMENTS)
SCORE_SLOTS = (*MOMENT_SLOTS, Slot.STACKED, Slot.FUSION, Slot.CLINICAL, Slot.TIMINGS)
GARDNER_PARTS = ("expansion", "icm", "te")


class Comparator(StrEnum):
    """A score that is fitted on a model's folds only to judge the model by. It is never shipped."""

    BACKGROUND = "background"
    PICTURE_ALONE = "picture_alone"
    FACTORS_ALONE = "factors_alone"
    TIMINGS_ALONE = "timings_alone"
    START = "starting_point"


class Genetics(StrEnum):
    """What PGT says of an embryo."""

    EUPLOID = "euploid"
    UNTESTED = "untested"
    PENDING = "pending"
    NO_RESULT = "no_result"
    SEGMENTAL_MOSAIC = "segmental_mosaic"
    LOW_MOSAIC = "low_mosaic"
    MOSAIC = "mosaic"
    """Of a level that was not stated."""
    HIGH_MOSAIC = "high_mosaic"
    ANEUPLOID = "aneuploid"
    AFFECTED = "affected"
    """By the condition that PGT-M tested for."""


class Fate(StrEnum):
    TRANSFERRED = "transferred"
    FROZEN = "frozen"
    DISCARDED = "discarded"
