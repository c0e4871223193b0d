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
from embryo_core.records.questions import Question, Questions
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
    of_corrections: Questions
    """Those that the corrections raise."""
    refusal: str = ""

    @property
    def questions(self) -> list[Questions]:
        return [self.batch.questions, self.of_corrections, self.preview.questions]

    @property
    def open_questions(self) -> list[Question]:
        return [question for asked in self.questions for question in asked.unanswered]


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
    asked = Questions(dict(draft.answers))
    new_ids = corrections.corrected_cohorts(draft.lines, rows, default, asked)
    batch = corrections.corrected(draft.batch, rows, default, new_ids)
    shown = corrections.followed(draft.lines, rows, new_ids)
    review = Review(shown, batch, Imported(problems=batch.problems), asked)
    if draft.is_understood and not asked.unanswered:
        try:
            review.preview = importing.preview(*visit, batch, dataset, answers=dict(draft.answers))
        except UserError as error:
            review.refusal = str(error)
    return review
