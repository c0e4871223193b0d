from functools import partial

import streamlit as st

from embryo_core.dashboard import session, text, widgets
from embryo_core.services import outcomes

LABELS_BY_BABIES = {0: "No birth", 1: "One baby", 2: "Two babies", 3: "Three"}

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
for transfer in transfers:
    first = transfer[0]
    date = first.facts.get("transfer_date", "No date")
    embryo_ids = " and ".join(embryo.key.embryo_id for embryo in transfer)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        text.say(f"{date} · {first.key._replace(embryo_id=embryo_ids)}")
        for babies, label in LABELS_BY_BABIES.items():
            record = session.action(partial(outcomes.record, *visit, transfer, babies), "Recorded.")
            st.button(label, key=f"outcome-{first.id}-{babies}", on_click=record)
