import itertools

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import betaincinv, expit, logit
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression

from embryo_core.evaluation.calibration import calibration
from embryo_core.evaluation.rates import rate
from embryo_core.evaluation.siblings import jeffreys_interval, sibling_order


def cases(seed, count=600, stretch=1.0):
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-0.7, 1, count)
    labels = (rng.random(count) < expit(log_odds)).astype(int)
    return labels, expit(stretch * log_odds), rng.integers(count // 3, size=count)


def test_slope_and_intercept_agree_with_scikit_learn_and_scipy():
    labels, scores, patients = cases(0, stretch=2)
    slope, intercept = calibration(labels, scores, patients)
    fitted = LogisticRegression(C=1e9, tol=1e-9).fit(logit(scores)[:, None], labels)
    shift = brentq(lambda by: expit(logit(scores) + by).sum() - labels.sum(), -5, 5)
    assert (slope.value, intercept.value) == pytest.approx((fitted.coef_[0, 0], shift), abs=1e-4)
    assert slope.high < 1


def test_their_intervals_hold_the_truth_about_95_times_in_100():
    found = [calibration(*cases(seed)) for seed in range(200)]
    assert 180 <= sum(each.slope.low < 1 < each.slope.high for each in found) <= 198
    assert 180 <= sum(each.intercept.low < 0 < each.intercept.high for each in found) <= 198


@pytest.mark.parametrize("scores", [[0.1, 0.2, 0.8, 0.9], [0.3] * 4])
def test_no_slope_is_given_for_a_perfect_split_or_a_constant(scores):
    assert calibration(np.array([0, 0, 1, 1]), np.array(scores), np.arange(4)).slope is None


def test_the_order_of_siblings_agrees_with_counting_pairs():
    labels, scores, patients = cases(1, 90)
    scores = scores.round(1)
    wins = {}
    for good, poor in itertools.product(np.flatnonzero(labels), np.flatnonzero(1 - labels)):
        if patients[good] == patients[poor]:
            wins.setdefault(patients[good], []).append(
                (np.sign(scores[good] - scores[poor]) + 1) / 2
            )
    order = sibling_order(labels, scores, patients)
    assert (order.patients, order.pairs) == (len(wins), sum(map(len, wins.values())))
    assert order.right_first == pytest.approx(np.mean([np.mean(own) for own in wins.values()]))


def test_a_score_that_only_tells_patients_apart_is_at_chance():
    labels, scores, patients = cases(2)
    of_patient = np.bincount(patients, labels)[patients]
    assert sibling_order(labels, of_patient, patients).right_first == 0.5
    assert sibling_order(labels, scores, np.arange(len(labels))) is None


def test_with_shuffled_labels_the_interval_holds_chance():
    held = 0
    for seed in range(100):
        labels, scores, patients = cases(seed, 150)
        order = sibling_order(np.random.default_rng(seed).permutation(labels), scores, patients)
        held += order.low <= 0.5 <= order.high
    assert held >= 92


@pytest.mark.parametrize(("right", "wrong"), [(0, 1), (1, 0), (0.25, 0.75), (7.5, 3), (6e4, 4e4)])
def test_jeffreys_interval_is_scipys(right, wrong):
    expected = betaincinv(right + 0.5, wrong + 0.5, [0.025, 0.975])
    assert list(jeffreys_interval(right, wrong)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("successes", "n"), [(0, 1), (1, 1), (0, 9), (3, 9), (9, 9), (310, 1000)])
def test_wilsons_interval_is_scipys(successes, n):
    found = rate(np.arange(n) < successes)
    assert (found.low, found.high) == pytest.approx(
        binomtest(successes, n).proportion_ci(0.95, "wilson")
    )
