"""Many dropout-and-dense heads on frozen features (Mapstone et al. 2024), trained as one matrix."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from sklearn.utils.class_weight import compute_sample_weight
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from embryo_core.common.arrays import Array
from embryo_core.models.inputs import ModelInput
from embryo_core.records.words import Slot
from embryo_core.training.data.cases import Cases
from embryo_core.training.data.folds import member_masks
from embryo_core.training.estimators.fitting import (
    Fitted,
    Run,
    device,
    out_of_bag,
    predict,
    spread_over,
    tensor,
)
from embryo_core.training.estimators.standardise import Standardise
from embryo_core.training.progress import TRAINING_LOSS, VALIDATION_LOSS, Curve

DROPOUT = 0.5
LEARNING_RATE = 1e-4
RMSPROP_DECAY = 0.9
BATCH = 128
MOST_EPOCHS = 100
PATIENCE = 12
# An epoch draws between these many views, so that small and large sets learn at a like pace.
FEWEST_VIEWS = 1024
MOST_VIEWS = 4096
# Drawing dropout afresh would take longer than the step, so it comes from a pool of these rows.
DROPOUT_POOL = 8 * BATCH


def fit_heads(
    cases: Cases, fed: ModelInput, run: Run, slot: Slot, frozen_layer: nn.Module | None = None
) -> Fitted:
    """Fit on the cases that have the input. Their features first go through `frozen_layer`."""
    has_input = cases.has(fed)
    usable = cases.with_only(fed)[has_input]
    as_scored = tensor(usable.as_scored(fed))
    views = tensor(usable.features[fed]).flatten(0, 1) if run.settings.augment else as_scored
    frozen_layer = (frozen_layer or nn.Identity()).eval()
    masks = member_masks(usable, run.settings.heads, run.rng)
    with torch.no_grad():
        front = nn.Sequential(frozen_layer, Standardise(frozen_layer(views)))
        views = front(views)
        as_scored = front(as_scored)

    training = _Training(views, as_scored, usable.labels, masks, run.rng)
    curve = training.run(partial(run.show_curve, slot))
    module = nn.Sequential(front, training.dense.cpu())
    inner = out_of_bag(predict(module, [fed], usable), masks)
    return Fitted(module, [fed], spread_over(has_input, inner), curve)


class _Training:
    """Each output of one dense layer is a head, and weighs only the cases that it may learn from.

    `views` is [cases × views, features], `as_scored` [cases, features], `masks` [cases, heads].
    """

    def __init__(
        self,
        views: Tensor,
        as_scored: Tensor,
        labels: Array,
        masks: Array,
        rng: np.random.Generator,
    ) -> None:
        self.rng = rng
        self.device = device()
        self.heads = masks.shape[1]
        self.views = views.to(self.device)
        self.views_a_case = len(views) // len(labels)
        self.as_scored = as_scored.to(self.device)
        self.truth = tensor(labels)[:, None].expand(-1, self.heads).to(self.device)

        balanced = compute_sample_weight("balanced", labels)[:, None]
        self.training_weights = tensor(balanced * masks).to(self.device)
        self.validation_weights = tensor(balanced * ~masks).to(self.device)
        is_kept = rng.random((DROPOUT_POOL, views.shape[1]), np.float32) > DROPOUT
        self.dropout = tensor(is_kept / (1 - DROPOUT)).to(self.device)

        self.dense = nn.Linear(views.shape[1], self.heads, device=self.device)
        nn.init.zeros_(self.dense.weight)
        nn.init.zeros_(self.dense.bias)
        self.optimiser = torch.optim.RMSprop(
            self.dense.parameters(), LEARNING_RATE, alpha=RMSPROP_DECAY
        )

    def run(self, show: Callable[[Curve], None]) -> Curve:
        """Leave all heads at the epoch where their mean validation loss is lowest.

        Any one head's validation set is too small to trust.
        """
        curve: Curve = {TRAINING_LOSS: [], VALIDATION_LOSS: []}
        best = self.dense.state_dict()
        for epoch in range(MOST_EPOCHS):
            for batch in self._batches():
                self._step(batch)
            self._extend(curve)
            show(curve)
            epochs_since_best = epoch - int(np.argmin(curve[VALIDATION_LOSS]))
            if epochs_since_best == 0:
                best = {name: value.clone() for name, value in self.dense.state_dict().items()}
            elif epochs_since_best >= PATIENCE:
                break
        self.dense.load_state_dict(best)
        return curve

    def _batches(self) -> tuple[Tensor, ...]:
        """One epoch's row numbers, in whole batches."""
        count = np.clip(len(self.views), FEWEST_VIEWS, MOST_VIEWS) // BATCH * BATCH
        order = np.resize(self.rng.permutation(len(self.views)), count)
        return torch.from_numpy(order).to(self.device).split(BATCH)

    def _step(self, rows: Tensor) -> None:
        start = int(self.rng.integers(DROPOUT_POOL - BATCH))
        logits = self.dense(self.views[rows] * self.dropout[start : start + BATCH])
        cases = rows // self.views_a_case
        mean_loss = binary_cross_entropy_with_logits(
            logits, self.truth[cases], self.training_weights[cases]
        )
        self.optimiser.zero_grad()
        # The sum over the heads, so that each learns as it would alone.
        (self.heads * mean_loss).backward()
        self.optimiser.step()

    def _extend(self, curve: Curve) -> None:
        with torch.no_grad():
            logits = self.dense(self.as_scored)
        losses = binary_cross_entropy_with_logits(logits, self.truth, reduction="none")
        for name, weights in (
            (TRAINING_LOSS, self.training_weights),
            (VALIDATION_LOSS, self.validation_weights),
        ):
            curve[name].append(float((losses * weights).sum() / weights.sum()))
