"""Names for people, of the things that the code knows by an enum."""

from embryo_core.models.card import Head
from embryo_core.records.columns import label
from embryo_core.records.timings import CLEAVAGE_SIGNS, TIMING_INPUTS
from embryo_core.records.words import Comparator, Genetics, Moment, Slot

SLOT_LABELS = {
    **{Slot.of(moment): moment.label for moment in Moment},
    Slot.STACKED: "All stages",
    Slot.FUSION: "Fusion",
    Slot.CLINICAL: "Factors",
    Slot.TIMINGS: "Timings",
    Slot.STAGE: "Stage",
    Slot.EXPANSION: "Expansion",
    Slot.ICM: "Inner cell mass",
    Slot.TE: "Trophectoderm",
    Slot.IETS: "IETS grade",
}
CLINIC_LABELS = SLOT_LABELS | {Slot.FUSION: "Overall"}
"""For the clinic's screens, which use none of the researchers' words."""
COMPARATOR_LABELS = {
    Comparator.BACKGROUND: "Background alone",
    Comparator.PICTURE_ALONE: "Picture alone",
    Comparator.FACTORS_ALONE: "Factors alone",
    Comparator.TIMINGS_ALONE: "Timings alone",
    Comparator.START: "Its starting point",
}
STAGE_WORDS = {
    Moment.PN: "a single cell",
    Moment.TWO_CELL: "two cells",
    Moment.FOUR_CELL: "a cleaving embryo",
    Moment.MORULA: "a morula",
    Moment.BLASTOCYST: "a blastocyst",
}
"""Each completes "It looks like ..."."""
GENETICS_WORDS = {
    Genetics.EUPLOID: "euploid",
    Genetics.UNTESTED: "untested",
    Genetics.PENDING: "PGT pending",
    Genetics.NO_RESULT: "no PGT result",
    Genetics.SEGMENTAL_MOSAIC: "segmental mosaic",
    Genetics.LOW_MOSAIC: "low mosaic",
    Genetics.MOSAIC: "mosaic",
    Genetics.HIGH_MOSAIC: "high mosaic",
    Genetics.ANEUPLOID: "aneuploid",
    Genetics.AFFECTED: "affected on PGT-M",
}


def head_label(head: Head) -> str:
    if head.slot is Slot.CLINICAL and head.uses_timings:
        return "Factors and timings"
    return CLINIC_LABELS[head.slot]


def input_label(name: str) -> str:
    """Of a clinical factor or a timing."""
    if name in CLEAVAGE_SIGNS:
        return name.replace("_", " ").capitalize()
    return name if name in TIMING_INPUTS else label(name)
