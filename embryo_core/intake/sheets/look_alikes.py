"""Whether text that is not being used may hold genetics, pronuclei or a fate after all."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from embryo_core.intake.sheets.barring import bars
from embryo_core.intake.sheets.cells import read_cell
from embryo_core.intake.sheets.choices import choice_spelled
from embryo_core.records.unread import BARRING


def _any_case(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE | re.MULTILINE)


# Stems only raise a question or a hold, so they may be loose. They are sought anywhere in a cell.
BARRING_STEMS = {
    "pgt": _any_case(
        r"an[eöø]u?plo|\baneu|(tri|ha|poly)plo[iïí]d|mo[sz]a[iïíj][ckq]|(tri|mono)[sz]om|chaotic",
        r"^(complex )?ab?normal|\b(del|dup)\(|\b(4[4578]|69), ?x|\) ?x ?[13]\b|^\+([5-9]|\d\d)\b",
        "анеупло|моза[иї]|трисом|моносом|ανευπλ|非整倍|異数|モザイク|嵌合|이수성|모자이",
    ),
    "pgt_m": _any_case(r"\baffected|\bafect|\baffett|\batteint|betroffen"),
    "pronuclei": _any_case(r"[3-6] ?(pn\b|пн)|\bpn ?[3-6]\b"),
    "fate": _any_case(
        r"discard|dispos(ed|al)|destroy|perish|transferred|arrested|degenerat|unsuitable",
        r"not (for |to )?transfer|descart|desech|transf[eé]r(id|[eé]e?\b|it|ier)|trasferit|scartat",
        r"[eé]limin[aeé]|d[eé]truit|\bjet[eé]e?\b|verworfen|entsorg|vernicht|arretiert|vernietig",
        r"teruggeplaatst|kasser|utyliz|\bimha\b|утилиз|перенес|廃棄|移植|丢弃|废弃|폐기|이식",
    ),
}
# These bar nothing, but show what kind of column it is.
OTHER_STEMS = {
    "pgt": _any_case(r"plo[iïí]d|\beup\b|\b46, ?x|\) ?x ?2\b|пло[иї]д|πλοειδ|倍体|倍體|正倍|배수"),
    "pronuclei": _any_case(r"\d ?pn\b|\bpn ?\d|pronucl|vorkern|\d ?пн|пронукл|前核|原核|전핵"),
    "fate": _any_case(
        r"^(vitrif|cryo$|cryopres|frozen|freeze|congel|eingefr|kryo|ingevroren|zamro[zż]|witryf|dondur)",
        "^(заморо[жз]|витриф)|凍結|冷冻|동결",
    ),
}
HEADER_STEMS = {
    "pgt": _any_case(
        r"\b(pg[tsd]a?|ngs|ccs|dgp|dpi|пгт|affected)\b|plo[iïí]d|[ck]ar[iy]ot[iy]p|mosai|trisom",
        r"\bgen[eé]ti|chromosom|^abnormal$",
    ),
    "fate": _any_case(
        r"\b(fate|discard(ed)?|transferred|disposition|destin[oa]|devenir|schicksal|verbleib)\b",
        r"^\W*(et|transfer)\W*$|for transfer",
    ),
}
OF_PRONUCLEI = _any_case(r"(\b|\d)pns?\b|pronucl|vorkern|\bfert")
# A header with one of these tells of a test or a transfer, and does not give its result.
BESIDE_THE_POINT = _any_case(
    r"^(?!.*result).*\b(lab|laboratory|id|number|total|count|method|provider|consent|cost)\b",
    r"^(?!.*(discard|transferred)).*\b(date|day|by)\b",
)
# Sperm is frozen too, and cells and attempts are often two.
OF_SOMETHING_ELSE = _any_case("sperm|semen|oocyte|egg|cell|attempt|incubator|grade|day")
TEXTS_REMEMBERED = 4096
MOST_VALUES_READ = 500
COUNTS_OF_PRONUCLEI = frozenset("0123456")
# Pronuclei under another name: most are two, and some are more.
FEWEST_COUNTS = 3
SHARE_OF_TWOS = 0.6
MOST_WORDS_IN_A_TERM = 4


def resemblance(
    header: str, cells: Sequence[str], taught: Mapping[str, str], present: Collection[str]
) -> str | None:
    """The barring column that the filled cells look like, if any.

    `taught` gives the column of each of the lab's words, in lower case. `present` has the columns
    that the table has already, beside which only what bars an embryo counts.

    >>> resemblance("Ergebnis", ["euploid"], {}, ()), resemblance("Room", ["A"], {}, ())
    ('pgt', None)
    """
    values = list(dict.fromkeys(cells))
    if not values:
        return None
    if name := barring_among(values) or _by_header(header.replace("_", " "), values):
        return name
    if name := next(filter(None, (taught.get(value.casefold()) for value in values)), None):
        return name
    kinds = {choice_spelled("transfer_type", value) for value in values[:MOST_VALUES_READ]}
    if ("fresh" in kinds and None not in kinds) or OF_SOMETHING_ELSE.search(header):
        return None
    missing = {name: stems for name, stems in OTHER_STEMS.items() if name not in present}
    if name := _with_a_stem(missing, values):
        return name
    return "pronuclei" if "pronuclei" in missing and _are_mostly_twos(cells) else None


def barring_among(values: Collection[str]) -> str | None:
    """The column in which one of these texts looks as if it would bar an embryo."""
    read_whole = map(would_bar, islice(values, MOST_VALUES_READ))
    return next(filter(None, read_whole), None) or _with_a_stem(BARRING_STEMS, values)


@lru_cache(TEXTS_REMEMBERED)
def would_bar(text: str) -> str | None:
    """The column in which the text, read whole, would bar an embryo. A bare number is in none."""
    for name in BARRING if any(map(str.isalpha, text)) else ():
        with suppress(ValueError):
            if bars(read_cell(name, text)):
                return name
    return None


def are_terms(cells: Iterable[str]) -> bool:
    """Whether these are a few words each, as the values of a choice are in any language."""
    values = set(cells)
    are_short = all(len(value.split()) <= MOST_WORDS_IN_A_TERM for value in values)
    return are_short and any(map(_is_a_word, values))


def _is_a_word(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    return letters > (2 if text.isascii() else 1) and not any(map(str.isdigit, text))


def _with_a_stem(stems: Mapping[str, re.Pattern[str]], values: Iterable[str]) -> str | None:
    every_value = "\n".join(values)
    return next((name for name, pattern in stems.items() if pattern.search(every_value)), None)


def _by_header(header: str, values: Sequence[str]) -> str | None:
    if OF_PRONUCLEI.search(header) and COUNTS_OF_PRONUCLEI.issuperset(values):
        return "pronuclei"
    return None if BESIDE_THE_POINT.search(header) else _with_a_stem(HEADER_STEMS, [header])


def _are_mostly_twos(cells: Sequence[str]) -> bool:
    if len(cells) < FEWEST_COUNTS or not COUNTS_OF_PRONUCLEI.issuperset(cells):
        return False
    return cells.count("2") >= SHARE_OF_TWOS * len(cells) and max(cells) > "2"
