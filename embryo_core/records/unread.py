"""Cells that could not be read. Their text is kept among the embryo's facts, under these names."""

from collections.abc import Iterable

from embryo_core.records.columns import COLUMNS, GENETICS, Facts, label
from embryo_core.records.words import GARDNER_PARTS

BARRING = (*GENETICS, "pronuclei", "fate")
"""The columns whose cells may take an embryo out of the choice."""
NO_ROW = "Row not found"
"""Kept for a file that matched no row, while rows matched no file."""

UNREAD = {name: f"{label(name)} not understood" for name in COLUMNS} | {
    "pgt": "PGT not understood",
    "pgt_m": "PGT-M not understood",
}
"""For each column, the name under which its unread text is kept."""
HOLDS = (*(UNREAD[name] for name in BARRING), NO_ROW)
"""An embryo with any of these is not offered."""
KEPT_NAMES = frozenset((*UNREAD.values(), NO_ROW))
# The columns that give their facts under other names.
READ_FROM = {**dict.fromkeys(GARDNER_PARTS, "gardner"), "amh_ng_ml": "amh_pmol_l"}


def joined(texts: Iterable[object]) -> str:
    """Several texts to be kept under one name, each once."""
    return " | ".join(dict.fromkeys(part for text in texts for part in str(text).split(" | ")))


def keep(facts: Facts, name: str, text: str) -> None:
    """Add the text under one of KEPT_NAMES, beside any other that is there."""
    facts[name] = joined([facts[name], text]) if name in facts else text


def settled_by(names: Iterable[str]) -> set[str]:
    """The kept texts that readable values of these columns replace."""
    columns = {column for name in names for column in (name, READ_FROM.get(name, name))}
    return {UNREAD[column] for column in columns if column in UNREAD}


def holds(facts: Facts) -> Facts:
    """What keeps the embryo out of the choice until a person has settled it."""
    return {name: facts[name] for name in HOLDS if name in facts}
