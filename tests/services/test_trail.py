import shutil
from datetime import date, timedelta

import pytest

from embryo_core.common.errors import UserError
from embryo_core.records.embryo import Key
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice
from embryo_core.records.roles import OWNER, Role, User
from embryo_core.records.words import Fate, Genetics
from embryo_core.reports import trail_wording
from embryo_core.scoring.policy import TIERS
from embryo_core.services import (
    access,
    cohorts,
    correcting,
    editing,
    erasure,
    history,
    policies,
    trail,
)
from embryo_core.services.access import Action
from embryo_core.storage.trail import Wanted
from embryo_core.storage.workspace import Workspace
from tests.helpers import ROOT, decide, last_act, ranked, store, stored

SHEET = """patient,cycle,embryo,image,Patient name,grade
XA41,1,E1,a.jpg,Ada Lovel,4AA
XA41,1,E2,b.jpg,Ada Lovel,3BB
Q7,1,F1,c.jpg,Bea Marsh,4BB"""
ANN = User("ann", Role.CLINICIAN)
ADA = "Ada Lovel (XA41, cycle 1)"


@pytest.fixture
def clinic(workspace):
    store(workspace, ["a.jpg", "b.jpg", "c.jpg"], SHEET)
    editing.edit_facts(workspace, ANN, stored(workspace)["XA41|1|E1"], {"icm": "B"})
    editing.edit_facts(workspace, OWNER, stored(workspace)["Q7|1|F1"], {"age": "33"})
    return workspace


def shown(workspace, *columns, **wanted):
    page = trail.page(workspace, OWNER, Wanted(**wanted))
    rows = trail_wording.sheet_rows(page.entries)
    return [tuple(row[column] for column in columns) for row in rows]


def rows_of(workspace, patient):
    return trail.rows_of_patient(workspace, OWNER, cohorts.search(workspace, OWNER, patient)[0])


def test_an_entry_says_whose_embryo_it_was_and_what_changed(clinic):
    change = "Embryo E1: Inner cell mass changed from A to B."
    assert shown(clinic, "patient", "embryo", "what", user="ann") == [(ADA, "E1", change)]
    history.undo(clinic, OWNER, last_act(clinic))
    assert shown(clinic, "what")[0] == ("Cycle: Age of egg provider cleared. It was 33.",)


def test_decisions_outcomes_and_saved_files_name_their_patient(clinic):
    results = ranked(clinic, "XA41")
    decide(clinic, results, results[:1], Fate.TRANSFERRED)
    key = results[0].embryo.key
    editing.edit_facts(clinic, ANN, stored(clinic)["|".join(key)], {"pregnancy_test": "positive"})
    cohorts.note_export(clinic, ANN, cohorts.search(clinic, ANN, "XA41")[0], "report.pdf")
    name = key.embryo_id
    assert shown(clinic, "patient", "embryo", "what", patient=rows_of(clinic, "XA41"))[:3] == [
        (ADA, "", "report.pdf"),
        (ADA, name, f"Transfer of {name}: Pregnancy test set to positive."),
        (ADA, name, f"Embryo {name}: Fate set to transferred."),
    ]


def test_one_patients_trail_has_only_her_part_of_an_import(clinic):
    assert shown(clinic, "action", "patient", "embryo", patient=rows_of(clinic, "Ada")) == [
        ("edited", ADA, "E1"),
        ("imported", ADA, "E1\nE2"),
    ]


def test_a_move_is_on_the_trail_of_both_patients(clinic):
    correcting.move_embryo(clinic, OWNER, stored(clinic)["XA41|1|E2"], Key("Q7", "1", "F2"))
    for patient in ("XA41", "Q7"):
        (what,) = shown(clinic, "what", patient=rows_of(clinic, patient))[0]
        assert "Cohort changed from XA41, cycle 1 to Q7, cycle 1." in what


def test_an_erasure_leaves_the_trail_whole_and_nameless(clinic):
    before = shown(clinic, "entry", "at", "user", "action", "subject")
    erasure.erase(clinic, OWNER, cohorts.search(clinic, OWNER, "XA41")[0].id)
    assert shown(clinic, "entry", "at", "user", "action", "subject")[1:] == before
    everything = str(shown(clinic, *trail_wording.COLUMNS))
    assert "Bea Marsh" in everything and "Embryo #1: icm" in everything
    assert not [word for word in ("Ada", "XA41", "E1", "E2", "A to B") if word in everything]


def test_filters_combine_and_days_hold_although_the_clock_was_wrong(clinic):
    today = date.today()
    clinic.db.execute(
        "INSERT INTO trail (at, user, action, subject)"
        " VALUES ('2001-06-15T12:00:00.000+00:00', 'ann', 'edited', 'letterhead')"
    )
    access.log(clinic, ANN, Action.LOGGED_OUT, "ann")
    assert shown(clinic, "entry", user="ann", action="edited") == [(4,), (2,)]
    assert shown(clinic, "entry", user="ann", first_day=today - timedelta(1)) == [(5,), (2,)]
    assert shown(clinic, "entry", last_day=date(2001, 6, 16)) == [(4,)]
    assert shown(clinic, "entry", first_day=today + timedelta(2)) == []
    assert trail.users(clinic, OWNER) == ["ann", OWNER.name]


def test_pages_and_the_download_reach_every_entry_and_the_download_is_noted(workspace):
    count = trail.ENTRIES_AT_A_TIME + 70
    with workspace.writing():
        for _ in range(count):
            access.log(workspace, ANN, Action.LOGGED_IN, "ann")
    last_but_one = trail.page(workspace, OWNER, Wanted(), before=71)
    last = trail.page(workspace, OWNER, Wanted(), before=last_but_one.entries[-1].entry.number)
    assert (last_but_one.has_older, last.has_older, len(last.entries)) == (True, False, 20)
    saved = list(trail_wording.sheet_rows(trail.export(workspace, OWNER, Wanted())))
    assert [row["entry"] for row in saved] == list(range(count + 1, 0, -1))
    assert (saved[0]["action"], saved[0]["what"]) == ("exported", "the audit trail")


def test_a_large_import_is_cut_short_on_the_page_and_whole_in_the_download(workspace):
    store(workspace, [], "patient,embryo\n" + "\n".join(f"P,E{number}" for number in range(250)))
    assert trail.page(workspace, OWNER, Wanted()).entries[0].is_cut_short
    saved = trail_wording.sheet_rows(trail.export(workspace, OWNER, Wanted(action="imported")))
    assert len({name for row in saved for name in row["embryo"].splitlines()}) == 250


def test_only_an_admin_reads_the_trail(clinic):
    for read in (trail.page, trail.export):
        with pytest.raises(UserError, match="Your role"):
            read(clinic, ANN, Wanted())


def test_the_entries_of_format_1_name_their_patients(tmp_path):
    shutil.unpack_archive(ROOT / "tests/fixtures/week_in_format_1/workspace.zip", tmp_path / "old")
    workspace = Workspace(next((tmp_path / "old").rglob("embryo.db")).parent)
    assert shown(workspace, "embryo", "what", patient=rows_of(workspace, "M2")) == [
        (
            "1",
            "Import 10: 0 embryos added, 1 changes\n"
            "Embryo 1: Fate changed from transferred to frozen.",
        ),
        ("1", "Transferred"),
        ("1", "Import 9: 1 embryos added, 0 changes"),
    ]


def test_an_outcome_stays_on_her_trail_after_its_transfer_is_withdrawn(clinic):
    results = ranked(clinic, "Q7")
    decide(clinic, results, results, Fate.TRANSFERRED)
    transfer = last_act(clinic)
    editing.edit_facts(clinic, ANN, stored(clinic)["Q7|1|F1"], {"pregnancy_test": "positive"})
    for act in (last_act(clinic), transfer):
        history.undo(clinic, OWNER, act)
    hers = shown(clinic, "what", patient=rows_of(clinic, "Q7"))
    assert ("Transfer of F1: Pregnancy test set to positive.",) in hers
    erasure.erase(clinic, OWNER, stored(clinic)["Q7|1|F1"].cohort)
    assert clinic.value("SELECT COUNT(*) FROM outcomes") == 0


def test_her_entries_follow_her_through_two_mergings(workspace):
    store(workspace, [], "patient,cycle,embryo\nM1,1,1\nK22,2,1\nL333,3,1")
    editing.edit_facts(workspace, ANN, stored(workspace)["M1|1|1"], {"patient_name": "Ada Lovel"})
    for key, into in (("M1|1|1", "K22"), ("K22|1|1", "L333")):
        merged = stored(workspace)[key]
        correcting.merge_patients(workspace, OWNER, merged, into, {Topic.MERGE: Choice.YES})
    assert len(shown(workspace, "what", user="ann", patient=rows_of(workspace, "L333"))) == 1


def test_settings_say_what_they_were(workspace):
    policies.set_tiers(workspace, OWNER, {**TIERS, Genetics.UNTESTED: 1})
    policies.set_threshold(workspace, OWNER, "m", 0.4)
    assert shown(workspace, "what") == [
        ("HQB threshold of model m: from its own to 0.4",),
        ("genetic tiers: untested from 2 to 1",),
    ]
