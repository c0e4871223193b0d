"""A correction that has to ask something first. It is made again, with the answer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from embryo_core.common.text import capitalised
from embryo_core.dashboard import session, text
from embryo_core.records.questions import Answers, Question, UnansweredError

WAITING = "waiting-for-answer"

Work = Callable[[Answers], object]


@dataclass(frozen=True)
class _Waiting:
    place: str
    work: Work
    done: str
    answers: Answers
    question: Question


def action(place: str, work: Work, done: str, answers: Answers | None = None) -> Callable[[], None]:
    """Like `session.action`. A question or a mistake is shown by `show`, at the same place."""
    given = answers or {}

    def attempt() -> None:
        st.session_state.pop(WAITING, None)
        try:
            work(given)
        except UnansweredError as error:
            st.session_state[WAITING] = _Waiting(place, work, done, given, error.questions[0])
        else:
            session.leave_message(done)

    return session.action(attempt, beside=place)


def show(place: str) -> None:
    session.show_mistake(place)
    waiting: _Waiting | None = st.session_state.get(WAITING)
    if waiting is None:
        return
    if waiting.place != place:
        del st.session_state[WAITING]
        return
    question = waiting.question
    text.notice(capitalised(question.text), "warning")
    with st.container(horizontal=True):
        for choice, meaning in question.choices.items():
            answered = {**waiting.answers, question.id: choice}
            again = action(place, waiting.work, waiting.done, answered)
            st.button(text.literal(meaning), key=f"{question.id}-{choice}", on_click=again)
        st.button("Cancel", type="tertiary", on_click=partial(st.session_state.pop, WAITING, None))
