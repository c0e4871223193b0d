"""What was known before the lab's data, as log odds that a layer can start from."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from embryo_core.models.inputs import FACTORS
from embryo_core.models.targets import Direction
from embryo_core.records.factors import DAY_ZERO, FACTOR_NAMES
from embryo_core.records.words import Comparator, Slot
from embryo_core.training.data.cases import UNKNOWN, Cases
from embryo_core.training.estimators import evidence
from embryo_core.training.estimators.estimate import DrawnEffect
from embryo_core.training.estimators.fitting import Fitted, Heads, Run
from embryo_core.training.estimators.joint import DirectInput

SUREST = 1e-4


class LogOdds(nn.Module):
    """From a model's scores [cases, members] to its mean log odds [cases, 1]. NaN gives 0."""

    def forward(self, scores: Tensor) -> Tensor:
        return self.of_members(scores).mean(1, keepdim=True)

    def of_members(self, scores: Tensor) -> Tensor:
        held = torch.where(scores.isnan(), 0.5, scores).clamp(SUREST, 1 - SUREST)
        return held.log() - (1 - held).log()


class PublishedOdds(nn.Module):
    """From the ten factors [cases, 10] to the published effects' sum on them, [cases, 1]."""

    def __init__(self) -> None:
        super().__init__()
        as_published = torch.zeros(1)
        self.untested_age = DrawnEffect(evidence.UNTESTED_AGE, as_published)
        self.effects = nn.ModuleDict(
            {name: DrawnEffect(effect, as_published) for name, effect in evidence.EFFECTS.items()}
        )

    def forward(self, factors: Tensor) -> Tensor:
        given = {name: factors[:, [place]] for place, name in enumerate(FACTOR_NAMES)}
        odds: Tensor = self.untested_age(given["age"])
        odds = odds + self.effects["day"](given["day"] + DAY_ZERO)
        for name in ("age", "icm", "te"):
            odds = odds + self.effects[name](given[name])
        # Day 3 says little more once the blastocyst has a grade.
        is_ungraded = given["icm"].isnan() & given["te"].isnan()
        cells: Tensor = self.effects["cells"](given["day3_cells"])
        return odds + is_ungraded * cells


def starting_term(cases: Cases, slot: Slot) -> DirectInput | None:
    """For a last layer: the starting model's head in the slot, else the published estimate."""
    if start := cases.start_of(slot):
        return DirectInput(start, LogOdds(), expected=[1])
    if cases.starts_from_evidence and slot in (Slot.FUSION, Slot.CLINICAL):
        return DirectInput(FACTORS, PublishedOdds(), expected=[1])
    return None


def with_start(cases: Cases, slot: Slot, terms: Sequence[DirectInput]) -> list[DirectInput]:
    start = starting_term(cases, slot)
    return [*terms, start] if start else list(terms)


def start_alone(cases: Cases, slot: Slot) -> Heads:
    """As a comparator, with the scores that it gives by itself, if the head starts from a model.

    The published effects on the ten factors are only part of the estimate, so they are no rival.
    """
    start = cases.start_of(slot)
    return {Comparator.START: Fitted(LogOdds(), [start])} if start else {}


def direction_of_effect(values: Tensor, cases: Cases, run: Run) -> int:
    """1 if the positive cases should have the higher values [cases], which say "better", else -1.

    Where the target's name does not tell, the cases do.
    """
    direction = run.settings.outcome.sides.direction
    if direction is Direction.UNKNOWN:
        is_known = cases.labels != UNKNOWN
        labels = cases.labels[is_known]
        return 1 if values.numpy()[is_known] @ (labels - labels.mean()) >= 0 else -1
    return 1 if direction is Direction.BETTER else -1
