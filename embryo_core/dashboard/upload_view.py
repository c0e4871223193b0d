"""An upload on its way in. Until it is saved, it exists only in its own browser session."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.common.parallel import in_parallel
from embryo_core.common.text import counted
from embryo_core.dashboard import session, text, widgets
from embryo_core.intake import batches, corrections
from embryo_core.intake.batches import Delivery, UnplacedSheetError
from embryo_core.intake.corrections import Line
from embryo_core.intake.media import recordings
from embryo_core.intake.sheets import headers
from embryo_core.records.columns import COLUMNS
from embryo_core.records.embryo import Batch, Key, Picture
from embryo_core.records.words import Species
from embryo_core.reports.spreadsheets import xlsx_bytes
from embryo_core.reports.thumbnails import thumbnail
from embryo_core.scoring.analysis import look_at
from embryo_core.services import imports, undo
from embryo_core.storage.workspace import Workspace, local

PREVIEWS = 200
COLUMN_LABELS = {
    headers.OWN: "Keep under its own name",
    headers.IGNORED: "Leave out",
    headers.AMH_WITHOUT_UNIT: "AMH: choose the unit",
    headers.SLIDE: "Slide",
    headers.WELL: "Well",
} | {name: column.label for name, column in COLUMNS.items()}
TEMPLATE = [name for name in COLUMNS if name not in ("amh_pmol_l", "expansion", "icm", "te")]


@dataclass
class Draft:
    files: tuple[str, ...]
    delivery: Delivery
    columns: dict[str, str]
    """Headers that the user has mapped."""
    batch: Batch = field(default_factory=Batch)
    mapping: dict[str, str] = field(default_factory=dict)
    previews: list[tuple[str | None, str]] = field(default_factory=list)
    edition: int = 0

    @property
    def key(self) -> str:
        return f"{hash(self.files)}-{self.edition}"

    def read(self) -> None:
        sheets, self.mapping, unread = [], {}, []
        for file in self.delivery.sheets:
            try:
                sheets.append(batches.read_sheet(file, self.columns))
                self.mapping |= sheets[-1].mapping
            except UserError as error:
                self.mapping |= error.mapping if isinstance(error, UnplacedSheetError) else {}
                unread.append(str(error))
        self.batch = batches.make_batch(self.delivery, sheets)
        self.batch.problems += unread
        self.previews = _previews(corrections.lines_of(self.batch))
        self.edition += 1


def template_button() -> None:
    widgets.download(
        "Sheet template", "embryo-sheet.xlsx", lambda: xlsx_bytes([], TEMPLATE), type="tertiary"
    )


def draft_of(workspace: Workspace, uploaded: Sequence[UploadedFile]) -> Draft:
    ids, draft = tuple(file.file_id for file in uploaded), st.session_state.get("draft")
    if not (isinstance(draft, Draft) and draft.files == ids):
        with st.spinner("Reading the files"):
            files = [
                File.in_memory(unicodedata.normalize("NFC", own.name), own.getvalue())
                for own in uploaded
            ]
            draft = Draft(ids, batches.sort_files(files), workspace.preference("columns", {}))
            draft.read()
        st.session_state["draft"] = draft
    return draft


def _previews(lines: Sequence[Line]) -> list[tuple[str | None, str]]:
    """Each line's picture with its outline, and what is wrong with it."""

    def picture_of(line: Line) -> Picture:
        embryo, picture = line
        if picture or not (recording := embryo.time_lapse) or not recording.frames:
            return picture or Picture(File.in_memory("", b""))
        early = recording.frames[len(recording.frames) // 8].number
        try:
            return Picture(
                next(
                    recordings.as_file(recording, *own)
                    for own in recordings.read_frames(recording, [early])
                )
            )
        except (UserError, StopIteration):
            return Picture(File.in_memory("", b""))

    looks = look_at([(picture_of(line), ()) for line in lines[:PREVIEWS]])
    images = in_parallel(
        lambda look: thumbnail(look.picture.file, look.circle, 128, whole=True),
        looks,
    )
    notes = [
        (
            look.refusal or " ".join(look.inspection.flags if look.inspection else ())
            if picture
            else f"{len(getattr(embryo.time_lapse, 'frames', ()))} frames"
        )
        for (embryo, picture), look in zip(lines, looks, strict=False)
    ]
    return [
        *zip(map(text.data_uri, images), notes, strict=True),
        *[(None, "")] * (len(lines) - len(looks)),
    ]


def column_mapping(draft: Draft) -> None:
    if not draft.mapping:
        return

    def remap(header: str, key: str) -> None:
        draft.columns[header] = st.session_state[key]
        draft.read()

    known = sum(name in COLUMNS for name in draft.mapping.values())
    unclear = not known or headers.AMH_WITHOUT_UNIT in draft.mapping.values()
    with (
        st.expander(f"Sheet columns: {known} of {len(draft.mapping)} recognised", unclear),
        st.grid(5, min_column_width=180),
    ):
        for number, (header, name) in enumerate(draft.mapping.items()):
            key, options = f"column-{draft.key}-{number}", list(COLUMN_LABELS)
            st.selectbox(
                text.literal(header),
                options,
                options.index(name),
                COLUMN_LABELS.__getitem__,
                key=key,
                on_change=remap,
                args=(header, key),
            )


def edited_batch(draft: Draft, default: Key, species: Species | None) -> Batch:
    lines = corrections.lines_of(draft.batch)
    rows: list[Any] = [
        {"picture": image, **corrections.row_of(line, default), "note": note}
        for line, (image, note) in zip(lines, draft.previews, strict=True)
    ]
    if rows:
        config = st.column_config
        edited = st.data_editor(
            pd.DataFrame(rows).astype({"day": "Int64"}),
            key=f"lines-{draft.key}",
            hide_index=True,
            row_height=72,
            height=min(38 + 72 * len(rows), 480),
            disabled=["picture", "file", "note"],
            placeholder="",
            column_config={
                "picture": config.ImageColumn("Picture", width=90),
                "keep": config.CheckboxColumn("Keep", width=50),
                "file": "File",
                **{
                    name: config.TextColumn(COLUMNS[name].label, max_chars=200)
                    for name in Key._fields
                },
                "moment": config.SelectboxColumn(
                    "Moment", options=[*corrections.MOMENTS, corrections.TIME_LAPSE], required=True
                ),
                "day": config.NumberColumn("Day", min_value=1, max_value=9, step=1, width=50),
                "note": "Note",
            },
        )
        rows = edited.astype(object).where(edited.notna(), None).to_dict("records")
    batch = corrections.corrected(draft.batch, rows, default)
    for embryo in batch.embryos:
        embryo.species = embryo.species or species
    return batch


def review_and_save(workspace: Workspace, draft: Draft, batch: Batch, dataset: str) -> None:
    """Show what saving would do, and offer it only if nothing is left unclear."""
    text.notices(draft.batch.ambiguities, "error")
    checked = not draft.batch.ambiguities or st.checkbox(
        "I have corrected the table, and each file is now under the right embryo"
    )
    try:
        would = imports.store(workspace, batch, dataset, preview=True)
    except UserError as error:
        text.notice(str(error), "error")
        would = imports.Imported()
    text.notices(batch.problems + would.problems, "warning", most=12)
    if would.changes:
        changes = [
            {
                "Embryo": str(c.embryo),
                "What": c.what,
                "Now": "" if c.old is None else str(c.old),
                "Will be": str(c.new),
            }
            for c in would.changes
        ]
        st.dataframe(changes, hide_index=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button(
            "Save and rank", type="primary", disabled=not (checked and would.cohorts)
        )
        text.say(
            f"{counted(would.added, 'new embryo')} in {counted(len(would.cohorts), 'cohort')}, and"
            f" {counted(len(would.changes), 'change')} to stored ones."
        )
    if pressed:
        _save(workspace, draft, batch, dataset)


def _save(workspace: Workspace, draft: Draft, batch: Batch, dataset: str) -> None:
    with widgets.progress() as progress:
        stored = imports.store(workspace, batch, dataset, progress)
    workspace.prefer("columns", draft.columns)
    del st.session_state["draft"]
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    if len(stored.cohorts) > 1:
        st.session_state[session.MESSAGE] = (
            (
                f"Saved {len(stored.cohorts)} cohorts. The rest are under “Other cohorts”, and on"
                " Home."
            ),
            "info",
        )
    session.open_cohort(stored.cohorts[0])


def recent_imports(workspace: Workspace) -> None:
    if not (recent := undo.recent_imports(workspace, 5)):
        return
    st.subheader("Recent uploads")
    for own in recent:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.say(
                f"{local(own['at']):%d %b %Y, %H:%M} · {counted(own['embryos'], 'embryo')} added or"
                f" changed in {own['dataset']}, by {own['user']}"
            )
            with st.popover("Undo", key=f"undo-{own['id']}"):
                st.write("Its new embryos and pictures are deleted, and its changes are put back.")
                st.button(
                    "Undo this upload",
                    key=f"really-{own['id']}",
                    on_click=session.action(
                        partial(undo.undo, workspace, own["id"]), "The upload was undone."
                    ),
                )
