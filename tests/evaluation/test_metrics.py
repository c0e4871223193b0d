import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from embryo_core.evaluation import hqb, rates
from embryo_core.evaluation.auc import auc_interval, paired_test, roc_auc
from embryo_core.evaluation.friedman import friedman
from embryo_core.evaluation.metrics import confusion_figures, corner_cut_off, score_figures
from embryo_core.evaluation.screening import screen

RNG = np.random.default_rng(0)
LABELS = (RNG.random(1500) < 0.35).astype(int)
NOISE = RNG.normal(size=(4, 1500))
PATIENTS = np.arange(1500)


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 5)), max_size=30))
def test_auc_agrees_with_scikit_learn_ties_and_all(pairs):
    labels, scores = np.array([(0, 2), (1, 3), *pairs]).T
    assert roc_auc(labels, scores) == pytest.approx(metrics.roc_auc_score(labels, scores))


def test_figures_agree_with_scikit_learn():
    scores = stats.norm.cdf(NOISE[0] + LABELS)
    called = scores > 0.6
    ours = confusion_figures(LABELS, called) | score_figures(LABELS, scores, PATIENTS, False)
    theirs = {
        "accuracy": metrics.accuracy_score(LABELS, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(LABELS, called),
        "f1": metrics.f1_score(LABELS, called),
        "f1_negative": metrics.f1_score(LABELS, called, pos_label=0),
        "ppv": metrics.precision_score(LABELS, called),
        "npv": metrics.precision_score(LABELS, called, pos_label=0),
        "specificity": metrics.recall_score(LABELS, called, pos_label=0),
        "brier": metrics.brier_score_loss(LABELS, scores),
    }
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs)


def test_the_interval_agrees_with_scipys_bootstrap():
    scores = NOISE[0] + LABELS
    theirs = stats.bootstrap(
        (LABELS, scores),
        metrics.roc_auc_score,
        paired=True,
        vectorized=False,
        n_resamples=600,
        method="percentile",
        rng=0,
    )
    assert auc_interval(LABELS, scores, PATIENTS, False) == pytest.approx(
        tuple(theirs.confidence_interval), abs=0.005
    )


def test_copies_of_a_patient_do_not_narrow_the_interval():
    one = LABELS[:100], NOISE[0, :100] + LABELS[:100], PATIENTS[:100]
    assert auc_interval(*(np.tile(own, 8) for own in one)) == pytest.approx(auc_interval(*one))


def test_a_perfect_split_of_a_few_is_not_certain():
    assert auc_interval(np.array([0, 0, 0, 1, 1, 1]), np.arange(6), np.arange(6))[0] < 0.6


def test_the_paired_test_tells_a_real_lead_from_none():
    assert paired_test(LABELS, NOISE[0] + LABELS, NOISE[1] + 0.3 * LABELS, PATIENTS)[1] < 0.001
    assert paired_test(LABELS, NOISE[0] + LABELS, NOISE[1] + LABELS, PATIENTS)[1] > 0.05


def test_the_cut_off_is_nearest_the_corner():
    assert corner_cut_off(np.array([0, 0, 0, 1, 1]), np.array([0.1, 0.2, 0.4, 0.6, 0.9])) == 0.5


def test_the_hqb_threshold_is_the_edge_of_bucket_7():
    buckets = rates.buckets(LABELS, NOISE[0])
    assert [bucket["n"] for bucket in buckets] == [150] * 10
    assert (NOISE[0] >= hqb.threshold(NOISE[0])).sum() == 600


def test_early_scores_help_only_if_they_carry_a_signal():
    blastocyst = NOISE[0] + 0.7 * LABELS
    assert hqb.early_scores_help(LABELS, blastocyst, {"pn": NOISE[1] + LABELS}, PATIENTS)
    assert not hqb.early_scores_help(LABELS, blastocyst, {"pn": NOISE[1]}, PATIENTS)


def test_friedman_gives_the_papers_pairwise_p_for_its_ranks():
    # Ten runs of five recipes, in which the first two differ by 0.5 in average rank: p = 0.47.
    table = np.array([[5, 4, 3, 2, 1]] * 7 + [[4, 5, 3, 2, 1]] * 2 + [[4.5, 4.5, 3, 2, 1]]).T
    test = friedman(dict(zip("abcde", table, strict=True)))
    assert test.pairs["a", "b"] == pytest.approx(0.48, abs=0.01)
    assert test.p == pytest.approx(stats.friedmanchisquare(*table).pvalue)


def test_screening_finds_the_signal_and_the_copy():
    factors = np.column_stack([NOISE[0] + LABELS, NOISE[1], NOISE[1] + 0.1 * NOISE[2]])
    signal, noise, _ = screen(factors, LABELS, ["a", "b", "c"])["rows"]
    assert signal["p"] < 1e-6 < 0.01 < noise["p"]
    assert signal["variance_inflation"] < 1.1 < 50 < noise["variance_inflation"]
