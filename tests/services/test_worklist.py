from datetime import date, timedelta

import pytest

from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.follow_up import Standing, Step, due_on
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Fate, Species
from embryo_core.records.worklist import Wait
from embryo_core.services import (
    archiving,
    cohorts,
    correcting,
    editing,
    glances,
    history,
    outcomes,
    worklist,
)
from embryo_core.simulation import clinic
from tests.helpers import (
    awaited,
    confirm,
    decide,
    last_act,
    let_days_pass,
    ranked,
    record_of,
    sheet_of_outcomes,
    store,
    store_embryos,
    stored,
)


def waits(workspace):
    work = worklist.today(workspace, OWNER)
    entries = worklist.entries(workspace, OWNER, work, work.open)
    return {entry.cohort.key.patient_id: entry.waits for entry in entries}


def ago(days):
    return date.today() - timedelta(days=days)


def test_a_cycle_waits_for_one_thing_after_another(workspace):
    store(workspace, [], "patient,embryo,gardner,pgt\nP,1,4AA,pending\nP,2,4BB,odd", value="hold")
    assert waits(workspace) == {"P": {Wait.QUESTION: 1, Wait.DECISION: 2, Wait.PGT: 1}}
    decide(workspace, results := ranked(workspace), results, Fate.FROZEN)
    assert waits(workspace) == {"P": {Wait.QUESTION: 1, Wait.PGT: 1}}
    editing.edit_several(
        workspace, OWNER, {e: {"pgt": "euploid"} for e in stored(workspace).values()}
    )
    assert waits(workspace) == {"P": {Wait.RESULT: 2}}
    decide(workspace, results := ranked(workspace), results[:1], Fate.TRANSFERRED, done_on=ago(14))
    assert waits(workspace) == {"P": {Wait.OUTCOME: 1}}
    (embryos,) = awaited(workspace).values()
    outcomes.record(workspace, OWNER, embryos, {"pregnancy_test": "positive"})
    assert waits(workspace) == {}
    history.undo(workspace, OWNER, last_act(workspace))
    assert waits(workspace) == {"P": {Wait.OUTCOME: 1}}


def test_embryos_that_cannot_still_be_in_culture_wait_for_no_decision(workspace):
    rows = [f"Old,1,transferred,{ago(600)}", "Old,2,,", "New,1,,"]
    store(workspace, [], "\n".join(["patient,embryo,fate,transfer_date", *rows]))
    assert list(waits(workspace)) == ["New"]
    let_days_pass(workspace, 11)
    assert waits(workspace) == {}
    assert len(worklist.today(workspace, OWNER).waiting_for(Wait.FATE)) == 2


@pytest.mark.parametrize(
    "sheet",
    [
        sheet_of_outcomes(12) + "\nWAITS,1,1,30,5,4AA,",
        "patient,embryo,gardner\n" + "\n".join(f"Q{n},1,4AA" for n in range(20)),
        "embryo,gardner\n1,4AA\n2,4BB",
    ],
    ids=["mostly past", "many cycles", "nobody's"],
)
def test_an_archive_stays_off_until_the_lab_says_otherwise(workspace, sheet):
    imported = store(workspace, [], sheet, dataset="study")
    assert imported.archived and waits(workspace) == {}
    archiving.set_archive(workspace, OWNER, imported.act, False)
    assert waits(workspace)


def test_this_weeks_cycles_stay_on_when_they_come_with_the_labs_history(workspace):
    past = [f"Old{n},1,transferred,{ago(900)},no," for n in range(60)]
    unfollowed = [f"Lost{n},1,transferred,{ago(900)},," for n in range(30)]
    now = ["A,1,,,,", "B,1,frozen,,,pending", f"C,1,transferred,{ago(20)},,"]
    header = "patient,embryo,fate,transfer_date,live_birth,pgt"
    store(workspace, [], "\n".join([header, *past, *unfollowed, *now]), dataset="Clinic")
    assert waits(workspace) == {"A": {Wait.DECISION: 1}, "B": {Wait.PGT: 1}, "C": {Wait.OUTCOME: 1}}
    assert next(iter(awaited(workspace).values()))[0].key.patient_id == "C"
    assert len(outcomes.find(workspace, OWNER, Standing.DUE)) == 1


def test_a_cycle_that_the_clinic_uploads_to_comes_back_whole(workspace):
    lines = [f"Q{n},1,{embryo},4AA" for n in range(20) for embryo in (1, 2)]
    store(workspace, [], "\n".join(["patient,cycle,embryo,gardner", *lines]), dataset="study")
    store(workspace, ["a.jpg"], "patient,cycle,embryo,image\nQ3,1,1,a", "Clinic")
    assert waits(workspace) == {"Q3": {Wait.DECISION: 2}}


def test_a_transfer_from_an_archived_cycle_is_the_clinics_work(workspace):
    lines = [f"Q{n},1,4AA,frozen" for n in range(60)]
    store(workspace, [], "\n".join(["patient,embryo,gardner,fate", *lines]))
    results = ranked(workspace, "Q59")
    decide(workspace, results, results, Fate.TRANSFERRED, done_on=ago(20))
    assert waits(workspace) == {"Q59": {Wait.OUTCOME: 1}}


def test_events_wait_until_they_are_confirmed_and_looking_changes_no_record(workspace):
    store_embryos(workspace, clinic.open_cohort("SIM-A", 1, seed=1, every=4))
    before = record_of(workspace)
    assert waits(workspace)["SIM-A"] == {Wait.DECISION: 1, Wait.EVENTS: 1}
    assert len(glances.latest_pictures(workspace, OWNER, 1, most=6)) == 1
    assert record_of(workspace) == before
    while doubts := [n for n, e in ranked(workspace)[0].embryo.events.items() if e.is_doubtful]:
        confirm(workspace, ranked(workspace)[0].embryo, dict.fromkeys(doubts))
    assert waits(workspace)["SIM-A"] == {Wait.DECISION: 1}


@pytest.mark.parametrize("typed", ["lucja nunez", "NÚÑEZ, Łucja", "ucj", "p-7", "P-7 nunez"])
def test_a_name_is_found_in_any_order_case_or_accents(workspace, typed):
    store(workspace, [], "patient,patient_name,embryo\nP-7,Łucja Nuñez,1\nP-8,Lucy Nunn,1")
    assert [cohort.key.patient_id for cohort in cohorts.search(workspace, OWNER, typed)] == ["P-7"]


@pytest.mark.parametrize("typed", ["obrien", "O’Brien", "o'brien"])
def test_and_with_any_apostrophe(workspace, typed):
    store(workspace, [], "patient,patient_name,embryo\nP,Test O'Brien,1")
    assert cohorts.search(workspace, OWNER, typed)


def test_a_corrected_name_is_found_until_it_is_undone(workspace):
    store(workspace, [], "patient,patient_name,embryo\nP,Before,1")
    editing.edit_facts(workspace, OWNER, stored(workspace)["P||1"], {"patient_name": "After"})
    assert [bool(cohorts.search(workspace, OWNER, t)) for t in ("before", "after")] == [False, True]
    history.undo(workspace, OWNER, last_act(workspace))
    assert [bool(cohorts.search(workspace, OWNER, t)) for t in ("before", "after")] == [True, False]


@pytest.mark.parametrize("species", Species)
def test_the_list_and_the_row_agree_on_what_is_due(workspace, species):
    news = [{}, {"pregnancy_test": "positive"}, {"heartbeats": 1}]
    embryos = [
        Embryo(
            Key(f"P{days}-{step}", "1", "1"),
            facts={"fate": "transferred", "transfer_date": str(ago(days)), **news[step]},
            species=species,
        )
        for days in (13, 14, 23, 34, 35, 53, 260, 261, 276)
        for step in range(len(Step))
    ]
    store_embryos(workspace, embryos)
    due = [each.id for each in awaited(workspace) if due_on(each, species) <= date.today()]
    assert 0 < len(due) < len(embryos)
    assert outcomes.find(workspace, OWNER, Standing.DUE) == due


def test_one_decision_does_not_make_a_research_dataset_the_clinics(workspace):
    def study(letter):
        lines = [f"{letter}{n},1,4AA" for n in range(20)]
        store(workspace, [], "\n".join(["patient,embryo,gardner", *lines]), dataset="study")

    study("A")
    decide(workspace, results := ranked(workspace), results, Fate.FROZEN)
    study("B")
    assert waits(workspace) == {}


def archive_and_live_cycle(workspace):
    lines = [f"A{n},1,1,4AA" for n in range(20)]
    store(workspace, [], "\n".join(["patient,cycle,embryo,gardner", *lines]), dataset="study")
    store(workspace, [], "patient,cycle,embryo,gardner\nLive,1,7,4AA", dataset="Clinic")
    return stored(workspace, "study")["A1|1|1"], stored(workspace, "Clinic")["Live|1|7"]


def test_a_moved_embryo_stays_the_clinics_or_the_archives(workspace):
    archived, _ = archive_and_live_cycle(workspace)
    correcting.move_embryo(workspace, OWNER, archived, Key("Z", "1", "1"))
    assert list(waits(workspace)) == ["Live"]
    live = stored(workspace, "Clinic")["Live|1|7"]
    correcting.move_embryo(workspace, OWNER, live, Key("A2", "1", "7"))
    assert waits(workspace) == {"A2": {Wait.DECISION: 2}}


def test_an_embryo_of_the_clinics_still_waits_after_a_merge_with_the_archives(workspace):
    archived, live = archive_and_live_cycle(workspace)
    correcting.merge_embryos(workspace, OWNER, live, archived)
    assert waits(workspace) == {"A1": {Wait.DECISION: 1}}


def test_and_after_her_merge_with_a_patient_of_the_archives(workspace):
    _, live = archive_and_live_cycle(workspace)
    correcting.merge_patients(workspace, OWNER, live, "A1", {"merge": "yes"})
    assert waits(workspace) == {"A1": {Wait.DECISION: 2}}


def test_archiving_an_upload_leaves_the_cycles_that_it_only_added_to(workspace):
    store(workspace, ["P1/C1/1.jpg"], dataset="Clinic")
    second = store(workspace, ["P1/C1/2.jpg", "P2/C1/1.jpg"], dataset="Clinic")
    archiving.set_archive(workspace, OWNER, second.act, True)
    assert list(waits(workspace)) == ["P1"]
