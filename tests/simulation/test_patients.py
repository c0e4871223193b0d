from datetime import date

import numpy as np
from sklearn.metrics import roc_auc_score

from embryo_core.records import outcomes
from embryo_core.records.words import EARLY_MOMENTS, Fate
from embryo_core.simulation import clinic, research, traits


def test_a_seed_keeps_its_patients():
    """Published figures rest on them."""
    last = clinic.past_transfers(200, seed=3, double_share=0.3)[-1].facts
    assert [last[name] for name in ("age", "bmi", "diameter_um")] == [35, 25.6, 147]


def test_some_pregnancies_are_lost_after_a_heartbeat():
    facts = [each.facts for each in clinic.past_transfers(3000, double_share=0)]
    born = [each["babies_born"] for each in facts if each["heartbeats"]]
    assert sum(born) == sum(each["babies_born"] for each in facts)
    assert abs(1 - np.mean(born) - traits.LOST_AFTER_HEARTBEAT) < 0.03


def test_another_tools_score_says_something_of_births():
    facts = [each.facts for each in clinic.past_transfers(3000, double_share=0)]
    scores = [each[traits.OTHER_TOOL] for each in facts]
    assert 0.6 < roc_auc_score([each["babies_born"] for each in facts], scores) < 0.7


def test_recent_transfers_answer_for_heartbeats_and_not_for_births():
    recent = research.recent_transfers(30)
    assert {label.value for label in outcomes.heartbeats(recent)} == {True, False}
    assert {label.value for label in outcomes.live_births(recent, date.today())} == {None}


def test_a_patients_repeated_transfers_are_single_and_differ_in_outcome():
    embryos = research.repeated_transfers(30)
    by_patient = {}
    for embryo, label in zip(embryos, outcomes.live_births(embryos, date.today()), strict=True):
        assert label.value is not None and not label.multiple_transfer
        by_patient.setdefault(embryo.key.patient_id, set()).add(label.value)
    assert sum(len(values) == 2 for values in by_patient.values()) >= 10


def test_an_embryo_that_arrested_is_discarded_with_only_its_early_pictures():
    arrested = [each for each in research.cultured_cohorts(20) if "icm" not in each.facts]
    assert {each.fate for each in arrested} == {Fate.DISCARDED}
    assert {picture.moment for each in arrested for picture in each.pictures} == {*EARLY_MOMENTS}


def test_early_looks_foretell_some_of_an_unselected_embryos_blastocyst():
    rng = np.random.default_rng(0)
    drawn = [traits.unselected_traits(rng) for _ in range(1000)]
    pairs = [(each.early(each.timings["t2"]), each.blastocyst) for each in drawn]
    assert 0.25 < np.corrcoef(pairs, rowvar=False)[0, 1] < 0.5
