import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from embryo_core.evaluation import hqb, rates
from embryo_core.evaluation.auc import auc_interval, paired_test, roc_auc
from embryo_core.evaluation.friedman import friedman
from embryo_core.evaluation.metrics import class_figures, corner_cut_off, figures_at_cut_off
from embryo_core.evaluation.screening import screen
from embryo_core.records.words import Moment

EMBRYOS = 1500
RNG = np.random.default_rng(0)
LABELS = (RNG.random(EMBRYOS) < 0.35).astype(int)
NOISE, OTHER_NOISE, THIRD_NOISE = RNG.normal(size=(3, EMBRYOS))
PATIENTS = np.arange(EMBRYOS)


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 5)), max_size=30))
def test_auc_agrees_with_scikit_learn_ties_and_all(pairs):
    labels, scores = np.array([(0, 2), (1, 3), *pairs]).T
    assert roc_auc(labels, scores) == pytest.approx(metrics.roc_auc_score(labels, scores))


def test_figures_agree_with_scikit_learn():
    scores = stats.norm.cdf(NOISE + LABELS)
    called = scores >= 0.6
    expected = {
        "accuracy": metrics.accuracy_score(LABELS, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(LABELS, called),
        "f1": metrics.f1_score(LABELS, called),
        "f1_negative": metrics.f1_score(LABELS, called, pos_label=0),
        "ppv": metrics.precision_score(LABELS, called),
        "npv": metrics.precision_score(LABELS, called, pos_label=0),
        "specificity": metrics.recall_score(LABELS, called, pos_label=0),
        "brier": metrics.brier_score_loss(LABELS, scores),
    }
    figures = figures_at_cut_off(LABELS, scores, PATIENTS, cut_off=0.6)
    assert figures.model_dump(include=set(expected)) == pytest.approx(expected, abs=5e-6)


def test_on_another_dataset_the_interval_is_not_widened():
    scores = stats.norm.cdf(NOISE + LABELS)
    plain = auc_interval(LABELS, scores, PATIENTS, out_of_fold=False)
    figures = figures_at_cut_off(LABELS, scores, PATIENTS, cut_off=0.5)
    assert figures.roc_auc_ci == pytest.approx(plain, abs=5e-6)


def test_a_share_of_nothing_is_left_empty():
    figures = figures_at_cut_off(LABELS, stats.norm.cdf(NOISE), PATIENTS, cut_off=2)
    assert (figures.ppv, figures.sensitivity) == (None, 0)


def test_a_class_that_is_only_ever_called_does_not_lower_balanced_accuracy():
    figures = class_figures(np.array([0, 0, 1, 1]), np.array([0, 2, 1, 1]), 3, ordered=False)
    assert (figures.balanced_accuracy, figures.weighted_kappa) == (0.75, None)
    assert figures.confusion == [[1, 0, 1], [0, 2, 0], [0, 0, 0]]


def test_the_interval_agrees_with_scipys_bootstrap():
    scores = NOISE + LABELS
    expected = stats.bootstrap(
        (LABELS, scores),
        metrics.roc_auc_score,
        paired=True,
        vectorized=False,
        n_resamples=600,
        method="percentile",
        rng=0,
    ).confidence_interval
    interval = auc_interval(LABELS, scores, PATIENTS, out_of_fold=False)
    assert interval == pytest.approx(tuple(expected), abs=0.005)


def test_copies_of_a_patient_do_not_narrow_the_interval():
    once = (LABELS[:100], NOISE[:100] + LABELS[:100], PATIENTS[:100])
    eight_times = (np.tile(values, 8) for values in once)
    assert auc_interval(*eight_times) == pytest.approx(auc_interval(*once))


def test_a_perfect_split_of_a_few_is_not_certain():
    assert auc_interval(np.array([0, 0, 0, 1, 1, 1]), np.arange(6), np.arange(6)).low < 0.6


def test_the_paired_test_tells_a_real_lead_from_none():
    assert paired_test(LABELS, NOISE + LABELS, OTHER_NOISE + 0.3 * LABELS, PATIENTS).p < 0.001
    assert paired_test(LABELS, NOISE + LABELS, OTHER_NOISE + LABELS, PATIENTS).p > 0.05


def test_the_cut_off_is_nearest_the_corner():
    assert corner_cut_off(np.array([0, 0, 0, 1, 1]), np.array([0.1, 0.2, 0.4, 0.6, 0.9])) == 0.5


def test_the_hqb_threshold_is_the_edge_of_bucket_7():
    buckets = rates.buckets(LABELS, NOISE)
    assert [bucket.n for bucket in buckets] == [150] * 10
    assert buckets[6].bucket == 7
    assert NOISE[hqb.threshold(NOISE) <= NOISE].min() == buckets[6].from_score


def test_early_scores_help_only_if_they_carry_a_signal():
    blastocyst = NOISE + 0.7 * LABELS
    assert hqb.early_scores_help(LABELS, blastocyst, {Moment.PN: OTHER_NOISE + LABELS}, PATIENTS)
    assert not hqb.early_scores_help(LABELS, blastocyst, {Moment.PN: OTHER_NOISE}, PATIENTS)


def test_the_extremes_of_a_good_early_score_lie_either_side_of_the_groups_rate():
    lowest, highest = hqb.extremes(LABELS, NOISE > 0, OTHER_NOISE + LABELS)
    assert lowest.high < lowest.group_rate == highest.group_rate < highest.low


def test_friedman_gives_the_papers_pairwise_p_for_its_ranks():
    # Ten runs of five recipes, in which the first two differ by 0.5 in average rank: p = 0.47.
    table = np.array([[5, 4, 3, 2, 1]] * 7 + [[4, 5, 3, 2, 1]] * 2 + [[4.5, 4.5, 3, 2, 1]]).T
    test = friedman(dict(zip("abcde", table, strict=True)))
    assert test.pairs[0] == ("a", "b", pytest.approx(0.48, abs=0.01))
    assert test.p == pytest.approx(stats.friedmanchisquare(*table).pvalue)


def test_screening_finds_the_signal_and_the_copy():
    factors = np.column_stack([NOISE + LABELS, OTHER_NOISE, OTHER_NOISE + 0.1 * THIRD_NOISE])
    signal, noise, _ = screen(factors, LABELS, ["signal", "noise", "copy"]).rows
    assert signal.p < 1e-6 < 0.01 < noise.p
    assert signal.variance_inflation < 1.1 < 50 < noise.variance_inflation
