"""A lab's profile as JSON: for each topic, what the lab writes and what that means."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from embryo_core.common.errors import UserError
from embryo_core.intake.matching import series
from embryo_core.intake.matching.patterns import NamePattern
from embryo_core.intake.sheets import blanks, dates, encodings, headers, scales, worksheets
from embryo_core.intake.sheets.readers import is_value_of
from embryo_core.records.columns import COLUMNS
from embryo_core.records.profile import Lesson, Profile, Topic
from embryo_core.records.questions import Choice

ANSWERS: dict[Topic, tuple[str, ...]] = {
    Topic.COLUMN: (
        headers.OWN,
        headers.IGNORED,
        *COLUMNS,
        headers.SLIDE,
        headers.WELL,
        headers.AMH_WITHOUT_UNIT,
    ),
    Topic.VALUE: (),
    Topic.SCALE: tuple(dict.fromkeys(name for each in scales.SCALES.values() for name in each)),
    Topic.DATES: tuple(map(str, dates.Order)),
    Topic.ENCODING: tuple(encodings.CODE_PAGES),
    Topic.WORKSHEET: (worksheets.READ, Choice.SKIP),
    Topic.BLANKS: (blanks.ABOVE, blanks.NONE),
    Topic.NAMES: (),
    Topic.SERIES: (*series.CHOICES, series.SAME),
}
"""The topics of a profile, each with its answers. A value's and a pattern's are free text."""
SIMULATED_NOTE = "simulated"
"""No topic. Under it, a file that was saved from the demo says so."""


def checked(lessons: Iterable[Lesson]) -> Profile:
    """Whether a value's meaning suits its column shows only when that is read."""
    return Profile(map(_checked, lessons))


def as_json(profile: Profile) -> dict[str, dict[str, str]]:
    topics: dict[str, dict[str, str]] = {}
    for topic, subject, answer in profile:
        topics.setdefault(str(topic), {})[subject] = answer
    return topics


def to_bytes(profile: Profile) -> bytes:
    return (json.dumps(as_json(profile), ensure_ascii=False, indent=2) + "\n").encode()


def from_bytes(data: bytes) -> Profile:
    try:
        return from_json(json.loads(data))
    except (ValueError, RecursionError) as error:
        raise UserError(f"The profile is not JSON: {error}.") from error


def from_json(topics: Any) -> Profile:
    if isinstance(topics, Mapping):
        topics = {topic: topics[topic] for topic in topics if topic != SIMULATED_NOTE}
    if not isinstance(topics, Mapping) or not all(map(_is_table_of_texts, topics.values())):
        raise UserError('A profile looks like {"column": {"Destino": "fate"}}.')
    for topic in topics.keys() - ANSWERS.keys():
        raise UserError(f'"{topic}" is no part of a profile. It has: {", ".join(ANSWERS)}.')
    return checked(
        Lesson(Topic(topic), subject, answer)
        for topic, lessons in topics.items()
        for subject, answer in lessons.items()
    )


def _is_table_of_texts(lessons: Any) -> bool:
    return isinstance(lessons, Mapping) and all(isinstance(each, str) for each in lessons.values())


def _checked(lesson: Lesson) -> Lesson:
    topic, subject, answer = lesson
    if topic is Topic.NAMES:
        return NamePattern(answer).lesson
    if ANSWERS[topic] and answer not in ANSWERS[topic]:
        raise UserError(
            f'"{answer}" is no answer for a {topic}. Use one of: {", ".join(ANSWERS[topic])}.'
        )
    if not answer.strip() or not subject.strip():
        raise UserError("Give both what the lab writes and what it means.")
    if topic is Topic.VALUE and not _is_a_meaning(answer):
        raise UserError(f'"{answer}" is nothing that a cell can mean.')
    return lesson


def _is_a_meaning(answer: str) -> bool:
    columns = (name for name, column in COLUMNS.items() if column.kind not in ("id", "text"))
    return answer == Choice.HOLD or any(is_value_of(name, answer) for name in columns)
