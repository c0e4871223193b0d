"""Read a cell that holds one of a column's few choices, in the words that labs use for them."""

import re

from embryo_core.common.text import fold
from embryo_core.intake.matching.names import moment_named
from embryo_core.records.columns import COLUMNS, Column

ZERO_DECIMALS = re.compile(r"[.,]0+$")
# Spellings are compared without punctuation, but "-1" is not 1 and "yes?" is not yes.
PLAIN_WORDS = re.compile(r"[^\W_][\w ./-]*")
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
    "multinucleation_seen": {"yes": YES, "no": NO},
    "reverse_cleavage": {"yes": YES, "no": NO},
    "lost_to_follow_up": {"yes": f"{YES}|lost", "no": NO},
    "species": {"human": "homo sapiens", "bovine": "cow|cattle"},
    "egg_source": {
        "own": "autologous|self|patient|own eggs",
        "donor": "donated|donor egg|donor eggs",
    },
    "quality": {"good": "g|high", "fair": "f|average|medium", "poor": "p|bad|low|not good"},
    "fate": {
        "transferred": (
            "transfer|transfered|et|fet|fresh transfer|frozen transfer|fresh et|transferido"
            "|transféré|transferiert|trasferito"
        ),
        "frozen": (
            "freeze|vitrified|vitrify|cryo|cryopreserved|stored|biopsied and frozen|vitrificado"
            "|congelado|vitrifié|congelé|eingefroren|vitrifiziert|vitrificato|congelato"
        ),
        "discarded": "discard|avoid|disposed|descartado|desechado|détruit|verworfen|scartato",
    },
    "transfer_type": {"fresh": "fresh et", "frozen": "fet|thawed|frozen thawed"},
    "twins": {"boy_girl": "girl boy|mf|fm|male female", "same_sex": "mm|ff|boy boy|girl girl"},
    "pgt_m": {
        "unaffected": "not affected|non affected|normal|non carrier|not a carrier",
        "carrier": "unaffected carrier|healthy carrier",
    },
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
    if not PLAIN_WORDS.fullmatch(text.strip()):
        return None
    return _CHOICES_BY_SPELLING[name].get(fold(ZERO_DECIMALS.sub("", text)))


def read_choice(column: Column, text: str) -> str:
    """The choice that the text means. Anything else raises ValueError."""
    if column.name == "pregnancy_test" and text == "+":
        return "positive"
    choice = choice_spelled(column.name, text)
    if choice is None and column.name == "moment":
        choice = moment_named(text.lower().removesuffix("s"))
    if choice is None:
        raise ValueError(f"is not one of {', '.join(column.choices)}")
    return str(choice)
