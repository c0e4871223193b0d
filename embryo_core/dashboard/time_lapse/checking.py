"""Check one embryo: its events in the player, and the frames that are cut at them."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.common.text import sentences
from embryo_core.dashboard import outline_editor, text
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.time_lapse import player
from embryo_core.records.events import DETECTED_EVENTS
from embryo_core.records.words import MOMENT_SLOTS, Moment
from embryo_core.reports import page_wording, reasons, wording
from embryo_core.scoring.results import Result


def show(visit: Visit, results: Sequence[Result]) -> None:
    result = _choose_embryo(results)
    player.single(visit, result.embryo)
    _scored_frames(visit, result)


def _choose_embryo(results: Sequence[Result]) -> Result:
    """Those with doubtful events come first."""
    ordered = sorted(results, key=lambda result: (_doubts(result) == 0, result.embryo.id))
    by_id = {result.embryo.id: result for result in ordered}
    labels = {id_: _label(result) for id_, result in by_id.items()}
    # The widget is made anew when its labels change, so the choice is kept apart from it.
    key = f"checking-{results[0].embryo.cohort}"
    if st.session_state.get(key) not in by_id:
        st.session_state[key] = ordered[0].embryo.id
    st.session_state[key] = st.pills(
        "Embryo",
        by_id,
        default=st.session_state[key],
        required=True,
        format_func=labels.__getitem__,
        label_visibility="collapsed",
        key=f"{key}-{hash(tuple(labels.values()))}",
    )
    return by_id[st.session_state[key]]


def _doubts(result: Result) -> int:
    events = result.embryo.events
    return sum(events[name].is_doubtful for name in DETECTED_EVENTS if name in events)


def _label(result: Result) -> str:
    name = text.literal(wording.name_of(result))
    doubts = _doubts(result)
    return f"{name} · {doubts} to check" if doubts else name


def _scored_frames(visit: Visit, result: Result) -> None:
    st.subheader("The frames that are scored")
    recording = result.embryo.time_lapse
    clock = f"Hours come from {recording.clock}." if recording and recording.clock else None
    text.say(sentences("Click an embryo's centre to move its crop.", clock), muted=True)
    with st.grid(5, min_column_width=190):
        for moment in Moment:
            with st.container(gap="xsmall"):
                _frame(visit, result, moment)
    text.notices(reasons.flag_lines(result), "warning")
    scores = [result.scores[slot] for slot in MOMENT_SLOTS if slot in result.scores]
    text.say(page_wording.about_scores(scores), muted=True)


def _frame(visit: Visit, result: Result, moment: Moment) -> None:
    st.html(text.tag(moment.label, "ec-name"))
    if moment in result.shown:
        caption = page_wording.moment_score(result, moment)
        outline_editor.show(visit, result.embryo, result.shown[moment], caption)
    else:
        text.say("Not in this recording", muted=True)
