"""A picture's head that starts from another model's score, and learns the grades beside."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.models.inputs import ModelInput
from embryo_core.records.words import Slot
from embryo_core.training.data.cases import Cases, Fed
from embryo_core.training.data.folds import member_masks
from embryo_core.training.estimators.axes import principal_axes, ridge_line
from embryo_core.training.estimators.fitting import Fitted, Run, tensor
from embryo_core.training.estimators.heads import fit_heads
from embryo_core.training.estimators.logistic import inner_logits
from embryo_core.training.estimators.shrinkage import Prior, fit_shrunk
from embryo_core.training.estimators.standardise import Standardise
from embryo_core.training.estimators.start import LogOdds, direction_of_effect

# In log odds for each standard deviation of a starting score or a grade. They tell good looks
# from poor ones at an AUC of about 0.7, and what becomes of a transfer at about 0.6.
USUAL_EFFECT = 0.8
EFFECT_ON_A_TRANSFER = 0.4
EFFECT_SPREAD = 0.4
# Of a weight along one axis of the embeddings, which are scaled to a length of about 1.
USUAL_AXIS_SPREAD = 0.5
FEWEST_GRADED = 20
LEAST_SPREAD = 1e-3


class PictureHead(nn.Module):
    """From embeddings, and perhaps a starting model's scores, to logits [cases, members]."""

    weights: Tensor
    intercepts: Tensor
    start_weights: Tensor

    def __init__(
        self, standardise: Standardise, weights: Tensor, start_weights: Tensor, intercepts: Tensor
    ) -> None:
        super().__init__()
        self.standardise = standardise
        self.start_odds = LogOdds()
        self.register_buffer("weights", weights)
        self.register_buffer("start_weights", start_weights)
        self.register_buffer("intercepts", intercepts)

    def forward(self, embeddings: Tensor, start: Tensor | None = None) -> Tensor:
        logits: Tensor = self.standardise(embeddings) @ self.weights + self.intercepts
        if start is None:
            return logits
        # Each member takes one of the start's, so that they disagree where those do.
        members = torch.arange(len(self.intercepts)) % start.shape[1]
        return logits + self.start_odds.of_members(start)[:, members] * self.start_weights


class _Guide(NamedTuple):
    """A number that is thought to bear on the outcome, in standard deviations about its mean."""

    values: Tensor
    """[cases], 0 where there is none."""
    of_features: Tensor
    """[features]: how it follows from the scaled embedding,"""
    of_start: float = 0
    """and from the start's log odds."""
    offset: float = 0


def fit_picture(cases: Cases, fed: ModelInput, run: Run, slot: Slot) -> Fitted:
    """As the settings ask: with all that can be borrowed, or by the paper's method."""
    if not run.settings.borrows:
        return fit_heads(cases, fed, run, slot)
    has_input = cases.has(fed)
    as_scored = tensor(cases.as_scored(fed))
    # The mean of the turned and mirrored views holds less noise than any one of them.
    steadied = tensor(cases.features[fed].mean(1)) if run.settings.augment else as_scored
    standardise = Standardise(steadied[has_input], unit_length=True)
    rows = standardise(steadied).nan_to_num()
    axes = principal_axes(rows[has_input])

    start = cases.start_of(Slot.of(fed.moment)) if fed.moment else None
    found = [_grade_guide(cases, fed, standardise), _start_guide(cases, start) if start else None]
    guides = [guide for guide in found if guide]
    shared = torch.stack([*(guide.values for guide in guides), torch.ones(len(cases))], 1)
    columns = torch.cat([rows @ axes, shared], 1)
    scored_columns = torch.cat([standardise(as_scored).nan_to_num() @ axes, shared], 1)
    masks = member_masks(cases, run.settings.heads, run.rng)
    prior = _prior(axes.shape[1], guides, cases, run)
    shrunk = fit_shrunk(columns, prior, cases, masks, as_scored=scored_columns)
    run.show_curve(slot, shrunk.curve)

    inner = np.where(has_input, inner_logits(scored_columns, shrunk.weights, masks), np.nan)
    head = _head(standardise, axes, guides, shrunk.weights)
    inputs: list[Fed] = [fed, start] if start else [fed]
    return Fitted(head, inputs, inner, shrunk.curve, {"freedom": f"{shrunk.freedom:.2g}"})


def _start_guide(cases: Cases, start: Fed) -> _Guide | None:
    odds = LogOdds()(tensor(cases.as_scored(start)))[:, 0]
    known = odds[cases.has(start)]
    if len(known) < 2:
        return None
    mean, spread = float(known.mean()), float(known.std()) + LEAST_SPREAD
    values = tensor(cases.has(start)) * (odds - mean) / spread
    return _Guide(values, torch.zeros(1), of_start=1 / spread, offset=-mean / spread)


def _grade_guide(cases: Cases, fed: ModelInput, standardise: Standardise) -> _Guide | None:
    """The grade that the picture foretells. Where it foretells none, this is nearly 0.

    A case's value comes from a line that has not seen its grade, as a new embryo's will.
    """
    if cases.grades is None:
        return None
    rows, grades = cases.as_scored(fed), cases.grades
    if cases.graded and cases.graded.grades is not None:
        rows = np.concatenate([rows, cases.graded.as_scored(fed)])
        grades = np.concatenate([grades, cases.graded.grades])
    is_known = np.isfinite(grades) & np.isfinite(rows[:, 0])
    known = tensor(grades[is_known])
    if len(known) < FEWEST_GRADED or known.std() < LEAST_SPREAD:
        return None
    scaled = standardise(tensor(rows))
    centre = scaled[is_known].mean(0)
    line = ridge_line(scaled[is_known] - centre, (known - known.mean()) / known.std())
    values = (scaled - centre) @ line.weights
    values[is_known] = line.left_out
    return _Guide(
        values[: len(cases)].nan_to_num(), line.weights, offset=-float(centre @ line.weights)
    )


def _prior(axes: int, guides: list[_Guide], cases: Cases, run: Run) -> Prior:
    effect = EFFECT_ON_A_TRANSFER if run.settings.outcome.sides.follows_transfer else USUAL_EFFECT
    effects = [effect * direction_of_effect(guide.values, cases, run) for guide in guides]
    return Prior(
        expected=torch.tensor([0.0] * axes + effects),
        least_spread=torch.tensor([0.0] * axes + [EFFECT_SPREAD] * len(guides)),
        usual_spread=torch.tensor([USUAL_AXIS_SPREAD] * axes + [0.0] * len(guides)),
    )


def _head(
    standardise: Standardise, axes: Tensor, guides: list[_Guide], weights: Tensor
) -> PictureHead:
    """`weights` is [axes, guides and the intercept; members]."""
    along_axes, of_guides, intercepts = weights.split([axes.shape[1], len(guides), 1])
    of_features, of_start = axes @ along_axes, torch.zeros(weights.shape[1])
    for guide, of_guide in zip(guides, of_guides, strict=True):
        of_features = of_features + guide.of_features[:, None] * of_guide
        of_start = of_start + guide.of_start * of_guide
        intercepts = intercepts + guide.offset * of_guide
    return PictureHead(standardise, of_features, of_start, intercepts[0])
