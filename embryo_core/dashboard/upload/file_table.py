"""The table of what each file was taken for, which the user may correct."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from embryo_core.common import limits
from embryo_core.dashboard.upload.drafts import Draft
from embryo_core.dashboard.upload.previews import Preview
from embryo_core.intake import corrections
from embryo_core.intake.corrections import CorrectionRow
from embryo_core.records.columns import COLUMNS
from embryo_core.records.embryo import Batch, Key
from embryo_core.records.words import Moment, Species

TIME_LAPSE = "Time-lapse"
# The table's editor gives back labels.
MOMENTS_BY_LABEL = {moment.label: moment for moment in Moment}
DAY = COLUMNS["day"]
# In pixels.
HEADER_HEIGHT = 38
ROW_HEIGHT = 72
TALLEST_TABLE = 480


def corrected_batch(draft: Draft, default: Key, species: Species | None) -> Batch:
    """Draw the table, and return the batch as it has it.

    `default` and `species` are for the embryos whose files and sheet name none.
    """
    rows = [corrections.row_of(line, default) for line in corrections.lines_of(draft.batch)]
    if rows:
        rows = _edited(rows, draft)
    batch = corrections.corrected(draft.batch, rows, default)
    for embryo in batch.embryos:
        embryo.species = embryo.species or species
    return batch


def _edited(rows: list[CorrectionRow], draft: Draft) -> list[CorrectionRow]:
    cells = [_cells(row, preview) for row, preview in zip(rows, draft.previews, strict=True)]
    table = st.data_editor(
        pd.DataFrame(cells).astype({"day": "Int64"}),
        key=f"lines-{draft.key}",
        hide_index=True,
        row_height=ROW_HEIGHT,
        height=min(HEADER_HEIGHT + ROW_HEIGHT * len(rows), TALLEST_TABLE),
        disabled=["picture", "file", "note"],
        placeholder="",
        column_config=_columns(),
    )
    with_none_for_blanks = table.astype(object).where(table.notna(), None)
    return [_row(edited) for edited in with_none_for_blanks.to_dict("records")]


def _columns() -> dict[str, Any]:
    config = st.column_config
    ids = {
        name: config.TextColumn(COLUMNS[name].label, max_chars=limits.ID_LENGTH)
        for name in Key._fields
    }
    return {
        "picture": config.ImageColumn("Picture", width=90),
        "keep": config.CheckboxColumn("Keep", width=50),
        "file": "File",
        **ids,
        "moment": config.SelectboxColumn(
            "Moment", options=[*MOMENTS_BY_LABEL, TIME_LAPSE], required=True
        ),
        "day": config.NumberColumn("Day", min_value=DAY.low, max_value=DAY.high, step=1, width=50),
        "note": "Note",
    }


def _cells(row: CorrectionRow, preview: Preview) -> dict[str, Any]:
    return {
        "picture": preview.uri,
        "keep": row.keep,
        "file": row.file,
        **row.key._asdict(),
        "moment": row.moment.label if row.moment else TIME_LAPSE,
        "day": row.day,
        "note": preview.note,
    }


def _row(cells: Mapping[Hashable, Any]) -> CorrectionRow:
    return CorrectionRow(
        keep=bool(cells["keep"]),
        file=cells["file"],
        key=Key(*(str(cells[name] or "") for name in Key._fields)),
        moment=MOMENTS_BY_LABEL.get(cells["moment"]),
        day=int(cells["day"]) if cells["day"] else None,
    )
