"""Why an embryo is not learned from, or not evaluated on."""

from enum import StrEnum


class LeftOut(StrEnum):
    """Each value follows a count, and is a key of `excluded` in an evaluation's JSON.

    A reason that names one of the lab's own columns is text instead.
    """

    NEVER_TRANSFERRED = "never transferred"
    TOO_RECENT = "transferred under ten months ago"
    OUTCOME_PENDING = "outcome pending"
    LOST_TO_FOLLOW_UP = "lost to follow-up"
    NOT_ALL_BORN = "transferred with another, and not all are known to be born"
    NOT_ALL_SEEN = "transferred with another, and not all are known to have had a heartbeat"
    MAYBE_IDENTICAL_TWINS = "twins that may be identical"
    NOT_GROWN_ON = "still in culture, or transferred or frozen before it was a graded blastocyst"
    NOT_FERTILISED = "discarded without two pronuclei"
    NO_WHOLE_GRADE = "a blastocyst with no whole grade"
    ANOTHER_SPECIES = "another species"
    NO_GRADE = "no grade"
    NO_FACTORS = "no factors"
    NO_TRANSFER_DATE = "no transfer date"
    NO_TIMINGS = "no timings, or only doubtful ones"
    NO_PICTURE = "no picture"
    NO_GRADE_OR_PICTURE = "no grade or usable picture"
    NO_USABLE_PICTURE = "no usable picture"
    NO_KNOWN_STAGE = "no picture of a known stage"
    TRAINED_ON = "its patient was trained on"
    NO_SCORE = "no score"
    FOR_TRAINING = "used to train it"
    CAME_BACK = "a later transfer of a patient that it was trained on"
    ERASED = "erased since"
