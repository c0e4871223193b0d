"""Files that match no row, beside rows that match no file: one of those rows may bar them."""

from collections.abc import Sequence

from embryo_core.common.text import some_of
from embryo_core.records import unread
from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Batch
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice, Questions

CHOICES: dict[str, str] = {
    Choice.OTHER: "They are different embryos",
    Choice.HOLD: "Hold them back until their rows are found",
}


def ask(files: Sequence[tuple[str, Facts]], rows: Sequence[str], questions: Questions) -> None:
    """`files` names each such embryo's file, with its facts. It raises if there is no answer."""
    if not (files and rows):
        return
    text = (
        f"No row matches {some_of([name for name, _ in files])}, and no file matches"
        f" {some_of(rows, separator='; ')}. If they belong together, say what the files' names"
        " mean, or which column names the files."
    )
    if questions.ask(Topic.FILES, text, CHOICES) == Choice.HOLD:
        for name, facts in files:
            facts[unread.NO_ROW] = name


def ask_within(batch: Batch) -> None:
    """For a batch that is ranked without the record."""
    files = [
        (embryo.file_names[0], embryo.facts)
        for embryo in batch.embryos
        if embryo.has_files and not embryo.is_listed
    ]
    rows = [str(embryo.key) for embryo in batch.embryos if not embryo.has_files]
    ask(files, rows + batch.unplaced_rows, batch.questions)
