"""Tell an event that was not found from one that the recording could not have shown."""

from collections.abc import Mapping
from typing import NamedTuple

from embryo_core.records.events import DETECTED_EVENTS


class Usual(NamedTuple):
    """The hours by which a quarter of embryos show an event, and by which three quarters do."""

    early: float
    late: float


# From the Nantes phase tables, at 15 minutes a frame from 1.25 hours.
USUAL = {
    "tPNf": Usual(21, 26),
    "t2": Usual(23, 28),
    "t3": Usual(32, 40),
    "t4": Usual(34, 41),
    "t5": Usual(42, 53),
    "t8": Usual(48, 60),
    "t9": Usual(59, 75),
    "tM": Usual(83, 97),
    "tSB": Usual(89, 106),
    "tB": Usual(97, 114),
}
# A recording that begins so many hours before t2 should show the pronuclei.
FADING_HOURS = 4


def overdue_events(
    found: Mapping[str, float], opening: str | None, start: float, end: float, has_clock: bool
) -> list[str]:
    """Those that were not found, though the recording should show them.

    `found` has the hours of the others. `opening` is the latest event that the first frame is
    past: "" for a zygote, and None if no frame shows an embryo.

    >>> overdue_events({"t2": 26}, "", start=25, end=45, has_clock=True)
    ['t3', 't4']
    """
    # A clock may be missing or start late, so the embryo's own progress tells its age too.
    ages = [end] if has_clock else []
    ages += [USUAL[name].early + end - hours for name, hours in list(found.items())[-1:]]
    if opening is not None:
        ages.append((USUAL[opening].early if opening else 0) + end - start)
    age = max(ages, default=0)

    reached = max((DETECTED_EVENTS.index(name) for name in found), default=-1)
    past = DETECTED_EVENTS.index(opening) if opening else -1
    overdue = []
    for place, name in enumerate(DETECTED_EVENTS):
        began_early = has_clock and start < USUAL[name].early
        may_be_past = opening is None or place <= past
        if name == "tPNf" and "t2" in found:
            began_early, may_be_past = found["t2"] - start > FADING_HOURS, True
        is_due = place < reached or age >= USUAL[name].late
        if name not in found and is_due and (began_early or not may_be_past):
            overdue.append(name)
    return overdue
