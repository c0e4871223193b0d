"""Keep an erased patient's files from being imported again, without keeping her name or ids."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from embryo_core.common.text import fold
from embryo_core.records import ids
from embryo_core.records.embryo import Key
from embryo_core.storage import originals, patient_rows, removals, watched_files, watched_folders
from embryo_core.storage.removals import Removal, Removed
from embryo_core.storage.watched_files import Marked, mark_of
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

LETTER_OR_DIGIT = r"[^\W_]"
WELL_OF_DISH = re.compile(r"([^/]+)_WELL\d+$")


def patient_mark(patient_id: str) -> str:
    return mark_of("patient", fold(patient_id))


def cohort_mark(key: Key) -> str:
    return mark_of("cohort", fold(key.patient_id), key.folded.cycle_id)


def erased_marks(workspace: Workspace) -> set[str]:
    """Without those of patients whom somebody has since put on record again."""
    marks = removals.marks(workspace, Removed.WATCHED_ID)
    on_record = workspace.column("SELECT patient_id FROM patients") if marks else []
    return marks.difference(map(patient_mark, on_record))


@contextmanager
def forgetting(
    workspace: Workspace, patient: int | None, embryos: str, cycles: list[int]
) -> Iterator[None]:
    """Around the deleting of these embryos. `cycles` are all that they have been in.

    Ids that they once had by mistake may be somebody else's, and so are not passed over.
    """
    if not watched_folders.listed(workspace):
        yield
        return
    patients_before, cohorts_before = _patients(workspace), _cohorts(workspace, cycles)
    hers = [patient_id for patient_id, _ in patient_rows.ids_and_names(workspace, patient)]
    dishes_before, contents_before = _dishes(workspace), originals.digests_in_use(workspace)
    files = workspace.column(
        f"SELECT name FROM pictures WHERE embryo {IN_LIST}"
        f" UNION SELECT name FROM time_lapses WHERE embryo {IN_LIST}",
        embryos,
        embryos,
    )
    yield
    patients = patients_before - _patients(workspace)
    cohorts = {key for key in cohorts_before - _cohorts(workspace, cycles) if key.cycle_id}
    marks = [
        *map(patient_mark, hers),
        *(cohort_mark(key) for key in cohorts if key.patient_id in hers),
        *(cohort_mark(Key("", dish)) for dish in dishes_before - _dishes(workspace)),
    ]
    removals.add(workspace, [Removal(Removed.WATCHED_ID, mark) for mark in marks])
    contents = contents_before - originals.digests_in_use(workspace)
    watched_files.add_marks(workspace, Marked.ERASED_CONTENT, contents)
    workspace.db.execute(f"DELETE FROM watched_cells WHERE patient {IN_LIST}", (as_list(marks),))
    words = [word for patient in patients for word in patient if word]
    words += [key.cycle_id for key in cohorts if not ids.is_common(key.folded.cycle_id)]
    # A path may have a 1 or a 12 in it for any reason.
    telling = [word for word in words if not (word.isdecimal() and ids.is_common(word))]
    _forget_folders(workspace, _finder_of(telling))
    _forget_texts(workspace, _finder_of([*words, *files, *_own_folders(workspace, files)]))


def _patients(workspace: Workspace) -> set[tuple[str, str | None, str | None]]:
    return set(map(tuple, workspace.db.execute("SELECT patient_id, name, born FROM patients")))


def _cohorts(workspace: Workspace, cycles: list[int]) -> set[Key]:
    query = (
        "SELECT coalesce(patient_id, ''), cycle_id FROM cycles c"
        f" LEFT JOIN patients p ON p.id = c.patient WHERE c.id {IN_LIST}"
    )
    return {Key(*row) for row in workspace.db.execute(query, (as_list(cycles),))}


def _dishes(workspace: Workspace) -> set[str]:
    """Those that an incubator has numbered, so that their names are not used again."""
    wells = map(WELL_OF_DISH.search, workspace.column("SELECT name FROM time_lapses"))
    return {well[1] for well in wells if well and ids.is_serial(well[1])}


def _own_folders(workspace: Workspace, files: list[str]) -> list[str]:
    """Those around her files that hold nobody else's. One may be named after her."""
    query = (
        "SELECT 1 FROM pictures WHERE instr(name, ?1)"
        " UNION ALL SELECT 1 FROM time_lapses WHERE instr(name, ?1) LIMIT 1"
    )
    folders = {folder for name in files for folder in name.split("/")[1:-1]}
    return [folder for folder in folders if not workspace.value(query, f"/{folder}/")]


def _finder_of(words: list[str]) -> Callable[[str], bool]:
    """Tells whether a text has any of the words, whole."""
    any_word = "|".join(map(re.escape, words))
    pattern = re.compile(rf"(?<!{LETTER_OR_DIGIT})(?:{any_word})(?!{LETTER_OR_DIGIT})", re.I)
    return lambda text: bool(words and pattern.search(text))


def _forget_folders(workspace: Workspace, names_her: Callable[[str], bool]) -> None:
    for folder in watched_folders.listed(workspace):
        if names_her(str(folder.path)):
            workspace.db.execute("DELETE FROM watched_folders WHERE id = ?", (folder.id,))


def _forget_texts(workspace: Workspace, names_her: Callable[[str], bool]) -> None:
    """A group that is about others too is described anew at the next look."""
    db = workspace.db
    for mark, text in db.execute("SELECT mark, text FROM waiting_notes").fetchall():
        if names_her(text):
            db.execute("DELETE FROM waiting_notes WHERE mark = ?", (mark,))
    for mark, shown in db.execute("SELECT mark, shown FROM waiting_groups").fetchall():
        if shown and names_her(shown.replace("\\n", " ")):
            update = "UPDATE waiting_groups SET shown = NULL, tried_with = '' WHERE mark = ?"
            db.execute(update, (mark,))
