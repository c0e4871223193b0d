"""How far an embryo is known to have come, and whether that is far enough for its day."""

from collections.abc import Hashable
from typing import NamedTuple

from embryo_core.records.columns import OF_DAY_3, Facts, number
from embryo_core.records.embryo import Embryo, latest_day
from embryo_core.records.grades import has_blastocyst_grade
from embryo_core.records.words import Fate, Moment, Species
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.scoring.given_facts import given_facts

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
        # A day that came with its day-3 findings is not the blastocyst's.
        days = own_day, pictured_on if is_pictured else None
        day = next((day for day in days if day and day > CLEAVAGE_DAY), None)
        return Development(Moment.BLASTOCYST, day, day, is_pictured)

    reached = _day_reached(embryo, pictured_on, cohort_is_on_day_5)
    if pictured and (pictured is Moment.MORULA or (pictured_on or 0) > CLEAVAGE_DAY):
        return Development(pictured, pictured_on, reached, is_pictured=True)
    is_graded_since = "quality" in facts and not pictured and (own_day or 0) > CLEAVAGE_DAY
    if any(name in facts for name in OF_DAY_3) and not is_graded_since:
        return Development(Moment.FOUR_CELL, CLEAVAGE_DAY, reached, pictured is Moment.FOUR_CELL)
    if pictured:
        return Development(pictured, pictured_on, reached, is_pictured=True)
    # With nothing seen of it, it is not held to be behind.
    return Development(Moment.of_day(own_day), own_day, reached if "quality" in facts else own_day)


def cohort_of(embryo: Embryo) -> Hashable:
    """Equal for siblings, whether or not they are stored."""
    return embryo.cohort, embryo.key.folded.cohort


def shows_day_5(embryo: Embryo, latest: PictureAnalysis | None = None) -> bool:
    """Whether its cohort must have reached that day. An undated picture alone does not tell."""
    if embryo.species_or_human is not Species.HUMAN:
        return False
    day = number(embryo.facts, "day") or latest_day(embryo.pictures)
    if day > CLEAVAGE_DAY:
        return day >= BLASTOCYST_DAY
    if has_blastocyst_grade(given_facts(embryo)):
        return True
    was_seen_early = day or any(name in embryo.facts for name in OF_DAY_3)
    is_new_picture = latest and not latest.picture.day and _moment_of(latest) is Moment.BLASTOCYST
    return bool(was_seen_early and is_new_picture)


def _day_reached(
    embryo: Embryo, pictured_on: float | None, cohort_is_on_day_5: bool
) -> float | None:
    """It is as old as its siblings, unless it was transferred, or frozen on a known day."""
    if embryo.fate is Fate.TRANSFERRED:
        return pictured_on
    day = max(number(embryo.facts, "day") or 0, pictured_on or 0)
    if cohort_is_on_day_5 and not (day and embryo.fate is Fate.FROZEN):
        return max(day, BLASTOCYST_DAY)
    return day or None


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
