"""Which embryos a recipe can learn from, and why the others are left out."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from math import isnan

from embryo_core.common.errors import UserError
from embryo_core.intake.sheets.cells import yes_or_no
from embryo_core.intake.sheets.headers import fold, recognise
from embryo_core.records.columns import COLUMNS, Value
from embryo_core.records.embryo import Embryo
from embryo_core.records.factors import factor_values
from embryo_core.records.grades import part_value
from embryo_core.records.outcomes import Label, live_births
from embryo_core.records.words import GARDNER_PARTS, SLOT_LABELS, STAGES, Moment, Species
from embryo_core.training.data.stage_labels import stages_of
from embryo_core.training.settings import Settings

FEWEST = 5


@dataclass
class Selection:
    species: Species
    labels: dict[Embryo, Label]
    """The embryos that will be used."""
    excluded: Counter[str] = field(default_factory=Counter)
    moments: list[Moment] = field(default_factory=list)
    stages: dict[str, int] = field(default_factory=dict)
    """For the stages recipe, how many embryos show each."""

    def exclude(self, reason: Callable[[Embryo], str]) -> None:
        for embryo in list(self.labels):
            if why := reason(embryo):
                self.excluded[why] += 1
                del self.labels[embryo]

    def counts(self, moment: Moment | None = None) -> tuple[int, int]:
        """Positives and negatives, of all or of those with a picture of the moment."""
        values = [
            label.value for e, label in self.labels.items() if not moment or e.pictures_of(moment)
        ]
        return values.count(True), values.count(False)


def patient_of(embryo: Embryo) -> str:
    """Whom the embryo shares a fold with: its patient, else its cycle, else nobody."""
    key = embryo.key.folded
    return (
        f"p{key.patient_id}"
        if key.patient_id
        else f"c{key.cycle_id}"
        if key.cycle_id
        else f"e{embryo.id or id(embryo)}"
    )


def find_column(embryos: Sequence[Embryo], target: str) -> str:
    """The stored name of a column, in any letter case."""
    present = {name for embryo in embryos for name in embryo.facts}
    found = {fold(name): name for name in sorted(present)}.get(fold(target)) or recognise(target)
    if found != "live_birth" and found not in present:
        raise UserError(
            f'No embryo has a "{target}". The columns are: {", ".join(sorted(present)) or "none"}.'
        )
    return str(found)


def _same(value: Value, wanted: str) -> bool:
    def plain(text: object) -> str:
        return str(text).strip().casefold().removesuffix(".0")

    return plain(value) in {plain(wanted), *map(plain, wanted.split(","))}


def label_embryos(embryos: Sequence[Embryo], settings: Settings) -> list[Label]:
    column = find_column(embryos, settings.target)
    if column == "live_birth":
        if settings.positive and not yes_or_no(settings.positive):
            raise UserError("For live_birth the positive value is always a birth.")
        return live_births(embryos, date.today(), settings.boy_girl_twins_only)

    def read(value: Value | None) -> Label:
        if value is None:
            return Label(None, f"no {column}")
        if not (settings.positive or settings.negative):
            return Label(yes_or_no(value), f"{column} is not a yes or no")
        if bool(settings.positive) != bool(settings.negative):
            raise UserError("Give both the positive and the negative value, or neither.")
        sides = _same(value, settings.positive), _same(value, settings.negative)
        return Label(sides[0]) if sides[0] != sides[1] else Label(None, f"another {column}")

    return [read(embryo.facts.get(column)) for embryo in embryos]


def grades_of(embryo: Embryo) -> dict[str, str]:
    """The class of each graded part. `B-` is B, and one halfway, such as `B/C`, has none."""
    grades = {"iets": str(embryo.facts["iets"])} if "iets" in embryo.facts else {}
    for part in GARDNER_PARTS:
        value = part_value(embryo.facts, part)
        if value is not None and abs(value - round(value)) < 0.34:
            grades[part] = str(round(value)) if part == "expansion" else "ABCD"[round(value) - 1]
    return grades


def select(embryos: Sequence[Embryo], settings: Settings) -> Selection:
    """Decide from the records alone. Pictures that turn out unusable are dropped later."""
    plan = settings.plan
    kinds = Counter(embryo.species or Species.HUMAN for embryo in embryos)
    species = settings.species or max(kinds, key=lambda kind: kinds[kind], default=Species.HUMAN)
    labels = (
        label_embryos(embryos, settings)
        if plan.learns == "outcome"
        else [Label(True)] * len(embryos)
    )
    chosen = Selection(species, dict(zip(embryos, labels, strict=True)))
    chosen.exclude(lambda e: "" if (e.species or Species.HUMAN) == species else "another species")
    chosen.exclude(lambda e: chosen.labels[e].why_not if chosen.labels[e].value is None else "")
    if plan.learns == "grades":
        chosen.exclude(lambda e: "" if grades_of(e) else "no grade")
    if plan.learns == "stage":
        shown = {embryo: stages_of(embryo) for embryo in chosen.labels}
        counts = Counter(stage for own in shown.values() for stage in own)
        chosen.stages = {
            s: counts[s] for s in STAGES if counts[s] > 1 and s in (settings.moments or STAGES)
        }
        chosen.exclude(lambda e: "no picture of a known stage" * shown[e].isdisjoint(chosen.stages))
    elif plan.encoders:
        chosen.moments = _moments(chosen, settings)
        chosen.exclude(lambda e: "" if any(map(e.pictures_of, chosen.moments)) else "no picture")
    else:
        chosen.exclude(lambda e: "no factors" if all(map(isnan, factor_values(e.facts))) else "")
    return chosen


def _moments(chosen: Selection, settings: Settings) -> list[Moment]:
    def enough(moment: Moment) -> bool:
        yes, no = chosen.counts(moment)
        return (min(yes, no) if settings.plan.learns == "outcome" else yes) >= max(
            FEWEST, settings.folds
        )

    moments = [m for m in Moment if m in settings.moments] or list(filter(enough, Moment))
    if settings.plan.every_moment:
        return moments or [Moment.BLASTOCYST]
    return moments[-1:] or [Moment.BLASTOCYST]


def check_enough(chosen: Selection, settings: Settings) -> None:
    """Refuse data on which no fold could be both fitted and judged."""
    needed = max(FEWEST, settings.folds)
    left_out = "; ".join(f"{count} {why}" for why, count in chosen.excluded.most_common())
    left_out = f" Left out: {left_out}." if left_out else ""
    if (
        settings.plan.learns == "stage"
        and sum(count >= needed for count in chosen.stages.values()) < 2
    ):
        raise UserError(f"Too little to train on: two stages need {needed} embryos each.{left_out}")
    if settings.transfer_units and settings.recipe == "viability" and len(chosen.moments) < 2:
        raise UserError("Transfer from a stage classifier needs pictures of two or more moments.")
    sides = (True, False) if settings.plan.learns == "outcome" else (True,)
    moments: Sequence[Moment | None] = chosen.moments
    for moment in moments or [None]:
        used = [
            (e, label) for e, label in chosen.labels.items() if not moment or e.pictures_of(moment)
        ]
        patients = [
            len({patient_of(e) for e, label in used if label.value is side}) for side in sides
        ]
        if min(patients) < needed:
            what = " with a positive and ".join(map(str, patients)) + " with a negative outcome" * (
                len(sides) > 1
            )
            where = f" ({SLOT_LABELS[moment].lower()})" if moment else ""
            raise UserError(
                f"Too little to train on{where}: patients number {what}, and at least {needed} are"
                f" needed{' of each' * (len(sides) > 1)}.{left_out}"
            )
    if settings.plan.uses_factors and all(
        all(map(isnan, factor_values(e.facts))) for e in chosen.labels
    ):
        raise UserError("No embryo has a clinical factor. Import a sheet with ages or grades.")


def possible_targets(embryos: Sequence[Embryo]) -> dict[str, list[str]]:
    """Live birth, and each column with few enough values to be an outcome, with those values."""
    values: dict[str, set[str]] = {}
    for embryo in embryos:
        for name, value in embryo.facts.items():
            if name not in COLUMNS or name in ("quality", "iets", "pgt"):
                values.setdefault(name, set()).add(str(value))
    return {"live_birth": []} | {
        name: sorted(v) for name, v in sorted(values.items()) if 2 <= len(v) <= 8
    }
