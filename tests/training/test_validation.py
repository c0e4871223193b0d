"""The recipes on made-up embeddings, where the truth is known."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from embryo_core.records.words import Comparator, Moment, Slot
from embryo_core.training.data.folds import deal, member_masks, outcome_strata
from embryo_core.training.estimators.curves import Curves
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.validation import cross_validate, splits
from tests.training.made_up import FACTOR_MEANS, FAST, embedded_cases


def out_of_fold(cases, settings):
    validated = cross_validate(cases, settings, TrainingProgress())
    return {purpose: head.out_of_fold for purpose, head in validated.items()}


def figures(cases, settings=FAST):
    results = out_of_fold(cases, settings)
    return {purpose: result.score_figures() for purpose, result in results.items()}


@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 1)), min_size=1),
    st.integers(2, 6),
    st.integers(0, 99),
)
def test_folds_keep_a_patient_together_and_are_even(pairs, fold_count, seed):
    patients, labels = np.array(pairs).T
    folds = deal(patients, outcome_strata(labels), fold_count, np.random.default_rng(seed))
    assert all(len(set(folds[patients == patient])) == 1 for patient in patients)
    assert np.ptp([len(set(patients[folds == fold])) for fold in range(fold_count)]) <= 1


def test_folds_are_stratified():
    cases = embedded_cases({}, copies=2)
    positives = [cases.labels[split.is_test].sum() for split in splits(cases, FAST, rounds=1)]
    assert np.ptp(positives) <= 2


def test_members_keep_patients_together():
    masks = member_masks(embedded_cases({}, copies=2), 50, np.random.default_rng(0))
    assert (masks[::2] == masks[1::2]).all()


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.slow
def test_without_a_signal_the_interval_includes_chance(copies):
    for seed in range(4):
        cases = embedded_cases({Moment.BLASTOCYST: 0}, patients=120, copies=copies, seed=seed)
        low, high = figures(cases)[Slot.BLASTOCYST].roc_auc_ci
        assert low <= 0.5 <= high


@pytest.mark.parametrize("units", [0, 100])
@pytest.mark.slow
def test_a_planted_signal_is_found_at_its_moment_only(units):
    cases = embedded_cases({Moment.PN: 0, Moment.TWO_CELL: 0.8, Moment.BLASTOCYST: 0})
    found = figures(cases, FAST.changed(transfer_units=units))
    assert {slot for slot in found if not found[slot].may_be_chance} == {
        Slot.TWO_CELL,
        Slot.STACKED,
    }


def with_the_test_fold_spoiled(cases, is_test):
    """Its labels are turned over, and the features of all but its first case are scaled up."""
    is_scaled = is_test.copy()
    is_scaled[is_test.argmax()] = False
    features = {
        fed: np.where(is_scaled[:, None, None], 9 * views, views)
        for fed, views in cases.features.items()
    }
    labels = np.where(is_test, 1 - cases.labels, cases.labels)
    return replace(cases, labels=labels, features=features)


@pytest.mark.parametrize(
    "changes",
    [
        {"transfer_units": 100},
        {"recipe": "fusion", "picture_branch": "backbone", "refit_curves": True},
    ],
    ids=["transfer", "fusion"],
)
def test_a_test_folds_own_labels_and_pictures_never_reach_its_model(changes):
    cases = embedded_cases({Moment.PN: 0.3, Moment.BLASTOCYST: 0.3}, patients=120)
    settings = FAST.changed(hold_out=True, **changes)
    (split,) = splits(cases, settings, rounds=1)
    before = out_of_fold(cases, settings)
    after = out_of_fold(with_the_test_fold_spoiled(cases, split.is_test), settings)
    for purpose in before:
        (fold,) = before[purpose].folds
        (spoiled,) = after[purpose].folds
        assert spoiled.outputs[0] == pytest.approx(fold.outputs[0], abs=1e-6)
        assert spoiled.cut_off == fold.cut_off


@pytest.mark.parametrize("recipe", ["fusion", "combination"])
@pytest.mark.slow
def test_noise_for_factors_hardly_changes_the_pictures_auc(recipe):
    cases = embedded_cases({Moment.BLASTOCYST: 0.3}, patients=600)
    found = figures(cases, FAST.changed(recipe=recipe, picture_branch="backbone"))
    picture_alone = found[Comparator.PICTURE_ALONE].roc_auc
    assert found[Slot.FUSION].roc_auc == pytest.approx(picture_alone, abs=0.015)


def test_the_ten_curves_give_table_1s_values():
    worked_out = [
        0.451 / (1 + np.exp(-10.742 + 0.284 * 35.75)),
        1 / (1 + np.exp(0.635 + 0.156 * 2.75)),
        1 / (1 + np.exp(1.282 + 0.062 * 3.91)),
        4.643 / np.sqrt(2 * np.pi * 4.668**2) * np.exp(-((8.03 - 11.624) ** 2) / (2 * 4.668**2)),
        0.319 / (1 + np.exp(-7.967 + 2.584 * 1.87)),
        0.435 - 0.131 * 1.2,
        0.479 - 0.131 * 1.58,
        0.526 - 0.124 * 2.01,
        1 / (1 + np.exp(2.623 - 0.011 * 154.77)),
        1 / (1 + np.exp(-0.631 + 0.079 * 21.3)),
    ]
    (values,) = Curves()(torch.tensor(FACTOR_MEANS[None]).float())
    assert values.tolist() == pytest.approx(worked_out, abs=1e-5)
