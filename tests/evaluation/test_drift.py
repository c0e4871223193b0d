import numpy as np
import pytest
from scipy.stats import binomtest

from embryo_core.evaluation import drift
from embryo_core.evaluation.drift import Pictures, Verdict
from embryo_core.evaluation.transfer_rates import difference, share

FEATURES = 40


def pictures(patients, seed, siblings=1, moved=0.0):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(patients, FEATURES))
    features[:, 0] += moved
    return Pictures(features.repeat(siblings, 0), np.arange(patients).repeat(siblings))


def test_a_difference_agrees_with_newcombes_worked_case():
    assert difference(share(56, 70), share(48, 80)) == pytest.approx(
        (0.2, 0.0524, 0.3339), abs=1e-4
    )


def test_a_share_agrees_with_scipy():
    assert share(3, 11)[3:] == pytest.approx(binomtest(3, 11).proportion_ci(method="wilson"))


def test_the_distance_is_the_one_that_was_put_in():
    found = drift.shift(pictures(300, 0), pictures(100, 1, moved=5))
    assert found.low < 5 < found.high < 6
    assert found.verdict is Verdict.DRIFTED


def test_many_features_and_few_pictures_make_no_distance():
    distances = [drift.shift(pictures(30, n), pictures(6, 99 - n)).distance for n in range(30)]
    assert abs(np.mean(distances)) < 0.3


def test_a_month_of_only_the_poorest_fifth_has_not_drifted():
    many = pictures(300, 1).features
    poorest = Pictures(many[many[:, 0].argsort()[:60]], np.arange(60))
    assert drift.shift(pictures(200, 0), poorest).verdict is Verdict.NO_DRIFT


def test_siblings_add_no_certainty():
    alone, alike = (drift.shift(pictures(60, 0), pictures(8, 1, n, moved=3)) for n in (1, 10))
    assert alike == pytest.approx(alone)


def test_more_months_widen_the_interval():
    one, many = (drift.shift(pictures(60, 0), pictures(8, 1), tests) for tests in (1, 24))
    assert many.low < one.low < one.high < many.high


def test_too_few_patients_give_no_answer_however_many_pictures():
    assert drift.shift(pictures(60, 0), pictures(5, 1, siblings=20, moved=9)) is None
    assert drift.shift(pictures(29, 0, siblings=5), pictures(20, 1, moved=9)) is None
