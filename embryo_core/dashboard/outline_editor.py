"""A picture with the embryo's outline, which a click moves."""

import streamlit as st

from embryo_core.dashboard import assets, pictures, session
from embryo_core.dashboard.session import Visit
from embryo_core.records.embryo import Embryo
from embryo_core.records.outline import Outline
from embryo_core.records.roles import Right
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.services import editing

SIDE = 480


def show(
    visit: Visit,
    embryo: Embryo,
    analysis: PictureAnalysis,
    caption: str = "Click the embryo's centre to move the crop.",
) -> None:
    picture = analysis.picture
    key = f"outline-{embryo.id}-{picture.moment}-{picture.digest}-{picture.video_frame}"

    def save() -> None:
        moved_to = st.session_state[key].moved["circle"]
        editing.set_outline(*visit, embryo, picture, Outline(*moved_to) if moved_to else None)

    # The inspection's, since a picture that was refused may only need its outline put right.
    circle = analysis.inspection.circle if analysis.inspection else None
    data = {
        "picture": pictures.uri(analysis, SIDE, whole=True),
        "circle": [circle.x, circle.y, circle.radius] if circle else None,
        "editable": visit.user.may(Right.IMPORT),
        "caption": caption,
    }
    assets.component("outline")(key=key, data=data, on_moved_change=session.action(save))
