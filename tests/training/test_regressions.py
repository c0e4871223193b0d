"""The arithmetic under the recipes, against scikit-learn, SciPy and worked cases."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression, RidgeCV

from embryo_core.evaluation import sample_size
from embryo_core.evaluation.auc import roc_auc
from embryo_core.records.outcomes import Count
from embryo_core.training.data.cases import UNKNOWN, Cases
from embryo_core.training.estimators.axes import PENALTIES, ridge_line
from embryo_core.training.estimators.calibration import adjust, calibrate
from embryo_core.training.estimators.likelihood import Likelihood
from embryo_core.training.estimators.logistic import regress


def cases_of(labels, counts=None):
    labels = np.array(labels)
    counts = np.array(counts or [None] * len(labels), object)
    return Cases(patients=labels, strata=labels, features={}, labels=labels, counts=counts)


def in_pairs(births):
    """Double transfers, of which those with one baby are known only by that."""
    labels, counts = [], []
    for number, pair in enumerate(births.reshape(-1, 2)):
        is_split = pair.sum() == 1
        labels += [UNKNOWN] * 2 if is_split else pair.tolist()
        counts += [Count(number, 2, 1, 1) if is_split else None] * 2
    return cases_of(labels, counts)


def fitted(columns, cases, precision):
    """By a member that learns from all. Another validates."""
    learns = torch.tensor([[True, False]]).expand(len(cases), -1)
    precision = torch.tensor(precision, dtype=torch.double)
    fit = regress(torch.tensor(columns), Likelihood(cases), learns, 0 * precision, precision)
    return fit.weights[:, 0].numpy()


@pytest.fixture
def signal():
    rng = np.random.default_rng(0)
    columns = np.column_stack([rng.normal(size=(3000, 2)), np.ones(3000)])
    return columns, (rng.random(3000) < expit(columns @ [0.8, 0, -0.7])).astype(int)


@pytest.mark.parametrize(
    ("fewest", "most", "likelihood", "of_first"),
    [(1, 1, 0.6 * 0.8 + 0.4 * 0.2, 0.48 / 0.56), (1, 2, 1 - 0.4 * 0.8, 0.6 / 0.68)],
    ids=["one baby", "at least one"],
)
def test_a_double_transfer_counts_by_the_ways_that_it_could_have_gone(
    fewest, most, likelihood, of_first
):
    counted = Likelihood(cases_of([UNKNOWN] * 2, [Count(1, 2, fewest, most)] * 2))
    logits = torch.tensor(logit([[0.6], [0.2]]))
    assert float(counted.losses(logits).sum()) == pytest.approx(-np.log(likelihood))
    assert float(counted.expected(logits)[0]) == pytest.approx(of_first)


def test_the_regression_agrees_with_scikit_learn(signal):
    columns, births = signal
    theirs = LogisticRegression(C=0.01, tol=1e-8).fit(columns[:, :2], births)
    ours = fitted(columns, cases_of(births), [100, 100, 1e-6])
    assert ours == pytest.approx([*theirs.coef_[0], *theirs.intercept_], abs=1e-3)


def test_the_regression_on_counts_agrees_with_scipy(signal):
    columns, births = signal
    babies = births.reshape(-1, 2).sum(1)

    def loss(weights):
        first, second = expit(columns @ weights).reshape(-1, 2).T
        none, both = (1 - first) * (1 - second), first * second
        return -np.log(np.choose(babies, [none, 1 - none - both, both])).sum()

    ours = fitted(columns, in_pairs(births), [1e-6] * 3)
    assert ours == pytest.approx(minimize(loss, np.zeros(3)).x, abs=2e-3)


def test_calibrating_on_the_counts_keeps_the_true_rate_of_births(signal):
    columns, births = signal
    cases, logits = in_pairs(births), columns[:, 0]

    def mean_score(calibration):
        return float(calibration.scores(torch.tensor(logits)).mean())

    unchanged = torch.nn.Identity()
    assert mean_score(adjust(unchanged, logits, cases)) == pytest.approx(births.mean(), abs=0.01)
    assert mean_score(calibrate(unchanged, logits, cases.labels)) < births.mean() - 0.08


def test_heartbeats_do_not_raise_the_level_of_a_chance_of_birth(signal):
    columns, births = signal
    counts = [None] * 2000 + [Count(number, 1, 1, 1, stands_in=True) for number in range(1000)]
    cases = replace(cases_of([*births[:2000], *[UNKNOWN] * 1000]), counts=np.array(counts, object))
    scores = adjust(torch.nn.Identity(), columns[:, 0], cases).scores
    assert float(scores(torch.tensor(columns[:, 0])).mean()) == pytest.approx(
        births.mean(), abs=0.02
    )


@pytest.mark.parametrize("count", [30, 90])
def test_the_grades_line_agrees_with_scikit_learn(count):
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(count, 50)) / 7
    values = rows @ rng.normal(size=50) + rng.normal(0, 0.5, count)
    theirs = RidgeCV(PENALTIES, fit_intercept=False, store_cv_results=True).fit(rows, values)
    ours = ridge_line(torch.tensor(rows), torch.tensor(values))
    assert ours.weights.numpy() == pytest.approx(theirs.coef_)
    errors = theirs.cv_results_[:, PENALTIES.index(theirs.alpha_)]
    assert (ours.left_out.numpy() - values) ** 2 == pytest.approx(errors)


def test_the_outcomes_that_are_asked_for_give_the_precision_that_is_promised():
    count = sample_size.to_know_within(0.05, auc=0.65, rate=1 / 3)
    labels = np.arange(count) % 3 == 0
    scores = np.random.default_rng(2).normal(0.545 * labels, size=(400, count))
    spread = np.std([roc_auc(labels, each) for each in scores])
    assert 1.96 * 2**0.5 * spread == pytest.approx(0.05, rel=0.1)
