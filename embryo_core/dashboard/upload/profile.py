"""See, correct and exchange the lab's profile."""

from functools import partial
from typing import Any

import streamlit as st

from embryo_core.common.text import counted
from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.upload.sheet_columns import LABELS
from embryo_core.intake import profile_files
from embryo_core.intake.sheets.encodings import CODE_PAGES
from embryo_core.records.profile import Lesson, Profile, Topic
from embryo_core.services import profiles

SUBJECTS = {
    Topic.COLUMN: "The column “{}”",
    Topic.VALUE: "The value “{}”",
    Topic.SCALE: "The numbers in “{}”",
    Topic.DATES: "The dates in “{}”",
    Topic.ENCODING: "Sheets that are not Unicode, with {}",
    Topic.WORKSHEET: "The worksheet “{}”",
    Topic.BLANKS: "A blank in “{}”",
    Topic.NAMES: "Files named like {}",
    Topic.SERIES: "Pictures that look alike, named like {}",
}
ANSWER_LABELS = {Topic.COLUMN: LABELS, Topic.ENCODING: CODE_PAGES}
LESSONS_A_PAGE = 15
PLACE = "profile"


def show(visit: Visit) -> None:
    expander = st.expander("The lab's profile", key="lab-profile", on_change="rerun")
    if not expander.open:
        return
    profile = profiles.profile_of(visit.workspace)
    with expander:
        text.say(
            f"{counted(len(profile), 'answer')} about the lab's files. A change holds for later"
            " uploads. To put stored embryos right, upload their sheet again.",
            muted=True,
        )
        session.show_mistake(PLACE)
        lessons = sorted(profile, key=lambda lesson: list(Topic).index(lesson.topic))
        first = widgets.page_start(len(lessons), LESSONS_A_PAGE, key="lessons-page")
        for lesson in lessons[first : first + LESSONS_A_PAGE]:
            _lesson_line(visit, lesson)
        _offer_exchange(visit, profile)


def _lesson_line(visit: Visit, lesson: Lesson) -> None:
    key = f"lesson-{hash(lesson)}"
    subject = SUBJECTS[lesson.topic].format(lesson.subject)
    correct = session.action(
        lambda: profiles.correct(*visit, lesson, st.session_state[key]), beside=PLACE
    )
    widget = {"key": key, "on_change": correct, "label_visibility": "collapsed", "width": 320}
    with st.container(horizontal=True, vertical_alignment="center", width=760):
        text.say(subject)
        _answer_field(lesson, text.literal(subject), widget)
        forget = session.action(partial(profiles.forget, *visit, [lesson]), beside=PLACE)
        st.button("Forget", key=f"forget-{key}", type="tertiary", on_click=forget)


def _answer_field(lesson: Lesson, label: str, widget: dict[str, Any]) -> None:
    answers = profile_files.ANSWERS[lesson.topic]
    if not answers:
        st.text_input(label, lesson.answer, **widget)
        return
    labels = ANSWER_LABELS.get(lesson.topic, {})
    index = answers.index(lesson.answer)
    st.selectbox(label, answers, index, format_func=lambda each: labels.get(each, each), **widget)


def _offer_exchange(visit: Visit, profile: Profile) -> None:
    def take_in() -> None:
        if file := st.session_state["profile-file"]:
            profiles.teach(*visit, profile_files.from_bytes(file.getvalue()))

    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download(
            "Export the profile", "profile.json", lambda: profile_files.to_bytes(profile)
        )
        with st.popover("Import a profile"):
            on_change = session.action(take_in, beside=PLACE)
            st.file_uploader("A profile", "json", key="profile-file", on_change=on_change)
