from datetime import date

import pytest

from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.outcomes import live_births
from embryo_core.records.transfer import ContradictionError, Outcome

TODAY = date(2025, 1, 1)


def labels(*rows, **options):
    """The labels of one cycle's embryos, given the facts of each."""
    embryos = [Embryo(Key("p", "c", str(number)), facts=facts) for number, facts in enumerate(rows)]
    return [label.value for label in live_births(embryos, TODAY, **options)]


@pytest.mark.parametrize(
    ("facts", "label"),
    [
        ({"live_birth": "yes"}, True),
        ({"live_birth": "no"}, False),
        ({"embryos_transferred": 1, "babies_born": 2}, True),
        ({"embryos_transferred": 2, "babies_born": 2}, True),
        ({"embryos_transferred": 2, "babies_born": 0}, False),
        ({"embryos_transferred": 2, "babies_born": 1}, None),
        ({"embryos_transferred": 2, "live_birth": "yes"}, None),
        ({"fate": "transferred"}, None),
        ({"fate": "discarded", "live_birth": "no"}, None),
        ({"fate": "frozen", "live_birth": "no"}, None),
        ({"embryos_transferred": 0, "babies_born": 0}, None),
        ({"live_birth": "yes", "babies_born": 0}, None),
        ({"live_birth": "no", "transfer_date": "2024-04-01"}, None),
        ({"live_birth": "yes", "transfer_date": "2024-04-01"}, None),
        ({"live_birth": "no", "transfer_date": "2024-02-01"}, False),
        ({}, None),
    ],
)
def test_an_embryo_is_labelled_only_if_its_outcome_is_certain(facts, label):
    assert labels(facts) == [label]


@pytest.mark.parametrize("together", [{"transfer_id": "t"}, {"transfer_date": "2020-01-01"}])
def test_rows_of_one_transfer_are_a_double_transfer(together):
    assert labels(together | {"babies_born": 1}, together) == [None, None]
    assert labels(together | {"babies_born": 2}, together) == [True, True]


def test_twins_can_be_limited_to_boy_and_girl():
    twins = {"embryos_transferred": 2, "babies_born": 2}
    assert labels(twins, boy_girl_twins_only=True) == [None]
    assert labels(twins | {"twins": "boy_girl"}, boy_girl_twins_only=True) == [True]


@pytest.mark.parametrize(
    ("facts", "label"),
    [
        ({"pregnancy_test": "negative"}, False),
        ({"pregnancy_test": "positive", "heartbeats": 1}, None),
        ({"heartbeats": 0}, False),
        ({"heartbeats": 1, "pregnancy_loss": "yes"}, False),
        ({"heartbeats": 1, "lost_to_follow_up": "yes"}, None),
    ],
)
def test_an_earlier_stage_labels_an_embryo_only_if_it_rules_a_birth_out(facts, label):
    assert labels(facts) == [label]


@pytest.mark.parametrize(
    "stages",
    [
        {"pregnancy_test": "negative", "heartbeats": 1},
        {"pregnancy_test": "negative", "pregnancy_loss": "yes"},
        {"pregnancy_test": "negative", "babies_born": 1},
        {"heartbeats": 0, "live_birth": "yes"},
        {"heartbeats": 1, "babies_born": 2},
        {"pregnancy_loss": "yes", "live_birth": "yes"},
        {"babies_born": 1, "live_birth": "no"},
        {"babies_born": 1, "twins": "boy_girl"},
        {"lost_to_follow_up": "yes", "live_birth": "no"},
    ],
)
def test_stages_cannot_disagree(stages):
    with pytest.raises(ContradictionError):
        Outcome(**stages)


def test_later_news_overtakes_what_was_only_not_known_yet():
    earlier = Outcome(heartbeats="yes", pregnancy_loss="no", lost_to_follow_up="yes")
    later = Outcome(heartbeats=2, pregnancy_loss="yes")
    assert earlier.followed_by(later) == later
