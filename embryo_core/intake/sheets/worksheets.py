"""Whether a table can be placed, and what becomes of a worksheet that is hidden or cannot be."""

import re

from embryo_core.intake.sheets import headers
from embryo_core.intake.sheets.tables import Table
from embryo_core.records.columns import GENETICS
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice, Question, Questions
from embryo_core.records.transfer import TRANSFER_COLUMNS
from embryo_core.records.words import GARDNER_PARTS

READ = "read"
OF_ONE_EMBRYO = (*GENETICS, "pronuclei", "gardner", *GARDNER_PARTS, "day3_grade", "iets")
NUMBERING = re.compile(r"embryo|sample|specimen|tube|oocyte|egg|#", re.IGNORECASE)
NAMING_AN_EMBRYO = frozenset(("embryo_id", "image", headers.WELL))


def is_placed(table: Table, names: list[str]) -> bool:
    """Whether it says whom each row is about. Rows about embryos must not pass for a cycle's."""
    if not NAMING_AN_EMBRYO.isdisjoint(names):
        return True
    return not (headers.NAMING_COLUMNS.isdisjoint(names) or _is_about_embryos(table, names))


def ask_about_hidden(table: Table, questions: Questions) -> bool:
    """Returns whether it is to be read."""
    text = f"{table.name} is hidden, and may bar an embryo."
    choices = {READ: "Read it", Choice.SKIP: "Leave it out"}
    return (
        questions.ask_once(Question(Topic.WORKSHEET, text, choices, None, _subject(table))) == READ
    )


def ask_about_unplaced(table: Table, questions: Questions) -> None:
    """It may only list the words for another worksheet's drop-down lists."""
    text = (
        f"{table.name} may bar an embryo, but has no column that names one. Its headers:"
        f" {table.headers_listed}. If one does, say which."
    )
    choices: dict[str, str] = {Choice.SKIP: "It is about no embryo: leave it out"}
    questions.ask_once(Question(Topic.WORKSHEET, text, choices, None, _subject(table)))


def _subject(table: Table) -> str:
    """Tomorrow's "Sheet2" may be another table."""
    return f"{table.title}: {', '.join(table.header)}"


def _is_about_embryos(table: Table, names: list[str]) -> bool:
    """A cycle has several rows, which have grades or results, or are numbered like embryos."""
    ids = [index for index, name in enumerate(names) if name in headers.NAMING_COLUMNS]
    owners = {tuple(str(cells[index : index + 1]) for index in ids) for _, cells in table.rows}
    filled = {
        table.header[index]: name
        for index, name in enumerate(names)
        if table.first_values(index, 1)
    }
    # A cycle may also have a row for each of its transfers.
    if len(owners) == len(table.rows) or not set(TRANSFER_COLUMNS).isdisjoint(filled.values()):
        return False
    return any(
        name in OF_ONE_EMBRYO or (name == headers.OWN and NUMBERING.search(header))
        for header, name in filled.items()
    )
