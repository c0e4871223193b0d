"""What a decision's confirmation says and keeps."""

from datetime import date, timedelta

import pytest

from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER, Role, User
from embryo_core.records.words import Fate
from embryo_core.reports import card_wording, decision_wording
from embryo_core.reports.tables import ranking_row
from embryo_core.services import cohorts, decisions, editing, outcomes
from tests.helpers import awaited, decide, exported, ranked, store, stored

TODAY = date.today()


def cohort(workspace, age=34, pgt=""):
    lines = [f"P,1,{number},{age},5,4AA,{pgt}" for number in range(1, 5)]
    store(workspace, [], "\n".join(["patient,cycle,embryo,age,day,gardner,pgt", *lines]))
    return ranked(workspace)


def warnings(workspace, chosen):
    concerns = decisions.concerns(workspace, OWNER, chosen, Fate.TRANSFERRED, TODAY)
    return " ".join(decision_wording.warnings(concerns, card_wording.cards_of(chosen)))


@pytest.mark.parametrize(
    ("age", "pgt", "usual"),
    [(37, "", 1), (38, "", 2), (40, "", 2), (41, "", 3), (41, "euploid", 1), ("", "", 1)],
)
def test_it_warns_above_the_usual_number_for_her_age(workspace, age, pgt, usual):
    results = cohort(workspace, age, pgt)
    assert "usual" not in warnings(workspace, results[:usual])
    assert f"more than the usual {usual}" in warnings(workspace, results[: usual + 1])


def test_an_embryo_transferred_earlier_that_day_counts(workspace):
    decide(workspace, results := cohort(workspace), results[:1], Fate.TRANSFERRED)
    assert "2 embryos is more than the usual 1" in warnings(workspace, ranked(workspace)[:1])


def test_the_date_and_the_witness_are_kept_and_exported_with_the_outcome(workspace):
    day = TODAY - timedelta(days=300)
    results = cohort(workspace, pgt="euploid")
    decide(workspace, results, results[:1], Fate.TRANSFERRED, witness=" W ", done_on=day)
    (decision,) = decisions.history(workspace, OWNER, [result.embryo for result in results])
    assert (decision.witness, decision.done_on) == ("W", day)
    outcomes.record(workspace, OWNER, *awaited(workspace).values(), {"babies_born": 1})
    row = ranking_row(ranked(workspace)[-1])
    said = [row[name] for name in ("fate", "pgt", "transfer_date", "live_birth")]
    assert said == ["transferred", "euploid", str(day), "yes"]


@pytest.mark.parametrize(
    ("said", "why"),
    [({"witness": "ADA"}, "somebody else"), ({"done_on": TODAY + timedelta(1)}, "in the future")],
)
def test_what_cannot_be_so_records_nothing(workspace, said, why):
    results = cohort(workspace)
    with pytest.raises(UserError, match=why):
        decide(workspace, results, results[:1], Fate.FROZEN, user=User("ada", Role.ADMIN), **said)
    assert set(exported(workspace, "fate")) == {(None,)}


def test_the_frozen_view_keeps_those_that_were_thawed_and_no_others(workspace):
    decide(workspace, results := cohort(workspace), results[:1], Fate.TRANSFERRED)
    decide(workspace, results := ranked(workspace), results[:1], Fate.DISCARDED, "Arrested")
    decide(workspace, results := ranked(workspace), results[:2], Fate.FROZEN)
    decide(workspace, results := ranked(workspace), results[:1], Fate.DISCARDED, "Lysed")
    frozen = cohorts.frozen_embryos(workspace, OWNER, cohorts.search(workspace, OWNER)[0])
    assert [(each.key.embryo_id, each.fate) for each in frozen] == [
        ("3", "discarded"),
        ("4", "frozen"),
    ]


def test_a_grid_with_one_bad_cell_saves_nothing(workspace):
    cohort(workspace)
    first, second, *_ = stored(workspace).values()
    with pytest.raises(UserError, match="Embryo 2"):
        editing.edit_several(workspace, OWNER, {first: {"day": "6"}, second: {"day": "60"}})
    assert set(exported(workspace, "day")) == {(5,)}
