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


EARLY_MOMENTS = tuple(Moment)[:-1]
STACKED, FUSION, CLINICAL, STAGE = "stacked", "fusion", "clinical", "stage"
GARDNER_PARTS = ("expansion", "icm", "te")

# A slot is what a model's head is for: a moment, or one of the others named here.
SLOT_LABELS: dict[str, str] = {
    Moment.PN: "Pronuclei",
    Moment.TWO_CELL: "Two cells",
    Moment.FOUR_CELL: "Four cells + 14 h",
    Moment.MORULA: "Morula",
    Moment.BLASTOCYST: "Blastocyst",
    STACKED: "All moments",
    FUSION: "Picture and factors",
    CLINICAL: "Factors only",
    STAGE: "Stage",
    "expansion": "Expansion",
    "icm": "Inner cell mass",
    "te": "Trophectoderm",
    "iets": "IETS grade",
}


class Status(StrEnum):
    OK = "ok"
    FLAGGED = "flagged"
    REFUSED = "refused"


class Fate(StrEnum):
    TRANSFERRED = "transferred"
    FROZEN = "frozen"
    DISCARDED = "discarded"


# What a stage classifier may call a frame, in order. The five moments are among them.
STAGES = (
    "no_pn",
    "pn",
    "two_cell",
    "four_cell",
    "eight_cell",
    "sixteen_cell",
    "morula",
    "early_blastocyst",
    "blastocyst",
)
