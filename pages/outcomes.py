import streamlit as st

from embryo_core.dashboard import outcome_buttons, session, text, widgets
from embryo_core.reports import history_wording
from embryo_core.services import outcomes

visit = session.visit()
with st.container(horizontal=True, vertical_alignment="bottom"):
    text.title(
        "Outcomes",
        "Transfers that are waiting for theirs, oldest first. Many at once can come in a sheet, on"
        " Upload.",
    )
    wanted = widgets.search_box("Patient or cycle", width=300)

transfers = outcomes.pending(*visit, wanted)
if not transfers:
    text.notice("No transfer is waiting for its outcome.")
for transfer, embryos in transfers.items():
    with st.container(border=True, key=f"transfer-{transfer.id}"):
        about, buttons = st.columns([1, 2], vertical_alignment="center")
        about.html(
            text.tag(history_wording.transfer_line(transfer, embryos), "ec-text")
            + text.tag(history_wording.so_far(transfer.outcome), "ec-muted")
        )
        with buttons:
            outcome_buttons.show(visit, transfer, embryos)
