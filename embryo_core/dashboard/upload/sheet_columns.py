"""The sheet's side of an upload: a template to fill in, and how each header was read."""

import streamlit as st

from embryo_core.common.text import some_of
from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.upload.drafts import Draft
from embryo_core.intake.sheets import headers
from embryo_core.intake.sheets.grid import shortened
from embryo_core.intake.sheets.unused import UNUSED
from embryo_core.records.columns import COLUMNS
from embryo_core.records.profile import Lesson, Topic
from embryo_core.records.words import GARDNER_PARTS
from embryo_core.reports.spreadsheets import xlsx_bytes

LABELS = {
    **UNUSED,
    headers.AMH_WITHOUT_UNIT: "AMH, with its unit in each cell",
    headers.SLIDE: "Slide",
    headers.WELL: "Well",
    **{name: column.label for name, column in COLUMNS.items()},
}
# Each only says in another way what a column of the template does.
NOT_IN_TEMPLATE = (
    "amh_pmol_l",
    "pgt_detail",
    "iets_stage",
    "fragments_seen",
    "multinucleation_seen",
    "collapses",
    *GARDNER_PARTS,
)
TEMPLATE = [name for name in COLUMNS if name not in NOT_IN_TEMPLATE]


def template_button() -> None:
    widgets.download(
        "Sheet template", "embryo-sheet.xlsx", lambda: xlsx_bytes([], TEMPLATE), type="tertiary"
    )


def mapping(draft: Draft) -> None:
    """A choice of column for each header. It lies open while the user is teaching it."""
    if not draft.columns:
        return
    unused = list(dict.fromkeys(draft.batch.unused_columns))
    title = "Sheet columns"
    if not draft.refusals:
        title += f" (not used: {some_of(unused)})" if unused else " (all are used)"
    is_being_taught = any(
        each.topic in (Topic.COLUMN, Topic.WORKSHEET)
        for each in (*draft.told, *draft.batch.questions.asked.values())
    )
    with (
        st.expander(text.literal(title), bool(draft.refusals) or is_being_taught),
        st.grid(5, min_column_width=180),
    ):
        for header, column in draft.columns.items():
            with st.container(gap=None):
                _choose_column(draft, header, column.name)
                text.say(shortened(", ".join(column.sample)), muted=True)


def _choose_column(draft: Draft, header: str, name: str) -> None:
    # With the reading in its key, it follows an answer that was given above.
    key = f"column-{draft.key}-{header}-{name}"
    names = list(LABELS)
    st.selectbox(
        text.literal(header),
        names,
        index=names.index(name),
        format_func=LABELS.__getitem__,
        key=key,
        on_change=lambda: draft.tell(Lesson(Topic.COLUMN, header, st.session_state[key])),
    )
