"""The published estimate, shifted and stretched to fit a lab's own births. Its order stays."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from torch import Tensor, nn

from embryo_core.common.arrays import Array
from embryo_core.models.inputs import PREDICTORS
from embryo_core.records.words import Slot
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.estimate import Estimate, even_draws
from embryo_core.training.estimators.fitting import Fitted, Heads, Run, predict, tensor

# The shift and the stretch that leave it as published, and how far a lab is expected to differ.
# A hundred outcomes set the level well, but would leave the stretch to luck.
AS_PUBLISHED = np.array([0.0, 1.0])
PRIOR_SPREAD = np.array([2.0, 0.4])
LEAST_STRETCH = 0.2


class Recalibrated(nn.Module):
    """Log odds [embryos, members]. `lines` is each member's shift and stretch, [2, members]."""

    lines: Tensor

    def __init__(self, estimate: Estimate, centre: float, lines: Array) -> None:
        super().__init__()
        self.estimate = estimate
        self.centre = centre
        self.register_buffer("lines", tensor(lines))

    def forward(self, features: Tensor) -> Tensor:
        published: Tensor = self.estimate(features)
        return self.centre + self.lines[0] + self.lines[1] * (published - self.centre)


def fit(cases: Cases, run: Run) -> Heads:
    # This clinic's level is about to be measured.
    estimate = Estimate(between_clinics=0)
    published = predict(estimate, [PREDICTORS], cases).mean(1).astype(float)
    centre = float(published.mean())
    design = np.column_stack([np.ones(len(cases)), published - centre])
    signs = 2 * cases.labels - 1

    def loss(line: Array) -> float:
        prior = (((line - AS_PUBLISHED) / PRIOR_SPREAD) ** 2).sum() / 2
        return float(prior - log_expit(signs * (centre + design @ line)).sum())

    best = minimize(loss, AS_PUBLISHED, bounds=[(None, None), (LEAST_STRETCH, None)]).x
    # Laplace's approximation gives how unsure the line is, and the members are spread over that.
    rates = expit(centre + design @ best)
    precision = (design.T * rates * (1 - rates)) @ design + np.diag(PRIOR_SPREAD**-2)
    spread = np.linalg.cholesky(np.linalg.inv(precision))
    lines = best[:, None] + spread @ even_draws(2, seed=1).numpy()
    lines[1] = lines[1].clip(min=LEAST_STRETCH)
    module = Recalibrated(estimate, centre, lines)
    return {Slot.FUSION: Fitted(module, [PREDICTORS], is_calibrated=True)}
