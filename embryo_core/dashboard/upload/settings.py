"""The species and the dataset of uploads, which a lab sets once."""

import streamlit as st

from embryo_core.common import limits
from embryo_core.common.text import capitalised
from embryo_core.dashboard import session
from embryo_core.dashboard.session import Visit
from embryo_core.records.words import Species
from embryo_core.services import profiles
from embryo_core.services.profiles import UploadSettings

PLACE = "upload-settings"


def show(visit: Visit) -> UploadSettings:
    settings = profiles.upload_settings(visit.workspace)
    # Another tab may have changed them.
    key = f"settings-{hash(settings)}"

    def save() -> None:
        chosen = (st.session_state[f"{key}-{name}"] for name in UploadSettings._fields)
        profiles.set_upload_settings(*visit, UploadSettings(*chosen))

    with (
        st.popover("Settings", icon=":material/tune:", type="tertiary"),
        st.form(key, border=False),
    ):
        st.selectbox(
            "Species",
            Species,
            index=list(Species).index(settings.species),
            format_func=capitalised,
            key=f"{key}-species",
        )
        st.text_input(
            "Dataset",
            settings.dataset,
            max_chars=limits.ID_LENGTH,
            help="The named set that uploads join, for training.",
            key=f"{key}-dataset",
        )
        keep = session.action(save, "Kept for all uploads.", beside=PLACE)
        st.form_submit_button("Keep for all uploads", on_click=keep)
        session.show_mistake(PLACE)
    return settings
