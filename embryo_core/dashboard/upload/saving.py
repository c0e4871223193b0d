"""Show what saving an upload would change, and save it."""

import streamlit as st

from embryo_core.common.text import counted
from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.upload import dropping
from embryo_core.dashboard.upload.drafts import Draft
from embryo_core.dashboard.upload.reviewing import Review
from embryo_core.services import importing, registry
from embryo_core.services.import_plans import Change
from embryo_core.services.profiles import UploadSettings

MOST_CHANGES_SHOWN = 5000


def show_changes(review: Review) -> None:
    if changes := review.preview.changes:
        with st.container(gap="xsmall"):
            st.html(text.tag("Changes to stored embryos", "ec-name"))
            st.dataframe(list(map(_change_row, changes[:MOST_CHANGES_SHOWN])), hide_index=True)


def offer(
    visit: Visit, draft: Draft, review: Review, settings: UploadSettings, is_settled: bool
) -> None:
    """Saving is offered only if nothing is left unclear. The button stays in view."""
    may_save = is_settled and bool(review.preview.cohorts) and not review.open_questions
    with st.bottom, st.container(horizontal=True, vertical_alignment="center"):
        is_pressed = st.button("Save and rank", type="primary", disabled=not may_save)
        text.say(_summary(draft, review, settings, is_settled))
    shown_before, draft.shown = draft.shown, review.preview.changes
    if is_pressed and may_save and shown_before not in (None, draft.shown):
        with st.bottom:
            text.notice("What this would do has just changed. Look again, then save.", "warning")
    elif is_pressed and may_save:
        _save(visit, draft, review, settings.dataset)


def _summary(draft: Draft, review: Review, settings: UploadSettings, is_settled: bool) -> str:
    if count := len(review.open_questions) + len(draft.refusals) + (not is_settled):
        return f"{counted(count, 'question')} to answer first."
    if review.refusal:
        return "It cannot be saved as it is. The reason is above."
    preview = review.preview
    return (
        f"{counted(preview.added, 'new embryo')} in {counted(len(preview.cohorts), 'cohort')},"
        f" and {counted(len(preview.changes), 'change')} to stored ones."
        f" Dataset: {settings.dataset}. Species: {settings.species}."
    )


def _change_row(change: Change) -> dict[str, str]:
    return {
        "Embryo": str(change.embryo),
        "What": change.what,
        "Now": "" if change.old is None else str(change.old),
        "Will be": "" if change.new is None else str(change.new),
    }


def _save(visit: Visit, draft: Draft, review: Review, dataset: str) -> None:
    models = registry.active_models(visit.workspace)
    with st.bottom, widgets.progress() as progress:
        # Compare finds the events, in a job that outlives the tab.
        saved = importing.import_batch(
            *visit,
            models,
            review.batch,
            dataset,
            progress,
            answers=draft.answers,
            find_events=False,
        )
    dropping.end_draft()
    if saved.archived:
        session.leave_message(
            f"Saved, with {counted(saved.archived, 'cohort')} as a research archive, which stays"
            " off the worklist. If that is the clinic's own work, say so under “Recent uploads”.",
            "warning",
        )
    elif len(saved.cohorts) > 1:
        session.leave_message(
            f"Saved {len(saved.cohorts)} cohorts. The rest are under “Other cohorts”, and on Home."
        )
    session.open_cohort(saved.cohorts[0])
