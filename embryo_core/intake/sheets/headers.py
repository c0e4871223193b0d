"""Recognise a lab's column headers."""

import re
from collections.abc import Sequence

from embryo_core.common.text import fold
from embryo_core.records.columns import COLUMNS, IDS

# What a column may be, besides one of COLUMNS.
OWN = "own"
"""The lab's own column, which is kept under its header."""
IGNORED = "ignored"
AMH_WITHOUT_UNIT = "amh"
SLIDE = "slide_id"
WELL = "well"

NAMING_COLUMNS = frozenset((*IDS, "image", WELL))
"""A table needs one of these, to say whom each row is about."""
# No lab, and not even our template, has all of these.
ONLY_IN_EXPORTS = frozenset((*IDS, "gardner", "expansion", "amh_ng_ml", "amh_pmol_l", "tEB"))

END_OF_EXPORT = "end_of_export"
"""An empty column after the lab's own, where one of those might be taken for a barring one."""
DETECTED = "detected_"
"""How an export heads detected timings, which must not come back in as the lab's own."""

# As in "PN - Value" and "PGT-A Results".
IDLE_ENDING = re.compile("(?:values?|results?|status)$")
# What labs write for each column, besides its name and its label. Bars part the spellings.
SPELLINGS = {
    "patient_id": "patient|patient no|patient number|patient nr|pat id|pid|mrn|donor cow",
    "patient_name": "name of patient",
    "date_of_birth": "dob|birth date|patient dob|patient date of birth",
    "cycle_id": "cycle|cycle no|cycle number|cycle nr|treatment id|cohort|cohort id",
    "embryo_id": "embryo|embryo no|embryo number|embryo nr|emb id|embryo name",
    SLIDE: "slide|dish|dish id",
    WELL: "well no|well number|well id",
    "image": (
        "images|file|file name|picture|photo|image name|image file|image path|path|video|video name"
        "|video file"
    ),
    "moment": "time point",
    "age": (
        "patient age|maternal age|female age|oocyte age|egg age|age at retrieval|age years"
        "|age at egg collection|age at oocyte retrieval"
    ),
    "bmi": "body mass index|patient bmi|bmi kg m2",
    AMH_WITHOUT_UNIT: "amh level",
    "amh_ng_ml": "amh ug l|amh μg l|amh ng",
    "amh_pmol_l": "amh pmol",
    "egg_source": "oocyte source",
    "previous_transfers": "prior transfers|previous et|past transfers",
    "pronuclei": "pn|pn count|no of pronuclei|number of pronuclei|no of pn|pn number",
    "day3_cells": "d3 cells|day 3 cell number|day 3 blastomeres",
    "day3_grade": "d3 grade",
    "day3_fragments": (
        "fragments|fragmentation|fragmentation percent|d3 fragments|d3 fragmentation"
        "|day 3 fragmentation"
    ),
    "day": "blastocyst day|embryo day|freeze day|cryo day",
    "gardner": "gardner score|blastocyst grade|grade|grade at biopsy|grade at freezing",
    "expansion": "exp|blast expand|expansion grade",
    "icm": "icm grade",
    "te": "te grade",
    "diameter_um": "diameter|diameter μm",
    "pgt": "pgt a|pgs|ploidy",
    "pgt_m": "pgd",
    "iets": "iets quality",
    "quality": "label",
    "fate": "embryo fate|disposition",
    "transfer_date": "date of transfer|et date",
    "embryos_transferred": (
        "number transferred|no of embryos transferred|number of embryos transferred"
    ),
    "pregnancy_test": "hcg test|hcg result",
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
    folded = fold(header)
    if folded in _NAMES_BY_SPELLING:
        return _NAMES_BY_SPELLING[folded]
    name = _NAMES_BY_SPELLING.get(IDLE_ENDING.sub("", folded))
    # "Embryo status" and "Transfer result" are no ids.
    return None if name in (*NAMING_COLUMNS, SLIDE, "transfer_id", "moment", "day") else name


def is_export(header_row: Sequence[str]) -> bool:
    """Whether the table is one that we wrote."""
    return ONLY_IN_EXPORTS.issubset(header_row)


def exported_as_own(header_row: Sequence[str]) -> range:
    """The positions in an export of those that it marks as the lab's own. Others were added."""
    if END_OF_EXPORT not in header_row:
        return range(0)
    return range(header_row.index("tEB") + 1, header_row.index(END_OF_EXPORT))


def map_columns(header_row: Sequence[str], taught: Sequence[str | None]) -> list[str]:
    """What each column is: as the lab has taught, else our reading, else the lab's own column.

    Beside a column with our very name, a mere likeness is the lab's own.

    >>> map_columns(["Embryo", "Label", "quality", ""], [None] * 4)
    ['embryo_id', 'own', 'quality', 'ignored']
    """
    readings = [name or _read(header) for header, name in zip(header_row, taught, strict=True)]
    is_exact = [
        fold(header) == fold(name) for header, name in zip(header_row, readings, strict=True)
    ]
    exactly_headed = {name for name, exact in zip(readings, is_exact, strict=True) if exact}
    return [
        OWN if name in exactly_headed and not (exact or chosen) else name
        for name, exact, chosen in zip(readings, is_exact, taught, strict=True)
    ]


def _read(header: str) -> str:
    if name := recognise(header):
        return name
    if header in ("", END_OF_EXPORT) or header.startswith(DETECTED):
        return IGNORED
    return OWN
