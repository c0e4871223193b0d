"""Check one embryo: its events in the player, its clock, and the frames that are cut at them."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from embryo_core.dashboard import outline_editor, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.time_lapse import clock, player
from embryo_core.records.cohort import Cohort
from embryo_core.records.roles import Right
from embryo_core.records.words import MOMENT_SLOTS, Moment
from embryo_core.reports import page_wording, reasons, wording
from embryo_core.scoring.results import Result
from embryo_core.services import cohorts, demo_workspace


def show(visit: Visit, cohort: Cohort, results: Sequence[Result], tools: DeltaGenerator) -> None:
    """`tools` is where the buttons go that are about the embryo on show."""
    shown = player.annotate(visit, sorted(results, key=_doubts_first))
    with tools:
        if visit.user.may(Right.IMPORT):
            clock.offer(visit, shown, results)
        _offer_film(visit, cohort, shown)
    clock.warn_of_missing(results)
    _scored_frames(visit, shown)


def _doubts_first(result: Result) -> tuple[bool, int]:
    events = result.embryo.events.values()
    return not any(event.is_doubtful for event in events), result.embryo.id or 0


def _offer_film(visit: Visit, cohort: Cohort, shown: Result) -> None:
    embryo, recording = shown.embryo, shown.embryo.time_lapse
    if recording is None:
        return
    simulated = demo_workspace.is_demo(visit.workspace)

    def note_and_make() -> bytes:
        # Imported late, so that the page does not wait for the video library.
        from embryo_core.reports.patient_film import patient_film

        cohorts.note_export(*visit, cohort, f"film of embryo {embryo.id}", embryo.id)
        return patient_film(recording, simulated)

    label = f"{wording.name_of(shown)} as MP4"
    file_name = f"cohort-{cohort.id}-embryo-{embryo.key.embryo_id}.mp4"
    widgets.download(label, file_name, note_and_make)


def _scored_frames(visit: Visit, result: Result) -> None:
    st.subheader(text.literal(f"{wording.name_of(result)}: the frames that are scored"))
    text.say("Click an embryo's centre to move its crop.", muted=True)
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
