"""A PGT-A result stands in two facts: `pgt`, and for some results `pgt_detail`."""

from embryo_core.records.columns import Facts
from embryo_core.records.words import Genetics

DETAILED = {
    Genetics.PENDING: (Genetics.UNTESTED, "pending"),
    Genetics.SEGMENTAL_MOSAIC: (Genetics.MOSAIC, "segmental"),
    Genetics.LOW_MOSAIC: (Genetics.MOSAIC, "low"),
    Genetics.HIGH_MOSAIC: (Genetics.MOSAIC, "high"),
}
_BY_FACTS = {(str(result), detail): whole for whole, (result, detail) in DETAILED.items()}


def broadly(result: Genetics) -> Genetics:
    """Without its detail."""
    return DETAILED[result][0] if result in DETAILED else result


def as_facts(result: Genetics) -> Facts:
    """
    >>> as_facts(Genetics.LOW_MOSAIC)
    {'pgt': 'mosaic', 'pgt_detail': 'low'}
    """
    facts: Facts = {"pgt": broadly(result).value}
    return facts | {"pgt_detail": DETAILED[result][1]} if result in DETAILED else facts


def pgt_a(facts: Facts) -> Genetics:
    result = str(facts.get("pgt", Genetics.UNTESTED))
    return _BY_FACTS.get((result, str(facts.get("pgt_detail"))), Genetics(result))


def genetics(facts: Facts) -> Genetics:
    """The result that counts: being affected on PGT-M outweighs any PGT-A result."""
    return Genetics.AFFECTED if facts.get("pgt_m") == Genetics.AFFECTED else pgt_a(facts)


def without_stale_detail(facts: Facts) -> Facts:
    """Once the result has come, it is no longer pending."""
    if "pgt_detail" not in facts or pgt_a(facts) in DETAILED:
        return facts
    return {name: value for name, value in facts.items() if name != "pgt_detail"}
