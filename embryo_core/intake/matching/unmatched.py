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
    tables: Sequence[str]
    """Those that have a row for it."""
    facts: Facts


class Unpictured(NamedTuple):
    """An embryo that only rows tell of."""

    key: Key
    tables: Sequence[str]


def ask(
    pictured: Sequence[Pictured], rows: Sequence[Unpictured], batch: Batch, questions: Questions
) -> None:
    """It raises if there is a doubt and no answer.

    A file may have its row among the grades, and none in a table of results that uses other ids.
    """
    lone_rows = [row for row in rows if batch.barring_tables.issuperset(row.tables)]
    wanting = {table for row in lone_rows for table in row.tables}
    in_doubt = [each for each in pictured if not each.tables]
    places = [*(str(row.key) for row in rows), *batch.unplaced_rows]
    if not (in_doubt and places):
        in_doubt, places = [], [str(row.key) for row in lone_rows]
    in_doubt += [each for each in pictured if each.tables and not wanting.issubset(each.tables)]
    if not in_doubt:
        return
    where = f" of {some_of(sorted(wanting))}" if in_doubt[0].tables else ""
    text = (
        f"No row{where} matches {some_of([each.file for each in in_doubt])}, and no file matches"
        f" {some_of(places, separator='; ')}. If they belong together, say what the files' names"
        " mean, or which column names the files."
    )
    if questions.ask(Topic.FILES, text, CHOICES) == Choice.HOLD:
        for each in in_doubt:
            each.facts[unread.NO_ROW] = each.file


def ask_within(batch: Batch) -> None:
    """For a batch that is ranked without the record."""
    pictured = [
        Pictured(embryo.file_names[0], embryo.tables, embryo.facts)
        for embryo in batch.embryos
        if embryo.has_files
    ]
    rows = [Unpictured(each.key, each.tables) for each in batch.embryos if not each.has_files]
    ask(pictured, rows, batch, batch.questions)
