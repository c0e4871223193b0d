"""The parts of the Time-lapse page around the player."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.dashboard import components, session, text
from embryo_core.records.roles import Right
from embryo_core.records.time_lapse import EVENTS
from embryo_core.records.words import SLOT_LABELS, Moment
from embryo_core.reports import wording
from embryo_core.scoring.results import Result
from embryo_core.services import cohorts, time_lapses
from embryo_core.storage.workspace import Workspace


def elsewhere(workspace: Workspace) -> None:
    others = cohorts.with_time_lapses(workspace)
    text.notice(
        "This cohort has no time-lapse. "
        + ("These do:" if others else "Upload a video, or a folder or ZIP of frames.")
    )
    for cohort in others:
        if st.button(text.literal(cohort.title), key=f"recorded-{cohort.id}"):
            session.open_cohort(cohort.id, "time_lapse")


def ask_for_clock(workspace: Workspace, results: Sequence[Result]) -> None:
    embryos = [r.embryo for r in results if r.embryo.time_lapse and not r.embryo.time_lapse.clock]
    if not embryos:
        return
    text.notice(
        f"{len(embryos)} of these have no clock. Events were found by frame, and moments that lie"
        " hours from an event cannot be cut.",
        "warning",
    )
    if workspace.user.may(Right.IMPORT):
        save = session.action(
            lambda: time_lapses.set_interval(
                workspace, embryos, st.session_state["start"], st.session_state["minutes"]
            )
        )
        with st.form("clock"), st.container(horizontal=True, vertical_alignment="bottom"):
            st.number_input(
                "First frame, in hours from insemination",
                0.0,
                220.0,
                None,
                key="start",
                required=True,
            )
            st.number_input(
                "Minutes between frames", 0.1, 600.0, None, key="minutes", required=True
            )
            st.form_submit_button("Set the clock", on_click=save)


def _doubts(result: Result) -> int:
    recording = result.embryo.time_lapse
    events = recording.settled_events(result.embryo.facts) if recording else {}
    return sum(events[name].is_doubtful for name in EVENTS if name in events)


def choose_embryo(results: Sequence[Result]) -> Result:
    """Those with doubtful events come first."""
    by_id = {r.embryo.id: r for r in sorted(results, key=lambda r: (not _doubts(r), r.embryo.id))}
    key = f"checking-{results[0].embryo.cohort}"
    # The widget is made anew when its labels change, so the choice is kept apart from it.
    current = st.session_state[key] if st.session_state.get(key) in by_id else next(iter(by_id))
    labels = {
        id_: text.literal(wording.name_of(r)) + f" · {_doubts(r)} to check" * bool(_doubts(r))
        for id_, r in by_id.items()
    }
    st.session_state[key] = st.pills(
        "Embryo",
        by_id,
        default=current,
        required=True,
        format_func=labels.__getitem__,
        label_visibility="collapsed",
        key=f"{key}-{hash(tuple(labels.values()))}",
    )
    return by_id[st.session_state[key]]


def moments(workspace: Workspace, result: Result) -> None:
    recording = result.embryo.time_lapse
    st.subheader("The frames that are scored")
    clock = f" Hours come from {recording.clock}." if recording and recording.clock else ""
    text.say(f"Click an embryo's centre to move its crop.{clock}", muted=True)
    with st.grid(5, min_column_width=190):
        for moment in Moment:
            look, score = result.shown.get(moment), result.scores.get(moment)
            with st.container(gap="xsmall"):
                st.html(text.tag(SLOT_LABELS[moment], "ec-name"))
                if look:
                    components.outline_editor(
                        workspace,
                        result.embryo,
                        look,
                        (
                            f"Score {score.value:.2f}"
                            if score
                            else "No score"
                            if look.refusal
                            else "No model yet"
                        ),
                    )
                else:
                    text.say("Not in this recording", muted=True)
    scored = [result.scores[moment] for moment in Moment if moment in result.scores]
    text.notices(result.flags, "warning")
    text.say("\n".join(map(wording.about_score, scored)), muted=True)
