"""Read the cells that may take an embryo out of the choice: genetics, pronuclei and fate.

Nothing in them is blank unless it is known to be. A question mark or "unknown" is not.
"""

import re

from embryo_core.intake.sheets.choices import read_choice
from embryo_core.intake.sheets.pgt_reports import read_report
from embryo_core.records.columns import COLUMNS, Facts
from embryo_core.records.unread import UNREAD

NOTHING = re.compile(r"-+|n/?a|n\.a\.|nan|null")
NO_TEST = re.compile(r"none|nd|not? (?:tested|done|biopsied|biopsy|applicable)|untested")
NO_RESULT_YET = re.compile(r"pending|no result|inconclusive")
NO_FATE_YET = re.compile(r"none|pending|ongoing|undecided|(?:in )?culture|tbc")
# Such as "frozen D5" and "discarded - arrested".
AFTER_A_FATE = re.compile(
    r"(?:[ ,:(-]+(?:on )?(?:d|day) ?[1-7]\)?|(?<=^discarded) ?[,:(-] ?[a-z0-9 ]+\)?)$"
)
AFTER_A_STATUS = re.compile(r" ?\((?:maternal|paternal|heterozygous|non-carrier)\)$")
NOT_COUNTED = re.compile(r"not (?:done|checked|assessed)")
PRONUCLEI = re.compile(
    r"(?:pn ?)?(?P<bound>>=|≥|>)? ?(?P<count>[0-6]|[12][.,]1)(?:[.,]0+)? ?\+? ?(?:pn|pronuclei)?"
    r"(?:[ /,+]*[0-3] ?pb)?"
)
MANY_PRONUCLEI = re.compile(r"(?:multi|poly|m)[ -]?pn|multi|poly")
FEWEST_OF_MANY = 3


def read_barring(name: str, text: str) -> Facts:
    """`name` is one of `unread.BARRING`. What is not understood raises ValueError.

    >>> read_barring("pronuclei", "2.1PN"), read_barring("fate", "in culture")
    ({'pronuclei': 2.1}, {})
    """
    plain = text.casefold()
    if NOTHING.fullmatch(plain):
        return {}
    if name == "pgt":
        return {} if plain in ("none", "nd") else read_report(text)
    if name == "pgt_m":
        return _read_pgt_m(text)
    if name == "pronuclei":
        return {} if NOT_COUNTED.fullmatch(plain) else {name: _count_of_pronuclei(plain)}
    if NO_FATE_YET.fullmatch(plain):
        return {}
    return {name: read_choice(COLUMNS[name], AFTER_A_FATE.sub("", plain))}


def bars(facts: Facts) -> bool:
    """Whether these would keep an embryo out of the choice in most labs."""
    return (
        facts.get("pgt") in ("aneuploid", "affected")
        or facts.get("pgt_m") == "affected"
        or facts.get("fate") in ("transferred", "discarded")
        or float(facts.get("pronuclei", 0)) >= FEWEST_OF_MANY
    )


def _read_pgt_m(text: str) -> Facts:
    if NO_TEST.fullmatch(text.casefold()):
        return {}
    # It was tested because it may be affected, so it waits for its result.
    if NO_RESULT_YET.fullmatch(text.casefold()):
        return {UNREAD["pgt_m"]: text}
    return {"pgt_m": read_choice(COLUMNS["pgt_m"], AFTER_A_STATUS.sub("", text.casefold()))}


def _count_of_pronuclei(plain: str) -> float:
    if MANY_PRONUCLEI.fullmatch(plain):
        return FEWEST_OF_MANY
    if written := PRONUCLEI.fullmatch(plain):
        count = float(written["count"].replace(",", "."))
        if written["bound"] == ">":
            count += 1
        is_open_ended = written["bound"] or re.search(r"\+ ?(?:pn|$)", plain)
        if count <= COLUMNS["pronuclei"].high and (count >= FEWEST_OF_MANY or not is_open_ended):
            return int(count) if count.is_integer() or written["bound"] else count
    raise ValueError("is not a number of pronuclei, such as 2PN")
