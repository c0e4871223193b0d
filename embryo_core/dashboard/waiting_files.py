"""For Home: the files of watched folders that wait for a person, and those that were left out."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from embryo_core.common.errors import UserError
from embryo_core.common.text import counted, first_few, sentences
from embryo_core.dashboard import session, text
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.upload import questions
from embryo_core.dashboard.upload.drafts import Draft
from embryo_core.records.columns import label
from embryo_core.records.questions import Questions
from embryo_core.records.roles import Right
from embryo_core.services.watching import answering, folders
from embryo_core.services.watching.answering import Waiting
from embryo_core.services.watching.rounds import Report

MOST_GROUPS = 5
MOST_NOTES = 20
NAMING_COLUMNS = ("patient_id", "cycle_id", "embryo_id", "image")
DRAFTS = "waiting-drafts"


def show(visit: Visit) -> None:
    if not visit.user.may(Right.IMPORT):
        return
    # Always there, so that what comes and goes in it does not move the page's elements.
    with st.container():
        for folder, is_watched in folders.states(*visit):
            if folder.trouble and (folder.is_on or is_watched):
                text.notice(f"Watched folder {folder.path.name}: {folder.trouble}", "warning")
        groups = answering.waiting_groups(*visit)
        drafts = _drafts_of(groups[:MOST_GROUPS])
        if groups:
            title = f"From the watched folder: {counted(len(groups), 'import')} waiting for you"
            with st.expander(title, expanded=True, icon=":material/help:"):
                for group in groups[:MOST_GROUPS]:
                    _show_group(visit, group, drafts[group.mark])
                if len(groups) > MOST_GROUPS:
                    text.say("More follow as these are settled.", muted=True)
        _show_notes(visit)


def _drafts_of(groups: list[Waiting]) -> dict[str, Draft]:
    """Upload's widgets keep their answers in one. It lasts while its questions stay the same."""
    before: dict[str, Draft] = st.session_state.get(DRAFTS, {})
    drafts = {}
    for group in groups:
        key = f"{group.mark}-{hash(tuple(question.id for question in group.obstacle.questions))}"
        draft = before.get(group.mark)
        drafts[group.mark] = draft if draft and draft.key == key else Draft(key)
    st.session_state[DRAFTS] = drafts
    return drafts


def _show_group(visit: Visit, group: Waiting, draft: Draft) -> None:
    obstacle = group.obstacle
    with st.container(border=True):
        with st.container(gap=None):
            st.html(text.tag(obstacle.title, "ec-name"))
            text.say(_standing(group), muted=True)
        text.notices(obstacle.refusals, "warning")
        asked = Questions(draft.answers)
        asked.asked = {question.id: question for question in obstacle.questions}
        questions.show(draft, asked)
        columns = _choose_columns(group)
        with st.container(horizontal=True, vertical_alignment="center"):
            if obstacle.questions:
                work = partial(answering.answer, *visit, group.mark, dict(draft.answers))
                _offer("Answer and import", group, work, is_ready=bool(draft.answers))
            elif obstacle.headers:
                work = partial(answering.name_columns, *visit, group.mark, columns)
                _offer("Answer and import", group, work, is_ready=bool(columns))
            elif obstacle.was_undone:
                _offer(
                    "Import after all",
                    group,
                    partial(answering.import_after_all, *visit, group.mark),
                )
            _offer_to_dismiss(visit, group)


def _standing(group: Waiting) -> str:
    obstacle = group.obstacle
    held = f"While it waits, {counted(group.held, 'embryo')} that it may bar cannot be ranked."
    return sentences(
        "Its import was undone, and it has changed or grown since." if obstacle.was_undone else "",
        "It is imported, except for this:" if obstacle.is_imported else "",
        held if group.held else "",
    )


def _choose_columns(group: Waiting) -> dict[str, str]:
    """Each header that the user has picked, and the id that it is."""
    if not group.obstacle.headers:
        return {}
    with st.grid(len(NAMING_COLUMNS), min_column_width=160):
        picked = {
            name: st.selectbox(
                label(name),
                group.obstacle.headers,
                index=None,
                placeholder="No such column",
                key=f"{name}-of-{group.mark}",
            )
            for name in NAMING_COLUMNS
        }
    return {header: name for name, header in picked.items() if header}


def _offer(words: str, group: Waiting, work: Callable[[], Report], is_ready: bool = True) -> None:
    if not st.button(words, key=f"settle-{group.mark}", type="primary", disabled=not is_ready):
        return
    try:
        with st.spinner("Importing"):
            report = work()
    except UserError as error:
        text.notice(str(error), "error")
        return
    added = sum(imported.added for _, imported in report.taken)
    changes = sum(len(imported.changes) for _, imported in report.taken)
    done = f"Imported: {counted(added, 'new embryo')}, and {counted(changes, 'change')}."
    more = "There is more to settle below." if report.obstacles else ""
    session.leave_message(
        sentences(done if report.taken else "The answer is kept.", report.trouble, more)
    )
    st.rerun()


def _offer_to_dismiss(visit: Visit, group: Waiting) -> None:
    dismiss = session.action(partial(answering.dismiss, *visit, group.mark))
    if group.obstacle.is_imported:
        st.button("Dismiss", key=f"dismiss-{group.mark}", on_click=dismiss)
        return
    with st.popover("Dismiss", key=f"dismissing-{group.mark}"):
        released = "Its embryos are ranked again, without what it says." if group.held else ""
        left_out = "It stays out until it changes. A time-lapse stays out however it grows."
        text.say(sentences(left_out, released))
        st.button("Leave it out", key=f"dismiss-{group.mark}", on_click=dismiss)


def _show_notes(visit: Visit) -> None:
    notes = answering.notes(*visit)
    if not notes:
        return
    title = f"From the watched folder: {counted(len(notes), 'note')} on what was left out"
    with st.expander(title, icon=":material/warning:"):
        text.say("\n".join(first_few([note.text for note in notes], MOST_NOTES)))
        shown = [note.mark for note in notes[:MOST_NOTES]]
        dismiss = session.action(partial(answering.dismiss_notes, *visit, shown))
        st.button("Dismiss these notes", on_click=dismiss)
