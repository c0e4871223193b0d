"""The words of PGT reports, and the notation of karyotypes."""

import re
from enum import Enum, auto
from functools import cache

UNCLEAR = "is not a PGT result that can be read for certain"


class Term(Enum):
    EUPLOID = auto()
    NORMAL_COUNT = auto()
    """46 chromosomes, which other terms may still qualify."""
    ABNORMAL = auto()
    """With no chromosome named."""
    GROSS = auto()
    """Of every chromosome, or of many at random."""
    WHOLE = auto()
    """A chromosome gained or lost."""
    SEGMENT = auto()
    SEGMENTAL = auto()
    """The word, which describes the terms beside it."""
    MOSAIC = auto()
    MOSAIC_WHOLE = auto()
    NOT_MOSAIC = auto()
    LOW = auto()
    HIGH = auto()
    PERCENT = auto()
    NO_RESULT = auto()
    PENDING = auto()
    UNTESTED = auto()
    PGT_M = auto()
    AFFECTED = auto()
    UNAFFECTED = auto()
    CARRIER = auto()
    FILLER = auto()
    BREAK = auto()


_CHROMOSOME = r"(?:chr(?:omosome)? ?)?(?:2[0-2]|1\d|[1-9]|x|y)"
_BANDS = r"(?:[pq](?:ter|[\d.]*)-?)+"
_PLACE = rf"(?: ?\({_CHROMOSOME}(?:{_BANDS})?\)| ?{_CHROMOSOME}(?:{_BANDS})?)(?: ?\({_BANDS}\))?"
_ANEUPLOIDY = r"(?:chromosom(?:e|al) )?(?:aneuploid(?:y|ies)?|abnormalit(?:y|ies))"
_SEEN = r"(?: (?:detected|found|seen|identified|observed))?"
_ENDING = r"(?:e|es|y|ia|ie|o)?"
# The first that fits is taken, so a phrase stands before the words in it.
WORDINGS: list[tuple[Term, str]] = [
    (Term.NOT_MOSAIC, rf"(?:no|not|non|without)[ -]?mosaic(?:ism)?{_SEEN}"),
    (Term.EUPLOID, rf"(?:no|negative for) {_ANEUPLOIDY}{_SEEN}|{_ANEUPLOIDY} not detected"),
    (Term.EUPLOID, r"euploid[eo]?|eup|normale?(?:/balanced)?|эуплоид(?:ный)?"),
    (Term.NO_RESULT, r"no[ _](?:result|call|diagnosis|signal|amplification|amp|data)s?"),
    (
        Term.NO_RESULT,
        rf"(?:no|no intact|insufficient|degraded) dna{_SEEN}|(?:non|un|not)[ -]?informative",
    ),
    (Term.NO_RESULT, r"inconclusive|failed(?: amplification| qc)?|amplification fail(?:ed|ure)"),
    (Term.PENDING, r"pending|await(?:ed|ing)|in progress|tbc"),
    (Term.UNTESTED, r"untested|not? ?(?:tested|biopsied|done|performed|biopsy|pgt(?:-?a)?|test)"),
    (Term.UNAFFECTED, r"(?:un|not |non[ -]?)affected|(?:not a |non[ -]?)carrier"),
    (Term.AFFECTED, r"affected"),
    (Term.CARRIER, r"carrier"),
    (Term.NORMAL_COUNT, r"46[, ]{0,2}x[xy]|\((?:x, ?1-22|1-22, ?x)\) ?x ?2"),
    (Term.NORMAL_COUNT, r"\(1-22\) ?x ?2(?:, ?\(x,? ?y\) ?x ?1|, ?\(x\) ?x ?2)?"),
    (Term.NORMAL_COUNT, r"\(x,? ?y\) ?x ?1, ?\(1-22\) ?x ?2"),
    (Term.GROSS, r"(?:2[2-4]|6[7-9]|70|92)[, ]{0,2}x[xy]{0,4}"),
    (Term.ABNORMAL, r"(?:4[0-9]|5[0-2])[, ]{0,2}x[xyo0]{0,4}"),
    (Term.ABNORMAL, rf"aneuploid{_ENDING}|ab?normale?|unbalanced|анеуплоид(?:ный|ия)?"),
    (Term.GROSS, rf"(?:ha|tri|tetra|poly)ploid{_ENDING}|chaotic"),
    (Term.MOSAIC_WHOLE, rf"\({_CHROMOSOME}\) ?x ?(?:1~2|2~3)"),
    (Term.WHOLE, rf"\({_CHROMOSOME}(?:, ?{_CHROMOSOME})*\) ?x ?[0134]|xxy|xyy|xxx|x[o0]"),
    (Term.SEGMENT, rf"(?:del(?:etion)?|dup(?:lication)?|partial (?:tri|mono)somy)(?:{_PLACE})?"),
    (
        Term.SEGMENT,
        rf"[+-] ?{_CHROMOSOME}{_BANDS}|{_CHROMOSOME}{_BANDS}(?: ?\([\d_,-]+\))? ?x ?[13]",
    ),
    (
        Term.WHOLE,
        rf"(?:(?:tri|mono|nulli|tetra)som(?:y|ie|ia)|gain|loss)(?: of)?(?: ?{_CHROMOSOME})?",
    ),
    (Term.WHOLE, rf"[+-] ?{_CHROMOSOME}|t(?:13|18|21)"),
    (Term.SEGMENTAL, r"segmental|seg"),
    (Term.MOSAIC, r"mosaic(?:ism|o)?|mosaique|mosaik|mos|мозаи(?:к|чный|цизм)"),
    (Term.LOW, r"low(?:[ -](?:level|grade))?|de bajo grado"),
    (Term.HIGH, r"high(?:[ -](?:level|grade))?|de alto grado"),
    (Term.PERCENT, r"(?:\d\d ?- ?)?\d\d ?%"),
    (Term.PGT_M, r"pgt[ -]?m"),
    (Term.FILLER, r"whole[ -]chromosome|complej[oa]|grch3[78]|hg(?:19|38)"),
    (
        Term.FILLER,
        r"(?:fe)?male|x[xy]|complex|embryo|results?|detected|pgt(?:[ -]?a)?|s?seq|arr",
    ),
    (Term.BREAK, r"and|with"),
]
GAP = re.compile(r"[ :()\[\]]|\.(?: |$)|(?<=[^\W\d])-(?=[^\W\d]{2})|- (?=[+-]|4\d|[^\W\d]{2})")
BREAK = re.compile(r"[,;/&]")


@cache
def _patterns() -> list[tuple[Term, re.Pattern[str]]]:
    """Compiled only once a report comes. A term ends where a word or a number does."""
    end = r"(?![^\W_]|[.,]\d\b(?!, ?x))"
    terms = [(term, re.compile(f"(?:{wording}){end}")) for term, wording in WORDINGS]
    return [*terms, (Term.FILLER, GAP), (Term.BREAK, BREAK)]


def term_at(report: str, position: int) -> tuple[Term, re.Match[str]]:
    """`report` is in lower case. If no term begins at the position, it raises ValueError."""
    for term, pattern in _patterns():
        if found := pattern.match(report, position):
            return term, found
    raise ValueError(UNCLEAR)
