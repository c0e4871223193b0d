"""Notes for Home on the files, rows and cells that a watched folder's imports left out."""

from collections.abc import Iterable, Mapping, Sequence

from embryo_core.common.text import first_few
from embryo_core.intake.media.side_tables import is_side_table
from embryo_core.records.embryo import Embryo, Key
from embryo_core.services.watching.listing import FolderFile
from embryo_core.services.watching.survey import Lot
from embryo_core.storage import waiting, watched_files
from embryo_core.storage.waiting import Note
from embryo_core.storage.watched_files import Marked, mark_of
from embryo_core.storage.watched_folders import WatchedFolder
from embryo_core.storage.workspace import Workspace

MOST_OF_ONE_LOT = 50


def replace(
    workspace: Workspace, folder: WatchedFolder, lot: Lot, texts: Mapping[str, FolderFile | None]
) -> list[str]:
    """Each text comes with the file that it is about, if it names one. Returns those that are new.

    A file that has been taken again is rid of its earlier notes.
    """
    before = {note.text for note in waiting.notes(workspace)} if texts else set()
    is_taken_anew = any(file.name == lot.group.file for file in lot.files)
    # A table that was not news when it failed to fit its recording is noted under the lot.
    is_taken_anew |= any(is_side_table(file.file) for file in lot.files)
    taken = [file.mark for file in lot.files]
    waiting.remove_notes_about(workspace, [*taken, lot.mark] if is_taken_anew else taken)
    subjects = {text: file.mark if file else lot.mark for text, file in texts.items()}
    unseen = _unseen(workspace, subjects)
    listed = first_few(list(unseen), MOST_OF_ONE_LOT)
    add(workspace, folder, {text: unseen.get(text, lot.mark) for text in listed})
    return [text for text in listed if text not in before]


def follow_pictures(
    workspace: Workspace,
    folder: WatchedFolder,
    unpictured: Sequence[Embryo],
    pictured: Iterable[Key],
) -> None:
    """A row's note stays until its picture has come."""
    waiting.remove_notes_about(workspace, (mark_of(*key.folded) for key in pictured))
    subjects = {
        f"{each.wanted[0]} has not come, so {each.key} has no picture.": mark_of(*each.key.folded)
        for each in unpictured[:MOST_OF_ONE_LOT]
    }
    add(workspace, folder, subjects)


def add(workspace: Workspace, folder: WatchedFolder, subjects: Mapping[str, str]) -> None:
    """Each text comes with the mark of the file or group that it is about."""
    for text, about in _unseen(workspace, subjects).items():
        waiting.add_note(workspace, folder.id, Note(mark_of(about, text), about, text))


def _unseen(workspace: Workspace, subjects: Mapping[str, str]) -> dict[str, str]:
    seen = watched_files.marks(workspace, Marked.NOTED) if subjects else set()
    return {text: about for text, about in subjects.items() if mark_of(about, text) not in seen}
