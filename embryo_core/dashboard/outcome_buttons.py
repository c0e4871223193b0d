"""One click for each thing that can next be learned of a transfer."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from embryo_core.dashboard import session
from embryo_core.dashboard.session import Visit
from embryo_core.records.columns import YES, Facts
from embryo_core.records.embryo import Embryo
from embryo_core.records.transfer import ContradictionError, Outcome, Transfer
from embryo_core.services import outcomes


class News(NamedTuple):
    label: str
    facts: Facts


TEST = (
    News("Test positive", {"pregnancy_test": "positive"}),
    News("Test negative", {"pregnancy_test": "negative"}),
)
SCAN = (
    News("One heartbeat", {"heartbeats": 1}),
    News("Two heartbeats", {"heartbeats": 2}),
    News("Three heartbeats", {"heartbeats": 3}),
    News("No heartbeat", {"heartbeats": 0}),
)
ENDS = (
    News("One baby", {"babies_born": 1}),
    News("Two babies", {"babies_born": 2}),
    News("Three babies", {"babies_born": 3}),
    News("No birth", {"babies_born": 0}),
    News("Pregnancy lost", {"pregnancy_loss": YES}),
    News("Lost to follow-up", {"lost_to_follow_up": YES}),
)


def show(visit: Visit, transfer: Transfer, embryos: list[Embryo]) -> None:
    """The stages so far and the next, and beneath them the end, for a lab that learns only that.

    A button that has been used keeps its place, so that a double click records nothing more.
    """
    place = f"outcome-{transfer.id}"
    outcome = transfer.outcome
    is_pregnant = outcome.pregnancy_test or outcome.heartbeats
    for offered in ((TEST[0], *SCAN) if is_pregnant else TEST, ENDS):
        with st.container(horizontal=True, gap="xsmall"):
            for label, facts in offered:
                work = partial(outcomes.record, *visit, embryos, facts)
                done = f"Recorded for {embryos[0].key.cohort}: {label.lower()}."
                st.button(
                    label,
                    key=f"{place}-{label}",
                    disabled=not _is_news(facts, outcome),
                    on_click=session.action(work, done, beside=place),
                )
    session.show_mistake(place)


def _is_news(facts: Facts, outcome: Outcome) -> bool:
    try:
        return outcome.followed_by(Outcome.of(facts)) != outcome
    except ContradictionError:
        return False
