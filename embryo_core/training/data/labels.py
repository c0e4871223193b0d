"""What the records say that a model should predict: a yes or no, or a grade."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from embryo_core.common.errors import UserError
from embryo_core.common.text import fold
from embryo_core.intake.sheets.cells import yes_or_no
from embryo_core.intake.sheets.headers import recognise
from embryo_core.models.card import LIVE_BIRTH
from embryo_core.models.targets import plain_value
from embryo_core.records import unread
from embryo_core.records.columns import COLUMNS, YES, Value, label
from embryo_core.records.embryo import Embryo
from embryo_core.records.good_blastocyst import GOOD_BLASTOCYST, good_blastocyst
from embryo_core.records.grades import LETTERS, has_blastocyst_grade, part_value
from embryo_core.records.outcomes import Label, heartbeats, live_births
from embryo_core.records.words import GARDNER_PARTS, Slot
from embryo_core.training.settings import Target

# Of the columns that we know, only these are offered as a target, beside live birth.
TARGET_COLUMNS = ("quality", "iets", "pgt", "pregnancy_test", "heartbeats")
MOST_TARGET_VALUES = 8
LONGEST_NAMED_VALUE = 2
# A sign moves a grade by a third, and leaves it in its class. Half a grade does not.
WITHIN_A_CLASS = 0.34


def label_embryos(embryos: Sequence[Embryo], target: Target) -> list[Label]:
    """Each embryo's yes or no, or why it has none."""
    column = find_column(embryos, target.column)
    if column == "heartbeats" and yes_or_no(target.positive or YES):
        return heartbeats(embryos)
    if is_derived(embryos, column):
        if target.sides.positive:
            raise UserError(f"For {GOOD_BLASTOCYST} the positive value is always a good one.")
        return [good_blastocyst(embryo) for embryo in embryos]
    if column != LIVE_BIRTH:
        return [_label(embryo.facts.get(column), column, target) for embryo in embryos]
    if target.positive and not yes_or_no(target.positive):
        raise UserError("For live_birth the positive value is always a birth.")
    return live_births(embryos, date.today(), target.boy_girl_twins_only)


def is_derived(embryos: Sequence[Embryo], column: str) -> bool:
    """Whether it is read from the grades and fates. A lab's own column of that name comes first."""
    return column == GOOD_BLASTOCYST and not any(column in embryo.facts for embryo in embryos)


def find_column(embryos: Sequence[Embryo], typed: str) -> str:
    """The stored name of a column that a user typed, in any letter case."""
    present = sorted({name for embryo in embryos for name in embryo.facts})
    known = {fold(name): name for name in (GOOD_BLASTOCYST, *present)}
    column = known.get(fold(typed)) or recognise(typed)
    if column is None or column not in (LIVE_BIRTH, *known.values()):
        listed = ", ".join(present) or "none"
        raise UserError(f'No embryo has a "{typed}". The columns are: {listed}.')
    return column


def possible_targets(embryos: Sequence[Embryo]) -> dict[str, list[str]]:
    """Live birth, and each column with few enough values to be an outcome, with those values."""
    values: dict[str, set[str]] = defaultdict(set)
    for embryo in embryos:
        for column, value in embryo.facts.items():
            is_labs_own = column not in COLUMNS and column not in unread.KEPT_NAMES
            if is_labs_own or column in TARGET_COLUMNS:
                values[column].add(str(value))
    targets: dict[str, list[str]] = {LIVE_BIRTH: []}
    if any(has_blastocyst_grade(embryo.facts) for embryo in embryos):
        targets[GOOD_BLASTOCYST] = []
    for column in sorted(values):
        if column == "heartbeats":
            targets[column] = []
        elif 2 <= len(values[column]) <= MOST_TARGET_VALUES:
            targets[column] = sorted(values[column])
    return targets


def grades_of(embryo: Embryo) -> dict[Slot, str]:
    """The class of each graded part. `B-` is B, and one halfway, such as `B/C`, has none."""
    grades = {}
    if Slot.IETS in embryo.facts:
        grades[Slot.IETS] = str(embryo.facts[Slot.IETS])
    for part in map(Slot, GARDNER_PARTS):
        value = part_value(embryo.facts, part)
        if value is None or abs(value - round(value)) >= WITHIN_A_CLASS:
            continue
        grade = round(value)
        grades[part] = str(grade) if part is Slot.EXPANSION else LETTERS[grade - 1]
    return grades


def _label(value: Value | None, column: str, target: Target) -> Label:
    if value is None:
        return Label(None, f"no {column}")
    if not (target.positive or target.negative):
        answer = yes_or_no(value)
        return Label(None, f"{column} is not a yes or no") if answer is None else Label(answer)
    if not (target.positive and target.negative):
        raise UserError("Give both the positive and the negative value, or neither.")
    is_positive = _is_among(value, target.positive)
    if is_positive == _is_among(value, target.negative):
        # A lab's own text might name somebody.
        is_plain = column in COLUMNS or len(str(value)) <= LONGEST_NAMED_VALUE
        return Label(None, f"of {label(column)} {value}" if is_plain else f"another {column}")
    return Label(is_positive)


def _is_among(value: Value, typed: str) -> bool:
    """`typed` is one value, which may hold a comma, or several between commas."""
    return plain_value(value) in {plain_value(option) for option in (typed, *typed.split(","))}
