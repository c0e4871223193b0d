"""Whether a column that is not being used may hold genetics, pronuclei or fates after all."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from embryo_core.intake.sheets.barring import bars
from embryo_core.intake.sheets.cells import read_cell
from embryo_core.intake.sheets.choices import choice_spelled
from embryo_core.records.unread import BARRING


def _any_case(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE | re.MULTILINE)


# Stems only raise a question, so they may be loose. They are sought anywhere in a cell.
IN_VALUES = {
    "pgt": _any_case(
        r"plo[iïí]d|mo[sz]a[iïíj][ckq]|(tri|mono)[sz]om|^ab?normal|chaotic|\b(del|dup)\(",
        r"\b(4[4-8]|69), ?x|\) ?x ?[123]\b|^[+-](2[0-2]|1\d)([,; ]|$)",
        "пло[иї]д|моза[иї]|трисом|моносом|πλοειδ|倍体|倍體|異数|正倍|モザイク|嵌合|배수|이수성|모자이",
    ),
    "pgt_m": _any_case(r"affected|\bafect|\baffett|\batteint|betroffen"),
    "pronuclei": _any_case(r"\d ?pn\b|\bpn ?\d|pronucl|vorkern|\d ?пн|пронукл|前核|原核|전핵"),
    "fate": _any_case(
        r"discard|dispos(ed|al)|destroy|perish|transferred|vitrif|cryopres|^frozen|^freeze",
        r"descart|desech|congel|transf[eé]r(id|[eé]e?\b|it|ier)|trasferit|scartat|[eé]limin[aeé]",
        r"d[eé]truit|jet[eé]e?\b|verworfen|entsorg|vernicht|eingefr|kryo|ingevroren|vernietig",
        r"teruggeplaatst|kasser|zamro[zż]|witryf|utyliz|\bimha\b|dondur",
        "утилиз|заморо[жз]|витриф|перенес|廃棄|凍結|移植|冷冻|丢弃|废弃|폐기|동결|이식",
    ),
}
IN_HEADERS = {
    "pgt": _any_case(r"\b(pg[tsd]a?|ngs|ccs|dgp|dpi|пгт)\b|plo[iïí]d|[ck]ar[iy]ot[iy]p|mosai"),
    "pronuclei": _any_case(r"(\b|\d)pns?\b|pronucl|vorkern"),
    "fate": _any_case(r"\b(fate|discard(ed)?|transferred|destin[oa]|devenir|schicksal)\b"),
}
# A header with one of these tells of a test or a transfer, and does not give its result.
BESIDE_THE_POINT = _any_case(
    r"\b(lab|laboratory|by|id|no|number|total|count|hours?|h|time|day|size|diameter|area|score"
    r"|method|type|provider|fading|faded|appearance)\b"
)
TEXTS_REMEMBERED = 4096
# Pronuclei under another name: most are two, and some are more.
FEWEST_COUNTS = 3
SHARE_OF_TWOS = 0.6
MOST_WORDS_IN_A_TERM = 4


def resemblance(header: str, cells: Sequence[str], taught: Mapping[str, str]) -> str | None:
    """The barring column that the filled cells look like, if any.

    `taught` gives the column of each of the lab's words, in lower case.

    >>> resemblance("Ergebnis", ["euploid", "aneuploid"], {}), resemblance("Room", ["A"], {})
    ('pgt', None)
    """
    values = list(dict.fromkeys(cells))
    kinds = {choice_spelled("transfer_type", value) for value in values}
    if not values or ("fresh" in kinds and None not in kinds):
        return None
    every_value = "\n".join(values)
    for name, stems in IN_VALUES.items():
        if stems.search(every_value):
            return name
    if known := next(filter(None, (taught.get(value.casefold()) for value in values)), None):
        return known
    words = header.replace("_", " ")
    for name, stems in IN_HEADERS.items():
        if stems.search(words) and not BESIDE_THE_POINT.search(words):
            return name
    return "pronuclei" if _are_mostly_twos(cells) else None


@lru_cache(TEXTS_REMEMBERED)
def would_bar(text: str) -> str | None:
    """The column in which the text, read whole, would bar an embryo. A bare number is in none."""
    for name in BARRING if sum(map(str.isalpha, text)) > 1 else ():
        with suppress(ValueError):
            if bars(read_cell(name, text)):
                return name
    return None


def are_terms(cells: Sequence[str]) -> bool:
    """Whether these are a few words each, as the values of a choice are in any language."""
    has_words = any(
        sum(map(str.isalpha, cell)) > 2 and not any(map(str.isdigit, cell)) for cell in cells
    )
    return has_words and all(len(cell.split()) <= MOST_WORDS_IN_A_TERM for cell in cells)


def _are_mostly_twos(cells: Sequence[str]) -> bool:
    if len(cells) < FEWEST_COUNTS or not set(cells) <= set("012345"):
        return False
    return cells.count("2") >= SHARE_OF_TWOS * len(cells) and max(cells) > "2"
