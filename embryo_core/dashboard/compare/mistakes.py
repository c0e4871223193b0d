"""Correct a picture's outline or moment, or whose something is. All of it can be undone."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from embryo_core.dashboard import asking, outline_editor, session, text
from embryo_core.dashboard.compare.choosing import choose_embryo
from embryo_core.dashboard.session import Visit
from embryo_core.records.columns import COLUMNS
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.questions import Answers
from embryo_core.records.words import Moment
from embryo_core.reports import wording
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.scoring.results import Result
from embryo_core.services import cohorts, correcting, editing
from embryo_core.services.comparing import View

DAY = COLUMNS["day"]
UNDO_HINT = "It can be undone under History."


def show(visit: Visit, view: View, results: Sequence[Result]) -> None:
    result = choose_embryo(view, results)
    embryo = result.embryo
    place = f"correct-{embryo.id}-{embryo.version}"
    left, right = st.columns([2, 3], gap="large")
    with right:
        analysis = _choose_picture(result)
    still = None
    if analysis:
        with left:
            outline_editor.show(visit, embryo, analysis)
        if not analysis.picture.from_time_lapse:
            still = analysis.picture
    with right:
        if still:
            _moment_form(visit, embryo, still)
        _move_form(visit, embryo, still, place)
        asking.show(place)
        _merge_forms(visit, result, results, place)
        _offer_removal(visit, embryo, still)


def _choose_picture(result: Result) -> PictureAnalysis | None:
    analyses = result.analyses
    if len(analyses) <= 1:
        return result.main
    position = st.selectbox(
        "Picture",
        range(len(analyses)),
        format_func=lambda position: analyses[position].picture.file.name,
        key=f"picture-of-{result.embryo.id}",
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
            "This picture's stage",
            moments,
            index=moments.index(still.moment),
            format_func=lambda moment: moment.label,
            key=f"{key}-moment",
        )
        st.number_input("Its day", int(DAY.low), int(DAY.high), still.day, key=f"{key}-day")
        st.form_submit_button("Save", on_click=session.action(save, "Saved."))


def _move_form(visit: Visit, embryo: Embryo, still: Picture | None, place: str) -> None:
    key = f"move-{embryo.id}-{embryo.version}"

    def on_click(move: Callable[[Key, Answers], int]) -> Callable[[], None]:
        def start() -> None:
            # Read now, so that an answer is about the ids that were asked about.
            typed = Key(*(st.session_state[f"{key}-{name}"] for name in Key._fields))
            _correction(visit, place, partial(move, typed), "Moved.")()

        return start

    def move_cohort(typed: Key, answers: Answers) -> int:
        siblings = cohorts.embryos_of(*visit, cohorts.find(*visit, embryo.cohort or 0))
        others = [each for each in siblings if each.id != embryo.id]
        return correcting.move_cohort(*visit, [embryo, *others], typed, answers)

    with st.form(key, enter_to_submit=False):
        st.caption("Under the wrong patient, cycle or embryo? Give the right ids.")
        with st.container(horizontal=True):
            for name, id_ in embryo.key._asdict().items():
                st.text_input(COLUMNS[name].label, id_, key=f"{key}-{name}")
        with st.container(horizontal=True):
            move_embryo = partial(correcting.move_embryo, *visit, embryo)
            st.form_submit_button("Move the embryo", on_click=on_click(move_embryo))
            if still:
                move_still = partial(correcting.move_picture, *visit, embryo, still)
                st.form_submit_button("Move only this picture", on_click=on_click(move_still))
            st.form_submit_button("Move the whole cohort", on_click=on_click(move_cohort))


def _merge_forms(visit: Visit, result: Result, results: Sequence[Result], place: str) -> None:
    embryo = result.embryo
    others = {other.embryo.id: other for other in results if other is not result}
    names = wording.names_of(results)

    def merge_embryos(_answers: Answers) -> None:
        into = others.get(st.session_state[f"{place}-twin"])
        correcting.merge_embryos(*visit, embryo, into.embryo if into else None)

    def merge_patients() -> None:
        typed = st.session_state[f"{place}-patient"]
        merge = partial(correcting.merge_patients, *visit, embryo, typed)
        _correction(visit, place, merge, "Merged.")()

    if others:
        with (
            st.form(f"{place}-embryos"),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            st.selectbox(
                "Stored twice? It is the same as",
                others,
                index=None,
                format_func=lambda id_: names[others[id_]],
                placeholder="Choose an embryo",
                key=f"{place}-twin",
            )
            merge = asking.action(place, merge_embryos, f"Merged. {UNDO_HINT}")
            st.form_submit_button("Merge the embryos", on_click=merge)
    if embryo.key.patient_id:
        with (
            st.form(f"{place}-patients", enter_to_submit=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            st.text_input("The patient is also stored under the id", key=f"{place}-patient")
            st.form_submit_button("Merge the patients", on_click=merge_patients)


def _offer_removal(visit: Visit, embryo: Embryo, still: Picture | None) -> None:
    done = f"Removed. {UNDO_HINT}"
    with st.container(horizontal=True):
        if still:
            remove = session.action(partial(correcting.remove_picture, *visit, embryo, still), done)
            st.button("Remove this picture", key=f"remove-picture-{still.id}", on_click=remove)
        # It takes two clicks, since the next embryo would slide under a double one.
        with st.popover("Remove the embryo", key=f"removing-{embryo.id}"):
            text.say(f"With its pictures and details. {UNDO_HINT}")
            remove = session.action(partial(correcting.remove_embryo, *visit, embryo), done)
            label = text.literal(f"Remove embryo {embryo.key.embryo_id}")
            st.button(label, key=f"remove-embryo-{embryo.id}", on_click=remove)


def _correction(
    visit: Visit, place: str, work: Callable[[Answers], int], done: str
) -> Callable[[], None]:
    """`work` returns the cohort that things went to, which is opened if this one is left empty."""

    def work_and_follow(answers: Answers) -> None:
        session.follow_if_emptied(visit, work(answers))

    return asking.action(place, work_and_follow, f"{done} {UNDO_HINT}")
