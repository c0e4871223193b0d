import streamlit as st

from embryo_core.common import limits
from embryo_core.dashboard import session, text
from embryo_core.dashboard.upload import (
    dropping,
    file_table,
    name_parts,
    profile,
    questions,
    recent,
    reviewing,
    saving,
    settings,
    sheet_columns,
)
from embryo_core.records.embryo import Key
from embryo_core.records.profile import Topic
from embryo_core.records.words import Species
from embryo_core.services import profiles

MOST_PROBLEMS_SHOWN = 12
WHOLE_FOLDER = "whole-folder"

visit = session.visit()
with st.container(horizontal=True, vertical_alignment="bottom"):
    text.title(
        "Upload",
        "Pictures, time-lapses, ZIPs and sheets, all at once. A sheet alone updates stored"
        " embryos.",
    )
    folder_switch = st.empty()
    sheet_columns.template_button()
    chosen = settings.show(visit)

draft = dropping.draft_of_dropped(st.session_state.get(WHOLE_FOLDER, False))
# Switching would empty the place where the files lie.
folder_switch.toggle("A whole folder", key=WHOLE_FOLDER, disabled=draft is not None)
if draft is None:
    recent.show(visit)
    profile.show(visit)
    st.stop()

# Each part has a place of its own, so that a question that comes or goes resets no other.
asking, teaching, naming = st.container(), st.container(), st.container(horizontal=True)
with asking, st.spinner("Reading the files"):
    # Human is left unsaid, so that it overrules nothing that is known of a stored embryo.
    species = None if chosen.species is Species.HUMAN else chosen.species
    draft.read(profiles.profile_of(visit.workspace), species)

default = Key()
if any(not embryo.key.patient_id for embryo in draft.batch.embryos):
    default = Key(
        naming.text_input(
            "Patient",
            help="For the embryos whose files and sheet name none.",
            max_chars=limits.ID_LENGTH,
            key=f"patient-{draft.key}",
        ),
        naming.text_input("Cycle", max_chars=limits.ID_LENGTH, key=f"cycle-{draft.key}"),
    ).tidied
review = reviewing.review_of(visit, draft, default, chosen.dataset)

with asking:
    questions.show_refused_sheets(draft)
    for asked in review.questions:
        questions.show(draft, asked)
    is_settled = questions.ambiguities_are_settled(draft)
    text.notices([review.refusal] if review.refusal else [], "error")
with teaching:
    sheet_columns.mapping(draft)
    name_parts.show(draft, any(each.topic is Topic.FILES for each in review.open_questions))
with st.container():
    text.notices(review.preview.problems, "warning", MOST_PROBLEMS_SHOWN)
file_table.show(draft, review)
saving.show_changes(review)
saving.offer(visit, draft, review, chosen, is_settled)
