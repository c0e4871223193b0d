"""Read a PGT report's wording, or a karyotype. Every word of it must be understood.

A report is cut into clauses, and each clause into terms. It is read only if the clauses leave no
doubt, above all about which of its findings the word "mosaic" belongs to.
"""

import re
import unicodedata
from dataclasses import dataclass

from embryo_core.intake.sheets.pgt_terms import UNCLEAR, Term, term_at
from embryo_core.records.columns import Facts
from embryo_core.records.genetics import as_facts
from embryo_core.records.words import Genetics

# In per cent of cells. Labs call less than the first euploid, and more than the last aneuploid.
LOWEST_MOSAIC = 20
HIGH_MOSAIC_FROM = 50
HIGHEST_MOSAIC = 80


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
        term, found = term_at(report, position)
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
