"""Correct a picture's outline or moment, or the ids that something was stored under."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from embryo_core.dashboard import outline_editor, session
from embryo_core.dashboard.compare.choosing import choose_embryo
from embryo_core.dashboard.session import Visit
from embryo_core.records.columns import COLUMNS
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.words import Moment
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.scoring.results import Result
from embryo_core.services import cohorts, editing, moving

DAY = COLUMNS["day"]


def show(visit: Visit, results: Sequence[Result]) -> None:
    result = choose_embryo(results, "correct")
    left, right = st.columns([2, 3], gap="large")
    with right:
        analysis = _choose_picture(result)
    still = None
    if analysis:
        with left:
            outline_editor.show(visit, result.embryo, analysis)
        if not analysis.picture.from_time_lapse:
            still = analysis.picture
    with right:
        if still:
            _moment_form(visit, result.embryo, still)
        _move_form(visit, result.embryo, still)


def _choose_picture(result: Result) -> PictureAnalysis | None:
    analyses = result.analyses
    if len(analyses) <= 1:
        return result.main
    position = st.selectbox(
        "Picture",
        range(len(analyses)),
        format_func=lambda position: analyses[position].picture.file.name,
    )
    return analyses[position]


def _moment_form(visit: Visit, embryo: Embryo, still: Picture) -> None:
    key = f"moment-{still.id}-{embryo.version}"
    moments = list(Moment)

    def save() -> None:
        moment = Moment(st.session_state[f"{key}-moment"])
        editing.set_moment(*visit, embryo, still, moment, st.session_state[f"{key}-day"])

    with st.form(key), st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "This picture's moment",
            moments,
            index=moments.index(still.moment),
            format_func=lambda moment: moment.label,
            key=f"{key}-moment",
        )
        st.number_input("Its day", int(DAY.low), int(DAY.high), still.day, key=f"{key}-day")
        st.form_submit_button("Save", on_click=session.action(save, "Saved."))


def _move_form(visit: Visit, embryo: Embryo, still: Picture | None) -> None:
    key = f"move-{embryo.id}-{embryo.version}"

    def move(picture: Picture | None = None) -> None:
        typed = Key(*(st.session_state[f"{key}-{name}"] for name in Key._fields))
        if picture:
            destination = moving.move_picture(*visit, embryo, picture, typed)
        else:
            destination = moving.move_embryo(*visit, embryo, typed)
        # A cohort that is left empty is deleted, so the page follows what was moved.
        if not cohorts.exists(*visit, embryo.cohort or 0):
            st.query_params[session.COHORT] = str(destination)

    with st.form(key):
        st.caption("Under the wrong patient, cycle or embryo? Give the right ids.")
        with st.container(horizontal=True):
            for name, id_ in embryo.key._asdict().items():
                st.text_input(COLUMNS[name].label, id_, key=f"{key}-{name}")
        with st.container(horizontal=True):
            st.form_submit_button("Move the embryo", on_click=session.action(move, "Moved."))
            if still:
                move_still = session.action(partial(move, still), "Moved.")
                st.form_submit_button("Move only this picture", on_click=move_still)
