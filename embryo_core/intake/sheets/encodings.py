"""A text file that is not Unicode does not say which alphabet its bytes are in."""

import re
from contextlib import suppress

from embryo_core.intake.sheets import headers
from embryo_core.intake.sheets.tables import Table
from embryo_core.records.columns import COLUMNS
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Question

CODE_PAGES = {
    "cp1252": "Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1254": "Turkish",
    "cp1253": "Greek",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "gb18030": "Chinese",
    "cp949": "Korean",
    "mac_roman": "Old Macintosh",
}
OTHER_ALPHABET = re.compile(rb"[\x80-\xff]{4}")
WORDED_KINDS = ("id", "text", "choice")


def question(table: Table, names: list[str]) -> Question | None:
    """None unless the reading matters: to an id, a name or a word, or to finding those at all."""
    sample = _sample(table, names, table.code_page) if table.code_page else None
    if sample is None or table.code_page is None:
        return None
    written = sample.encode(table.code_page, "ignore")
    choices = {}
    for code_page, script in CODE_PAGES.items():
        with suppress(UnicodeDecodeError):
            if (reading := written.decode(code_page)).isprintable():
                choices[code_page] = f"{reading} ({script})"
    text = f"{table.name} is not saved as Unicode. Which of these is written in it?"
    # A lab that has answered for Côté may be sent Иванова.
    subject = "another alphabet" if OTHER_ALPHABET.search(written) else "accents"
    return Question(Topic.ENCODING, text, choices, subject=subject)


def _sample(table: Table, names: list[str], code_page: str) -> str | None:
    worded = [
        index
        for index, name in enumerate(names)
        if name in (headers.SLIDE, headers.WELL)
        or (name in COLUMNS and COLUMNS[name].kind in WORDED_KINDS)
    ]
    cells = [cell for index in worded for cell in table.filled(index)]
    if headers.NAMING_COLUMNS.isdisjoint(names):
        cells = table.written
    # Words in another alphabet may turn out to be genetics or fates.
    others = (cell for index in range(len(names)) for cell in table.filled(index))
    encoded = (cell for cell in others if OTHER_ALPHABET.search(cell.encode(code_page, "ignore")))
    return next(filter(_has_other_letters, cells), None) or next(encoded, None)


def _has_other_letters(text: str) -> bool:
    return not text.isascii() and any(not each.isascii() and each not in "–—" for each in text)
