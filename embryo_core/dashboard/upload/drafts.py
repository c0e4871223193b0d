"""Take in the dropped files, and keep what was understood of them from one run to the next."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.upload.previews import Preview, previews_of
from embryo_core.intake import batches, corrections
from embryo_core.intake.batches import Delivery, UnplacedSheetError
from embryo_core.records.embryo import Batch
from embryo_core.services import batch_files
from embryo_core.services.batches import remembered_columns

DRAFT = "draft"
UPLOADS_SAVED = "uploads"


@dataclass
class Draft:
    """An upload that has been read, and not yet saved."""

    file_ids: tuple[str, ...]
    delivery: Delivery
    chosen_columns: dict[str, str]
    """The headers that a user has mapped, and the column that each is to be read as."""
    mapping: dict[str, str] = field(default_factory=dict)
    """Every header of its sheets, and the column that each was read as."""
    batch: Batch = field(default_factory=Batch)
    previews: list[Preview] = field(default_factory=list)
    """One for each of the batch's lines."""
    answers: dict[str, str] = field(default_factory=dict)
    readings: int = 0

    @property
    def key(self) -> str:
        """For its widgets, which start afresh with other files or another reading."""
        return f"{hash(self.file_ids)}-{self.readings}"

    def read(self) -> None:
        """Make the batch anew. A sheet that cannot be read becomes one of its problems."""
        self.mapping = {}
        sheets = []
        unread = []
        for file in self.delivery.sheets:
            try:
                sheet = batches.read_sheet(file, self.chosen_columns)
            except UserError as error:
                unread.append(str(error))
                if isinstance(error, UnplacedSheetError):
                    self.mapping |= error.mapping
            else:
                sheets.append(sheet)
                self.mapping |= sheet.mapping
        batch = batches.make_batch(self.delivery, sheets)
        # Once here, and not again at each click.
        batch.problems += [*unread, *batch_files.check_files(batch)]
        self.batch = batch_files.without_broken_files(batch)
        self.previews = previews_of(corrections.lines_of(self.batch))
        self.readings += 1


def from_uploader(visit: Visit, whole_folder: bool) -> Draft | None:
    """Draw the place to drop files. Returns the draft of those that lie in it, if any do."""
    uploaded = st.file_uploader(
        "Files",
        accept_multiple_files="directory" if whole_folder else True,
        key=f"files-{st.session_state.get(UPLOADS_SAVED, 0)}-{whole_folder}",
        label_visibility="collapsed",
    )
    if not uploaded:
        st.session_state.pop(DRAFT, None)
        return None
    draft: Draft | None = st.session_state.get(DRAFT)
    if draft is None or draft.file_ids != _ids(uploaded):
        with st.spinner("Reading the files"):
            draft = _read(visit, uploaded)
        st.session_state[DRAFT] = draft
    return draft


def start_afresh() -> None:
    """Drop the draft, and empty the uploader by giving it a new key."""
    del st.session_state[DRAFT]
    st.session_state[UPLOADS_SAVED] = st.session_state.get(UPLOADS_SAVED, 0) + 1


def _ids(uploaded: Sequence[UploadedFile]) -> tuple[str, ...]:
    return tuple(file.file_id for file in uploaded)


def _read(visit: Visit, uploaded: Sequence[UploadedFile]) -> Draft:
    files = [
        File.in_memory(unicodedata.normalize("NFC", file.name), file.getvalue())
        for file in uploaded
    ]
    draft = Draft(_ids(uploaded), batches.sort_files(files), remembered_columns(visit.workspace))
    draft.read()
    return draft
