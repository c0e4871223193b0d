"""Recognise a lab's column headers."""

import re
from collections.abc import Mapping, Sequence

from embryo_core.records.columns import COLUMNS

# What a column may be, besides one of COLUMNS.
OWN = "own"
"""The lab's own column, which is kept under its header."""
IGNORED = "ignored"
AMH_WITHOUT_UNIT = "amh"
SLIDE = "slide_id"
WELL = "well"

DETECTED = "detected_"
"""How an export heads detected timings, which must not come back in as the lab's own."""

NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]+")
# What labs write for each column, besides its name and its label. Bars part the spellings.
SPELLINGS = {
    "patient_id": "patient|patient no|patient number|patient nr|pat id|pid|mrn|donor cow",
    "patient_name": "name of patient",
    "date_of_birth": "dob|birth date|patient dob|patient date of birth",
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
    "pregnancy_test": "pregnancy test result|hcg test|hcg result",
    "heartbeats": (
        "heartbeat|fetal heartbeat|fetal heartbeats|foetal heartbeat|foetal heartbeats|fhb"
        "|number of heartbeats"
    ),
    "pregnancy_loss": "miscarriage",
    "lost_to_follow_up": "ltfu",
    "babies_born": "babies|number of babies|live born|number live born",
    "live_birth": "lb",
    "t9": "t9+",
}


def fold(header: str) -> str:
    """Headers are the same in any letter case, spacing or punctuation.

    >>> fold("Patient_ID") == fold("patient id")
    True
    """
    return NOT_LETTER_OR_DIGIT.sub("", header.casefold())


def _names_by_spelling() -> dict[str, str]:
    names = {}
    for name, column in COLUMNS.items():
        names[fold(name)] = name
        names[fold(column.label)] = name
    for name, spellings in SPELLINGS.items():
        for spelling in (name, *spellings.split("|")):
            names[fold(spelling)] = name
    return names


_NAMES_BY_SPELLING = _names_by_spelling()


def recognise(header: str) -> str | None:
    """Our name for the column with this header, if it is one that we know.

    >>> recognise("Maternal age"), recognise("Remarks")
    ('age', None)
    """
    return _NAMES_BY_SPELLING.get(fold(header))


def map_columns(header_row: Sequence[str], chosen: Mapping[str, str]) -> list[str]:
    """What each column is: the user's choice, else our reading, else the lab's own column.

    Beside a column with our very name, a mere likeness is the lab's own.

    >>> map_columns(["Embryo", "Label", "quality", ""], {})
    ['embryo_id', 'own', 'quality', 'ignored']
    """
    choices = {fold(header): name for header, name in chosen.items()}
    readings = [(header, choices.get(fold(header)) or _read(header)) for header in header_row]
    exactly_headed = {name for header, name in readings if fold(header) == fold(name)}
    names = []
    for header, name in readings:
        is_mere_likeness = fold(header) != fold(name) and fold(header) not in choices
        names.append(OWN if is_mere_likeness and name in exactly_headed else name)
    return names


def _read(header: str) -> str:
    if name := recognise(header):
        return name
    if not header or header.startswith(DETECTED):
        return IGNORED
    return OWN
