"""The recipes on made-up embeddings, where the truth is known."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from embryo_core.records.words import Moment
from embryo_core.training.data.cases import OUTCOME, Cases, deal, member_masks
from embryo_core.training.estimators.curves import Curves
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.recipes import turki
from embryo_core.training.settings import Settings
from embryo_core.training.validation import cross_validate, figures, splits

FAST = Settings(backbone="mobilenetv2", repeats=8)
MEANS = np.array([35.75, 2.75, 3.91, 8.03, 1.87, 1.2, 1.58, 2.01, 154.77, 21.3])


def cases(signals, patients=240, copies=1, seed=0):
    """Each patient's embryos are near copies, with one label.

    `signals` is each moment's strength.
    """
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(patients), copies)
    labels = (rng.random(patients) < 0.35).astype(int)[who]
    features = {"factors": (MEANS * rng.normal(1, 0.12, (patients, 1, 10)))[who].astype("float32")}
    for moment, strength in signals.items():
        own = rng.normal(size=(patients, 1, 48))[who] + rng.normal(0, 0.05, (len(who), 5, 48))
        own[..., :12] += strength * labels[:, None, None]
        features[f"{moment}.mobilenetv2"] = own.astype("float32")
    return Cases(
        np.arange(len(who)),
        who,
        8 * labels,
        {OUTCOME: labels},
        features,
        list(map(Moment, signals)),
    )


def results(own, settings=FAST):
    return {
        slot: figures(slot, one, own)
        for slot, one in cross_validate(own, settings, TrainingProgress()).items()
    }


@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 1)), min_size=1),
    st.integers(2, 6),
    st.integers(0, 99),
)
def test_folds_keep_a_patient_together_and_are_even(pairs, folds, seed):
    patients, labels = np.array(pairs).T
    fold = deal(patients, 8 * labels, folds, np.random.default_rng(seed))
    assert all(len(set(fold[patients == patient])) == 1 for patient in patients)
    assert np.ptp([len(set(patients[fold == k])) for k in range(folds)]) <= 1


def test_folds_are_stratified_and_members_keep_patients_together():
    own = cases({}, copies=2)
    assert np.ptp([own.labels[test].sum() for _, test in splits(own, FAST, 1)]) <= 2
    masks = member_masks(own, 50, np.random.default_rng(0))
    assert (masks[::2] == masks[1::2]).all()


@pytest.mark.parametrize("copies", [1, 4])
def test_without_a_signal_the_interval_includes_chance(copies):
    intervals = [
        results(cases({"blastocyst": 0}, 120, copies, seed))["blastocyst"]["roc_auc_ci"]
        for seed in range(4)
    ]
    assert all(low <= 0.5 <= high for low, high in intervals)


@pytest.mark.parametrize("units", [0, 100])
def test_a_planted_signal_is_found_at_its_moment_only(units):
    found = results(
        cases({"pn": 0, "two_cell": 0.8, "blastocyst": 0}), replace(FAST, transfer_units=units)
    )
    assert {slot for slot, own in found.items() if own["roc_auc_ci"][0] > 0.5} == {
        "two_cell",
        "stacked",
    }


@pytest.mark.parametrize(
    "settings",
    [
        replace(FAST, transfer_units=100),
        replace(FAST, recipe="fusion", picture_branch="backbone", refit_curves=True),
    ],
)
def test_a_test_folds_own_labels_and_pictures_never_reach_its_model(settings):
    own, settings = cases({"pn": 0.3, "blastocyst": 0.3}, 120), replace(settings, hold_out=True)
    _, test = next(splits(own, settings, 1))
    others = test & (np.arange(len(own)) > np.flatnonzero(test)[0])
    changed = replace(
        own,
        targets={OUTCOME: np.where(test, 1 - own.labels, own.labels)},
        features={
            name: np.where(others[:, None, None], 9 * x, x) for name, x in own.features.items()
        },
    )
    before, after = (cross_validate(one, settings, TrainingProgress()) for one in (own, changed))
    for slot in before:
        assert before[slot].folds[0].outputs[0] == pytest.approx(
            after[slot].folds[0].outputs[0], abs=1e-6
        )
        assert before[slot].folds[0].cut_off == after[slot].folds[0].cut_off


@pytest.mark.parametrize("recipe", ["fusion", "combination"])
def test_noise_for_factors_hardly_changes_the_pictures_auc(recipe):
    found = results(
        cases({"blastocyst": 0.3}, 600), replace(FAST, recipe=recipe, picture_branch="backbone")
    )
    assert found["fusion"]["roc_auc"] == pytest.approx(found["picture_alone"]["roc_auc"], abs=0.015)


def test_the_ten_curves_give_table_1s_values():
    worked = [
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
    assert Curves()(torch.tensor(MEANS[None]).float())[0].tolist() == pytest.approx(
        worked, abs=1e-5
    )


@pytest.mark.parametrize(
    ("network", "count"),
    [(turki.dl, 6_417_314), (turki.lenet, 61_326), (turki.alexnet, 24_773_378)],
)
def test_parameter_counts_are_the_papers(network, count):
    assert (
        sum(own.numel() for name, own in network().state_dict().items() if "batches" not in name)
        == count
    )


def test_the_boosters_differ_in_which_cases_count_as_right():
    right = np.array([[1, -1], [1, -1], [-1, 1]])
    assert (turki.UPDATES["b1dl"](right).tolist(), turki.UPDATES["b2dl"](right).tolist()) == (
        [-1, 1],
        [1, -1],
    )
    assert turki.UPDATES["b2dl"](right[1:]).tolist() == [0, 0]
