"""Grades that are given as numbers. Labs differ on which end is best, so that is asked."""

import re

from embryo_core.records.profile import Topic
from embryo_core.records.questions import Question

NUMBER = re.compile(
    r"(?:grade|gr?\.?)? ?(?P<number>[1-5]|iv|v|i{1,3})(?:[.,]0+)?", re.IGNORECASE | re.ASCII
)
ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5}
# For each answer, the letters of the numbers from 1 up.
_OF_BLASTOCYSTS = {"1-best": "ABCD", "3-best": "CBA"}
SCALES = {
    "day3_grade": {"1-best": "ABCDD", "4-best": "DCBA", "5-best": "DDCBA"},
    "icm": _OF_BLASTOCYSTS,
    "te": _OF_BLASTOCYSTS,
}


def is_on_a_scale(name: str, text: str) -> bool:
    return name in SCALES and NUMBER.fullmatch(text) is not None


def question(table: str, header: str, name: str) -> Question:
    choices = {answer: f"{answer.partition('-')[0]} is best" for answer in SCALES[name]}
    text = f'{table}: the column "{header}" grades by number. Which number is best?'
    return Question(Topic.SCALE, text, choices, subject=header)


def letter(name: str, text: str, answer: str) -> str | None:
    """None if the number lies beyond the scale.

    >>> letter("day3_grade", "4", "4-best"), letter("day3_grade", "II", "1-best")
    ('A', 'B')
    """
    written = NUMBER.sub(r"\g<number>", text).lower()
    number = ROMAN.get(written) or int(written)
    return SCALES[name][answer][number - 1 : number] or None
