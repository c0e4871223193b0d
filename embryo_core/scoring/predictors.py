"""Gather what the estimate takes of an embryo: its age, day, grade, genetics and picture score."""

from math import nan

from embryo_core.common.arrays import Array
from embryo_core.models.predictors import TESTED, Predictors
from embryo_core.records.columns import Facts, number
from embryo_core.records.genetics import pgt_a
from embryo_core.records.grades import appearance, part_value
from embryo_core.records.words import GARDNER_PARTS, Moment, Stage
from embryo_core.scoring.development import BLASTOCYST_DAY, CLEAVAGE_DAY
from embryo_core.scoring.results import Result

# Beside a whole grade, the picture moves the estimate by less than the sign of a `B-` does.
TIE_BREAK = 0.02
BESIDE_PART_OF_A_GRADE = 0.5
# About how many cells a slow embryo has, and how many leave the estimate as it is.
FEW_CELLS = 5
USUAL_CELLS = 7.3


def predictors_of(result: Result) -> Predictors | None:
    """None unless there is a grade or a picture's score: age and day alone say too little."""
    facts, development = result.facts, result.development
    is_blastocyst = development.moment is Moment.BLASTOCYST
    grade = _blastocyst_grade(facts) if is_blastocyst else _early_grade(result)
    if development.moment is Moment.PN or not (grade or result.stand_in):
        return None
    pgt_result = pgt_a(facts)
    known = {
        "age": number(facts, "age"),
        "genetics": TESTED.index(pgt_result) if pgt_result in TESTED else None,
        "before_blastocyst": None if is_blastocyst else 1,
        "stages_behind": development.stages_behind or None,
        "day": development.day if (development.day or 0) >= BLASTOCYST_DAY else None,
        "picture_share": _picture_share(grade) if result.stand_in else None,
        **grade,
    }
    return Predictors(**{name: nan if value is None else value for name, value in known.items()})


def takes_grade(result: Result) -> bool:
    """Whether its estimate rests on a grade that a person gave."""
    if result.development.moment is Moment.BLASTOCYST:
        return bool(_blastocyst_grade(result.facts))
    grade = _early_grade(result)
    return "appearance" in grade or ("cells" in grade and "day3_cells" in result.facts)


def predictor_features(result: Result) -> Array | None:
    """[features], as the estimate's head takes them."""
    predictors, score = predictors_of(result), result.stand_in
    if predictors is None:
        return None
    return predictors.with_picture(score.outputs if score else None)


def _blastocyst_grade(facts: Facts) -> dict[str, float]:
    parts = {part: part_value(facts, part) for part in GARDNER_PARTS}
    has_letters = parts["icm"] is not None or parts["te"] is not None
    return _known(**parts, appearance=None if has_letters else appearance(facts, ["quality"]))


def _early_grade(result: Result) -> dict[str, float]:
    """Cells and fragments are those of day 3, so they say nothing of a later day."""
    facts = result.facts
    if (result.development.seen_on or 0) >= BLASTOCYST_DAY:
        return _known(appearance=appearance(facts, ["quality"]))
    return _known(
        cells=number(facts, "day3_cells") or _cells_seen(result),
        appearance=appearance(facts, ["day3_grade", "day3_fragments", "quality"]),
    )


def _cells_seen(result: Result) -> float | None:
    """A picture cannot be counted closely, but it does show an embryo that is slow on day 3.

    It counts by degrees, from where it is likelier to show few cells than not.
    """
    if not (result.stand_in and result.latest and result.development.seen_on == CLEAVAGE_DAY):
        return None
    few = sum(result.latest.stages.get(stage, 0) for stage in (Stage.TWO_CELL, Stage.FOUR_CELL))
    sureness = 2 * few - 1
    return USUAL_CELLS + sureness * (FEW_CELLS - USUAL_CELLS) if sureness > 0 else None


def _picture_share(grade: dict[str, float]) -> float:
    if "appearance" in grade or grade.keys() >= {"icm", "te"}:
        return TIE_BREAK
    return BESIDE_PART_OF_A_GRADE if grade.keys() & set(GARDNER_PARTS) else 1


def _known(**values: float | None) -> dict[str, float]:
    return {name: value for name, value in values.items() if value is not None}
