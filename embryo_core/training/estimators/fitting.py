"""What every recipe is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.common.arrays import Array
from embryo_core.records.words import Comparator, Slot
from embryo_core.training.data.cases import Cases, Fed
from embryo_core.training.progress import Curve, ShowCurve
from embryo_core.training.settings import Settings

PREDICTED_AT_ONCE = 128


@dataclass(frozen=True)
class Run:
    """What a recipe needs to fit one fold, beside its cases."""

    settings: Settings
    rng: np.random.Generator
    show_curve: ShowCurve
    """To be called as a learning curve grows. It raises if the user has cancelled."""


@dataclass
class Fitted:
    """One head, fitted on one training fold."""

    module: nn.Module
    """From the inputs to logits [cases, members], or to probabilities [cases, classes]."""
    inputs: list[Fed]
    inner: Array | None = None
    """[training cases]: the logit from members that did not learn from the case, or NaN.

    A head without these is not calibrated.
    """
    curve: Curve = field(default_factory=dict)
    choices: dict[str, str] = field(default_factory=dict)
    """What was chosen inside the fold, for the card to record."""
    is_calibrated: bool = False
    """Whether its logits need no calibrating, and so no `inner`."""


Purpose = Slot | Comparator
"""What a head is for. One for a slot is shipped, and a comparator is only judged."""
Heads = dict[Purpose, Fitted]
Fit = Callable[[Cases, Run], Heads]
"""A recipe. It is shown the training fold only."""


@cache
def device() -> torch.device:
    """The GPU if a network can be trained on it, and else the CPU."""
    gpu = torch.device("cuda")
    return gpu if torch.cuda.is_available() and can_train_on(gpu) else torch.device("cpu")


def can_train_on(processor: torch.device) -> bool:
    """PyTorch calls a GPU available even if it has no code for one so old, so a step is tried.

    The step uses what the networks use: its own code, cuBLAS and cuDNN. It draws no random number.
    """
    try:
        weights = torch.ones(2, 2, 2, 2, device=processor, requires_grad=True)
        outputs = nn.functional.conv2d(weights @ weights, weights)
        # Reading the result waits for the GPU, which reports its errors late.
        torch.autograd.grad(outputs.sum(), weights)[0].cpu()
    except Exception:  # PyTorch's errors for a GPU that it cannot use share no base.
        return False
    return True


def tensor(values: Array) -> Tensor:
    """As float32."""
    return torch.from_numpy(np.ascontiguousarray(values, dtype=np.float32))


def predict(module: nn.Module, inputs: Sequence[Fed], cases: Cases) -> Array:
    """[cases, outputs]: the module's output for the cases as scoring would feed them."""
    module.eval()
    batched = [tensor(cases.as_scored(fed)).split(PREDICTED_AT_ONCE) for fed in inputs]
    with torch.no_grad():
        return torch.cat([module(*batch) for batch in zip(*batched, strict=True)]).numpy()


def out_of_bag(logits: Array, masks: Array) -> Array:
    """[cases]: the mean logit of the members that did not learn from each case.

    Both arguments are [cases, members].
    """
    with np.errstate(invalid="ignore"):
        return np.asarray((logits * ~masks).sum(1) / (~masks).sum(1))


def spread_over(chosen: Array, values: Array) -> Array:
    """The values in the places that a mask has chosen, and NaN in the others.

    >>> spread_over(np.array([True, False, True]), np.array([1.0, 2.0])).tolist()
    [1.0, nan, 2.0]
    """
    everywhere = np.full(len(chosen), np.nan)
    everywhere[chosen] = values
    return everywhere
