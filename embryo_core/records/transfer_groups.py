"""Which of a patient's embryos were transferred together."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce

from embryo_core.records.columns import Facts
from embryo_core.records.record import Cycle, StoredEmbryo
from embryo_core.records.transfer import ContradictionError, Outcome, Transfer
from embryo_core.records.words import Species

# A lab may count T1, T2 anew in each cycle. An id with such a number is not one of those.
SERIAL_NUMBER = re.compile(r"[1-9]\d\d")
TELLING = ("transfer_id", "transfer_date", "embryos_transferred")


@dataclass(eq=False)
class Part:
    """A stored transfer with its embryos, or one embryo that is in none, and their rows."""

    transfer: Transfer | None
    embryos: list[StoredEmbryo] = field(default_factory=list)
    rows: list[Facts] = field(default_factory=list)

    @cached_property
    def facts(self) -> Facts:
        """What is recorded, filled up from the rows."""
        said = {name: value for row in self.rows for name, value in row.items()}
        return said | self.transfer.details if self.transfer else said

    @property
    def cycle(self) -> Cycle:
        return self.embryos[0].cycle

    @property
    def name(self) -> str:
        return str(self.facts.get("transfer_id", "")).casefold()

    @property
    def date(self) -> str:
        """Empty where it tells nothing: a donor cow's embryos go to many recipients in a day."""
        if self.cycle.is_anonymous or self.embryos[0].species is Species.BOVINE:
            return ""
        return str(self.facts.get("transfer_date", ""))

    @property
    def size(self) -> int:
        return int(self.facts.get("embryos_transferred", 0))

    @property
    def is_settled(self) -> bool:
        """Whether it is stored, and its rows say nothing new of which transfer it is."""
        if self.transfer is None:
            return False
        return all(name in self.transfer.details for name in TELLING if name in self.facts)


def one_transfer_each(parts: list[Part]) -> Iterator[list[Part]]:
    """Join the parts that share an id or a date, or that add up to their stated size."""
    if len(parts) == 1:
        yield parts
        return
    by_name: dict[str, list[Part]] = defaultdict(list)
    named_on: dict[str, set[str]] = defaultdict(set)
    for part in parts:
        by_name[part.name].append(part)
        if part.name and part.date:
            named_on[part.date].add(part.name)
    groups: dict[Hashable, list[Part]] = defaultdict(list)
    for name, namesakes in by_name.items():
        keys = _keys_of_named(namesakes) if name else _keys_of_unnamed(namesakes, named_on)
        for part, key in zip(namesakes, keys, strict=True):
            groups[key].append(part)
    for group in groups.values():
        yield from _without_clashes(group)


def _keys_of_named(parts: list[Part]) -> Iterator[Hashable]:
    name = parts[0].name
    dates: dict[Cycle, set[str]] = defaultdict(set)
    for part in parts:
        if part.date:
            dates[part.cycle].add(part.date)
    count = sum(len(part.embryos) for part in parts)
    spans_cycles = SERIAL_NUMBER.search(name) or all(part.size == count for part in parts)
    every_date = set().union(*dates.values())
    for part in parts:
        possible = every_date if spans_cycles else dates[part.cycle]
        if part.date or len(possible) == 1:
            yield name, part.date or min(possible)
        else:
            yield name, None if spans_cycles else part.cycle


def _keys_of_unnamed(parts: list[Part], named_on: dict[str, set[str]]) -> Iterator[Hashable]:
    of_size: dict[tuple[Cycle, int], int] = defaultdict(int)
    for part in parts:
        if "transfer_date" not in part.facts:
            of_size[part.cycle, part.size] += len(part.embryos)
    for part in parts:
        adds_up = of_size[part.cycle, part.size] == part.size and not part.cycle.is_anonymous
        if part.date:
            names = named_on[part.date]
            yield (min(names) if len(names) == 1 else ""), part.date
        elif adds_up and "transfer_date" not in part.facts:
            yield part.cycle, part.size
        else:
            yield part


def _without_clashes(group: list[Part]) -> Iterator[list[Part]]:
    """Stored transfers become one only on news, and only if their outcomes can be one."""
    stored = [part for part in group if part.transfer]
    outcomes = [part.transfer.outcome for part in stored if part.transfer]
    if len(stored) < 2 or (sum(part.is_settled for part in stored) < 2 and _agree(outcomes)):
        yield group
        return
    yield from ([part] for part in stored[1:])
    yield [stored[0], *(part for part in group if part.transfer is None)]


def _agree(outcomes: list[Outcome]) -> bool:
    try:
        reduce(Outcome.followed_by, outcomes)
    except ContradictionError:
        return False
    return True
