"""What saving a draft would do, worked out once for each change to it."""

from dataclasses import dataclass

import streamlit as st

from embryo_core.common.errors import UserError
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.upload.drafts import Draft
from embryo_core.dashboard.upload.dropping import REVIEW
from embryo_core.intake import corrections
from embryo_core.intake.corrections import CorrectionRow
from embryo_core.records.embryo import Batch, Key
from embryo_core.records.questions import Question
from embryo_core.services import access, importing
from embryo_core.services.import_plans import Imported


@dataclass
class Review:
    rows: list[CorrectionRow]
    """One for each of the draft's lines."""
    batch: Batch
    """As corrected."""
    preview: Imported
    """Empty while the files are not understood, or are refused."""
    refusal: str = ""

    @property
    def open_questions(self) -> list[Question]:
        return [*self.batch.questions.unanswered, *self.preview.questions.unanswered]


def review_of(visit: Visit, draft: Draft, default: Key, dataset: str) -> Review:
    """`default` is the cohort of embryos that name no patient."""
    said = repr((draft.answers, draft.corrections, default, dataset))
    state = (draft.batch, said, access.trail_length(visit.workspace))
    known_state, known = st.session_state.get(REVIEW, ((None,), None))
    if isinstance(known, Review) and known_state[0] is draft.batch and known_state[1:] == state[1:]:
        return known
    review = _review(visit, draft, default, dataset)
    st.session_state[REVIEW] = state, review
    return review


def _review(visit: Visit, draft: Draft, default: Key, dataset: str) -> Review:
    rows = draft.rows(default)
    batch = corrections.corrected(draft.batch, rows, default)
    review = Review(rows, batch, Imported(problems=batch.problems))
    if draft.is_understood:
        try:
            review.preview = importing.preview(*visit, batch, dataset, answers=dict(draft.answers))
        except UserError as error:
            review.refusal = str(error)
    return review
