import streamlit as st

from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.outcomes import choosing, rows

ROWS_A_PAGE = 20

visit = session.visit()
with st.container(horizontal=True, vertical_alignment="bottom"):
    text.title("Outcomes", "Many at once can come in a sheet, on Upload.")
    wanted = widgets.search_box("Name, patient or cycle", width=300)

listing = choosing.choose_transfers(visit, wanted)
above_pages = st.container()
start = widgets.page_start(len(listing.numbers), ROWS_A_PAGE, key=f"page-{listing.key}")
with above_pages:
    rows.show(visit, listing.numbers[start : start + ROWS_A_PAGE])
