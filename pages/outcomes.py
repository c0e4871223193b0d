from functools import partial

import streamlit as st

from embryo_core.dashboard import session, text
from embryo_core.services import outcomes

workspace = session.workspace()
with st.container(horizontal=True, vertical_alignment="bottom"):
    text.title(
        "Outcomes",
        "Transfers that are waiting for theirs, oldest first. Many at once can come in a sheet, on"
        " Upload.",
    )
    wanted = st.text_input(
        "Search",
        type="search",
        placeholder="Patient or cycle",
        label_visibility="collapsed",
        width=300,
    )

transfers = outcomes.pending(workspace, wanted or "")
if not transfers:
    text.notice("No transfer is waiting for its outcome.")
for transfer in transfers:
    first, names = transfer[0], " and ".join(embryo.key.embryo_id for embryo in transfer)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        text.say(
            f"{first.facts.get('transfer_date', 'No date')} · {first.key._replace(embryo_id=names)}"
        )
        for babies, words in enumerate(("No birth", "One baby", "Two babies", "Three")):
            record = session.action(
                partial(outcomes.record, workspace, transfer, babies), "Recorded."
            )
            st.button(words, key=f"outcome-{first.id}-{babies}", on_click=record)
