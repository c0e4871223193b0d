"""A file that was only saved again, or moved into a folder such as `done`, is no news."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from embryo_core.intake.matching import names
from embryo_core.services.watching.grouping import FileKind
from embryo_core.services.watching.listing import FolderFile
from embryo_core.services.watching.survey import Survey
from embryo_core.storage import watched_files
from embryo_core.storage.watched_files import Entry, FileState, mark_of


def recognise(survey: Survey, news: Collection[FolderFile]) -> None:
    """Enter each as it was under its earlier path, which may be in another watched folder."""
    if not news:
        return
    by_path: dict[str, dict[str, Entry]] = defaultdict(dict)
    for mark, entry in survey.entries.items():
        if entry.state == FileState.TAKEN:
            by_path[entry.inner_path][mark] = entry
    present = {file.mark for file in survey.files}
    earlier = {
        file: (mark, entry)
        for file in news
        for path in _earlier_paths(file)
        for mark, entry in by_path.get(path, {}).items()
        if entry.content and entry.content == survey.content_of(file)
        # Two patients' tables may well be alike.
        if mark == file.mark or mark not in present or not _is_table(survey, file)
    }
    if not earlier:
        return
    workspace = survey.workspace
    with watched_files.lock(workspace), workspace.writing():
        sources = {(old.source, survey.mark_of_source(file)) for file, (_, old) in earlier.items()}
        for old_source, source in sources:
            watched_files.hand_on_source(workspace, old_source, source)
        for file, (mark, _) in earlier.items():
            if survey.place(file).kind is FileKind.SHEET:
                cells = watched_files.cells_of(workspace, mark)
                watched_files.set_cells(workspace, file.mark, cells)
        watched_files.forget(workspace, {mark for mark, _ in earlier.values()} - present)
        survey.enter(earlier, FileState.TAKEN)
    survey.catch_up([])


def _earlier_paths(file: FolderFile) -> Iterator[str]:
    """Its own, and those without its outer folders. A patient's folder does say something new."""
    path = file.inner_path
    for depth, name in enumerate(path):
        yield mark_of(*path[depth:])
        if names.PATIENT.fullmatch(name):
            return


def _is_table(survey: Survey, file: FolderFile) -> bool:
    return survey.place(file).kind in (FileKind.SHEET, FileKind.SIDE_TABLE)
