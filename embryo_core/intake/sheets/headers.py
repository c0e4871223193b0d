"""Recognise a lab's column headers."""

import re
from collections.abc import Mapping, Sequence

from embryo_core.records.columns import COLUMNS

OWN, IGNORED, AMH_WITHOUT_UNIT = "own", "ignored", "amh"
# An export's detected timings must not come back in as the lab's own.
DETECTED = "detected_"
SLIDE, WELL = "slide_id", "well"

SPELLINGS = {
    "patient_id": "patient|patient no|patient number|patient nr|pat id|pid|mrn|donor cow",
    "cycle_id": "cycle|cycle no|cycle number|cycle nr|treatment id|cohort|cohort id",
    "embryo_id": "embryo|embryo no|embryo number|embryo nr|emb id|embryo name",
    SLIDE: "slide|dish|dish id",
    WELL: "well no|well number|well id",
    "image": "images|file|file name|picture|photo|image name|image file|image path|path|video",
    "moment": "time point",
    "age": "patient age|maternal age|female age|oocyte age|egg age|age at retrieval|age years",
    "bmi": "body mass index|patient bmi|bmi kg m2",
    AMH_WITHOUT_UNIT: "amh level|amh value",
    "amh_ng_ml": "amh ug l|amh μg l|amh ng",
    "amh_pmol_l": "amh pmol",
    "egg_source": "oocyte source",
    "previous_transfers": "prior transfers|previous et|past transfers",
    "pronuclei": "pn|pn count",
    "day3_cells": "d3 cells|day 3 cell number|day 3 blastomeres",
    "day3_grade": "d3 grade",
    "day": "blastocyst day|embryo day|freeze day|cryo day",
    "gardner": "gardner score|blastocyst grade|grade",
    "expansion": "exp|expansion value|blast expand value|expansion grade",
    "icm": "icm value|icm grade",
    "te": "te value|te grade",
    "diameter_um": "diameter|diameter μm",
    "pgt": "pgt a|pgt a result|pgs|ploidy",
    "pgt_m": "pgd",
    "iets": "iets quality",
    "quality": "label",
    "fate": "embryo fate|disposition",
    "transfer_date": "date of transfer|et date",
    "embryos_transferred": (
        "number transferred|no of embryos transferred|number of embryos transferred"
    ),
    "babies_born": "babies|number of babies",
    "live_birth": "lb",
    "t9": "t9+",
}


def fold(header: str) -> str:
    """Headers are the same in any letter case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", header.casefold())


_KNOWN = {
    **{
        fold(spelling): name
        for name, column in COLUMNS.items()
        for spelling in (name, column.label)
    },
    **{fold(s): name for name, text in SPELLINGS.items() for s in (name, *text.split("|"))},
}


def recognise(header: str) -> str | None:
    return _KNOWN.get(fold(header))


def map_columns(header: Sequence[str], chosen: Mapping[str, str]) -> list[str]:
    """What each column is: the user's choice, else our reading, else the lab's own column."""
    folded = {fold(text): name for text, name in chosen.items()}
    names = [
        folded.get(fold(text))
        or recognise(text)
        or (OWN if text and not text.startswith(DETECTED) else IGNORED)
        for text in header
    ]
    # Beside a column with our very name, a mere likeness such as "Label" is the lab's own.
    exact = {name for text, name in zip(header, names, strict=True) if fold(text) == fold(name)}
    return [
        OWN if name in exact and fold(text) != fold(name) and fold(text) not in folded else name
        for text, name in zip(header, names, strict=True)
    ]
