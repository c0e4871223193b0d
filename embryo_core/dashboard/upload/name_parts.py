"""Let the user say what files' names mean, by marking the parts of one."""

import streamlit as st

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.common.text import counted
from embryo_core.dashboard import session, text
from embryo_core.dashboard.upload.drafts import Draft
from embryo_core.intake.matching import patterns
from embryo_core.intake.matching.names import read_name
from embryo_core.intake.matching.patterns import NamePattern, Role
from embryo_core.records.profile import Profile

NO_ROLE = ""
LABELS = {
    NO_ROLE: "–",
    Role.PATIENT: "Patient",
    Role.CYCLE: "Cycle",
    Role.EMBRYO: "Embryo or well",
    Role.DAY: "Day",
    Role.PLANE: "Focal plane",
    Role.FRAME: "Frame",
}
MOST_EXAMPLES = 200
PLACE = "name-parts"


def show(draft: Draft, is_wanted: bool) -> None:
    """It lies open if it `is_wanted`."""
    names = [file.name for file in draft.delivery.pictures]
    if not names:
        return
    with st.expander("File names: say what their parts mean", is_wanted):
        examples = _examples(draft, names)
        example = st.selectbox("Example", examples, key=f"example-{draft.key}")
        _mark(draft, example)
        session.show_mistake(PLACE)
        for pattern in patterns.patterns_in(draft.batch.questions.profile):
            _show_pattern(draft, pattern, names)


def _examples(draft: Draft, names: list[str]) -> list[str]:
    """Files with no row come first, since they are the likeliest to be misread."""
    listed = {line.file for line in draft.lines if line.embryo.is_listed}
    return sorted(names, key=listed.__contains__)[:MOST_EXAMPLES]


def _mark(draft: Draft, example: str) -> None:
    parts = patterns.parts_of(example)
    key = f"parts-{draft.key}-{hash(example)}"

    def use() -> None:
        roles = [st.session_state[f"{key}-{position}"] or None for position in range(len(parts))]
        if not any(roles):
            raise UserError("Mark at least one part.")
        pattern = patterns.pattern_of(example, roles)
        if not _fits(pattern, example):
            raise UserError(
                "Those parts cannot be ids: a word such as IMG, embryo or day5 is none, and a"
                " patient's folder outranks the name."
            )
        _drop_patterns_for(draft, example)
        draft.tell(pattern.lesson)

    with st.form(key, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        for position, part in enumerate(parts):
            st.selectbox(
                text.literal(part.text),
                LABELS,
                format_func=LABELS.__getitem__,
                key=f"{key}-{position}",
                width=160,
            )
        st.form_submit_button("Read names like this", on_click=session.action(use, beside=PLACE))


def _drop_patterns_for(draft: Draft, name: str) -> None:
    """For this upload. The lab's profile keeps its own."""
    fitting = {
        each.lesson
        for each in patterns.patterns_in(draft.batch.questions.profile)
        if _fits(each, name)
    }
    draft.told = Profile(lesson for lesson in draft.told if lesson not in fitting)
    draft.lessons_put_aside |= fitting


def _show_pattern(draft: Draft, pattern: NamePattern, names: list[str]) -> None:
    fitting = [name for name in names if _fits(pattern, name)]
    if not fitting:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        text.say(
            f"{len(fitting)} of {counted(len(names), 'file')} read as {pattern.text}", muted=True
        )
        st.button(
            "Not for these files",
            key=f"unmark-{draft.key}-{pattern.text}",
            type="tertiary",
            on_click=_drop_patterns_for,
            args=[draft, fitting[0]],
        )


def _fits(pattern: NamePattern, name: str) -> bool:
    return read_name(File.in_memory(name, b""), [pattern]).pattern is pattern
