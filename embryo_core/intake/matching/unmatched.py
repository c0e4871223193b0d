"""Files that match no row, beside rows that match no file: one of those rows may bar them."""

from collections.abc import Sequence
from typing import NamedTuple

from embryo_core.common.text import some_of
from embryo_core.records import unread
from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Batch, Key
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice, Questions

CHOICES: dict[str, str] = {
    Choice.OTHER: "They are different embryos",
    Choice.HOLD: "Hold them back until their rows are found",
}


class Pictured(NamedTuple):
    """A new embryo that has a file."""

    file: str
    key: Key
    tables: Sequence[str]
    """Those that have a row for it."""
    facts: Facts


class Unpictured(NamedTuple):
    """An embryo that only rows tell of."""

    key: Key
    tables: Sequence[str]
    is_stored: bool = False


def ask(
    pictured: Sequence[Pictured], rows: Sequence[Unpictured], batch: Batch, questions: Questions
) -> None:
    """It raises if there is a doubt and no answer."""
    in_doubt, places = _with_no_row(pictured, rows, batch)
    for table in batch.barring_columns:
        missing, its_places = _missing_from(table, pictured, rows, batch)
        in_doubt += missing
        places += its_places
    if not in_doubt:
        return
    files = list(dict.fromkeys(each.file for each in in_doubt))
    lacking = "A table of results has no row for" if in_doubt[0].tables else "No row matches"
    text = (
        f"{lacking} {some_of(files)}, and no file matches"
        f" {some_of(list(dict.fromkeys(places)), separator='; ')}. If they belong together, say"
        " what the files' names mean, or which column names the files."
    )
    if questions.ask(Topic.FILES, text, CHOICES) == Choice.HOLD:
        for each in in_doubt:
            each.facts[unread.NO_ROW] = each.file


def ask_within(batch: Batch) -> None:
    """For a batch that is ranked without the record."""
    pictured = [
        Pictured(embryo.file_names[0], embryo.key, embryo.tables, embryo.facts)
        for embryo in batch.embryos
        if embryo.has_files
    ]
    rows = [Unpictured(each.key, each.tables) for each in batch.embryos if not each.has_files]
    ask(pictured, rows, batch, batch.questions)


def _with_no_row(
    pictured: Sequence[Pictured], rows: Sequence[Unpictured], batch: Batch
) -> tuple[list[Pictured], list[str]]:
    """With the rows that may be theirs. A stored embryo of another patient's is not."""
    unlisted = [each for each in pictured if not each.tables]
    patients = {each.key.folded.patient_id for each in unlisted}
    possible = [
        str(row.key)
        for row in rows
        if not row.is_stored or not patients.isdisjoint(("", row.key.folded.patient_id))
    ]
    places = [*possible, *batch.unplaced_rows]
    return (unlisted, places) if unlisted and places else ([], [])


def _missing_from(
    table: str, pictured: Sequence[Pictured], rows: Sequence[Unpictured], batch: Batch
) -> tuple[list[Pictured], list[str]]:
    """A file may have its row among the grades, and none among results that use other ids."""

    def lacks_its_columns(each: Pictured) -> bool:
        given = set().union(*(batch.barring_columns.get(name, ()) for name in each.tables))
        return bool(each.tables) and not given.issuperset(batch.barring_columns[table])

    missing = list(filter(lacks_its_columns, pictured))
    if not missing:
        return [], []
    places = [str(row.key) for row in rows if set(row.tables) == {table} and not row.is_stored]
    places += [place for place, its_table in batch.unplaced_rows.items() if its_table == table]
    return (missing, places) if places else ([], [])
