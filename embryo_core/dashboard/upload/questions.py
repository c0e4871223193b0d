"""What an upload asks. The answers stay with its draft."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import streamlit as st

from embryo_core.common.text import NOT_LETTER_OR_DIGIT
from embryo_core.dashboard import text
from embryo_core.dashboard.upload.drafts import Draft
from embryo_core.intake.sheets.reading import UnplacedSheetError
from embryo_core.records.profile import Topic
from embryo_core.records.questions import WORDS, Choice, Question, Questions

# More of one topic are first offered one answer for all.
MOST_ONE_BY_ONE = 5
MOST_SHOWN = 20


def show(draft: Draft, questions: Questions) -> None:
    by_topic = defaultdict(list)
    for question in sorted(questions.asked.values(), key=lambda each: each.subject or ""):
        by_topic[question.topic].append(question)
    for topic in filter(by_topic.__contains__, Topic):
        asked = by_topic[topic]
        if len(asked) > MOST_ONE_BY_ONE:
            _ask_all_at_once(draft, topic, asked)
        answered = [each for each in asked if each.id in draft.answers]
        left = [each for each in asked if each.id not in draft.answers]
        left.sort(key=lambda question: question.default is not None)
        shown = {each.id for each in (*answered[-MOST_SHOWN:], *left[:MOST_SHOWN])}
        for question in (each for each in asked if each.id in shown):
            chosen = questions.answer_to(question) or question.default
            _ask(draft, question.id, question.text, question.choices, chosen)
        if len(left) > MOST_SHOWN:
            text.say(f"{len(left) - MOST_SHOWN} more follow as these are answered.", muted=True)
        if topic is Topic.COLUMN and left:
            text.say("If a column is something else, choose that under Sheet columns.", muted=True)


def show_refused_sheets(draft: Draft) -> None:
    """What such a sheet says may bar an embryo, so it is not passed over unasked."""
    for name, error in draft.refusals.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            if isinstance(error, UnplacedSheetError):
                words = f"Which column of {name} names the patient, and which the embryo?"
                text.notice(f"{words} Choose below. It is asked only once.", "warning")
            else:
                text.notice(str(error), "error")
            st.button(
                "Leave this sheet out",
                key=f"leave-{draft.key}-{name}",
                on_click=draft.sheets_left_out.add,
                args=[name],
            )
    for name in sorted(draft.sheets_left_out & {file.name for file in draft.delivery.sheets}):
        with st.container(horizontal=True, vertical_alignment="center"):
            text.notice(f"{name} is left out.")
            st.button(
                "Read it after all",
                key=f"read-{draft.key}-{name}",
                on_click=draft.sheets_left_out.discard,
                args=[name],
            )


def ambiguities_are_settled(draft: Draft) -> bool:
    """Show any. Returns whether there are none, or the user says that they are put right."""
    if not draft.batch.ambiguities:
        return True
    text.notices(draft.batch.ambiguities, "error")
    return st.checkbox(
        "I have corrected the table, and each file is now under the right embryo",
        key=f"settled-{draft.key}-{hash(tuple(draft.batch.ambiguities))}",
    )


def _ask_all_at_once(draft: Draft, topic: str, asked: Sequence[Question]) -> None:
    """Only with the choices that mean the same in each. No two words of a lab's mean the same."""
    shared = {
        choice: meaning
        for choice, meaning in asked[0].choices.items()
        if all(question.choices.get(choice) == meaning for question in asked)
    }
    if topic in WORDS:
        has_hold = Choice.HOLD in asked[0].choices
        shared = (
            {Choice.HOLD: "Cannot say of the rest: hold back any embryo in doubt"}
            if has_hold
            else {}
        )
    if shared:
        words = f"One answer for all {len(asked)} of the following:"
        _ask(draft, topic, words, shared, draft.answers.get(topic), is_optional=True)


def _ask(
    draft: Draft,
    id_: str,
    words: str,
    choices: Mapping[str, str],
    chosen: str | None,
    is_optional: bool = False,
) -> None:
    # With the answer in its key, it follows one that was given for the whole topic.
    key = f"answer-{draft.key}-{id_}-{chosen}"

    def note() -> None:
        draft.answers[id_] = st.session_state[key]

    with st.container(gap="xsmall"):
        text.notice(words, "info" if chosen or is_optional else "warning")
        st.radio(
            # For a screen reader, which would spell out the escapes of `text.literal`.
            NOT_LETTER_OR_DIGIT.sub(" ", words),
            choices,
            index=list(choices).index(chosen) if chosen and chosen in choices else None,
            format_func=lambda choice: text.literal(choices[choice]),
            horizontal=True,
            label_visibility="collapsed",
            key=key,
            on_change=note,
        )
