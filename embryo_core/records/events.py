"""All that can be marked in a time-lapse, as one table, and a mark itself.

The timings are named as in Ciray et al. 2014, doi:10.1093/humrep/deu278.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

LAST_FRAME = "last"
"""No event of development, but marked like one: the frame that is scored as the blastocyst."""
SURE_CONFIDENCE = 0.8


class Marking(StrEnum):
    """What a mark on a frame says."""

    ONSET = "onset"
    """It is the first frame of a stage. Its hours are a timing."""
    NUMBER = "number"
    """A number was read in that frame."""
    SIGN = "sign"
    """Something shows there that most embryos never show."""
    REPEATED = "repeated"
    """Like a sign, but each time is marked, and they are counted."""
    CHOICE = "choice"
    """It is the frame to score."""


@dataclass(frozen=True)
class EventKind:
    name: str
    words: str
    key: str
    """On the keyboard."""
    marking: Marking = Marking.ONSET
    earliest: float = 0
    """No embryo shows it before so many hours. A mark there is a slip, or the clock is wrong."""
    is_detected: bool = False
    column: str = ""
    """The fact that a number or a sign sets."""


EVENT_KINDS = {
    kind.name: kind
    for kind in (
        EventKind("tPB2", "Second polar body", "p"),
        EventKind("tPNa", "Pronuclei appear", "a"),
        EventKind("tPNf", "Pronuclei faded", "f", earliest=8, is_detected=True),
        EventKind("t2", "Two cells", "2", earliest=10, is_detected=True),
        EventKind("t3", "Three cells", "3", earliest=10, is_detected=True),
        EventKind("t4", "Four cells", "4", earliest=12, is_detected=True),
        EventKind("t5", "Five cells", "5", earliest=15, is_detected=True),
        EventKind("t6", "Six cells", "6", earliest=15),
        EventKind("t7", "Seven cells", "7", earliest=15),
        EventKind("t8", "Eight cells", "8", earliest=20, is_detected=True),
        EventKind("t9", "Nine or more cells", "9", earliest=25, is_detected=True),
        EventKind("tSC", "Compaction begins", "c", earliest=30),
        EventKind("tM", "Morula", "m", earliest=40, is_detected=True),
        EventKind("tSB", "Cavity begins", "s", earliest=50, is_detected=True),
        EventKind("tB", "Full blastocyst", "b", earliest=55, is_detected=True),
        EventKind("tEB", "Expanding", "e", earliest=60),
        EventKind("tHB", "Hatching", "h", earliest=60),
        EventKind("pronuclei", "Pronuclei count", "n", Marking.NUMBER, column="pronuclei"),
        EventKind("fragments", "Fragments (%)", "g", Marking.NUMBER, column="fragments_seen"),
        EventKind(
            "multinucleation",
            "Multinucleation",
            "u",
            Marking.SIGN,
            earliest=10,
            column="multinucleation_seen",
        ),
        EventKind(
            "reverse_cleavage",
            "Reverse cleavage",
            "r",
            Marking.SIGN,
            earliest=10,
            column="reverse_cleavage",
        ),
        EventKind("collapse", "Collapse", "o", Marking.REPEATED, earliest=50, column="collapses"),
        EventKind(LAST_FRAME, "Frame to score", "l", Marking.CHOICE, earliest=72),
    )
}
"""The timings come first, in the order of development."""

TIMINGS = tuple(name for name, kind in EVENT_KINDS.items() if kind.marking is Marking.ONSET)
FACT_OF_EVENT = {name: kind.column for name, kind in EVENT_KINDS.items() if kind.column}
# Compaction may begin before the ninth cell, and an opened zona lets an embryo hatch early.
IN_ANY_ORDER = ("tSC", "tHB")
DETECTED_EVENTS = tuple(name for name, kind in EVENT_KINDS.items() if kind.is_detected)


class Source(StrEnum):
    """Who says when an event happened."""

    DETECTED = "detected"
    CONFIRMED = "confirmed"
    SHEET = "sheet"


@dataclass(frozen=True)
class Event:
    """The first frame that shows something, such as two cells."""

    frame: int | None
    """None if the event was not seen."""
    confidence: float = 1
    """In that frame or, with no frame, in its not having happened."""
    source: Source = Source.DETECTED
    again: tuple[int, ...] = ()
    """The later frames of one that is repeated."""
    watched_until: int | None = None
    """If a person did not see it, and the recording has grown since: the last frame they had."""

    @property
    def frames(self) -> tuple[int, ...]:
        return () if self.frame is None else (self.frame, *self.again)

    @property
    def is_doubtful(self) -> bool:
        """Whether a person should look. One that is overdue and was not seen is a doubt too."""
        return self.source is not Source.CONFIRMED and self.confidence < SURE_CONFIDENCE

    def renumbered(self, numbers: Mapping[int, int]) -> "Event":
        """On the same frames, under their new numbers."""

        def now(frame: int | None) -> int | None:
            return None if frame is None else numbers.get(frame, frame)

        again = tuple(numbers.get(frame, frame) for frame in self.again)
        return replace(
            self, frame=now(self.frame), again=again, watched_until=now(self.watched_until)
        )

    def yields_to(self, other: "Event") -> bool:
        """A person's "not seen" says nothing of the frames that came later."""
        if self.watched_until is None:
            return False
        return other.frame is not None and other.frame > self.watched_until


def out_of_order(name: str, frame: int, events: Mapping[str, Event]) -> list[str]:
    """The timings among the events that cannot hold if this one is in that frame.

    >>> out_of_order("t2", 50, {"tPNf": Event(10), "t3": Event(50), "t4": Event(45)})
    ['t4']
    """
    if name in IN_ANY_ORDER:
        return []
    place = TIMINGS.index(name)
    frames = {other: event.frame for other, event in events.items() if event.frame is not None}
    too_late = [other for other in TIMINGS[:place] if frames.get(other, frame) > frame]
    too_early = [other for other in TIMINGS[place + 1 :] if frames.get(other, frame) < frame]
    return [other for other in too_late + too_early if other not in IN_ANY_ORDER]
