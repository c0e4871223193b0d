"""An embryo, its pictures, and a batch of them on the way in."""

from dataclasses import dataclass, field
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.common.text import first_few
from embryo_core.records import ids
from embryo_core.records.columns import Facts
from embryo_core.records.events import Event
from embryo_core.records.outline import Outline
from embryo_core.records.questions import Questions, UnansweredError
from embryo_core.records.time_lapse import Offsets, TimeLapse
from embryo_core.records.transfer import Transfer
from embryo_core.records.words import Fate, Moment, Species

MOST_AMBIGUITIES_SHOWN = 10


class Key(NamedTuple):
    """The lab's ids for an embryo. Those that it did not give are empty.

    >>> str(Key("P1", "", "3"))
    'patient P1, embryo 3'
    """

    patient_id: str = ""
    cycle_id: str = ""
    embryo_id: str = ""

    def __str__(self) -> str:
        words = ("patient", "cycle", "embryo")
        return ", ".join(f"{word} {id_}" for word, id_ in zip(words, self, strict=True) if id_)

    @property
    def cohort(self) -> "Key":
        """The patient and cycle alone."""
        return Key(self.patient_id, self.cycle_id)

    @property
    def short_id(self) -> str:
        """For where the cycle is known: an incubator's well needs no slide before it.

        >>> Key("", "S1055", "S1055_WELL06").short_id
        'Well 6'
        """
        well = self.embryo_id.removeprefix(f"{self.cycle_id}_WELL")
        return (
            f"Well {int(well)}" if well != self.embryo_id and well.isdecimal() else self.embryo_id
        )

    @property
    def folded(self) -> "Key":
        """For comparing: one spelling of each id."""
        cycle = ids.cycle_name(self.cycle_id)
        return Key(self.patient_id.casefold(), cycle, ids.embryo_name(*self))

    @property
    def tidied(self) -> "Key":
        return Key(*map(ids.tidied, self))


@dataclass(eq=False)
class Picture:
    """A still, or a frame cut from a time-lapse."""

    file: File
    moment: Moment = Moment.BLASTOCYST
    stated: bool = False
    """Whether somebody gave the moment. If not, it is that of its day or else blastocyst, and
    scoring looks at what it shows."""
    plane: int | None = None
    is_sharpest: bool = False
    """Of the planes that were taken with it, once scoring has looked. It is not stored."""
    day: int | None = None
    frame: int | None = None
    digest: str = ""
    """Of the original that holds it. Empty until that has been read."""
    video_frame: int | None = None
    """Which of the original's frames it is, if that is a video or a TIFF."""
    outline: Outline | None = None
    """Where the embryo is, if that is given and need not be found."""
    from_time_lapse: bool = False
    arrival: int = 0
    """The import that brought it. Of two otherwise equal pictures, the newer is scored."""
    id: int | None = None

    @property
    def content(self) -> tuple[str, int | None, int]:
        """Equal for two pictures that have the same pixels from the same bytes."""
        return self.digest, self.video_frame, (self.plane or 0) if self.from_time_lapse else 0

    @property
    def is_timed(self) -> bool:
        """Whether somebody gave its moment or its day."""
        return self.stated or self.day is not None


@dataclass(eq=False)
class Doubt:
    """Two things on record of an embryo that cannot both be true, for a person to look into."""

    text: str
    is_settled: bool = False
    id: int | None = None


@dataclass(eq=False)
class Embryo:
    """An embryo as an upload tells of it, or as it is read from the record to be scored or shown.

    The fields from `person` on are set only once it is stored.
    """

    key: Key
    pictures: list[Picture] = field(default_factory=list)
    """Its stills. Frames are cut from the time-lapse when a model needs them."""
    facts: Facts = field(default_factory=dict)
    """Its line of a sheet: its own facts, its cycle's and its transfer's."""
    species: Species | None = None
    """None until somebody says."""
    time_lapse: TimeLapse | None = None
    continues: int | None = None
    """The stored embryo whose time-lapse its own is known to be a part of."""
    renames: int | None = None
    """The stored embryo that it is, and that takes its ids in place of those that it has."""
    wanted: list[str] = field(default_factory=list)
    """Pictures that its rows name, and that did not come with them."""
    tables: tuple[str, ...] = ()
    """The names of those that have a row for it."""
    first_row: str = ""
    """Where the user can find that."""
    cohort_in_name: Key = field(default_factory=Key)
    """The patient and cycle that its files' names give."""
    is_named_by_pattern: bool = False
    """Whether the lab's own pattern gave those, so that they are certain."""
    transfer: Transfer | None = None
    person: Facts = field(default_factory=dict)
    """Its patient's name and date of birth, which no model and no researcher sees."""
    doubts: list[Doubt] = field(default_factory=list)
    id: int | None = None
    cohort: int | None = None
    version: int = 0
    """Counts its changes, so that an edit from a stale page is noticed."""

    @property
    def species_or_human(self) -> Species:
        return self.species or Species.HUMAN

    @property
    def fate(self) -> Fate | None:
        if self.transfer:
            return Fate.TRANSFERRED
        return Fate(str(self.facts["fate"])) if "fate" in self.facts else None

    @property
    def is_listed(self) -> bool:
        """Whether a sheet has a row for it."""
        return bool(self.tables)

    @property
    def has_files(self) -> bool:
        return bool(self.pictures or self.time_lapse)

    @property
    def file_names(self) -> list[str]:
        names = [picture.file.name for picture in self.pictures]
        return [*names, self.time_lapse.name] if self.time_lapse else names

    @property
    def events(self) -> dict[str, Event]:
        """Its time-lapse's events, each from the most trusted source that gives it."""
        return self.time_lapse.settled_events(self.facts) if self.time_lapse else {}

    @property
    def digests(self) -> set[str]:
        """Of all its originals."""
        digests = {picture.digest for picture in self.pictures if picture.digest}
        return digests | self.time_lapse.digests if self.time_lapse else digests

    def pictures_of(self, moment: Moment) -> list[Picture]:
        """The stills of a moment, best for scoring first."""
        return best_first([picture for picture in self.pictures if picture.moment == moment])

    def moment_frames(self, offsets: Offsets) -> dict[Moment, int]:
        """The frame of each moment that its time-lapse reaches."""
        if self.time_lapse is None:
            return {}
        events = self.events
        frames = {
            moment: self.time_lapse.frame_after(events.get(offset.event), offset.hours)
            for moment, offset in offsets.items()
        }
        return {moment: frame for moment, frame in frames.items() if frame is not None}

    def pictured_moments(self, offsets: Offsets) -> set[Moment]:
        """The moments of which it has a still or a frame."""
        return {picture.moment for picture in self.pictures} | self.moment_frames(offsets).keys()


def latest_day(pictures: list[Picture]) -> int:
    """0 if none of them has a day."""
    return max((picture.day or 0 for picture in pictures), default=0)


def with_latest_day(facts: Facts, pictures: list[Picture]) -> Facts:
    """An embryo has one day. It is never earlier than that of one of its pictures."""
    pictured = latest_day(pictures)
    return facts | {"day": pictured} if 0 < int(facts.get("day", 0)) < pictured else facts


def best_first(pictures: list[Picture]) -> list[Picture]:
    """Order pictures of one moment for scoring: the latest comes first, in its sharpest plane or
    else the middle one."""
    return sorted(
        pictures,
        key=lambda picture: (
            -(picture.day or 0),
            picture.from_time_lapse,
            -(picture.frame or 0),
            0 if picture.is_sharpest else abs(picture.plane or 0),
            -picture.arrival,
            not picture.is_sharpest,
            picture.file.name,
        ),
    )


@dataclass
class Batch:
    """What one upload or command brought."""

    embryos: list[Embryo] = field(default_factory=list)
    cycle_facts: list[tuple[Key, Facts]] = field(default_factory=list)
    """Rows about a whole cycle or patient."""
    lone_times: list[File] = field(default_factory=list)
    """Times tables that came without their time-lapse, which may be a stored one."""
    problems: list[str] = field(default_factory=list)
    """Files and cells that were left out, and why."""
    ambiguities: list[str] = field(default_factory=list)
    """Matches that only the user can settle."""
    questions: Questions = field(default_factory=Questions)
    """Those that reading it raised."""
    sheets: list[str] = field(default_factory=list)
    """Their names."""
    barring_columns: dict[str, set[str]] = field(default_factory=dict)
    """For each table that has any, its columns of genetics, pronuclei and fate."""
    unused_columns: list[str] = field(default_factory=list)
    """The headers of those that are only kept as text, or left out."""
    unplaced_rows: dict[str, str] = field(default_factory=dict)
    """The place of each row that was left out whole, with its table."""

    def settled(self) -> "Batch":
        """The batch itself, if nothing in it is open or ambiguous. Otherwise it raises."""
        if self.questions.unanswered:
            raise UnansweredError(self.questions.unanswered)
        if self.ambiguities:
            raise UserError("\n".join(first_few(self.ambiguities, MOST_AMBIGUITIES_SHOWN)))
        return self
