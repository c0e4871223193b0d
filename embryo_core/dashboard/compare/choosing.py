"""Choose what is on show: the cohort or all her frozen embryos, and one embryo of those."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.dashboard.session import Visit
from embryo_core.records.cohort import Cohort
from embryo_core.reports import wording
from embryo_core.scoring.results import Result
from embryo_core.services import cohorts, comparing
from embryo_core.services.comparing import View

FROZEN = "frozen"


def choose_view(visit: Visit, cohort: Cohort) -> View:
    """The choice is in the address too, so that a reload keeps it."""
    across_cycles = False
    if len(cohorts.of_patient(*visit, cohort)) > 1:
        across_cycles = st.toggle(
            "Frozen embryos of all cycles", FROZEN in st.query_params, key=f"frozen-{cohort.id}"
        )
    if across_cycles:
        st.query_params[FROZEN] = "1"
    elif FROZEN in st.query_params:
        del st.query_params[FROZEN]
    return comparing.view_of(*visit, cohort.id, across_cycles)


def choose_embryo(view: View, results: Sequence[Result]) -> Result:
    """One choice for all the tabs. It is by row number, so it outlasts a change of the order."""
    by_id = {result.embryo.id: result for result in results}
    names = wording.names_of(results)
    chosen = st.selectbox(
        "Embryo",
        by_id,
        format_func=lambda id_: names[by_id[id_]],
        key=f"embryo-of-{view.key}",
        width=320,
        persist_state="page",
    )
    return by_id[chosen]
