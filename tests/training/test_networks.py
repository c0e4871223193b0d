"""The five recipes of Turki & Wei 2022."""

import numpy as np
import pytest
import torch

from embryo_core.evaluation.auc import roc_auc
from embryo_core.models.encoders import ENCODERS
from embryo_core.records.words import Moment, Slot
from embryo_core.training.data.cases import Cases, picture_input
from embryo_core.training.estimators import boosting
from embryo_core.training.estimators.fitting import Run, predict
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.recipes import alexnet, b1dl, b2dl, dl, lenet
from embryo_core.training.settings import Settings
from embryo_core.training.validation import fit_of

PATTERNS = 12
SQUARES_ACROSS = 4


def patterned_cases(encoder, noise_seed):
    """One noisy picture of each of a few random patterns, of which every other is positive.

    Nothing but the labels says which, so one in 924 label-blind orders would get them all right.
    """
    square = ENCODERS[encoder].side // SQUARES_ACROSS
    shape = (PATTERNS, SQUARES_ACROSS, SQUARES_ACROSS, 3)
    patterns = np.random.default_rng(0).choice([20, 235], shape)
    pixels = patterns.repeat(square, axis=1).repeat(square, axis=2).reshape(PATTERNS, 1, -1)
    noise = np.random.default_rng(noise_seed).integers(-20, 21, pixels.shape)
    labels = np.arange(PATTERNS) % 2
    return Cases(
        patients=np.arange(PATTERNS),
        strata=labels,
        features={picture_input(Moment.BLASTOCYST, encoder): (pixels + noise).astype(np.uint8)},
        labels=labels,
        moments=[Moment.BLASTOCYST],
    )


@pytest.fixture
def few_steps(monkeypatch):
    """An epoch is one step here. AlexNet needs more for its batch statistics to settle."""
    monkeypatch.setattr(dl, "EPOCHS", 10)
    monkeypatch.setattr(alexnet, "EPOCHS", 40)
    monkeypatch.setattr(boosting, "ENSEMBLES", 1)
    monkeypatch.setattr(boosting, "FEWEST_EPOCHS", 10)
    monkeypatch.setattr(boosting, "MOST_EPOCHS", 10)


@pytest.mark.parametrize(
    "name", ["dl", "b1dl", "b2dl", "lenet", pytest.param("alexnet", marks=pytest.mark.slow)]
)
def test_a_network_learns_which_patterns_are_positive(few_steps, name):
    settings = Settings(recipe=name)
    (encoder,) = settings.encoders
    torch.manual_seed(0)
    run = Run(settings, np.random.default_rng(0), TrainingProgress().curve)
    fitted = fit_of(name)(patterned_cases(encoder, noise_seed=1), run)[Slot.BLASTOCYST]
    unseen = patterned_cases(encoder, noise_seed=2)
    assert roc_auc(unseen.labels, predict(fitted.module, fitted.inputs, unseen)[:, 0]) > 0.95


@pytest.mark.parametrize(
    ("recipe", "count"), [(dl, 6_417_314), (lenet, 61_326), (alexnet, 24_773_378)]
)
def test_parameter_counts_are_the_papers(recipe, count):
    """Keras counts batch normalisation's means and variances, and has no counter of batches."""
    state = recipe.network().state_dict()
    assert sum(state[name].numel() for name in state if "num_batches" not in name) == count


def test_the_boosters_differ_in_which_cases_count_as_right():
    was_right = np.array([[1, -1], [1, -1], [-1, 1]])
    assert b1dl.verdict(was_right).tolist() == [-1, 1]
    assert b2dl.verdict(was_right).tolist() == [1, -1]
    assert b2dl.verdict(was_right[1:]).tolist() == [0, 0]
