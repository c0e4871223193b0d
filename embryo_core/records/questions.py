"""What only a person can settle, and what they answered."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from embryo_core.common.errors import UserError
from embryo_core.common.files import digest_of
from embryo_core.common.text import first_few
from embryo_core.records.profile import Lesson, Profile, Topic

MOST_SHOWN = 10
ID_DIGITS = 8
# Each of these has an option of its own, which names the header or the text.
WORDS = (Topic.COLUMN, Topic.VALUE)

Answers = Mapping[str, str]
"""A choice for each question's id or, for all the questions of a topic at once, for the topic."""


class Choice(StrEnum):
    """The usual answers. One that picks from several has a number after it."""

    SAME = "same"
    OTHER = "other"
    NEW = "new"
    ADD = "add"
    SKIP = "skip"
    KEEP = "keep"
    SHEET = "sheet"
    YES = "yes"
    HOLD = "hold"
    """Nobody can say yet. It is never remembered."""
    BLANK = "blank"


@dataclass(frozen=True)
class Question:
    topic: Topic
    text: str
    choices: Mapping[str, str]
    """Each answer, and what it means."""
    default: str | None = None
    """The answer that changes nothing, if the work can go on with that."""
    subject: str | None = None
    """What the lab's profile keeps the answer under, if it holds for later batches too."""

    @cached_property
    def id(self) -> str:
        """Unless it has a subject, an answer holds only while the text, and so the case, stays."""
        about = self.text if self.subject is None else self.subject
        return f"{self.topic}-{digest_of(about.encode())[:ID_DIGITS]}"

    def __str__(self) -> str:
        """With the options that answer it."""
        if self.topic in WORDS:
            option = f"--{self.topic} {shlex.quote(f'{self.subject}=CHOICE')}"
            return f"{self.text}\n  {option}  CHOICE is one of: {', '.join(self.choices)}"
        options = [
            f"  --answer {self.id}={choice}  {meaning}"
            for choice, meaning in self.choices.items()
            if choice != self.default
        ]
        kept = " The record was kept." if self.default else ""
        return "\n".join([self.text + kept, *options])


class UnansweredError(UserError):
    """Nothing was changed, since these have no answer yet."""

    def __init__(self, questions: Sequence[Question]) -> None:
        super().__init__("\n".join(listed(questions)))
        self.questions = questions


class Questions:
    """Notes each question that comes up, and looks up its answer.

    `profile` is what the lab has taught before, and `told` what the user says of this batch.
    """

    def __init__(
        self,
        answers: Answers | None = None,
        profile: Profile | None = None,
        told: Profile | None = None,
    ) -> None:
        self.answers = answers or {}
        self.told = told or Profile()
        self.profile = (profile or Profile()) | self.told
        self.asked: dict[str, Question] = {}

    def ask(
        self, topic: Topic, text: str, choices: Mapping[str, str], default: str | None = None
    ) -> str:
        """The answer. If there is none and no default, it raises UnansweredError."""
        question = Question(topic, text, choices, default)
        self.asked.setdefault(question.id, question)
        answer = self.answer_to(question) or default
        if answer is None:
            raise UnansweredError([question])
        return answer

    def ask_once(self, question: Question) -> str | None:
        """An answer that is given now, or else the profile's. With neither, it stays open."""
        answer = self.answer_to(question)
        known = question.subject and self.profile.answer(question.topic, question.subject)
        if answer is None and known in question.choices:
            return known
        self.asked.setdefault(question.id, question)
        return answer or question.default

    def answer_to(self, question: Question) -> str | None:
        given = (self.answers.get(question.id), self.answers.get(question.topic))
        return next((answer for answer in given if answer in question.choices), None)

    @property
    def unanswered(self) -> list[Question]:
        """Those that hold up the work."""
        return [question for question in self._left() if question.default is None]

    @property
    def defaulted(self) -> list[Question]:
        return [question for question in self._left() if question.default is not None]

    @property
    def lessons(self) -> Profile:
        """What is to be remembered. One answer for every column or value says nothing of any."""
        answered = [
            Lesson(question.topic, question.subject, answer)
            for question in self.asked.values()
            if question.subject is not None and (answer := self.answer_to(question))
            if question.id in self.answers or question.topic not in WORDS
        ]
        lessons = (*self.told, *answered)
        return Profile(each for each in lessons if each.is_lasting and each.answer != Choice.HOLD)

    def _left(self) -> list[Question]:
        return [question for question in self.asked.values() if self.answer_to(question) is None]


def listed(questions: Sequence[Question]) -> list[str]:
    """The first few with their options, and how to answer many at once."""
    lines = first_few([str(question) for question in questions], MOST_SHOWN)
    topics = [question.topic for question in questions]
    for topic in dict.fromkeys(topics):
        if topic is Topic.VALUE:
            lines.append("--answer value=hold goes on, and holds back the embryos in doubt.")
        elif topics.count(topic) > 1:
            lines.append(f"--answer {topic}=CHOICE answers every {topic} question.")
    return lines
