from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embryo_core.models.active import ActiveModels
from embryo_core.models.bundle import Bundle, Model
from embryo_core.models.card import Card, Head
from embryo_core.models.figures import ScoreFigures
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.words import MOMENT_SLOTS, Genetics
from embryo_core.reports import reasons
from embryo_core.reports.wording import verdict
from embryo_core.scoring.examination import Examination
from embryo_core.scoring.policy import TIERS, Policy
from embryo_core.scoring.ranking import rank_cohorts
from embryo_core.scoring.results import Exclusion, Result, Score


def cohort(*embryos, helps=(), noise=0.0, interval=(0.6, 0.7)):
    """Each embryo is a dict of its moments' scores and its facts."""
    card = Card.model_construct(name="m", hqb_threshold=0.6, reordering_moments=list(helps))
    figures = ScoreFigures.model_construct(roc_auc_ci=interval)
    rng = np.random.default_rng(0)
    results = []
    for number, facts in enumerate(embryos, 1):
        embryo = Embryo(Key("", facts.get("cycle", ""), str(number)), facts=facts)
        result = Result(Examination(embryo))
        for slot in MOMENT_SLOTS:
            if slot in facts:
                head = Head.model_construct(slot=slot, inputs=[], figures=figures)
                model = Model(Bundle(Path("m"), card), head)
                result.scores[slot] = Score(model, facts[slot] + rng.normal(0, noise, 50))
        results.append(result)
    return results


def rank(results, policy=None):
    return rank_cohorts(results, ActiveModels(), policy or Policy())


def order(results, policy=None):
    return [result.embryo.key.embryo_id for result in rank(results, policy) if result.rank]


EMBRYOS = st.fixed_dictionaries(
    {"blastocyst": st.floats(0, 1), "pgt": st.sampled_from(list(Genetics))}
)


@given(st.lists(EMBRYOS, min_size=1, max_size=8), st.randoms(use_true_random=False))
def test_ranks_follow_tier_then_score_in_any_input_order(embryos, random):
    results = rank(cohort(*embryos, noise=0.03))
    ranked = [result for result in results if result.rank]
    keys = [(TIERS[r.embryo.facts["pgt"]], -r.score.value) for r in ranked]
    assert len(results) == len(embryos)
    assert keys == sorted(keys)
    assert [r.rank for r in ranked] == list(range(1, 1 + sum(TIERS[e["pgt"]] > 0 for e in embryos)))
    assert all(r.placement.best <= r.rank <= r.placement.worst for r in ranked)
    shuffled = cohort(*embryos, noise=0.03)
    random.shuffle(shuffled)
    assert order(shuffled) == [r.embryo.key.embryo_id for r in ranked]


EARLY = (
    {"blastocyst": 0.9, "pn": 0.2},
    {"blastocyst": 0.7, "pn": 0.8},
    {"blastocyst": 0.5, "pn": 0.99},
)


def test_early_scores_reorder_only_the_high_quality_group_and_only_if_they_helped():
    assert order(cohort(*EARLY, helps=["pn"])) == ["2", "1", "3"]
    assert order(cohort(*EARLY)) == ["1", "2", "3"]
    assert order(cohort(*EARLY, helps=["pn"]), Policy(thresholds={"m": 0.4})) == ["3", "2", "1"]


def test_an_early_moment_counts_only_if_the_whole_group_has_it():
    assert order(cohort({"blastocyst": 0.9}, EARLY[1], helps=["pn"])) == ["1", "2"]


def test_without_blastocysts_the_latest_shared_moment_ranks():
    assert order(cohort({"pn": 0.9, "morula": 0.1}, {"pn": 0.1, "morula": 0.9})) == ["2", "1"]
    assert order(cohort({"pn": 0.9}, {"pn": 0.1, "morula": 0.9})) == ["1", "2"]


def test_used_and_abnormal_embryos_are_listed_but_never_ranked():
    out = [{"fate": "transferred"}, {"fate": "discarded"}, {"pronuclei": 3}, {"pgt": "affected"}]
    results = rank(
        cohort(*({"blastocyst": 0.9} | facts for facts in out), {"blastocyst": 0.1, "pronuclei": 1})
    )
    assert [result.rank for result in results] == [1, None, None, None, None]
    assert [result.exclusion for result in results[1:]] == [
        Exclusion.TRANSFERRED,
        Exclusion.DISCARDED,
        Exclusion.EXTRA_PRONUCLEI,
        Exclusion.AFFECTED,
    ]
    assert "1PN" in reasons.reason(results[0]) and all(map(reasons.reason, results))


@pytest.mark.parametrize("pgt", Genetics)
def test_a_lab_may_set_any_pgt_result_apart(pgt):
    (result,) = rank(cohort({"blastocyst": 0.9, "pgt": pgt}), Policy(TIERS | {pgt: 0}))
    assert (result.rank, reasons.reason(result)[:10]) == (None, "Set apart:")


def test_close_scores_and_a_model_at_chance_are_too_close_to_call():
    def said(second, **options):
        return verdict(rank(cohort({"blastocyst": 0.5}, {"blastocyst": second}, **options)))

    assert said(0.3, noise=0.02) == "Embryo 1 ranks first."
    assert all(
        "Too close" in sentence
        for sentence in (said(0.49), said(0.42, noise=0.1), said(0.3, interval=(0.45, 0.6)))
    )


def test_each_cycle_has_its_own_ranks():
    results = cohort({"blastocyst": 0.2, "cycle": "a"}, {"blastocyst": 0.9, "cycle": "b"})
    assert [result.rank for result in rank(results)] == [1, 1]
