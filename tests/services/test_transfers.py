"""Decisions, transfers and outcomes, from pages and from sheets."""

import sqlite3
from datetime import date

import pytest

from embryo_core.common.errors import UserError
from embryo_core.records.outcomes import live_births
from embryo_core.records.roles import OWNER, Role, User
from embryo_core.records.words import Fate, Genetics
from embryo_core.reports.tables import ranking_row
from embryo_core.scoring.policy import TIERS
from embryo_core.services import (
    cohorts,
    decisions,
    editing,
    history,
    outcomes,
    policies,
    ranking,
    registry,
)
from embryo_core.training.data.labels import label_embryos
from embryo_core.training.settings import Target
from tests.helpers import awaited, decide, export_as_csv, exported, last_act, ranked, store, stored

IDS = "patient,cycle,embryo"
FILES = ["P1/C1/1.jpg", "P1/C1/2.jpg", "P1/C1/3.jpg"]
IN_A_YEAR = date(date.today().year + 2, 1, 1)


def decide_on(workspace, ids, fate, note="", user=OWNER):
    results = ranked(workspace)
    chosen = [result for result in results if result.embryo.key.embryo_id in ids]
    decide(workspace, results, chosen, fate, note, user)


def learn(workspace, **news):
    (embryos,) = awaited(workspace).values()
    outcomes.record(workspace, OWNER, embryos, news)


def labels(workspace):
    return [label.value for label in live_births(list(stored(workspace).values()), IN_A_YEAR)]


def test_a_double_transfer_has_one_outcome_whichever_embryo_it_is_typed_for(workspace):
    store(workspace, FILES)
    decide_on(workspace, "12", Fate.TRANSFERRED)
    learn(workspace, babies_born=2)
    editing.edit_facts(workspace, OWNER, stored(workspace)["P1|C1|2"], {"babies_born": "0"})
    assert exported(workspace, "babies_born") == [(0,), (0,), (None,)]
    assert awaited(workspace) == {}


def test_a_transfer_from_two_cycles_is_asked_about_once(workspace):
    store(workspace, [], f"{IDS},fate\nP,1,1,frozen\nP,2,1,frozen")
    frozen = cohorts.frozen_embryos(workspace, OWNER, cohorts.search(workspace, OWNER)[0])
    models = registry.active_models(workspace)
    results = ranking.rank(workspace, OWNER, models, frozen, across_cycles=True)
    decide(workspace, results, results, Fate.TRANSFERRED)
    learn(workspace, babies_born=1)
    assert exported(workspace, "transfer_type", "babies_born") == [("frozen", 1)] * 2
    assert labels(workspace) == [None, None]


def test_two_presses_on_one_day_are_one_transfer(workspace):
    store(workspace, FILES)
    for id_ in "12":
        decide_on(workspace, id_, Fate.TRANSFERRED)
    ((transfer, embryos),) = awaited(workspace).items()
    assert (transfer.size, len(embryos)) == (2, 2)


def test_two_transfers_that_are_given_one_date_become_one(workspace):
    store(workspace, [], f"{IDS},transfer_date,babies_born\nP,1,1,2020-01-05,2\nP,1,2,2020-01-06,0")
    second = stored(workspace)["P|1|2"]
    with pytest.raises(UserError, match="another transfer of that date"):
        editing.edit_facts(workspace, OWNER, second, {"transfer_date": "2020-01-05"})
    editing.edit_facts(workspace, OWNER, second, {"transfer_date": "2020-01-05", "babies_born": ""})
    assert (exported(workspace, "babies_born"), labels(workspace)) == ([(2,), (2,)], [True, True])


@pytest.mark.parametrize(
    ("column", "value", "transfers"),
    [
        ("transfer_date", "2020-01-05", 1),
        ("transfer_id,transfer_date", "T1,2020-01-05", 1),
        ("transfer_id,embryos_transferred", "T1,2", 1),
        ("transfer_id", "ET-2041", 1),
        ("transfer_id", "T1", 2),
    ],
)
@pytest.mark.parametrize("in_one_sheet", [True, False])
def test_rows_of_two_cycles_are_one_transfer_unless_the_id_may_be_counted_anew(
    workspace, column, value, transfers, in_one_sheet
):
    lines = [f"P,{cycle},1,transferred,{value}" for cycle in (1, 2)]
    for part in ["\n".join(lines)] if in_one_sheet else lines:
        store(workspace, [], f"{IDS},fate,{column}\n{part}")
    assert len(awaited(workspace)) == transfers


def test_rows_that_give_one_transfer_two_outcomes_give_it_none(workspace):
    sheet = f"{IDS},transfer_date,babies_born\nP,1,1,2020-01-05,2\nP,1,2,2020-01-05,0"
    (problem,) = store(workspace, [], sheet).problems
    assert '"Babies born" as 2 and 0' in problem
    assert exported(workspace, "babies_born") == [(None,), (None,)]


def test_an_outcome_comes_in_stages(workspace):
    store(workspace, FILES[:1])
    decide_on(workspace, "1", Fate.TRANSFERRED)
    learn(workspace, pregnancy_test="positive")
    learn(workspace, heartbeats=1)
    with pytest.raises(UserError, match="cannot both be true"):
        learn(workspace, babies_born=2)
    assert labels(workspace) == [None]
    learn(workspace, pregnancy_loss="yes")
    assert (labels(workspace), awaited(workspace)) == ([False], {})


def test_stages_come_in_sheets_too(workspace):
    header = f"{IDS},Embryo Fate,Fetal Heart Beat,Live Born"
    store(workspace, [], f"{header}\nP,1,1,Transfer,1,\nQ,1,1,Transfer,No,\nR,1,1,Transfer,Yes,")
    assert labels(workspace) == [None, False, None]
    store(workspace, [], f"{header}\nP,1,1,Transfer,1,1\nR,1,1,Transfer,2,Yes")
    assert labels(workspace) == [True, False, True]
    beats = label_embryos(list(stored(workspace).values()), Target(column="Fetal Heart Beat"))
    assert [label.value for label in beats] == [True, False, True]


def test_a_row_whose_stages_disagree_is_left_pending(workspace):
    (problem,) = store(workspace, [], f"{IDS},Fetal Heart Beat,Live Born\nP,1,1,0,1").problems
    assert "cannot both be true" in problem
    assert len(awaited(workspace)) == 1


@pytest.mark.parametrize("fate", ["frozen", ""])
@pytest.mark.parametrize("by_sheet", [True, False])
def test_an_embryo_whose_row_repeated_its_cycles_outcome_is_pending_once_transferred(
    workspace, fate, by_sheet
):
    last_week = f"{IDS},fate,live_birth\nP1,C1,1,transferred,no\nP1,C1,2,{fate},no"
    store(workspace, FILES[:2], last_week)
    if by_sheet:
        store(workspace, [], f"{IDS},fate\nP1,C1,2,transferred")
    else:
        decide_on(workspace, "2", Fate.TRANSFERRED)
    store(workspace, [], last_week)
    assert labels(workspace) == [False, None]
    assert len(awaited(workspace)) == 1


def test_also_when_its_row_goes_on_repeating_it(workspace):
    rows = "P,1,1,transferred,2020-01-05,no\nP,1,2,{},2020-01-05,no"
    sheet = f"{IDS},fate,transfer_date,live_birth\n{rows}"
    store(workspace, [], sheet.format("frozen"))
    for _ in range(2):
        store(workspace, [], sheet.format("transferred"))
        assert (labels(workspace), history.count_in_doubt(workspace)) == ([False, None], 1)
    store(workspace, [], f"{IDS},transfer_date,live_birth\nP,1,2,2020-06-05,yes")
    assert labels(workspace) == [False, True]


def test_a_frozen_embryos_own_transfer_needs_no_fate_in_its_row(workspace):
    store(workspace, [], f"{IDS},fate,transfer_date\nP,1,1,transferred,2020-01-05\nP,1,2,frozen,")
    later = f"{IDS},transfer_date,live_birth\nP,1,2,{{}},no"
    store(workspace, [], later.format("2020-01-05"))
    assert exported(workspace, "fate")[1] == ("frozen",)
    store(workspace, [], later.format("2020-06-05"))
    assert labels(workspace) == [None, False]


def test_a_zero_beside_a_blank_fate_is_no_outcome(workspace):
    store(workspace, [], f"{IDS},fate,Live Born\nP,1,1,transferred,1\nP,1,2,,0")
    assert labels(workspace) == [True, None]


def test_a_cycles_row_is_left_out_unless_one_transfer_fits_it(workspace):
    store(workspace, [], f"{IDS},fate\nP,1,1,transferred\nP,1,2,frozen")
    two_rows = "patient,transfer_date,live_birth\nP,2020-06-01,yes\nP,2020-02-01,no"
    assert len(store(workspace, [], two_rows).problems) == 2
    store(workspace, [], f"{IDS},fate\nP,1,2,transferred")
    assert store(workspace, [], "patient,cycle,live_birth\nP,1,yes").changes == []


def test_a_cycles_outcome_goes_to_its_one_transfer(workspace):
    store(workspace, FILES)
    decide_on(workspace, "12", Fate.TRANSFERRED)
    store(workspace, ["P1/C1/3_day6.jpg"], "patient,cycle,babies_born\nP1,C1,2")
    assert labels(workspace) == [True, True, None]


@pytest.mark.parametrize(
    ("recorded", "sheet"),
    [
        ("transferred,", "frozen,"),
        ("transferred,", "discarded,"),
        ("discarded,", "frozen,"),
        ("discarded,", "transferred,"),
        ("transferred,yes", "transferred,no"),
        ("transferred,no", "transferred,yes"),
    ],
)
def test_an_import_reverses_a_fate_or_outcome_only_when_told_to(workspace, recorded, sheet):
    def state():
        return ",".join(cell or "" for cell in exported(workspace, "fate", "live_birth")[0])

    header = f"{IDS},fate,live_birth,icm\nP,1,1"
    store(workspace, [], f"{header},{recorded},")
    (kept,) = store(workspace, [], f"{header},{sheet},A").kept_back
    assert (state(), exported(workspace, "icm")) == (recorded, [("A",)])
    assert f"--answer {kept.id}=sheet" in str(kept)
    store(workspace, [], f"{header},{sheet},A", record="sheet")
    assert state() == sheet


def test_last_weeks_sheet_does_not_bring_a_transferred_embryo_back(workspace):
    last_week = f"{IDS},fate\nP1,C1,1,frozen"
    store(workspace, FILES[:1], last_week)
    decide_on(workspace, "1", Fate.TRANSFERRED)
    store(workspace, FILES[:1], last_week)
    (result,) = ranked(workspace)
    assert (result.embryo.fate, result.rank) == (Fate.TRANSFERRED, None)


@pytest.mark.parametrize("how", ["withdrawn", "cleared", "outcome cleared"])
def test_nor_what_a_person_took_back(workspace, how):
    store(workspace, FILES[:1])
    decide_on(workspace, "1", Fate.TRANSFERRED)
    if how == "outcome cleared":
        learn(workspace, babies_born=1)
    last_week, embryo = export_as_csv(workspace), stored(workspace)["P1|C1|1"]
    if how == "withdrawn":
        history.undo(workspace, OWNER, last_act(workspace))
    elif how == "cleared":
        decisions.clear_fate(workspace, OWNER, embryo)
    else:
        editing.edit_facts(workspace, OWNER, embryo, {"babies_born": ""})
    now = export_as_csv(workspace)
    assert len(store(workspace, [], last_week).kept_back) == 1
    assert export_as_csv(workspace) == now
    assert history.count_in_doubt(workspace) == (how != "outcome cleared")
    store(workspace, [], last_week, record="sheet")
    assert export_as_csv(workspace) == last_week


def test_a_cleared_fate_leaves_each_embryo_as_it_was_before(workspace):
    store(workspace, FILES)
    decide_on(workspace, "13", Fate.FROZEN)
    decide_on(workspace, "12", Fate.TRANSFERRED)
    decide_on(workspace, "3", Fate.DISCARDED, "why")
    for id_ in "123":
        decisions.clear_fate(workspace, OWNER, stored(workspace)[f"P1|C1|{id_}"])
    assert exported(workspace, "fate") == [("frozen",), (None,), ("frozen",)]
    made = decisions.history(workspace, OWNER, list(stored(workspace).values()))
    assert {each.fate for each in made if not each.withdrawn} == {Fate.FROZEN}


def test_nor_a_value_that_was_corrected_or_a_better_pgt_result(workspace):
    last_week = f"{IDS},age,icm,pgt\nP,1,1,43,A,untested"
    store(workspace, [], last_week)
    editing.edit_facts(workspace, OWNER, stored(workspace)["P|1|1"], {"age": "34", "icm": "B"})
    store(workspace, [], f"{IDS},pgt\nP,1,1,aneuploid")
    assert len(store(workspace, [], last_week).kept_back) == 3
    assert exported(workspace, "age", "icm", "pgt") == [(34, "B", "aneuploid")]


@pytest.mark.parametrize(
    "row", ["transferred,,,yes", ",,,yes", "frozen,frozen,2020-01-05,yes"], ids=str
)
def test_an_embryo_with_a_birth_on_record_is_not_transferred_again(workspace, row):
    store(workspace, FILES[:1], f"{IDS},fate,transfer_type,transfer_date,live_birth\nP1,C1,1,{row}")
    with pytest.raises(UserError, match="already transferred"):
        decide_on(workspace, "1", Fate.TRANSFERRED, "why")
    assert (labels(workspace), ranked(workspace)[0].rank) == ([True], None)


def test_a_frozen_embryos_birth_stays_listed_for_a_person(workspace):
    store(workspace, FILES[:1], f"{IDS},fate,live_birth\nP1,C1,1,frozen,yes")
    with pytest.raises(UserError, match="in doubt"):
        decide_on(workspace, "1", Fate.TRANSFERRED)
    decide_on(workspace, "1", Fate.TRANSFERRED, "The birth was from another clinic's embryo.")
    (embryo,) = history.in_doubt(workspace, OWNER)
    assert ("Live birth: yes" in embryo.doubts[0].text, labels(workspace)) == (True, [None])
    editing.settle_doubt(workspace, OWNER, embryo, embryo.doubts[0])
    assert history.count_in_doubt(workspace) == 0


@pytest.mark.parametrize(("count", "note", "why"), [(17, "all", "at most"), (3, "", "the reason")])
def test_a_whole_cohort_is_not_one_transfer(workspace, count, note, why):
    store(workspace, [], "\n".join([IDS, *(f"P,1,{number}" for number in range(count))]))
    results = ranked(workspace)
    with pytest.raises(UserError, match=why):
        decide(workspace, results, results, Fate.TRANSFERRED, note)
    assert set(exported(workspace, "fate")) == {(None,)}


def test_a_donor_cows_embryos_of_one_day_each_have_their_own_outcome(workspace):
    lines = [f"cow,1,{n},bovine,2020-01-05,{'yes' if n else 'no'}" for n in range(9)]
    store(workspace, [], "\n".join([f"{IDS},species,transfer_date,live_birth", *lines]))
    assert labels(workspace) == [False] + [True] * 8


@pytest.mark.parametrize("tier", [0, 1])
def test_an_aneuploid_embryo_needs_a_reason_and_keeps_its_flag(workspace, tier):
    policies.set_tiers(workspace, OWNER, TIERS | {Genetics.ANEUPLOID: tier})
    store(workspace, FILES[:2], f"{IDS},age,pgt\nP1,C1,1,34,aneuploid\nP1,C1,2,34,")

    def rows():
        return {row["embryo_id"]: row for row in map(ranking_row, ranked(workspace))}

    with pytest.raises(UserError, match="Give the reason"):
        decide_on(workspace, "1", Fate.TRANSFERRED, " ")
    before = rows()
    decide_on(workspace, "1", Fate.TRANSFERRED, "Counselled.")
    for seen in (before, rows()):
        assert "aneuploid" in seen["1"]["reason"]
        assert seen["1"]["score"] < 0.02 < seen["2"]["score"]
    (decision,) = decisions.history(workspace, OWNER, list(stored(workspace).values()))
    assert decision.note == "Counselled."


def test_discarding_the_first_ranked_needs_a_reason(workspace):
    store(workspace, FILES)
    results = ranked(workspace)
    with pytest.raises(UserError, match="ranks first"):
        decide(workspace, results, results[:1], Fate.DISCARDED)
    decide(workspace, results, results[1:], Fate.DISCARDED)
    assert [result.rank for result in ranked(workspace)] == [1, None, None]


def test_a_withdrawn_decision_leaves_the_embryo_as_it_was_and_the_history_shows_both(workspace):
    store(workspace, FILES)
    decide_on(workspace, "12", Fate.FROZEN, user=User("lab", Role.EMBRYOLOGIST))
    before = export_as_csv(workspace)
    decide_on(workspace, "12", Fate.TRANSFERRED)
    decided = last_act(workspace)
    learn(workspace, pregnancy_test="negative")
    with pytest.raises(UserError, match=r"The outcome by .* builds on this"):
        history.undo(workspace, OWNER, decided)
    history.undo(workspace, OWNER, last_act(workspace))
    with pytest.raises(UserError, match="Your role"):
        history.undo(workspace, User("lab", Role.EMBRYOLOGIST), decided)
    history.undo(workspace, OWNER, decided)
    assert (export_as_csv(workspace), awaited(workspace)) == (before, {})
    made = decisions.history(workspace, OWNER, [stored(workspace)["P1|C1|1"]])
    assert [(each.fate, bool(each.withdrawn)) for each in made] == [
        (Fate.TRANSFERRED, True),
        (Fate.FROZEN, False),
    ]


def test_a_decision_is_withdrawn_without_the_edits_made_since(workspace):
    store(workspace, FILES[:1])
    decide_on(workspace, "1", Fate.FROZEN)
    decided = last_act(workspace)
    store(workspace, [], f"{IDS},pgt\nP1,C1,1,euploid")
    history.undo(workspace, OWNER, decided)
    assert exported(workspace, "fate", "pgt") == [(None, "euploid")]


def test_one_embryo_can_be_taken_out_of_a_double_transfer(workspace):
    store(workspace, FILES[:2])
    decide_on(workspace, "12", Fate.TRANSFERRED)
    learn(workspace, babies_born=1)
    decisions.clear_fate(workspace, OWNER, stored(workspace)["P1|C1|2"])
    assert labels(workspace) == [True, None]
    with pytest.raises(UserError, match="has an outcome"):
        decisions.clear_fate(workspace, OWNER, stored(workspace)["P1|C1|1"])


@pytest.mark.parametrize("table", ["acts", "decisions", "changes"])
@pytest.mark.parametrize("change", ["DELETE FROM {}", "UPDATE {} SET id = id + 100"])
def test_the_history_is_append_only(workspace, table, change):
    store(workspace, [], f"{IDS}\nP,1,1")
    decide_on(workspace, "1", Fate.FROZEN)
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        workspace.db.execute(change.format(table))
