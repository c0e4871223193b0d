"""Embryologists' grades as text and as numbers."""

from collections.abc import Iterable
from statistics import fmean

from embryo_core.records.columns import Facts, Value
from embryo_core.records.words import GARDNER_PARTS

IETS_WORDS = {1: "excellent or good", 2: "fair", 3: "poor", 4: "dead or degenerating"}
PART_WORDS = {"expansion": "Expansion", "icm": "ICM", "te": "TE"}
DAY_3_WORDS = {
    "day3_cells": "{} cells",
    "day3_grade": "day-3 grade {}",
    "day3_fragments": "{:g}% fragments",
}
LETTERS = "ABCD"
SIGNS = {"": 0, "-": 1 / 3, "+": -1 / 3}
# Grades of the whole embryo on one scale, on which the very lowest is 0 and fair is 0.5.
APPEARANCES = {
    "quality": {"excellent": 1, "good": 0.9, "fair": 0.5, "poor": 0.25},
    "day3_grade": {"A": 1, "B": 0.5, "C": 0.25, "D": 0},
}
# In per cent. It puts 15% at fair and 25% at poor, much as the Istanbul consensus does.
ALL_FRAGMENTS = 50


def letter_value(grade: str) -> float:
    """A is 1 and C is 3. A sign moves it by a third, and `B/C` lies halfway.

    >>> letter_value("A"), letter_value("B/C")
    (1.0, 2.5)
    """
    return fmean(LETTERS.index(part[0]) + 1 + SIGNS[part[1:]] for part in grade.split("/"))


def part_value(facts: Facts, part: str) -> float | None:
    """Expansion, or a lettered grade, as a number on its own scale."""
    if part not in facts:
        return None
    text = str(facts[part])
    if part == "expansion":
        return fmean(int(end) for end in text.split("-"))
    return letter_value(text)


def has_blastocyst_grade(facts: Facts) -> bool:
    """Whether it has any part of a Gardner grade."""
    return any(part in facts for part in GARDNER_PARTS)


def appearance(facts: Facts, names: Iterable[str]) -> float | None:
    """The worst of those grades that it has, from 0 to 1.

    >>> appearance({"day3_grade": "A", "day3_fragments": 25}, ["day3_grade", "day3_fragments"])
    0.25
    """
    return min((_appearance(name, facts[name]) for name in names if name in facts), default=None)


def _appearance(name: str, value: Value) -> float:
    if name in APPEARANCES:
        return APPEARANCES[name][str(value)]
    return max(1 - float(value) / ALL_FRAGMENTS, 0) ** 2


def mean_grade(facts: Facts) -> float | None:
    """The mean of expansion, ICM and TE, each turned so that higher is better."""
    expansion, icm, te = (part_value(facts, part) for part in GARDNER_PARTS)
    if expansion is None or icm is None or te is None:
        return -float(facts["iets"]) if "iets" in facts else None
    return (expansion + (4 - icm) + (4 - te)) / 3


def gardner(facts: Facts) -> str:
    """The three parts as a lab writes them, or nothing unless they make a whole grade."""
    parts = [str(facts[part]) for part in GARDNER_PARTS if part in facts]
    is_early = len(parts) == 1 and "expansion" in facts
    if len(parts) == len(GARDNER_PARTS) or is_early:
        return "".join(parts)
    return ""


def iets_grade(code: Value) -> str:
    """A bovine embryo's grade with its meaning, such as "IETS 2, fair"."""
    return f"IETS {code}, {IETS_WORDS[int(code)]}"


def written_grade(facts: Facts) -> str:
    """Whichever grade the embryologist gave, for showing."""
    if "iets" in facts:
        return iets_grade(facts["iets"])
    parts = [f"{words} {facts[part]}" for part, words in PART_WORDS.items() if part in facts]
    if len(parts) == len(GARDNER_PARTS):
        return gardner(facts)
    if parts:
        return ", ".join(parts)
    of_day_3 = [words.format(facts[name]) for name, words in DAY_3_WORDS.items() if name in facts]
    return str(facts.get("quality", ", ".join(of_day_3)))
