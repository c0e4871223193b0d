"""How far an embryo is known to have come, and whether that is far enough for its day."""

from typing import NamedTuple

from embryo_core.records.columns import OF_DAY_3, Facts, number
from embryo_core.records.embryo import Embryo
from embryo_core.records.words import GARDNER_PARTS, Moment
from embryo_core.scoring.analysis import PictureAnalysis

BLASTOCYST_DAY = 5
CLEAVAGE_DAY = 3


class Development(NamedTuple):
    """The latest stage that a grade or a picture gives."""

    moment: Moment
    day: float | None
    """On which it was at that stage."""

    @property
    def stages_behind(self) -> int:
        """With no day, only an embryo that has not reached cleavage counts as behind."""
        expected = Moment.of_day(self.day) if self.day else Moment.FOUR_CELL
        return max(expected.number - self.moment.number, 0)

    @property
    def is_overdue(self) -> bool:
        """Whether it should be a blastocyst by now, and is not."""
        return (self.day or 0) >= BLASTOCYST_DAY and self.moment is not Moment.BLASTOCYST


def development(embryo: Embryo, facts: Facts, latest: PictureAnalysis | None) -> Development:
    """`latest` is its latest picture, if that is usable. A grade counts for more than a picture."""
    day = number(facts, "day")
    pictured = Development(latest.picture.moment, _day_of(embryo, latest)) if latest else None
    is_pictured_as_blastocyst = pictured and pictured.moment is Moment.BLASTOCYST
    if is_pictured_as_blastocyst or any(part in facts for part in GARDNER_PARTS):
        return Development(Moment.BLASTOCYST, day or (pictured.day if pictured else None))
    is_pictured_since = pictured and (
        pictured.moment is Moment.MORULA or (pictured.day or 0) > CLEAVAGE_DAY
    )
    is_graded_since = "quality" in facts and not pictured and (day or 0) > CLEAVAGE_DAY
    if any(name in facts for name in OF_DAY_3) and not (is_pictured_since or is_graded_since):
        return Development(Moment.FOUR_CELL, CLEAVAGE_DAY)
    return pictured or Development(Moment.of_day(day), day)


def _day_of(embryo: Embryo, analysis: PictureAnalysis) -> float | None:
    """A recording that has no later moment stayed at this one until its end."""
    picture, recording = analysis.picture, embryo.time_lapse
    if picture.day:
        return picture.day
    if picture.from_time_lapse and recording:
        hours = recording.frames[-1].hours
        return round(hours / 24) if hours else None
    return None if picture.stated else number(embryo.facts, "day")
