"""An embryo, its pictures, and a batch of them on the way in."""

from dataclasses import dataclass, field
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.records.columns import Facts
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.records.words import Moment, Species


class Key(NamedTuple):
    """The lab's ids for an embryo. Those that it did not give are empty."""

    patient_id: str = ""
    cycle_id: str = ""
    embryo_id: str = ""

    def __str__(self) -> str:
        words = ("patient", "cycle", "embryo")
        return ", ".join(f"{word} {id_}" for word, id_ in zip(words, self, strict=True) if id_)

    @property
    def cohort(self) -> "Key":
        return Key(self.patient_id, self.cycle_id)

    @property
    def folded(self) -> "Key":
        """Ids are the same in any letter case."""
        return Key(*(id_.casefold() for id_ in self))


@dataclass(eq=False)
class Picture:
    file: File
    moment: Moment = Moment.BLASTOCYST
    stated: bool = False
    """Whether somebody gave the moment. If not, blastocyst is assumed."""
    plane: int | None = None
    day: int | None = None
    frame: int | None = None
    digest: str = ""
    circle: tuple[float, float, float] | None = None
    """The outline that a user set, in place of the one found."""
    from_time_lapse: bool = False
    arrival: int = 0
    """The import that brought it. Of two otherwise equal pictures, the newer is scored."""
    id: int | None = None


@dataclass(eq=False)
class Embryo:
    key: Key
    pictures: list[Picture] = field(default_factory=list)
    facts: Facts = field(default_factory=dict)
    species: Species | None = None
    """None until somebody says; it is then taken as human."""
    time_lapse: TimeLapse | None = None
    wanted: list[str] = field(default_factory=list)
    """Pictures that its rows name, and that did not come with them."""
    id: int | None = None
    cohort: int | None = None
    version: int = 0

    def pictures_of(self, moment: Moment) -> list[Picture]:
        """The pictures of a moment, best for scoring first: the latest, in the middle plane."""
        return sorted(
            (picture for picture in self.pictures if picture.moment == moment),
            key=lambda p: (
                -(p.day or 0),
                p.from_time_lapse,
                -(p.frame or 0),
                abs(p.plane or 0),
                -p.arrival,
                p.file.name,
            ),
        )


@dataclass
class Batch:
    """What one upload or command brought."""

    embryos: list[Embryo] = field(default_factory=list)
    cycle_facts: list[tuple[Key, Facts]] = field(default_factory=list)
    """Rows about a whole cycle or patient."""
    problems: list[str] = field(default_factory=list)
    """Files and cells that were left out, and why."""
    ambiguities: list[str] = field(default_factory=list)
    """Matches that only the user can settle."""

    def settled(self) -> "Batch":
        if self.ambiguities:
            more = len(self.ambiguities) - 10
            raise UserError("\n".join(self.ambiguities[:10] + [f"And {more} more."] * (more > 0)))
        return self
