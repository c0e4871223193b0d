"""What an upload asks. The answers stay with its draft."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import streamlit as st

from embryo_core.dashboard import text
from embryo_core.dashboard.upload.drafts import Draft
from embryo_core.records.questions import Question, Questions

# More of one topic are first offered one answer for all.
MOST_ONE_BY_ONE = 5
MOST_SHOWN = 20


def show(draft: Draft, questions: Questions) -> None:
    by_topic = defaultdict(list)
    for question in questions.asked.values():
        by_topic[question.topic].append(question)
    for topic, asked in by_topic.items():
        if len(asked) > MOST_ONE_BY_ONE:
            _ask_all_at_once(draft, topic, asked)
        answered = [each for each in asked if each.id in draft.answers]
        left = [each for each in asked if each.id not in draft.answers]
        shown = {each.id for each in (*answered[-MOST_SHOWN:], *left[:MOST_SHOWN])}
        for question in (each for each in asked if each.id in shown):
            chosen = questions.answer_to(question) or question.default
            _ask(draft, question.id, question.text, question.choices, chosen)
        if len(left) > MOST_SHOWN:
            text.say(f"{len(left) - MOST_SHOWN} more follow as these are answered.", muted=True)


def _ask_all_at_once(draft: Draft, topic: str, asked: Sequence[Question]) -> None:
    """Only with the choices that mean the same in each."""
    shared = {
        choice: meaning
        for choice, meaning in asked[0].choices.items()
        if all(question.choices.get(choice) == meaning for question in asked)
    }
    if shared:
        words = f"One answer for all {len(asked)} of the following:"
        _ask(draft, topic, words, shared, draft.answers.get(topic))


def _ask(
    draft: Draft, id_: str, words: str, choices: Mapping[str, str], chosen: str | None
) -> None:
    # With the answer in its key, it follows one that was given for the whole topic.
    key = f"answer-{draft.key}-{id_}-{chosen}"

    def note() -> None:
        draft.answers[id_] = st.session_state[key]

    with st.container(border=True, gap="xsmall"):
        text.notice(words, "info" if chosen else "warning")
        st.radio(
            "Answer",
            choices,
            index=list(choices).index(chosen) if chosen and chosen in choices else None,
            format_func=lambda choice: text.literal(choices[choice]),
            horizontal=True,
            label_visibility="collapsed",
            key=key,
            on_change=note,
        )
