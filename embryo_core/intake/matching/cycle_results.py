"""Grades, genetics, pronuclei and fates in a row that names a cycle and no embryo."""

from collections import defaultdict

from embryo_core.intake.sheets.barring import bars
from embryo_core.records import unread
from embryo_core.records.columns import Facts, spelt_out
from embryo_core.records.embryo import Batch, Embryo, Key
from embryo_core.records.words import GARDNER_PARTS, Fate, Genetics

OF_ONE_EMBRYO = (*unread.BARRING, "pgt_detail", *GARDNER_PARTS, "day3_grade", "iets", "quality")


def results_in(key: Key, row: Facts, embryo_count: int, problems: list[str]) -> Facts:
    """What each of the cohort's embryos is given. A result is one embryo's.

    If it bars that one, and nobody knows which that is, all are held.
    """
    results = {name: row[name] for name in OF_ONE_EMBRYO if name in row}
    # Which embryo was transferred is worked out with the outcome.
    if results.get("fate") in (Fate.TRANSFERRED, Fate.FROZEN):
        del results["fate"]
    # That there is no result yet may well be true of all.
    shared: Facts = {}
    if results.get("pgt") == Genetics.UNTESTED:
        shared = {name: results.pop(name) for name in ("pgt", "pgt_detail") if name in results}
    if embryo_count == 1 or not results:
        return shared | results
    holds: Facts = {
        unread.UNREAD[name]: f"{value}, in a row with no embryo"
        for name, value in results.items()
        if bars({name: value})
    }
    result = "Its embryos are held back." if holds else "That was left out."
    problems.append(f"The row for {key} names no embryo, yet has {spelt_out(results)}. {result}")
    return shared | holds


def give_within(batch: Batch) -> None:
    """For a batch that is ranked without the record."""
    under: dict[Key, list[Embryo]] = defaultdict(list)
    for embryo in batch.embryos if batch.cycle_facts else ():
        patient, cycle, _ = embryo.key.folded
        for key in {Key(patient, cycle), Key(patient), Key(cycle_id=cycle)}:
            under[key].append(embryo)
    for key, row in batch.cycle_facts:
        if embryos := under.get(key.folded):
            results = results_in(key, row, len(embryos), batch.problems)
            for embryo in embryos:
                embryo.facts = results | embryo.facts
