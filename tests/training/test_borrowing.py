"""Counts, heartbeats and grades teach a model, and never its test folds."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.evaluation.auc import roc_auc
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.good_blastocyst import good_blastocyst
from embryo_core.records.outcomes import Count, live_births
from embryo_core.records.words import EARLY_MOMENTS, Moment, Slot
from embryo_core.simulation import clinic
from embryo_core.training import validation
from embryo_core.training.data.cases import UNKNOWN
from embryo_core.training.data.further import BY_COUNT, BY_GRADE, BY_HEARTBEAT
from embryo_core.training.data.patients import patients_with_further
from embryo_core.training.data.selection import select
from embryo_core.training.progress import TrainingProgress
from tests.training.made_up import FAST, FEATURES_WITH_SIGNAL, embedded_cases

LAST_MONTH = (date.today() - timedelta(days=40)).isoformat()
SIGNAL = {Moment.BLASTOCYST: 0.25}


def transfer(patient, size=1, **facts):
    facts = {"fate": "transferred", "embryos_transferred": size, "age": 35} | facts
    return [Embryo(Key(patient, "1", str(number)), facts=dict(facts)) for number in range(size)]


def out_of_fold_auc(cases):
    validated = validation.cross_validate(cases, FAST, TrainingProgress(), keep_models=False)
    return roc_auc(cases.labels, validated[Slot.BLASTOCYST].out_of_fold.scores())


def lab(seed):
    """Sixty transfers with their outcomes, and 900 embryos of other patients."""
    cases = embedded_cases(SIGNAL, patients=960, seed=seed)
    cases = replace(cases, counts=np.full(len(cases), None), days=np.arange(len(cases)) + 1)
    return cases[np.arange(60)], cases[np.arange(60, 960)]


def unlabelled(cases, **fields):
    return replace(cases, labels=np.full(len(cases), UNKNOWN), **fields)


def with_counts(judged, others):
    babies = others.labels.reshape(-1, 2).sum(1).tolist()
    counts = [Count(number, 2, born, born) for number, born in enumerate(babies)]
    pairs = unlabelled(others, counts=np.repeat(counts, 2), patients=others.patients // 2 * 2)
    return replace(judged, counted=pairs)


def with_heartbeats(judged, others):
    counts = [Count(row, 1, seen, seen, True) for row, seen in enumerate(others.labels.tolist())]
    return replace(judged, counted=unlabelled(others, counts=np.array(counts)))


def with_grades(judged, others):
    def grades(cases):
        looks = cases.as_scored(cases.latest_input(FAST.backbone))[:, :FEATURES_WITH_SIGNAL]
        return looks.mean(1) + np.random.default_rng(0).normal(0, 0.3, len(cases))

    return replace(judged, grades=grades(judged), graded=unlabelled(others, grades=grades(others)))


WAYS = [with_counts, with_heartbeats, with_grades]


@pytest.mark.parametrize("add", WAYS)
def test_further_embryos_make_a_small_labs_model_better(add):
    labs = [lab(seed) for seed in range(3)]
    gains = [out_of_fold_auc(add(*each)) - out_of_fold_auc(each[0]) for each in labs]
    assert np.mean(gains) > 0.05


@pytest.mark.parametrize("add", WAYS)
def test_with_shuffled_labels_they_leave_it_at_chance(add):
    aucs = []
    for seed in range(3):
        cases = embedded_cases(SIGNAL, patients=600, seed=seed)
        labels = np.random.default_rng(seed).permutation(cases.labels)
        cases = replace(cases, labels=labels, strata=labels, counts=np.full(len(cases), None))
        aucs.append(out_of_fold_auc(add(cases[np.arange(400)], cases[np.arange(400, 600)])))
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("add", [with_heartbeats, with_grades])
def test_a_tested_patients_further_embryos_are_kept_from_the_fold(add):
    cases = embedded_cases({Moment.BLASTOCYST: 0}, patients=40, copies=6)
    cases = replace(cases, counts=np.full(len(cases), None))
    is_first = np.arange(len(cases)) % 6 == 0
    cases = add(cases[is_first], cases[~is_first])
    is_test = cases.patients < 10
    fold = validation.training_fold(cases, is_test, FAST)
    patients = np.concatenate([fold.patients, fold.graded.patients if fold.graded else []])
    assert (len(patients), patients.min()) == (180, 10)


def test_a_split_by_date_learns_from_no_later_heartbeat():
    cases = with_heartbeats(*lab(0))
    fold = validation.training_fold(cases, cases.days > 48, FAST.changed(by_date=True))
    assert len(fold) == 48


@pytest.mark.parametrize(
    ("size", "facts", "count"),
    [
        (2, {"babies_born": 1}, (1, 1, False)),
        (2, {"live_birth": "yes"}, (1, 2, False)),
        (3, {"babies_born": 2}, (2, 2, False)),
        (1, {"heartbeats": 1, "transfer_date": LAST_MONTH}, (1, 1, True)),
        (2, {"heartbeats": 1, "transfer_date": LAST_MONTH}, (1, 1, True)),
        (1, {"pregnancy_test": "negative", "transfer_date": LAST_MONTH}, (0, 0, True)),
        (1, {"heartbeats": 1, "lost_to_follow_up": "yes"}, (1, 1, True)),
        (1, {"pregnancy_test": "positive", "transfer_date": LAST_MONTH}, None),
    ],
)
def test_an_embryo_with_no_label_keeps_what_is_known_of_its_transfer(size, facts, count):
    label, *_ = live_births(transfer("P", size, **facts), date.today())
    assert label.value is None
    assert count == (label.count and (label.count.fewest, label.count.most, label.count.stands_in))


def test_a_count_is_used_only_with_all_its_embryos_and_never_as_published():
    embryos = [
        *transfer("whole", 2, babies_born=1),
        *transfer("half", 2, babies_born=1)[:1],
        *transfer("recent", heartbeats=1, transfer_date=LAST_MONTH),
    ]
    clinical = FAST.changed(recipe="clinical")
    assert select(embryos, clinical).further.sizes() == {BY_COUNT: 2, BY_HEARTBEAT: 1}
    assert select(embryos, clinical.changed(as_published=True)).further.sizes() == {}


def test_a_model_is_judged_on_known_outcomes_alone_and_its_card_says_what_else_taught_it(
    train, past_transfers
):
    embryos = [*past_transfers, *clinic.open_cohort("SIM-A", 5, seed=1)]
    default = train(embryos, moments=["blastocyst"]).card
    published = train(embryos, moments=["blastocyst"], name="paper", as_published=True).card
    assert default.head().figures.n == published.head().figures.n
    assert {BY_COUNT, BY_GRADE} <= default.also_learned_from.keys()
    assert published.also_learned_from == {}


@pytest.mark.parametrize(
    ("facts", "is_good"),
    [
        ({"expansion": "3", "icm": "B-", "te": "B"}, True),
        ({"expansion": "5", "icm": "A", "te": "B/C"}, False),
        ({"expansion": "2", "day": 5}, False),
        ({"expansion": "2", "day": 4, "fate": "transferred"}, None),
        ({"expansion": "4", "icm": "A"}, None),
        ({"quality": "good", "day": 6}, True),
        ({"quality": "good", "day": 3, "fate": "frozen"}, None),
        ({"fate": "discarded"}, False),
        ({"fate": "discarded", "pronuclei": 3}, None),
        ({"fate": "discarded", "pgt": "aneuploid"}, None),
        ({"fate": "discarded", "tB": 108.0}, None),
        ({}, None),
    ],
)
def test_a_good_blastocyst_is_read_from_grade_and_fate(facts, is_good):
    assert good_blastocyst(Embryo(Key("P"), facts=facts)).value is is_good


def test_a_blank_picture_that_further_embryos_share_joins_no_patients():
    blank = Picture(File.in_memory("blank.jpg", b""), digest="blank")
    judged = [Embryo(Key(patient, "1", "1")) for patient in "AB"]
    blanks = [Embryo(Key(patient, "1", "2"), [blank]) for patient in "AB"]
    assert list(patients_with_further(judged, blanks).values()) == [0, 1]
    assert list(patients_with_further(judged, blanks[1:]).values()) == [0, 1, 1]


def test_a_card_counts_only_what_a_split_by_date_learned_from(train, past_transfers):
    recent = transfer("recent", heartbeats=1, transfer_date=LAST_MONTH)
    card = train([*past_transfers, *recent], recipe="clinical", by_date=True).card
    assert f"{card.head().figures.n} others were kept back" in card.data
    assert BY_HEARTBEAT not in card.also_learned_from


def test_a_good_blastocyst_is_foretold_from_the_early_moments_alone(past_transfers):
    settings = FAST.changed(target="Good blastocyst")
    assert select(past_transfers, settings).moments == list(EARLY_MOMENTS)
    for change in ({"moments": ["blastocyst"]}, {"recipe": "fusion"}, {"recipe": "timings"}):
        with pytest.raises(UserError, match="would give it away"):
            select(past_transfers, settings.changed(**change))
