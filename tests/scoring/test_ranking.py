import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from embryo_core.models.bundle import Bundle, Model
from embryo_core.models.card import Card, Head
from embryo_core.records.columns import PGT_RESULTS
from embryo_core.records.embryo import Embryo, Key
from embryo_core.reports.wording import disagreement, verdict
from embryo_core.scoring.ranking import TIERS, Policy, rank, rank_cohorts
from embryo_core.scoring.results import Result, Score


def cohort(*embryos, helps=(), noise=0.0, interval=(0.6, 0.7)):
    """Each embryo is a dict of its moments' scores and its facts."""
    card = Card.model_construct(name="m", hqb_threshold=0.6, reordering_moments=list(helps))
    rng, results = np.random.default_rng(0), []
    for number, own in enumerate(embryos, 1):
        result = Result(Embryo(Key("", own.get("cycle", ""), str(number)), facts=own))
        for slot in {"blastocyst", "pn", "morula"} & own.keys():
            head = Head(slot=slot, inputs=[], sha256="", figures={"roc_auc_ci": interval})
            result.scores[slot] = Score(
                Model(Bundle(None, card), head), own[slot] + rng.normal(0, noise, 50)
            )
        results.append(result)
    return results


def order(results, policy=None):
    return [r.embryo.key.embryo_id for r in rank(results, {}, policy or Policy()) if r.rank]


EMBRYOS = st.fixed_dictionaries(
    {"blastocyst": st.floats(0, 1), "pgt": st.sampled_from(PGT_RESULTS)}
)


@given(st.lists(EMBRYOS, min_size=1, max_size=8), st.randoms(use_true_random=False))
def test_ranks_follow_tier_then_score_in_any_input_order(embryos, random):
    results = rank(cohort(*embryos, noise=0.03), {}, Policy())
    ranked = [result for result in results if result.rank]
    keys = [(TIERS[r.embryo.facts["pgt"]], -r.score.value) for r in ranked]
    assert len(results) == len(embryos)
    assert keys == sorted(keys)
    assert [r.rank for r in ranked] == list(range(1, 1 + sum(TIERS[e["pgt"]] > 0 for e in embryos)))
    assert all(r.rank_range[0] <= r.rank <= r.rank_range[1] for r in ranked)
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
        cohort(*({"blastocyst": 0.9} | own for own in out), {"blastocyst": 0.1, "pronuclei": 1}),
        {},
        Policy(),
    )
    assert [result.rank for result in results] == [1, None, None, None, None]
    assert "1PN" in results[0].reason and all(result.reason for result in results)


def test_close_scores_and_a_model_at_chance_are_too_close_to_call():
    def said(second, **options):
        return verdict(
            rank(cohort({"blastocyst": 0.5}, {"blastocyst": second}, **options), {}, Policy())
        )

    assert said(0.3, noise=0.02) == "Embryo 1 ranks first."
    assert all(
        "Too close" in own
        for own in (said(0.49), said(0.42, noise=0.1), said(0.3, interval=(0.45, 0.6)))
    )


def test_each_cycle_has_its_own_ranks():
    results = cohort({"blastocyst": 0.2, "cycle": "a"}, {"blastocyst": 0.9, "cycle": "b"})
    assert [result.rank for result in rank_cohorts(results, {}, Policy())] == [1, 1]


def test_disagreement_with_the_embryologist_is_pointed_out():
    grades = [{"expansion": "4", "icm": grade, "te": grade} for grade in "CA"]
    results = rank(
        cohort({"blastocyst": 0.9} | grades[0], {"blastocyst": 0.2} | grades[1]), {}, Policy()
    )
    assert [bool(disagreement(result, results)) for result in results] == [False, True]
