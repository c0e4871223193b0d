"""Boost a network by resampling its cases, as Turki & Wei 2022 do."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.common.arrays import Array
from embryo_core.evaluation.metrics import confusion_figures
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import Fitted, Run, predict

# The paper gives none of these four. docs/methods.md lists them as our choices.
ENSEMBLES = 2
ROUNDS = 3
FEWEST_EPOCHS = 15
MOST_EPOCHS = 30
# Between these a network's say is finite and above 0.
LEAST_ERROR = 0.01
MOST_ERROR = 0.499
# A trace of each network's confidence is added to its vote, to break ties in rank.
TRACE = 0.05
CONFIDENT_LOGIT = 4

FitNetwork = Callable[[Cases, Run, int], Fitted]
"""Trains a new network for so many epochs."""
Verdict = Callable[[Array], Array]
"""From whether each network so far was right (1) or wrong (-1), [networks, cases], to the same
for each case, [cases]. A case that counts as wrong gains weight."""


class Vote(nn.Module):
    """The networks' weighted majority, as one logit [cases, 1]."""

    def __init__(self, networks: Sequence[nn.Module], says: list[float]) -> None:
        super().__init__()
        self.networks = nn.ModuleList(networks)
        self.says = says

    def forward(self, features: Tensor) -> Tensor:
        logits = torch.cat([network(features) for network in self.networks], 1)
        votes = logits.sign() + TRACE * torch.tanh(logits / CONFIDENT_LOGIT)
        return (votes * torch.tensor(self.says)).sum(1, keepdim=True)


def fit_boosted(cases: Cases, run: Run, fit_network: FitNetwork, verdict: Verdict) -> Fitted:
    """Of a few boosted ensembles, the one that does best on the training cases."""

    def what_the_paper_calls_auc(ensemble: Fitted) -> float:
        return confusion_figures(cases.labels, _calls(ensemble, cases)).balanced_accuracy

    ensembles = [_boost(cases, run, fit_network, verdict) for _ in range(ENSEMBLES)]
    return max(ensembles, key=what_the_paper_calls_auc)


def _boost(cases: Cases, run: Run, fit_network: FitNetwork, verdict: Verdict) -> Fitted:
    epochs = int(run.rng.integers(FEWEST_EPOCHS, MOST_EPOCHS + 1))
    weights = np.full(len(cases), 1 / len(cases))
    networks = []
    says = []
    was_right = []
    sample = cases
    for _ in range(ROUNDS):
        fitted = fit_network(sample, run, epochs)
        is_right = _calls(fitted, cases) == cases.labels
        error = np.clip(weights[~is_right].sum(), LEAST_ERROR, MOST_ERROR)
        say = 0.5 * float(np.log((1 - error) / error))
        networks.append(fitted.module)
        says.append(say)
        was_right.append(np.where(is_right, 1, -1))

        weights = weights * np.exp(-say * verdict(np.array(was_right)))
        weights /= weights.sum()
        sample = cases[run.rng.choice(len(cases), len(cases), p=weights)]
    return Fitted(Vote(networks, says), fitted.inputs, curve=fitted.curve)


def _calls(fitted: Fitted, cases: Cases) -> Array:
    """[cases]: whether each is called positive."""
    return np.asarray(predict(fitted.module, fitted.inputs, cases)[:, 0] > 0)
