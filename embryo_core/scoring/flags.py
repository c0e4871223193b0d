"""Reasons to look twice at an embryo that still gets its score."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from embryo_core.imaging.checks import PictureWarning
from embryo_core.models.inputs import Framing
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.grades import has_blastocyst_grade
from embryo_core.records.timings import direct_cleavage_hours, has_reverse_cleavage
from embryo_core.records.words import Genetics, Moment
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.scoring.development import BLASTOCYST_DAY, Development
from embryo_core.scoring.given_facts import given_facts

MOST_UNUSED_NAMED = 3


@dataclass(frozen=True)
class PoorPicture:
    """The picture that stands for a moment is blurred, small, cut or crowded."""

    moment: Moment
    warning: PictureWarning
    diameter: float
    """The embryo's, in pixels."""


@dataclass(frozen=True)
class OtherStage:
    """A still does not show the moment that it was scored as, or the one that its day implies."""

    moment: Moment
    shows: Moment
    day: int | None


@dataclass(frozen=True)
class Overdue:
    """It is day 5 or later, and nothing shows that it is a blastocyst."""

    development: Development


@dataclass(frozen=True)
class UnlikeThoseLearned:
    """A model of timings ranks it, but has seen too few of its day, age, eggs or annotation."""


@dataclass(frozen=True)
class UnlikeItsGrade:
    """It is graded as a blastocyst, and its picture of day 5 or later shows an earlier stage."""

    shows: Moment


@dataclass(frozen=True)
class DoubtfulEvent:
    """A moment's frame was cut at an event that a person should confirm."""

    moment: Moment


@dataclass(frozen=True)
class UnusedPicture:
    """One of the embryo's pictures was refused, and it is scored without."""

    analysis: PictureAnalysis


@dataclass(frozen=True)
class DirectCleavage:
    hours: float
    """From two cells to three."""


@dataclass(frozen=True)
class ReverseCleavage:
    """Two of its cells were seen to fuse."""


@dataclass(frozen=True)
class SharedPicture:
    """Another embryo has the same picture."""

    other: Key | None
    """None if it is of a cohort that is not being ranked."""


@dataclass(frozen=True)
class UnusualPronuclei:
    """0PN, 1PN or 2.1PN: it may not have been fertilised normally."""

    count: float


@dataclass(frozen=True)
class AwaitsResult:
    """It has been biopsied, and its PGT result has not come."""


@dataclass(frozen=True)
class WasSetApart:
    """It has been transferred or discarded, and the result's `barred` says what else holds."""


@dataclass(frozen=True)
class AbnormalGenetics:
    """The lab's tiers leave it in the choice all the same."""

    result: Genetics


@dataclass(frozen=True)
class InDoubt:
    """Its record holds two things that cannot both be true."""

    text: str


Flag = (
    PoorPicture
    | OtherStage
    | Overdue
    | UnlikeThoseLearned
    | UnlikeItsGrade
    | DoubtfulEvent
    | UnusedPicture
    | DirectCleavage
    | ReverseCleavage
    | SharedPicture
    | UnusualPronuclei
    | AwaitsResult
    | WasSetApart
    | AbnormalGenetics
    | InDoubt
)


def flags_of(
    embryo: Embryo, shown: Mapping[Framing, PictureAnalysis], analyses: Sequence[PictureAnalysis]
) -> Iterator[Flag]:
    """Those that follow from the embryo alone. `shown` is the picture of each moment."""
    for framing, analysis in shown.items():
        if analysis.is_usable:
            yield from _picture_flags(embryo, framing, analysis)
    unusable = [analysis for analysis in analyses if analysis.fault]
    if len(unusable) < len(analyses):
        yield from map(UnusedPicture, unusable[:MOST_UNUSED_NAMED])
    hours = direct_cleavage_hours(embryo)
    if hours is not None:
        yield DirectCleavage(hours)
    if has_reverse_cleavage(embryo):
        yield ReverseCleavage()


def _picture_flags(embryo: Embryo, framing: Framing, analysis: PictureAnalysis) -> Iterator[Flag]:
    if analysis.inspection:
        for warning in analysis.inspection.warnings:
            yield PoorPicture(framing.moment, warning, analysis.inspection.diameter)
    picture, shows = analysis.picture, analysis.shows
    if shows and not picture.from_time_lapse:
        if _contradicts(shows, picture):
            yield OtherStage(framing.moment, shows, picture.day)
        elif shows is not Moment.BLASTOCYST and _is_of_a_graded_blastocyst(picture, embryo):
            yield UnlikeItsGrade(shows)
    is_scored_frame = analysis.picture.from_time_lapse and analysis.features
    if is_scored_frame and embryo.events[framing.offset.event].is_doubtful:
        yield DoubtfulEvent(framing.moment)


def _contradicts(shows: Moment, picture: Picture) -> bool:
    """Before day 5 an embryo may well be one stage from the usual. After, it is overdue."""
    if shows is not picture.moment and (picture.stated or picture.moment is Moment.BLASTOCYST):
        return True
    usual = Moment.of_day(picture.day)
    return usual is not Moment.BLASTOCYST and abs(shows.number - usual.number) > 1


def _is_of_a_graded_blastocyst(picture: Picture, embryo: Embryo) -> bool:
    return (picture.day or 0) >= BLASTOCYST_DAY and has_blastocyst_grade(given_facts(embryo))
