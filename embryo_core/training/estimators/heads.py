"""Many dropout-and-dense heads on frozen features, trained at once as one matrix."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from embryo_core.common.arrays import Array
from embryo_core.training.data.cases import Cases, member_masks
from embryo_core.training.estimators.fitting import (
    Curve,
    Fitted,
    Run,
    balanced,
    device,
    out_of_bag,
    predict,
    spread_over,
    tensor,
)

DROPOUT = 0.5
LEARNING_RATE = 1e-4
BATCH = 128
EPOCHS, PATIENCE = 100, 12
# An epoch draws this many views, so that small and large sets learn at a like pace.
FEWEST_VIEWS, MOST_VIEWS = 1024, 4096


class Standardise(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, rows: Tensor) -> None:
        super().__init__()
        spread = rows.std(0).nan_to_num()
        self.register_buffer("mean", rows.mean(0))
        # The floor keeps a feature that was nearly constant here from deciding elsewhere.
        self.register_buffer("scale", spread + 0.1 * spread.mean() + 1e-6)

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.scale


def fit_heads(
    cases: Cases, name: str, run: Run, slot: str, front: nn.Module | None = None
) -> Fitted:
    """Fit on the cases that have the input. `front` is a frozen layer to go through."""
    usable = cases.has(name)
    own = Cases(cases.embryos, cases.patients, cases.strata, {}, {name: cases.features[name]})[
        usable
    ]
    views = tensor(own.features[name] if run.settings.augment else own.as_scored(name)[:, None])
    front = (front or nn.Identity()).eval()
    with torch.no_grad():
        standardise = Standardise(front(views.flatten(0, 1)))
        front = nn.Sequential(front, standardise)
        rows, scored = front(views.flatten(0, 1)), front(tensor(own.as_scored(name)))
    masks = member_masks(own, run.settings.heads, run.rng)
    dense, curve = _train(
        rows, scored, cases.labels[usable], masks, run.rng, partial(run.show_curve, slot)
    )
    module = nn.Sequential(front, dense)
    inner = out_of_bag(predict(module, [name], own), masks)
    return Fitted(module, [name], spread_over(usable, inner), curve)


def _train(
    rows: Tensor,
    scored: Tensor,
    labels: Array,
    masks: Array,
    rng: np.random.Generator,
    show: Callable[[Curve], None],
) -> tuple[nn.Linear, Curve]:
    """Each column is one head, and weighs only its own cases. All stop at the epoch where
    their mean validation loss is lowest, since any one validation set is too small to trust."""
    on = device()
    views, members = len(rows) // len(labels), masks.shape[1]
    rows, scored = rows.to(on), scored.to(on)
    truth = tensor(labels)[:, None].expand(-1, members).to(on)
    learn, validate = (tensor(balanced(labels)[:, None] * mask).to(on) for mask in (masks, ~masks))
    # Drawing dropout afresh would take longer than the step, so rows come from a pool.
    kept = tensor(
        (rng.random((8 * BATCH, rows.shape[1]), np.float32) > DROPOUT) / (1 - DROPOUT)
    ).to(on)
    dense = nn.Linear(rows.shape[1], members, device=on)
    for parameter in dense.parameters():
        nn.init.zeros_(parameter)
    optimiser = torch.optim.RMSprop(dense.parameters(), LEARNING_RATE, alpha=0.9)
    curve: Curve = {"training": [], "validation": []}
    best = dense.state_dict()
    for epoch in range(EPOCHS):
        order = np.resize(rng.permutation(len(rows)), np.clip(len(rows), FEWEST_VIEWS, MOST_VIEWS))
        for batch in torch.from_numpy(order[: len(order) // BATCH * BATCH]).to(on).split(BATCH):
            start, case = int(rng.integers(7 * BATCH)), batch // views
            logits = dense(rows[batch] * kept[start : start + BATCH])
            optimiser.zero_grad()
            (
                members * binary_cross_entropy_with_logits(logits, truth[case], learn[case])
            ).backward()
            optimiser.step()
        with torch.no_grad():
            losses = binary_cross_entropy_with_logits(dense(scored), truth, reduction="none")
        for points, weight in zip(curve.values(), (learn, validate), strict=True):
            points.append(float((losses * weight).sum() / weight.sum()))
        show(curve)
        since_best = epoch - int(np.argmin(curve["validation"]))
        if since_best == 0:
            best = {name: value.clone() for name, value in dense.state_dict().items()}
        elif since_best >= PATIENCE:
            break
    dense.load_state_dict(best)
    return dense.cpu(), curve
