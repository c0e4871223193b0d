"""An embryo's row in the chart of a cohort's timings, as values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from embryo_core.records.columns import YES
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import Source
from embryo_core.records.timings import (
    DIRECT_CLEAVAGE,
    INTERVALS,
    REVERSE_CLEAVAGE,
    Timing,
    direct_cleavage_hours,
    has_reverse_cleavage,
    intervals_of,
    timings_of,
)
from embryo_core.records.usual_range import RANGED, UsualRange
from embryo_core.records.words import Species

LEAST_TRUSTED_FIRST = (Source.DETECTED, Source.SHEET, Source.CONFIRMED)


@dataclass(frozen=True)
class TimingRow:
    embryo: Embryo
    timings: dict[str, Timing]
    """Its intervals too, each as sure as the less sure of its two ends."""
    usual: Mapping[str, UsualRange]
    """Empty unless it is human."""
    recorded: tuple[float, float] | None
    """The hours of its time-lapse's first and last frame."""

    @classmethod
    def of(cls, embryo: Embryo, human_ranges: Mapping[str, UsualRange]) -> Self:
        timings = timings_of(embryo)
        for name, hours in intervals_of(timings).items():
            ends = [timings[end] for end in INTERVALS[name]]
            source = min((end.source for end in ends), key=LEAST_TRUSTED_FIRST.index)
            timings[name] = Timing(hours, source, any(end.is_doubtful for end in ends))
        frames = embryo.time_lapse.frames if embryo.time_lapse else []
        filmed = [frame.hours for frame in frames if frame.hours is not None]
        return cls(
            embryo,
            timings,
            human_ranges if embryo.species_or_human is Species.HUMAN else {},
            (min(filmed), max(filmed)) if filmed else None,
        )

    @property
    def is_empty(self) -> bool:
        return not (self.timings or self.recorded or self.signs)

    @property
    def signs(self) -> list[str]:
        is_shown = {
            DIRECT_CLEAVAGE: direct_cleavage_hours(self.embryo) is not None,
            REVERSE_CLEAVAGE: has_reverse_cleavage(self.embryo),
        }
        return [name for name in is_shown if is_shown[name]]

    def as_cells(self) -> dict[str, Any]:
        """For a table to download."""
        timings, signs = self.timings, self.signs
        return {
            "embryo": self.embryo.key.embryo_id,
            **{name: timings[name].hours if name in timings else None for name in RANGED},
            **{name: YES if name in signs else "" for name in (DIRECT_CLEAVAGE, REVERSE_CLEAVAGE)},
            "recorded_until": self.recorded[1] if self.recorded else None,
            **{
                str(source): " ".join(name for name in timings if timings[name].source is source)
                for source in Source
            },
            "doubtful": " ".join(name for name in timings if timings[name].is_doubtful),
        }
