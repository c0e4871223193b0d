"""Embryos that a model can learn from, though it cannot be judged on them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Mapping
from dataclasses import dataclass, field

from embryo_core.records.embryo import Embryo
from embryo_core.records.grades import mean_grade
from embryo_core.records.outcomes import Count, Label

# More would cost minutes, and teach a linear layer little.
MOST_GRADED = 5000
BY_COUNT = "in multiple transfers, of which only the count is known"
BY_HEARTBEAT = "with a heartbeat result, and no birth known yet"
BY_GRADE = "with only a grade"


@dataclass
class Further:
    counted: dict[Embryo, Count] = field(default_factory=dict)
    """All the embryos of each such transfer."""
    graded: list[Embryo] = field(default_factory=list)

    @property
    def embryos(self) -> list[Embryo]:
        return [*self.counted, *self.graded]

    def only(self, kept: Container[Embryo]) -> "Further":
        counted = {embryo: count for embryo, count in self.counted.items() if embryo in kept}
        return Further(counted, [embryo for embryo in self.graded if embryo in kept])

    def sizes(self) -> dict[str, int]:
        """How many there are of each kind. Each key follows its number."""
        return further_sizes(self.counted.values(), len(self.graded))


def further_sizes(counts: Collection[Count], graded: int) -> dict[str, int]:
    """From each counted embryo's count, and the number that have only a grade."""
    heartbeats = sum(count.stands_in for count in counts)
    sizes = {BY_COUNT: len(counts) - heartbeats, BY_HEARTBEAT: heartbeats, BY_GRADE: graded}
    return {kind: size for kind, size in sizes.items() if size}


def find_further(
    unlabelled: Mapping[Embryo, Label], is_usable: Callable[[Embryo], bool], learns_grades: bool
) -> Further:
    """A count is of use only if all of its transfer's embryos are here."""
    by_transfer: dict[Count, list[Embryo]] = defaultdict(list)
    for embryo, label in unlabelled.items():
        if label.count:
            by_transfer[label.count].append(embryo)
    further = Further()
    for count, embryos in by_transfer.items():
        if len(embryos) == count.transferred and any(map(is_usable, embryos)):
            further.counted |= dict.fromkeys(embryos, count)
    if not learns_grades:
        return further
    for embryo in reversed(list(unlabelled)):
        if len(further.graded) == MOST_GRADED:
            break
        is_spare = embryo.has_files and embryo not in further.counted
        if is_spare and mean_grade(embryo.facts) is not None and is_usable(embryo):
            further.graded.append(embryo)
    return further
