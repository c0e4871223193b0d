"""The sheet's side of an upload: a template to fill in, and how each header was read."""

import streamlit as st

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.upload.drafts import Draft
from embryo_core.intake.sheets import headers
from embryo_core.records.columns import COLUMNS
from embryo_core.records.words import GARDNER_PARTS
from embryo_core.reports.spreadsheets import xlsx_bytes

LABELS = {
    headers.OWN: "Keep under its own name",
    headers.IGNORED: "Leave out",
    headers.AMH_WITHOUT_UNIT: "AMH: choose the unit",
    headers.SLIDE: "Slide",
    headers.WELL: "Well",
    **{name: column.label for name, column in COLUMNS.items()},
}
# Each only says in another way what a column of the template does.
NOT_IN_TEMPLATE = ("amh_pmol_l", *GARDNER_PARTS)
TEMPLATE = [name for name in COLUMNS if name not in NOT_IN_TEMPLATE]


def template_button() -> None:
    widgets.download(
        "Sheet template", "embryo-sheet.xlsx", lambda: xlsx_bytes([], TEMPLATE), type="tertiary"
    )


def mapping(draft: Draft) -> None:
    """A choice of column for each header. It lies open if the user has something to answer."""
    if not draft.mapping:
        return
    read_as = draft.mapping.values()
    recognised = sum(name in COLUMNS for name in read_as)
    is_unclear = recognised == 0 or headers.AMH_WITHOUT_UNIT in read_as
    with (
        st.expander(f"Sheet columns: {recognised} of {len(read_as)} recognised", is_unclear),
        st.grid(5, min_column_width=180),
    ):
        for number, header in enumerate(draft.mapping):
            _choose_column(draft, header, key=f"column-{draft.key}-{number}")


def _choose_column(draft: Draft, header: str, key: str) -> None:
    def read_again() -> None:
        draft.chosen_columns[header] = st.session_state[key]
        draft.read()

    names = list(LABELS)
    st.selectbox(
        text.literal(header),
        names,
        index=names.index(draft.mapping[header]),
        format_func=LABELS.__getitem__,
        key=key,
        on_change=read_again,
    )
