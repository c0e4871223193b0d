from datetime import date

import pytest

from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.outcomes import cycle_row_for, live_births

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
    assert labels(twins, twins | {"twins": "boy_girl"}, boy_girl_twins_only=True) == [None, True]


def test_a_cycles_outcome_reaches_only_its_transferred_embryo():
    shares = cycle_row_for({"age": 30, "live_birth": "yes"}, [{"fate": "transferred"}, {}])
    assert shares == [{"age": 30, "live_birth": "yes"}, {"age": 30}]
