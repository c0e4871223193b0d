import streamlit as st

from embryo_core.common import limits
from embryo_core.dashboard import session, text
from embryo_core.dashboard.upload import drafts, file_table, recent, saving, sheet_columns
from embryo_core.records.embryo import Key
from embryo_core.records.words import Species

# Human is left unsaid, so that it overrules nothing that is known of a stored embryo.
SPECIES_LABELS = {None: "Human", Species.BOVINE: "Bovine"}

visit = session.visit()
with st.container(horizontal=True, vertical_alignment="bottom"):
    text.title(
        "Upload",
        "Pictures, time-lapses, ZIPs and sheets, all at once. A sheet alone updates stored"
        " embryos.",
    )
    whole_folder = st.toggle("A whole folder")
    sheet_columns.template_button()

draft = drafts.from_uploader(visit, whole_folder)
if draft is None:
    recent.show(visit)
    st.stop()

with st.container(horizontal=True):
    patient = st.text_input(
        "Patient",
        help="For the embryos whose files and sheet name none.",
        max_chars=limits.ID_LENGTH,
    )
    cycle = st.text_input("Cycle", max_chars=limits.ID_LENGTH)
    species = st.selectbox("Species", SPECIES_LABELS, format_func=SPECIES_LABELS.__getitem__)
    dataset = st.text_input(
        "Dataset", "Clinic", help="The named set that these embryos join, for training."
    )
sheet_columns.mapping(draft)
above_table = st.container()
batch = file_table.corrected_batch(draft, Key(patient.strip(), cycle.strip()), species)
with above_table:
    saving.review_and_save(visit, draft, batch, dataset)
