"""Why an embryo has no score, is out of the choice, or is flagged, in words."""

from typing import assert_never

from embryo_core.common.text import sentences
from embryo_core.imaging.checks import PictureFault, PictureWarning
from embryo_core.records import unread
from embryo_core.records.columns import Facts
from embryo_core.records.words import Genetics, Moment, Slot, Species
from embryo_core.reports import chance_wording
from embryo_core.reports.labels import GENETICS_WORDS, SLOT_LABELS, STAGE_WORDS
from embryo_core.reports.unscored_wording import why_unscored
from embryo_core.scoring import flags
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.scoring.development import BLASTOCYST_DAY, Development
from embryo_core.scoring.results import Exclusion, Refusal, Result

FAULTS = {
    PictureFault.TOO_SMALL: "The picture is too small or too narrow to show an embryo.",
    PictureFault.BLANK: "The picture is blank.",
    PictureFault.NOISE: "The picture is only noise.",
    PictureFault.SCREENSHOT: (
        "This looks like a screenshot or a drawing. Export the picture itself."
    ),
    PictureFault.EMPTY: "No embryo was found: the well or field looks empty.",
    PictureFault.EMBRYO_TOO_SMALL: "No embryo large enough to judge was found.",
    PictureFault.NOT_AN_EMBRYO: (
        "No embryo was recognised: it may be an empty well, a screenshot or something else."
    ),
}
WARNINGS = {
    PictureWarning.BLURRED: "The picture is blurred or out of focus.",
    PictureWarning.SMALL_EMBRYO: "The embryo is only {diameter:.0f} pixels wide.",
    PictureWarning.CUT_BY_EDGE: "The embryo is cut by the edge of the picture.",
    PictureWarning.SECOND_EMBRYO: "There may be a second embryo in the picture. Check the outline.",
}
HOLDS = {
    unread.UNREAD["pgt"]: 'Set apart until its PGT result, "{}", is given clearly.',
    unread.UNREAD["pgt_m"]: 'Set apart until its PGT-M result, "{}", is given clearly.',
    unread.UNREAD["pronuclei"]: 'Set apart until its pronuclei, "{}", are given clearly.',
    unread.UNREAD["fate"]: 'Set apart until its fate, "{}", is given clearly.',
    unread.NO_ROW: "Set apart until the sheet's row for {} is found.",
}
PRONUCLEI: dict[float, str] = {0: "No pronucleus", 1: "One pronucleus"}


def reason(result: Result) -> str:
    """All that lies behind a status other than ok."""
    return sentences(refusal(result), exclusion(result), *flag_lines(result))


def picture_fault(analysis: PictureAnalysis) -> str:
    """Why the picture gets no score. Empty if it is usable."""
    if analysis.fault is None:
        return ""
    if analysis.fault is PictureFault.UNREADABLE:
        return analysis.read_error
    return FAULTS[analysis.fault]


def picture_note(analysis: PictureAnalysis) -> str:
    """What is wrong with a picture on its own: its fault, or else its warnings."""
    inspection = analysis.inspection
    if analysis.fault or inspection is None:
        return picture_fault(analysis)
    return sentences(*(_warning(warning, inspection.diameter) for warning in inspection.warnings))


def exclusion(result: Result) -> str:
    """Why the embryo is out of the choice. Empty if it is in."""
    return _excluded(result.embryo.facts, result.exclusion)


def held(facts: Facts) -> str:
    """What has to be settled before the embryo is offered. Empty if nothing has."""
    return sentences(*(HOLDS[name].format(text) for name, text in unread.holds(facts).items()))


def _excluded(facts: Facts, why: Exclusion | None) -> str:
    match why:
        case None:
            return ""
        case Exclusion.TRANSFERRED | Exclusion.DISCARDED:
            return f"Already {why}."
        case Exclusion.HELD:
            return held(facts)
        case Exclusion.EXTRA_PRONUCLEI:
            return f"Set apart: {facts['pronuclei']} pronuclei."
        case pgt_result:
            return f"Set apart: {GENETICS_WORDS[Genetics(pgt_result)]}."


def refusal(result: Result) -> str:
    """Why the embryo has no score. Empty if it has one."""
    main, ranked_by = result.main, SLOT_LABELS[result.ranked_by]
    match result.refusal:
        case None:
            return ""
        case Refusal.NO_PICTURE:
            return "There is no picture of it."
        case Refusal.NO_PICTURE_OR_GRADE:
            return "There is no picture of it, and it has no grade."
        case Refusal.PICTURE_NOT_FOUND:
            return f"The picture {result.embryo.wanted[0]} was not found."
        case Refusal.UNUSABLE_PICTURE:
            return picture_fault(main) if main else ""
        case Refusal.UNREADABLE_TIME_LAPSE:
            return "The time-lapse could not be read."
        case Refusal.NO_STAGE_MODEL:
            return (
                f"No {result.species} stage model is active to find the stages in its time-lapse."
            )
        case Refusal.NO_MOMENT_FOUND:
            return _no_moment_found(result)
        case Refusal.NO_MODEL:
            return _no_model(result)
        case Refusal.OTHER_MOMENT:
            lacks = f'It has no picture of the stage "{ranked_by}", on which the others are ranked.'
            return sentences(stage_seen(result), lacks)
        case Refusal.LACKS_INPUTS if result.ranked_by is Slot.TIMINGS:
            return why_unscored(result, Slot.TIMINGS)
        case Refusal.OUTSIDE_THE_MODEL:
            return why_unscored(result, result.ranked_by)
        case Refusal.LACKS_INPUTS:
            return "It lacks what the others are scored from."
        case unknown:
            assert_never(unknown)


def stage_seen(result: Result) -> str:
    """What its main picture was taken for, if nobody said and that is no blastocyst."""
    main = result.main
    if main is None or main.picture.is_timed or main.picture.moment is Moment.BLASTOCYST:
        return ""
    return f"Its picture looks like {STAGE_WORDS[main.picture.moment]}."


def flag_lines(result: Result) -> list[str]:
    """A sentence for each of its flags."""
    return [_flag(flag, result) for flag in result.flags]


def _no_moment_found(result: Result) -> str:
    recording = result.embryo.time_lapse
    if recording and recording.clock:
        return "No stage to score was found in the time-lapse."
    return "No stage to score was found in the time-lapse. It has no clock."


def _no_model(result: Result) -> str:
    moment = result.main.picture.moment if result.main else Moment.BLASTOCYST
    missing = f'For "{moment.label}", no {result.species} model is active.'
    if moment is Moment.PN and result.species is Species.HUMAN:
        missing = "Pronuclei have no starter: train a model, or import eMLife's under Models."
    return sentences(stage_seen(result), missing)


def _overdue(development: Development, is_put_back: bool) -> str:
    stage = STAGE_WORDS[development.moment]
    so = ", so blastocysts come first" if is_put_back else ""
    if (development.seen_on or 0) >= BLASTOCYST_DAY:
        return f"On day {development.seen_on:g} it is still {stage}{so}."
    return (
        f"By day {development.day:g} it is known only as {stage}{so}. If it is a blastocyst, give"
        " its Gardner grade or its picture."
    )


def _other_stage(flag: flags.OtherStage) -> str:
    looks = f"It looks like {STAGE_WORDS[flag.shows]}"
    if flag.shows is flag.moment:
        return f"{looks}, though its picture is dated day {flag.day}."
    return f"{looks}, but was scored as {STAGE_WORDS[flag.moment]}."


def _warning(warning: PictureWarning, diameter: float) -> str:
    return WARNINGS[warning].format(diameter=diameter)


def _flag(flag: flags.Flag, result: Result) -> str:
    def about(moment: Moment, sentence: str) -> str:
        return f"{moment.label}: {sentence}" if len(result.shown) > 1 else sentence

    match flag:
        case flags.PoorPicture(moment, warning, diameter):
            return about(moment, _warning(warning, diameter))
        case flags.OtherStage():
            return about(flag.moment, _other_stage(flag))
        case flags.Overdue(development):
            return _overdue(development, result.is_put_back)
        case flags.UnlikeThoseLearned():
            how = chance_wording.how_outside(result, result.score) if result.score else ""
            return f"Its score is only a rough guide to the order, and no chance: {how}."
        case flags.UnlikeItsGrade(shows):
            return f"It is graded as a blastocyst, but its picture looks like {STAGE_WORDS[shows]}."
        case flags.DoubtfulEvent(moment):
            return about(moment, "It was cut at an event that needs confirming.")
        case flags.UnusedPicture(analysis):
            return f"{analysis.picture.file.path.name} was not used. {picture_fault(analysis)}"
        case flags.ReverseCleavage():
            return "Reverse cleavage was seen."
        case flags.DirectCleavage(hours):
            return f"Direct cleavage: three cells within {hours:.1f} h of two."
        case flags.SharedPicture(other):
            if other is None:
                return "The same picture is stored for an embryo of another cohort."
            return f"The same picture is given for {other}."
        case flags.UnusualPronuclei(count):
            seen = PRONUCLEI.get(count, "A small extra pronucleus")
            return f"{seen} was seen ({count:g}PN)."
        case flags.AwaitsResult():
            return "Its PGT result is pending."
        case flags.WasSetApart():
            return _excluded(result.embryo.facts, result.barred)
        case flags.AbnormalGenetics(genetics):
            return f"PGT: {GENETICS_WORDS[genetics]}."
        case flags.InDoubt(text):
            return f"To check: {text}"
        case unknown:
            assert_never(unknown)
