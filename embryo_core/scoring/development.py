"""How far an embryo is known to have come, and whether that is far enough for its day."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from embryo_core.records.columns import OF_DAY_3, Facts, number
from embryo_core.records.embryo import Embryo, latest_day
from embryo_core.records.grades import has_blastocyst_grade
from embryo_core.records.words import Moment
from embryo_core.scoring.analysis import PictureAnalysis

BLASTOCYST_DAY = 5
CLEAVAGE_DAY = 3


class Development(NamedTuple):
    """The latest stage that a grade or a picture gives."""

    moment: Moment
    seen_on: float | None
    """The day on which it was at that stage."""
    day: float | None
    """The day that it has reached, which may be later."""
    is_pictured: bool = False
    """Whether its latest picture shows it so."""

    @property
    def stages_behind(self) -> int:
        """With no day, only an embryo that has not reached cleavage counts as behind."""
        day = self.day if self.is_overdue else self.seen_on
        expected = Moment.of_day(day) if day else Moment.FOUR_CELL
        return max(expected.number - self.moment.number, 0)

    @property
    def is_overdue(self) -> bool:
        """Whether it should be a blastocyst by now, and nothing shows that it is."""
        return (self.day or 0) >= BLASTOCYST_DAY and self.moment is not Moment.BLASTOCYST


def development(
    embryo: Embryo, facts: Facts, latest: PictureAnalysis | None, cohort_is_on_day_5: bool
) -> Development:
    """`latest` is its latest picture, if that is usable. A grade counts for more than a picture."""
    own_day = number(facts, "day")
    pictured = _moment_of(latest) if latest else None
    pictured_on = _day_of(embryo, latest) if latest else None
    if pictured is Moment.BLASTOCYST or has_blastocyst_grade(facts):
        is_pictured = pictured is Moment.BLASTOCYST
        day = own_day or (pictured_on if is_pictured else None)
        return Development(Moment.BLASTOCYST, day, day, is_pictured)

    # One that is still in culture is as old as its siblings.
    days = own_day, pictured_on, BLASTOCYST_DAY if cohort_is_on_day_5 and not embryo.fate else None
    day = max(filter(None, days), default=None)
    if pictured and (pictured is Moment.MORULA or (pictured_on or 0) > CLEAVAGE_DAY):
        return Development(pictured, pictured_on, day, is_pictured=True)
    is_graded_since = "quality" in facts and not pictured and (own_day or 0) > CLEAVAGE_DAY
    if any(name in facts for name in OF_DAY_3) and not is_graded_since:
        return Development(Moment.FOUR_CELL, CLEAVAGE_DAY, day, pictured is Moment.FOUR_CELL)
    if pictured:
        return Development(pictured, pictured_on, day, is_pictured=True)
    # With nothing seen of it, it is not held to be behind.
    return Development(Moment.of_day(own_day), own_day, day if "quality" in facts else own_day)


def cohort_of(embryo: Embryo) -> Hashable:
    """Equal for siblings, whether or not they are stored."""
    return embryo.cohort, embryo.key.folded.cohort


def cohorts_on_day_5(embryos: Iterable[Embryo]) -> set[Hashable]:
    """Those in which some embryo is known to have reached that day."""
    return {cohort_of(embryo) for embryo in embryos if _has_reached_day_5(embryo)}


def _has_reached_day_5(embryo: Embryo) -> bool:
    day = number(embryo.facts, "day") or latest_day(embryo.pictures)
    return day >= BLASTOCYST_DAY if day else has_blastocyst_grade(embryo.facts)


def _moment_of(analysis: PictureAnalysis) -> Moment:
    """What is only taken for a blastocyst, as a recording's last frame is, counts as it looks."""
    picture = analysis.picture
    is_assumed = picture.from_time_lapse or not picture.stated
    if picture.moment is Moment.BLASTOCYST and is_assumed and analysis.shows:
        return analysis.shows
    return picture.moment


def _day_of(embryo: Embryo, analysis: PictureAnalysis) -> float | None:
    """A recording that has no later moment stayed at this one until its end."""
    picture, recording = analysis.picture, embryo.time_lapse
    if picture.day:
        return picture.day
    if picture.from_time_lapse and recording:
        hours = recording.frames[-1].hours
        return round(hours / 24) if hours else None
    return None if picture.stated else number(embryo.facts, "day")
