"""Age, BMI, AMH and egg source belong to the cycle.

Embryos keep their own only in a cohort that is not one cycle: an upload with no ids, or a
patient's embryos with no cycle id that are given different values.
"""

from collections.abc import Mapping

from embryo_core.common.errors import UserError
from embryo_core.records.columns import Facts, label, of_cycle
from embryo_core.records.record import Cycle, StoredEmbryo


def state(cycle: Cycle, rows: Mapping[StoredEmbryo, Facts]) -> None:
    """Take what the rows say of their cycle. It raises if a named cycle is given two values."""
    said = {embryo: facts for embryo, row in rows.items() if (facts := of_cycle(row))}
    agreed: Facts = {}
    for name, value in (fact for facts in said.values() for fact in facts.items()):
        if agreed.setdefault(name, value) == value:
            continue
        if cycle.cycle_id:
            raise UserError(
                f'"{label(name)}" is given as both {agreed[name]} and {value} for {cycle.key}.'
            )
        _state_for_each(said)
        return
    if cycle.cycle_id or (cycle.patient and not is_mixed(cycle)):
        changed = {name for name, value in agreed.items() if cycle.facts.get(name) != value}
        is_news = any(not facts.items() <= embryo.facts.items() for embryo, facts in said.items())
        if is_news:
            set_for_all(cycle, {name: agreed[name] for name in changed})
    else:
        _state_for_each(said)


def correct(embryo: StoredEmbryo, values: Mapping[str, object]) -> None:
    """Set values where this embryo has them from. None clears one."""
    cycle = embryo.cycle
    if cycle.cycle_id or (cycle.patient and not is_mixed(cycle)):
        set_for_all(cycle, values)
        return
    shared, cycle.facts = cycle.facts, {}
    for sibling in cycle.embryos if shared else ():
        sibling.findings = shared | sibling.findings
    embryo.findings = _with(embryo.findings, values)


def set_for_all(cycle: Cycle, values: Mapping[str, object]) -> None:
    if not values:
        return
    cycle.facts = _with(cycle.facts, values)
    for embryo in cycle.embryos:
        embryo.findings = _with(embryo.findings, dict.fromkeys(values))


def gather(cycle: Cycle) -> None:
    """Raise to the cycle what its embryos hold of their own, wherever they agree with it."""
    if cycle.is_anonymous:
        return
    own = [of_cycle(embryo.findings) for embryo in cycle.embryos]
    values = {
        name: {facts[name] for facts in (cycle.facts, *own) if name in facts}
        for name in {name for facts in own for name in facts}
    }
    agreed = {name: min(given) for name, given in values.items() if len(given) == 1}
    if cycle.cycle_id or agreed.keys() == values.keys():
        set_for_all(cycle, agreed)
    if not cycle.cycle_id:
        return
    for name in sorted(values.keys() - agreed.keys()):
        listed = " and ".join(sorted(map(str, values[name])))
        cycle.embryos[0].doubt(f'Its cycle has "{label(name)}" as both {listed}.')


def follow(embryo: StoredEmbryo, to: Cycle) -> None:
    """Before an embryo goes to another cohort: its cycle's facts go along if they are hers.

    They are if the other cohort is new, or if nothing stays behind and nothing disagrees.
    """
    facts = of_cycle(embryo.facts)
    is_last = not any(not each.gone and each is not embryo for each in embryo.cycle.entries)
    is_own = bool(of_cycle(embryo.findings))
    agrees = all(to.facts.get(name, value) == value for name, value in facts.items())
    follows = to.is_anonymous or not to.has_embryos or ((is_last or is_own) and agrees)
    embryo.findings = _with(embryo.findings, facts if follows else dict.fromkeys(facts))
    if not to.has_embryos:
        to.facts = {}


def is_mixed(cycle: Cycle) -> bool:
    """Whether its embryos have their own, and so are not known to be of one cycle."""
    return any(of_cycle(embryo.findings) for embryo in cycle.embryos)


def _state_for_each(said: Mapping[StoredEmbryo, Facts]) -> None:
    for embryo, facts in said.items():
        known = embryo.facts
        embryo.findings |= {name: facts[name] for name in facts if known.get(name) != facts[name]}


def _with(facts: Facts, values: Mapping[str, object]) -> Facts:
    """A value of None takes its fact out."""
    merged = {**facts, **values}
    return {name: value for name, value in merged.items() if isinstance(value, str | int | float)}
