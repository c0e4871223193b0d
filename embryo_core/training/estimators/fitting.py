"""What every recipe is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.common.arrays import Array
from embryo_core.training.data.cases import Cases
from embryo_core.training.progress import Curve
from embryo_core.training.settings import Settings


@dataclass(frozen=True)
class Run:
    settings: Settings
    rng: np.random.Generator
    show_curve: Callable[[str, Curve], None]
    """Called as a slot's learning curve grows. It raises if the user has cancelled."""


@dataclass
class Fitted:
    module: nn.Module
    """From the inputs to logits [cases, members], or to probabilities [cases, classes]."""
    inputs: list[str]
    inner: Array | None = None
    """For each training case, the logit from members that did not learn from it; else NaN."""
    curve: Curve = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    """Choices made inside the fold."""


Fit = Callable[[Cases, Run], dict[str, Fitted]]
"""A recipe. It is shown the training fold only, and returns a head for each slot."""


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def tensor(values: Array) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(values, dtype=np.float32))


def predict(module: nn.Module, inputs: list[str], cases: Cases) -> Array:
    module.eval()
    with torch.no_grad():
        parts = zip(*(tensor(cases.as_scored(name)).split(128) for name in inputs), strict=True)
        return torch.cat([module(*part) for part in parts]).numpy()


def out_of_bag(logits: Array, masks: Array) -> Array:
    """Each case's mean logit over the members that were validated on it."""
    with np.errstate(invalid="ignore"):
        return np.asarray((logits * ~masks).sum(1) / (~masks).sum(1))


def balanced(labels: Array) -> Array:
    """Case weights under which each class weighs the same."""
    counts = np.bincount(labels)
    return np.asarray(len(labels) / np.count_nonzero(counts) / counts[labels])


def spread_over(rows: Array, values: Array) -> Array:
    """Values for the chosen rows, and NaN for the others."""
    everywhere = np.full(len(rows), np.nan)
    everywhere[rows] = values
    return everywhere
