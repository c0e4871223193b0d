"""The tab "Import": take in another lab's model, or eMLife's."""

import streamlit as st

from embryo_core.common.files import File
from embryo_core.dashboard import session, text
from embryo_core.dashboard.session import Visit
from embryo_core.services import model_exchange

EMLIFE = (
    "eMLife (Mapstone et al. 2024) has a model for each moment, pronuclei too. Give the ZIP of"
    " github.com/CMapstone/eMLife above, and here the file"
    " mobilenet_v2_weights_tf_dim_ordering_tf_kernels_1.0_224_no_top.h5 that Keras publishes."
)
IMPORTED = "imported-models"


def show(visit: Visit) -> None:
    uploaded = st.file_uploader("A bundle exported by Embryo Core, or eMLife", type="zip")
    with st.expander("For eMLife only"):
        text.say(EMLIFE, muted=True)
        weights = st.file_uploader("MobileNetV2's weights", type="h5")
    name = st.text_input("Store it under another name (optional)", width=340)
    if uploaded is None:
        return

    def store() -> None:
        archive = File.in_memory(uploaded.name, uploaded.getvalue())
        keras_file = File.in_memory(weights.name, weights.getvalue()) if weights else None
        with st.spinner("Importing"):
            st.session_state[IMPORTED] = model_exchange.import_model(
                *visit, archive, name.strip() or None, keras_file
            )

    st.button("Import", type="primary", on_click=session.action(store))
    if imported := st.session_state.pop(IMPORTED, None):
        names = ", ".join(bundle.name for bundle in imported.bundles)
        text.notices([f"Imported, and not active yet: {names}.", *imported.notes], "info")
