"""Bring two exports of one recording on to one clock."""

from collections.abc import Callable

from embryo_core.intake.media.overlaps import Pair
from embryo_core.intake.media.stamped_clock import set_stamped_clock
from embryo_core.records.time_lapse import ROUNDING_HOURS, ClockSource, TimeLapse


def follow_leader(
    stored: TimeLapse, new: TimeLapse, same: list[Pair], may_overrule: Callable[[], bool]
) -> TimeLapse:
    """Set one's hours by the other's, from the frames that they share. Returns that other."""
    if stored.clock is ClockSource.STAMPS:
        set_stamped_clock(new)
    leader = stored
    if new.clock and not stored.clock:
        leader = new
    elif new.clock and stored.clock:
        if all(abs((a.hours or 0) - (b.hours or 0)) <= ROUNDING_HOURS for a, b in same):
            return stored
        if not _is_later_word(stored, new, same) or may_overrule():
            leader = new
    if leader is new:
        stored.follow({old.number: fresh.hours or 0 for old, fresh in same}, new)
    elif stored.clock:
        new.follow({fresh.number: old.hours or 0 for old, fresh in same}, stored)
    return leader


def place_apart(stored: TimeLapse, new: TimeLapse, by_number: bool) -> TimeLapse:
    """For two that share no frame. Returns the one whose clock the whole is said to have.

    What a person added to the stored clock is added to the new one, if that has the same fault.
    """
    if not by_number:
        set_stamped_clock(stored)
    if stored.clock is ClockSource.STAMPS or (stored.clock and not by_number):
        set_stamped_clock(new)
    if not stored.clock:
        return new
    if new.clock and new.correction is None and (added := _added_to(stored, new)):
        for frame in new.frames:
            frame.hours = round((frame.hours or 0) + added, 2)
    return stored


def _is_later_word(stored: TimeLapse, new: TimeLapse, same: list[Pair]) -> bool:
    """Whether a person corrected the stored clock, or it came with a later export."""
    if new.correction is not None:
        return False
    ends_earlier = same[-1][1] is new.frames[-1] and same[-1][0] is not stored.frames[-1]
    return stored.correction is not None or (ends_earlier and stored.clock is new.clock)


def _added_to(stored: TimeLapse, new: TimeLapse) -> float:
    last = stored.frames[-1].hours or 0
    if new.clock is ClockSource.STAMPS and stored.clock is not ClockSource.STAMPS:
        as_stamped = stored.copy()
        as_stamped.clock = None
        set_stamped_clock(as_stamped)
        return last - (as_stamped.frames[-1].hours or 0)
    added = stored.correction or 0
    if new.clock is ClockSource.INTERVAL:
        return 0
    if new.clock is not ClockSource.TIMES_TABLE:
        return added

    # A table may come from the faulty export or from whoever corrected it.
    def gap(shift: float) -> float:
        after = (new.frames[0].hours or 0) + shift - last
        before = (stored.frames[0].hours or 0) - (new.frames[-1].hours or 0) - shift
        return max(after, before) if max(after, before) > 0 else float("inf")

    return min((0, added), key=gap)
