import streamlit as st

from embryo_core.dashboard import session, text, upload_view
from embryo_core.records.embryo import Key
from embryo_core.records.words import Species

workspace = session.workspace()
with st.container(horizontal=True, vertical_alignment="bottom"):
    text.title(
        "Upload",
        "Pictures, time-lapses, ZIPs and sheets, all at once. A sheet alone updates stored"
        " embryos.",
    )
    folder = st.toggle("A whole folder")
    upload_view.template_button()

uploaded = st.file_uploader(
    "Files",
    accept_multiple_files="directory" if folder else True,
    key=f"files-{st.session_state.get('uploads', 0)}-{folder}",
    label_visibility="collapsed",
)
if not uploaded:
    st.session_state.pop("draft", None)
    upload_view.recent_imports(workspace)
    st.stop()

draft = upload_view.draft_of(workspace, uploaded)
with st.container(horizontal=True):
    patient = st.text_input(
        "Patient", help="For the embryos whose files and sheet name none.", max_chars=200
    )
    cycle = st.text_input("Cycle", max_chars=200)
    species = st.selectbox(
        "Species", [None, Species.BOVINE], format_func=lambda own: (own or "human").capitalize()
    )
    dataset = st.text_input(
        "Dataset", "Clinic", help="The named set that these embryos join, for training."
    )
upload_view.column_mapping(draft)
above = st.container()
batch = upload_view.edited_batch(draft, Key(patient.strip(), cycle.strip()), species)
with above:
    upload_view.review_and_save(workspace, draft, batch, dataset)
