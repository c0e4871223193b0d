"""Show what saving an upload would do, and save it."""

import streamlit as st

from embryo_core.common.errors import UserError
from embryo_core.common.text import counted
from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.upload import drafts, questions
from embryo_core.dashboard.upload.drafts import Draft
from embryo_core.records.embryo import Batch
from embryo_core.records.questions import Answers
from embryo_core.services import batches, importing, registry
from embryo_core.services.import_plans import Change, Imported

MOST_PROBLEMS_SHOWN = 12
MOST_CHANGES_SHOWN = 5000


def review_and_save(visit: Visit, draft: Draft, batch: Batch, dataset: str) -> None:
    """`batch` is the draft's, as corrected. Saving is offered only if nothing is left unclear."""
    is_settled = _ask_about_ambiguities(draft)
    preview = _preview(visit, batch, dataset, draft.answers)
    questions.show(draft, preview.questions)
    text.notices(preview.problems, "warning", MOST_PROBLEMS_SHOWN)
    if preview.changes:
        st.dataframe(
            [_change_row(change) for change in preview.changes[:MOST_CHANGES_SHOWN]],
            hide_index=True,
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        may_save = is_settled and bool(preview.cohorts) and not preview.questions.unanswered
        is_pressed = st.button("Save and rank", type="primary", disabled=not may_save)
        text.say(_summary(preview))
    if is_pressed:
        _save(visit, draft, batch, dataset)


def _summary(preview: Imported) -> str:
    if unanswered := preview.questions.unanswered:
        return f"{counted(len(unanswered), 'question')} to answer first."
    return (
        f"{counted(preview.added, 'new embryo')} in {counted(len(preview.cohorts), 'cohort')},"
        f" and {counted(len(preview.changes), 'change')} to stored ones."
    )


def _ask_about_ambiguities(draft: Draft) -> bool:
    """Returns whether there are none, or the user has settled them."""
    if not draft.batch.ambiguities:
        return True
    text.notices(draft.batch.ambiguities, "error")
    return st.checkbox("I have corrected the table, and each file is now under the right embryo")


def _preview(visit: Visit, batch: Batch, dataset: str, answers: Answers) -> Imported:
    try:
        return importing.preview(*visit, batch, dataset, answers=answers)
    except UserError as error:
        text.notice(str(error), "error")
        return Imported(problems=batch.problems)


def _change_row(change: Change) -> dict[str, str]:
    return {
        "Embryo": str(change.embryo),
        "What": change.what,
        "Now": "" if change.old is None else str(change.old),
        "Will be": "" if change.new is None else str(change.new),
    }


def _save(visit: Visit, draft: Draft, batch: Batch, dataset: str) -> None:
    models = registry.active_models(visit.workspace)
    with widgets.progress() as progress:
        # Compare finds the events, in a job that outlives the tab.
        saved = importing.import_batch(
            *visit, models, batch, dataset, progress, answers=draft.answers, find_events=False
        )
    batches.remember_columns(*visit, draft.chosen_columns)
    drafts.start_afresh()
    if len(saved.cohorts) > 1:
        session.leave_message(
            f"Saved {len(saved.cohorts)} cohorts. The rest are under “Other cohorts”, and on Home."
        )
    session.open_cohort(saved.cohorts[0])
