"""The tab "Import": take in another lab's model."""

import streamlit as st

from embryo_core.common.files import File
from embryo_core.dashboard import session
from embryo_core.dashboard.session import Visit
from embryo_core.services import model_exchange


def show(visit: Visit) -> None:
    uploaded = st.file_uploader("A bundle exported by Embryo Core", type="zip")
    name = st.text_input("Store it under another name (optional)", width=340)
    if uploaded is None:
        return

    def store() -> None:
        archive = File.in_memory(uploaded.name, uploaded.getvalue())
        model_exchange.import_model(*visit, archive, name.strip() or None)

    st.button(
        "Import", type="primary", on_click=session.action(store, "Imported. It is not active.")
    )
