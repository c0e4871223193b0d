"""What `reasons` says in sentences, in the few words that fit on a card."""

from typing import assert_never

from embryo_core.imaging.checks import PictureWarning
from embryo_core.records import unread
from embryo_core.reports.labels import STAGE_WORDS
from embryo_core.scoring import flags
from embryo_core.scoring.results import Exclusion, Refusal, Result

WARNINGS = {
    PictureWarning.BLURRED: "Blurred picture",
    PictureWarning.SMALL_EMBRYO: "Small picture",
    PictureWarning.CUT_BY_EDGE: "Cut by the picture's edge",
    PictureWarning.SECOND_EMBRYO: "Perhaps two embryos pictured",
}
REFUSALS = {
    Refusal.NO_PICTURE: "No picture",
    Refusal.NO_PICTURE_OR_GRADE: "No picture or grade",
    Refusal.PICTURE_NOT_FOUND: "Its picture did not come",
    Refusal.UNUSABLE_PICTURE: "Picture not usable",
    Refusal.UNREADABLE_TIME_LAPSE: "Time-lapse not readable",
    Refusal.NO_STAGE_MODEL: "Time-lapse not scored",
    Refusal.NO_MOMENT_FOUND: "No stage found to score",
    Refusal.NO_MODEL: "No score for its stage",
    Refusal.OTHER_MOMENT: "Pictured at another stage",
    Refusal.LACKS_INPUTS: "Too little is known of it",
    Refusal.OUTSIDE_THE_MODEL: "Unlike those learned from",
}


def cautions(result: Result) -> list[str]:
    """Some may be empty, where a chip says it already."""
    refusal = REFUSALS[result.refusal] if result.refusal and not result.embryo.fate else ""
    facts = result.embryo.facts
    has_too_many = result.barred is Exclusion.EXTRA_PRONUCLEI
    return [
        f"{facts['pronuclei']} pronuclei" if has_too_many else "",
        *(name for name in facts if name in unread.KEPT_NAMES),
        refusal,
        *map(_flag, result.flags),
    ]


def _flag(flag: flags.Flag) -> str:
    match flag:
        case flags.PoorPicture(_, warning, _):
            return WARNINGS[warning]
        case flags.OtherStage() | flags.UnlikeItsGrade():
            return f"Picture may show {STAGE_WORDS[flag.shows]}"
        case flags.Overdue():
            return "Not yet a blastocyst"
        case flags.UnlikeThoseLearned():
            return "Only a rough guide"
        case flags.DoubtfulEvent():
            return "Events to confirm"
        case flags.UnusedPicture():
            return "Picture not usable"
        case flags.ReverseCleavage():
            return "Reverse cleavage"
        case flags.DirectCleavage():
            return "Direct cleavage"
        case flags.SharedPicture():
            return "Same picture as another embryo"
        case flags.UnusualPronuclei(count):
            return f"{count:g}PN"
        case flags.InDoubt():
            return "Its record needs checking"
        case flags.AwaitsResult() | flags.WasSetApart() | flags.AbnormalGenetics():
            return ""
        case unknown:
            assert_never(unknown)
