from datetime import date

import pytest

from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.grades import mean_grade
from embryo_core.records.outcomes import cycle_row_for, live_births
from embryo_core.records.time_lapse import direct_cleavage

TODAY = date(2025, 1, 1)


def labels(*facts, **options):
    embryos = [Embryo(Key("p", "c", str(i)), facts=own) for i, own in enumerate(facts)]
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
def test_one_embryos_label(facts, label):
    assert labels(facts) == [label]


@pytest.mark.parametrize("together", [{"transfer_id": "t"}, {"transfer_date": "2020-01-01"}])
def test_rows_of_one_transfer_are_a_double_transfer(together):
    assert labels(together | {"babies_born": 1}, together) == [None, None]
    assert labels(together | {"babies_born": 2}, together) == [True, True]


def test_twins_can_be_limited_to_boy_and_girl():
    twins = {"embryos_transferred": 2, "babies_born": 2}
    assert labels(twins, twins | {"twins": "boy_girl"}, boy_girl_twins_only=True) == [None, True]


def test_a_cycles_outcome_reaches_only_its_transferred_embryo():
    said = cycle_row_for({"age": 30, "live_birth": "yes"}, [{"fate": "transferred"}, {}])
    assert said == [{"age": 30, "live_birth": "yes"}, {"age": 30}]


def test_better_grades_have_a_higher_mean():
    grades = [
        ("5", "A", "A"),
        ("4", "A", "A"),
        ("4", "A-", "A"),
        ("4", "B", "B/C"),
        ("1-2", "B", "C"),
    ]
    means = [mean_grade(dict(zip(("expansion", "icm", "te"), own, strict=True))) for own in grades]
    assert means == sorted(set(means), reverse=True)


def test_direct_cleavage_is_under_five_hours():
    assert "4.9 h" in direct_cleavage({"t2": 25, "t3": 29.9}, None)
    assert not direct_cleavage({"t2": 25, "t3": 30}, None)
