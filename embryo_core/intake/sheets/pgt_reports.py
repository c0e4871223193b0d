"""Read a PGT report's wording, or a karyotype. Every word of it must be understood.

A report is cut into clauses, and each clause into terms. It is read only if the clauses leave no
doubt, above all about which of its findings the word "mosaic" belongs to.
"""

import re
import unicodedata
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from embryo_core.records.columns import Facts
from embryo_core.records.genetics import as_facts
from embryo_core.records.words import Genetics

# In per cent of cells. Labs call less than the first euploid, and more than the last aneuploid.
LOWEST_MOSAIC = 20
HIGH_MOSAIC_FROM = 50
HIGHEST_MOSAIC = 80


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
GAP = re.compile(r"[ :()\[\]]|\.(?: |$)|(?<=[^\W\d])-(?=[^\W\d]{3})|- (?=[^\W\d]{3})")
BREAK = re.compile(r"[,;/&]")
# "Low mosaic: +5, -7" and "mosaic (+5, -7)" say it of all that follows.
MOSAIC_OF_ALL = re.compile(
    r"(?:low|high)[a-z -]*mosaic[a-z -]*:[^;]*|[a-z -]*mosaic[a-z -]*\([^;()]*\)"
)
# Whatever details follow such a heading, unless they hold a word that could soften it.
HEADED_ANEUPLOID = re.compile(
    r"(?:complex )?(?:aneuploid|abnormal) ?[:(].*(?:[+-] ?[1-9xy]|som|del|dup).*"
)
# Two lines of cells, of which one is normal.
MOSAIC_KARYOTYPE = re.compile(
    r"mos 4[57], ?x[xy]{0,2}(?:, ?[+-]\d\d?)?(?:\[\d+\])?/46, ?x[xy](?:\[\d+\])?"
)
SEXES = re.compile(r"(?<![a-z])(?:(?P<female>xx|female)|xy|male)(?![a-z])")
SOFTENING = re.compile(
    r"mos|[%?~\[]|\b(?:no|not|non|normal|eup\w*|low|high|re-?\w+|poss\w*|prob\w*)\b"
)

FINDINGS = {Term.WHOLE, Term.SEGMENT}
LEVELS = {Term.LOW, Term.HIGH}
OF_PGT_M = {Term.UNAFFECTED: "unaffected", Term.CARRIER: "carrier"}
WITHOUT_FINDING = {
    Term.EUPLOID: Genetics.EUPLOID,
    Term.NORMAL_COUNT: Genetics.EUPLOID,
    Term.NO_RESULT: Genetics.NO_RESULT,
    Term.PENDING: Genetics.PENDING,
    Term.UNTESTED: Genetics.UNTESTED,
}
UNCLEAR = "is not a PGT result that can be read for certain"


@dataclass
class _Clause:
    terms: list[Term]

    @property
    def is_mosaic(self) -> bool:
        return Term.MOSAIC in self.terms

    @property
    def findings(self) -> list[Term]:
        return [term for term in self.terms if term in FINDINGS]

    @property
    def is_abnormal(self) -> bool:
        return bool(self.findings) or Term.ABNORMAL in self.terms or Term.GROSS in self.terms


def read_report(text: str) -> Facts:
    """Anything that is not certain raises ValueError.

    >>> read_report("Trisomy 21, mosaic monosomy 4"), read_report("Low-level mosaic +5")
    ({'pgt': 'aneuploid'}, {'pgt': 'mosaic', 'pgt_detail': 'low'})
    """
    report = _plain(text)
    if HEADED_ANEUPLOID.fullmatch(report) and not SOFTENING.search(report):
        return as_facts(Genetics.ANEUPLOID)
    if MOSAIC_KARYOTYPE.fullmatch(report):
        return as_facts(Genetics.MOSAIC)
    # Alone, these are as likely to be a lab's codes for yes and no.
    if report in ("+1", "-1"):
        raise ValueError(UNCLEAR)
    clauses = _clauses(report)
    terms = {term for clause in clauses for term in clause.terms}
    if Term.AFFECTED in terms:
        if Term.UNAFFECTED in terms:
            raise ValueError(UNCLEAR)
        return as_facts(Genetics.AFFECTED)
    # A carrier is unaffected too.
    statuses = [OF_PGT_M[term] for term in (Term.CARRIER, Term.UNAFFECTED) if term in terms]
    of_pgt_m: Facts = {"pgt_m": statuses[0]} if statuses else {}
    of_pgt_a = terms - {Term.PGT_M, *OF_PGT_M}
    if of_pgt_m and not of_pgt_a:
        return of_pgt_m
    if Term.PGT_M in terms and not of_pgt_m:
        raise ValueError(UNCLEAR)
    return as_facts(_result(report, clauses, of_pgt_a)) | of_pgt_m


def _plain(text: str) -> str:
    """In lower case, with no accents on Latin letters."""
    letters = unicodedata.normalize("NFD", text.casefold().replace("_", " ").replace("×", "x"))
    return unicodedata.normalize("NFC", re.sub("(?<=[a-z])[\u0300-\u036f]", "", letters))


def _clauses(report: str) -> list[_Clause]:
    clauses = [_Clause([])]
    position = 0
    while position < len(report):
        term, found = _term_at(report, position)
        position = found.end()
        if term is Term.BREAK:
            clauses.append(_Clause([]))
        elif term is Term.PERCENT:
            clauses[-1].terms.append(_level(int(found[0].strip("% ")[-2:])))
        elif term is Term.MOSAIC_WHOLE:
            clauses[-1].terms += [Term.MOSAIC, Term.WHOLE]
        elif term is not Term.FILLER:
            clauses[-1].terms.append(term)
    return [clause for clause in clauses if clause.terms]


@cache
def _patterns() -> list[tuple[Term, re.Pattern[str]]]:
    """Compiled only once a report comes. A term ends where a word or a number does."""
    end = r"(?![^\W_]|[.,]\d\b(?!, ?x))"
    terms = [(term, re.compile(f"(?:{wording}){end}")) for term, wording in WORDINGS]
    return [*terms, (Term.FILLER, GAP), (Term.BREAK, BREAK)]


def _term_at(report: str, position: int) -> tuple[Term, re.Match[str]]:
    for term, pattern in _patterns():
        if found := pattern.match(report, position):
            return term, found
    raise ValueError(UNCLEAR)


def _level(percent: int) -> Term:
    if not LOWEST_MOSAIC <= percent <= HIGHEST_MOSAIC:
        raise ValueError(UNCLEAR)
    return Term.HIGH if percent >= HIGH_MOSAIC_FROM else Term.LOW


def _result(report: str, clauses: list[_Clause], terms: set[Term]) -> Genetics:
    if Term.MOSAIC not in terms and not any(clause.is_abnormal for clause in clauses):
        results = {WITHOUT_FINDING.get(term) for term in terms - {Term.NOT_MOSAIC}}
        has_both_sexes = len({bool(sex["female"]) for sex in SEXES.finditer(report)}) > 1
        if has_both_sexes or len(results) != 1 or not (result := results.pop()):
            raise ValueError(UNCLEAR)
        return result
    if terms & (WITHOUT_FINDING.keys() - {Term.NORMAL_COUNT}):
        raise ValueError(UNCLEAR)
    if Term.MOSAIC not in terms and not terms & LEVELS:
        return Genetics.ANEUPLOID
    if _has_full_finding_first(clauses):
        return Genetics.ANEUPLOID
    if Term.NOT_MOSAIC in terms or not _is_all_mosaic(report, clauses):
        raise ValueError(UNCLEAR)
    if Term.HIGH in terms:
        return Genetics.HIGH_MOSAIC
    if Term.WHOLE not in terms and terms & {Term.SEGMENT, Term.SEGMENTAL}:
        return Genetics.SEGMENTAL_MOSAIC
    return Genetics.LOW_MOSAIC if Term.LOW in terms else Genetics.MOSAIC


def _has_full_finding_first(clauses: list[_Clause]) -> bool:
    """As in "+21, mosaic -4". In "+21, mosaic" and "mosaic -4, +21", the +21 may be mosaic."""
    mosaic = [clause for clause in clauses if clause.is_mosaic]
    if not mosaic or not all(clause.findings for clause in mosaic):
        return False
    before = clauses[: clauses.index(mosaic[0])]
    return any(clause.findings and not LEVELS & set(clause.terms) for clause in before)


def _is_all_mosaic(report: str, clauses: list[_Clause]) -> bool:
    terms = [term for clause in clauses for term in clause.terms]
    if Term.MOSAIC not in terms or Term.GROSS in terms:
        return False
    # "Mosaic aneuploid" is mosaic, but some labs write "aneuploid mosaic" for one that is both.
    if Term.ABNORMAL in terms and terms.index(Term.ABNORMAL) != terms.index(Term.MOSAIC) + 1:
        return False
    if MOSAIC_OF_ALL.fullmatch(report) and terms.count(Term.MOSAIC) == 1:
        return terms.count(Term.ABNORMAL) <= 1
    abnormal = [clause for clause in clauses if clause.is_abnormal]
    return all(clause.is_mosaic and len(clause.findings) <= 1 for clause in abnormal)
