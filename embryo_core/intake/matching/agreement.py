"""Join what several rows say of one embryo or one cycle. A disputed fact is kept as text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from embryo_core.intake.matching.cycle_results import OF_ONE_EMBRYO
from embryo_core.intake.sheets.rows import Row
from embryo_core.records.columns import Facts, Value, label, of_cycle
from embryo_core.records.disputes import settle
from embryo_core.records.embryo import Batch, Embryo, Key
from embryo_core.records.transfer import TRANSFER_COLUMNS
from embryo_core.records.words import Moment

MOST_VERSIONS_SHOWN = 4


class _Statement(NamedTuple):
    """Some facts, and the place where the user can find them."""

    place: str
    facts: Facts


class _Agreement(NamedTuple):
    facts: Facts
    disputed: set[str]
    """The names of the facts that were left out."""


def embryo_facts(rows: list[Row], key: Key, problems: list[str]) -> Facts:
    """The facts on which one embryo's rows agree."""
    statements = [_Statement(row.place, dict(row.facts)) for row in rows]
    # A row's moment and day are those of its picture. The embryo's day is its latest blastocyst's.
    blastocyst_days = []
    for statement in statements:
        moment = statement.facts.pop("moment", Moment.BLASTOCYST)
        day = statement.facts.pop("day", None)
        if day is not None and moment == Moment.BLASTOCYST:
            blastocyst_days.append(int(day))
    if blastocyst_days:
        statements[0].facts["day"] = max(blastocyst_days)
    return _agree(statements, key, problems).facts


def joined_facts(embryos: list[Embryo], key: Key, problems: list[str]) -> Facts:
    """The facts on which several of a batch's embryos agree, once they are found to be one."""
    statements = [_Statement(f"as {embryo.key}", embryo.facts) for embryo in embryos]
    return _agree(statements, key, problems).facts


def share_cycle_facts(batch: Batch) -> None:
    """Spread what holds for a cycle over its embryos. Two ages for one cycle leave it none."""
    cohorts: dict[Key, list[Embryo]] = defaultdict(list)
    for embryo in batch.embryos:
        cohorts[embryo.key.folded.cohort].append(embryo)
    rows_about: dict[Key, list[Facts]] = defaultdict(list)
    for key, facts in batch.cycle_facts:
        rows_about[key.folded].append(facts)

    for cohort, embryos in cohorts.items():
        # A row may name both patient and cycle, or one of them. The more exact comes first.
        keys = [cohort, Key(cycle_id=cohort.cycle_id), Key(patient_id=cohort.patient_id)]
        cycle_rows = [facts for key in dict.fromkeys(keys) for facts in rows_about[key]]
        statements = [
            _Statement("the row for the whole cycle", of_cycle(facts)) for facts in cycle_rows
        ]
        if cohort.cycle_id:
            statements += [_statement_on_cycle(embryo) for embryo in embryos]
        agreement = _agree(statements, embryos[0].key.cohort, batch.problems)
        _spread(agreement, cycle_rows, embryos)


def _statement_on_cycle(embryo: Embryo) -> _Statement:
    place = embryo.first_row or f"embryo {embryo.key.embryo_id}"
    return _Statement(place, of_cycle(embryo.facts))


def _spread(agreement: _Agreement, cycle_rows: list[Facts], embryos: list[Embryo]) -> None:
    """Lay the cycle's facts under each embryo's, and take the disputed ones from all."""
    for cycle_row in cycle_rows:
        _remove(agreement.disputed, cycle_row)
        # Whose its transfer and results are depends on the stored embryos too, so that waits.
        general = dict(cycle_row)
        _remove({*OF_ONE_EMBRYO, *TRANSFER_COLUMNS}, general)
        for embryo in embryos:
            embryo.facts = general | embryo.facts
    for embryo in embryos:
        embryo.facts = agreement.facts | embryo.facts
        _remove(agreement.disputed, embryo.facts)


def _agree(statements: Iterable[_Statement], about: Key, problems: list[str]) -> _Agreement:
    facts: Facts = {}
    versions: dict[str, dict[Value, str]] = defaultdict(dict)
    for statement in statements:
        facts |= statement.facts
        for name, value in statement.facts.items():
            versions[name].setdefault(value, statement.place)

    disputed = set()
    for name, places in versions.items():
        if len(places) > 1 and not settle(name, list(places), facts):
            disputed.add(name)
            problems.append(_dispute(name, about, places))
    return _Agreement(facts, disputed)


def _dispute(name: str, about: Key, places: Mapping[Value, str]) -> str:
    versions = [f"{value} ({place})" for value, place in places.items()]
    listed = " and ".join(versions[:MOST_VERSIONS_SHOWN])
    return f'Column "{label(name)}" of {about} is both {listed}. It was left out.'


def _remove(names: set[str], facts: Facts) -> None:
    for name in names:
        facts.pop(name, None)
