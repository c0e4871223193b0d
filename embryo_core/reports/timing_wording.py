"""What is said beside the chart of a cohort's timings."""

from collections.abc import Collection, Mapping, Sequence

from embryo_core.common.text import counted, sentences, some_of
from embryo_core.records.embryo import Embryo
from embryo_core.records.timings import INTERVALS, timings_of
from embryo_core.records.usual_range import ENOUGH_FOR_A_RANGE, RANGED, UsualRange
from embryo_core.records.words import Species
from embryo_core.services.usual_timings import UsualTimings

MOST_NAMED = 12
ABOUT_INTERVALS = (
    "; ".join(f"{name} is {end} − {start}" for name, (start, end) in INTERVALS.items()) + "."
)


def whose_ranges(usual: UsualTimings, shown: Collection[str]) -> str:
    """In a few words, for the chart itself. Empty if it shows no range."""
    own, nantes = _among(usual.own, shown), _among(usual.nantes, shown)
    parts = []
    if own:
        parts.append(f"in this lab ({_counts(own)})")
    if nantes:
        parts.append(f"at Nantes ({_counts(nantes)})")
    return f"Grey bars: the usual range {' or '.join(parts)}" if parts else ""


def about_ranges(usual: UsualTimings, shown: Collection[str], embryos: Sequence[Embryo]) -> str:
    """What the ranges are, which are whose, and the credit."""
    own, nantes = _among(usual.own, shown), _among(usual.nantes, shown)
    lines = []
    if own or nantes:
        lines.append("A usual range holds 8 embryos in 10. Outside it is unusual, not worse.")
    if own:
        which = f"Those of {', '.join(own)}" if nantes else "The ranges"
        lines.append(f"{which} are the lab's own, from its latest confirmed and sheet timings.")
    if nantes:
        lines.append(
            f"Nantes' range is shown until {ENOUGH_FOR_A_RANGE} of the lab's embryos have that"
            " timing confirmed or in a sheet. Its hours are estimated from frame numbers (Gomez et"
            " al. 2022, CC BY-NC-SA 4.0)."
        )
    if any(embryo.species_or_human is not Species.HUMAN for embryo in embryos):
        lines.append("No usual range is known for bovine embryos.")
    return sentences(*lines)


def without_timings(embryos: Sequence[Embryo]) -> list[str]:
    """A line for each reason why embryos have no row, or no hours from their time-lapse."""
    no_clock, none_yet = [], []
    for embryo in embryos:
        if embryo.time_lapse and not embryo.time_lapse.clock:
            no_clock.append(embryo.key.short_id)
        elif not timings_of(embryo):
            none_yet.append(embryo.key.short_id)
    lines = {"No timings": none_yet, "No clock, so the time-lapse gives no hours": no_clock}
    return [
        f"{why}: {'embryo' if len(ids) == 1 else 'embryos'} {some_of(ids, MOST_NAMED)}."
        for why, ids in lines.items()
        if ids
    ]


def _among(ranges: Mapping[str, UsualRange], shown: Collection[str]) -> dict[str, UsualRange]:
    return {name: ranges[name] for name in RANGED if name in ranges and name in shown}


def _counts(ranges: Mapping[str, UsualRange]) -> str:
    counts = sorted(usual.embryos for usual in ranges.values())
    if counts[0] == counts[-1]:
        return counted(counts[0], "embryo")
    return f"{counts[0]:,} to {counts[-1]:,} embryos"
