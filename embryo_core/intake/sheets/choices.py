"""Read a cell that holds one of a column's few choices, in the words that labs use for them."""

import re

from embryo_core.intake.matching.names import moment_named
from embryo_core.intake.sheets.headers import fold
from embryo_core.records.columns import COLUMNS, Column
from embryo_core.records.words import Genetics

ZERO_DECIMALS = re.compile(r"[.,]0+$")
YES = "y|true|t|1|ja|j|oui|si|sí|sim|да|positive|pos"
NO = "n|false|f|0|nein|non|não|nao|нет|negative|neg"
# What labs write for each choice of each column, besides its name. Bars part the spellings.
SPELLINGS = {
    "live_birth": {
        "yes": f"{YES}|born|live birth|lb",
        "no": f"{NO}|no birth|not pregnant|miscarriage",
    },
    "pregnancy_test": {"positive": f"yes|{YES}|pregnant", "negative": f"no|{NO}|not pregnant"},
    "pregnancy_loss": {"yes": f"{YES}|lost|miscarriage", "no": NO},
    "lost_to_follow_up": {"yes": f"{YES}|lost", "no": NO},
    "species": {"human": "homo sapiens", "bovine": "cow|cattle"},
    "egg_source": {
        "own": "autologous|self|patient|own eggs",
        "donor": "donated|donor egg|donor eggs",
    },
    "day3_grade": {"A": "1|i", "B": "2|ii", "C": "3|iii", "D": "4|iv"},
    "quality": {"good": "g|high", "poor": "p|bad|low|not good"},
    "fate": {
        "transferred": "transfer|et|fet|fresh transfer|frozen transfer",
        "frozen": "freeze|vitrified|cryo|cryopreserved|stored",
        "discarded": "discard|avoid",
    },
    "transfer_type": {"fresh": "fresh et", "frozen": "fet|thawed|frozen thawed"},
    "twins": {"boy_girl": "girl boy|mf|fm|male female", "same_sex": "mm|ff|boy boy|girl girl"},
    "pgt": {
        "euploid": "normal|eup|46xx|46xy|euploid xx|euploid xy",
        "untested": "not tested|not biopsied|no biopsy",
        "no_result": "inconclusive|no call|no amplification|failed amplification|no dna",
        "mosaic": (
            "low mosaic|high mosaic|low level mosaic|high level mosaic|mosaic low|mosaic high"
        ),
        "aneuploid": "abnormal|complex aneuploid|complex abnormal|segmental aneuploid|chaotic",
        "affected": "pgt m affected",
    },
}
# Only findings that lower an embryo's tier are read out of free text. The first that fits counts.
PGT_PHRASES = {
    Genetics.AFFECTED: re.compile(r"(?<!un)(?<!not )(?<!non-)affected"),
    Genetics.MOSAIC: re.compile(r"^(?!.*aneuploid).*mosaic"),
    Genetics.ANEUPLOID: re.compile(
        r"(?<!no )(aneuploid|trisomy|monosomy|triploid)|^4[3-57-9], ?x|^\+\d"
    ),
}


def _choices_by_spelling(column: Column) -> dict[str, str]:
    spellings = SPELLINGS.get(column.name, {})
    choices = {}
    for choice in column.choices:
        choices[fold(choice)] = choice
        if choice in spellings:
            choices |= dict.fromkeys(map(fold, spellings[choice].split("|")), choice)
    return choices


_CHOICES_BY_SPELLING = {name: _choices_by_spelling(column) for name, column in COLUMNS.items()}


def choice_spelled(name: str, text: str) -> str | None:
    """The choice of the named column that the whole text spells, if any.

    >>> choice_spelled("fate", "Vitrified"), choice_spelled("live_birth", "1.0")
    ('frozen', 'yes')
    """
    return _CHOICES_BY_SPELLING[name].get(fold(ZERO_DECIMALS.sub("", text)))


def read_choice(column: Column, text: str) -> str:
    """The choice that the text means. Anything else raises ValueError."""
    if column.name == "pregnancy_test" and text == "+":
        return "positive"
    choice = choice_spelled(column.name, text)
    if choice is None and column.name == "pgt":
        choice = _finding_in(text.lower())
    if choice is None and column.name == "moment":
        choice = moment_named(text.lower().removesuffix("s"))
    # Spellings are compared without punctuation, but "-1" is not 1 and "yes?" is not yes.
    if choice is None or text.startswith("-") or text.endswith("?"):
        raise ValueError(f"is not one of {', '.join(column.choices)}")
    return str(choice)


def _finding_in(report: str) -> Genetics | None:
    for finding, phrases in PGT_PHRASES.items():
        if phrases.search(report):
            return finding
    return None
