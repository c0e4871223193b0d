"""Datasets whose names may be a patient's, since people type whatever they are working on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from embryo_core.records import ids
from embryo_core.storage import datasets, history, patient_rows, preferences
from embryo_core.storage.preferences import Preference
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

WORD = re.compile(r"[^\W\d_]+|\d+")
SHORTEST_NAME = 3
# A shorter number may be a year, or a count.
SHORTEST_NUMBER = 5
SHORTEST_NUMBER_OF_FIRST = 3
NAMES_THAT_ARE_WORDS = {
    *("jan", "january", "mar", "march", "april", "may", "june", "july", "august"),
    *("spring", "summer", "autumn", "winter", "day", "week", "best", "good", "new", "young"),
}
HOLDS_HER = (
    "SELECT 1 FROM cycles c CROSS JOIN embryos e ON e.cycle = c.id"
    " CROSS JOIN dataset_embryos ON embryo = e.id WHERE patient = ? AND dataset = ? LIMIT 1"
)
PATIENTS_OF = (
    "SELECT DISTINCT patient FROM dataset_embryos CROSS JOIN embryos e ON e.id = embryo"
    " CROSS JOIN cycles c ON c.id = e.cycle WHERE dataset = ? LIMIT 2"
)


def may_name_a_patient(workspace: Workspace, dataset: str) -> bool:
    """Whether it holds only one, or has the id or the name of any."""
    held = workspace.column(PATIENTS_OF, dataset)
    if len(held) == 1 and held[0] is not None:
        return True
    query = (
        "SELECT id, patient_id, name FROM patients"
        " WHERE EXISTS (SELECT 1 FROM json_each(?) WHERE instr(search_key, value))"
    )
    words = _words(dataset)
    return any(
        _has_id(words, patient_id, is_first=held[:1] == [number])
        or _has_whole_name(words, name)
        or (_has_part_of_name(words, name) and workspace.value(HOLDS_HER, number, dataset))
        for number, patient_id, name in workspace.db.execute(query, (as_list(words),))
    )


@contextmanager
def forgetting(workspace: Workspace, patient: int | None, embryos: str) -> Iterator[None]:
    """Around the deleting of a patient and her embryos."""
    known_as = patient_rows.ids_and_names(workspace, patient)
    query = f"SELECT DISTINCT dataset FROM dataset_embryos WHERE embryo {IN_LIST}"
    hers = workspace.column(query, embryos)
    begun_with_her = [name for name in hers if workspace.value(PATIENTS_OF, name) == patient]
    yield
    emptied = [name for name in hers if not workspace.column(PATIENTS_OF, name)]
    # Those whose only import was undone hold nobody, and are known by the history alone.
    for name in _every_name(workspace):
        words, is_empty = _words(name), not workspace.column(PATIENTS_OF, name)
        names_her = any(
            _has_id(words, patient_id, is_first=is_empty or name in begun_with_her)
            or _has_whole_name(words, called)
            or (_has_part_of_name(words, called) and (is_empty or name in hers))
            for patient_id, called in known_as
        )
        if names_her or name in emptied:
            _replace(workspace, name, with_former_names=name in emptied)


def _has_id(words: list[str], patient_id: str, is_first: bool) -> bool:
    """`is_first` if the dataset began with her, which makes a shorter number telling."""
    shortest = SHORTEST_NUMBER_OF_FIRST if is_first else SHORTEST_NUMBER
    if patient_id.isdecimal() and len(patient_id) < shortest:
        return False
    id_words = _words(patient_id)
    return bool(id_words) and f" {' '.join(id_words)} " in f" {' '.join(words)} "


def _has_whole_name(words: list[str], name: str | None) -> bool:
    """Of a long name, two parts will do."""
    parts = _parts_of(name)
    return bool(parts) and len(parts.intersection(words)) >= min(len(parts), 2)


def _has_part_of_name(words: list[str], name: str | None) -> bool:
    return not (_parts_of(name) - NAMES_THAT_ARE_WORDS).isdisjoint(words)


def _parts_of(name: str | None) -> set[str]:
    return {part for part in _words(name or "") if len(part) >= SHORTEST_NAME or not part.isascii()}


def _words(text: str) -> list[str]:
    return WORD.findall(ids.searchable(text))


def _every_name(workspace: Workspace) -> list[str]:
    selects = [f"SELECT dataset FROM {table}" for table in ("acts", "models", "watched_folders")]
    selects += [
        f"SELECT {side} FROM changes WHERE in_table = 'datasets'" for side in ("old", "new")
    ]
    names = workspace.column(" UNION ".join(selects))
    usual = preferences.get(workspace, Preference.UPLOAD, [])[1:]
    return sorted({name for name in [*names, *usual, *datasets.sizes(workspace)] if name})


def _replace(workspace: Workspace, name: str, with_former_names: bool) -> None:
    db, taken = workspace.db, _every_name(workspace)
    number = history.next_number(workspace)
    while (new := f"Dataset {number}") in taken:
        number += 1
    datasets.set_name(workspace, name, new)
    db.execute("UPDATE watched_folders SET dataset = ? WHERE dataset = ?", (new, name))
    for side in ("old", "new"):
        update = f"UPDATE changes SET {side} = ? WHERE in_table = 'datasets' AND {side} = ?"
        db.execute(update, (new, name))
    db.execute(
        "UPDATE studies SET result = json_replace(result, '$.dataset', dataset)"
        " WHERE dataset = ? AND json_valid(result)",
        (new,),
    )
    db.execute(
        "UPDATE jobs SET arguments = json_replace(arguments, '$.dataset', ?2), message = '',"
        " title = replace(title, ?1, ?2) WHERE json_extract(arguments, '$.dataset') = ?1",
        (name, new),
    )
    if preferences.get(workspace, Preference.UPLOAD, [])[1:] == [name]:
        species, _ = preferences.get(workspace, Preference.UPLOAD)
        preferences.put(workspace, Preference.UPLOAD, [species, new])
    if with_former_names:
        query = "SELECT old FROM changes WHERE in_table = 'datasets' AND new = ?"
        for former in workspace.column(query, new):
            if not workspace.column(PATIENTS_OF, former):
                _replace(workspace, former, with_former_names=False)
