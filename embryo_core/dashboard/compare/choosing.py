"""Choose one of the ranked embryos."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.reports import wording
from embryo_core.scoring.results import Result


def choose_embryo(results: Sequence[Result], key: str) -> Result:
    """By row number, since the results are made anew on each run and the choice must last."""
    by_id = {result.embryo.id: result for result in results}
    names = wording.names_of(results)
    chosen = st.selectbox(
        "Embryo", by_id, format_func=lambda id_: names[by_id[id_]], key=key, width=320
    )
    return by_id[chosen]
