import numpy as np

from embryo_core.records.roles import OWNER
from embryo_core.reports import card_wording, caveats, identity
from embryo_core.scoring.cumulative import cumulative_chance
from embryo_core.services import cohorts, editing, registry
from tests.helpers import ranked, sheet_of_outcomes, store, train


def cohort(workspace, *rows):
    lines = [f"P,1,{number},34,{row}" for number, row in enumerate(rows, 1)]
    store(workspace, [], "\n".join(["patient,cycle,embryo,age,day,gardner,pgt", *lines]), "now")
    return ranked(workspace, "P")


def test_a_number_rises_down_the_order_only_with_its_reason(workspace):
    rng = np.random.default_rng(0)
    grades, results = ["4AA", "4BB", "3BC", "3CC"], ["euploid", "", "mosaic", "aneuploid"]
    rows = [f"{rng.integers(5, 7)},{rng.choice(grades)},{rng.choice(results)}" for _ in range(20)]
    cards = [card for card in card_wording.cards_of(cohort(workspace, *rows)) if card.number]
    numbers = [card.result.score.value for card in cards]
    rises = [number > min(numbers[: place + 1]) for place, number in enumerate(numbers)]
    assert any(rises) and [bool(card.remarks) for card in cards] == rises


def test_a_close_group_is_one_group_and_a_shared_caveat_is_said_once(workspace):
    results = cohort(workspace, *["5,4AA,pending"] * 3, "6,3CC,pending")
    assert card_wording.close_groups(results) == [results[:3]]
    assert {(each.placement.best, each.placement.worst) for each in results[:3]} == {(1, 3)}
    assert card_wording.about_group(results[:3]) == "Too close to call"
    assert caveats.notes(results) == ["All: Its PGT result is pending."]


def test_a_calibrated_models_chance_counts_only_the_embryos_left_that_it_knows(workspace):
    store(workspace, [], sheet_of_outcomes(120))
    train(workspace, "d", recipe="recalibrated")
    registry.activate(workspace, OWNER, "m")
    results = cohort(workspace, "5,4AA,", "5,4BB,", "7,4BB,", "5,4AA,aneuploid")
    chance = cumulative_chance(results)
    assert (chance.counted, chance.left) == (2, 3)
    assert chance.low < chance.value < chance.high and chance.value > results[0].score.value
    assert "2 of the 3 embryos left" in caveats.about_cumulative(chance)
    assert "%" not in "".join(card.number for card in card_wording.cards_of(results))


def test_with_donor_eggs_the_heading_gives_both_ages(workspace):
    (result,) = cohort(workspace, "5,4AA,")
    typed = {"patient_name": "A Name", "date_of_birth": "1980-01-01", "egg_source": "donor"}
    editing.edit_facts(workspace, OWNER, result.embryo, typed)
    (hers,) = cohorts.search(workspace, OWNER)
    age = f"Age {hers.created.year - 1980}"
    expected = ["Born 1 Jan 1980", "ID P", age, "Egg donor aged 34", "Cycle 1"]
    assert (identity.heading(hers), identity.particulars([hers])) == ("A Name", expected)
