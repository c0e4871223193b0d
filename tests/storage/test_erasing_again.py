"""An erasure is repeated in older copies, in which embryos may have been filed otherwise."""

import pytest

from embryo_core.records.embryo import Key
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice
from embryo_core.records.roles import OWNER
from embryo_core.services import backups, correcting, erasure, history, restoring, verifying
from embryo_core.storage.workspace import Workspace
from tests.helpers import embryo, last_act, store, stored

HEADER = "patient,cycle,embryo,file"


@pytest.fixture
def lab(workspace):
    rows = ["ANNA,1,1,a.jpg", "ANNA,2,1,b.jpg", "ANNA,2,2,c.jpg", "BERTA,3,1,d.jpg"]
    store(workspace, ["a.jpg", "b.jpg", "c.jpg", "d.jpg"], "\n".join([HEADER, *rows]))
    return workspace


def back_up(lab, name):
    return backups.back_up(lab, OWNER, lab.path.parent / name).path


def restore(lab, backup):
    lab.close()
    return restoring.restore(lab.path, OWNER, backup, replace=True)


def erase(lab, key):
    assert erasure.erase(lab, OWNER, stored(lab)[key].cohort) == ""


def owners(workspace):
    """Of each picture."""
    return {each.pictures[0].file.name: each.key.patient_id for each in stored(workspace).values()}


def is_on_disk(lab, word):
    lab.close()
    return any(word in path.read_bytes() for path in lab.path.rglob("*") if path.is_file())


def merge_berta_into_anna(lab):
    answers = {Topic.MERGE: Choice.YES}
    correcting.merge_patients(lab, OWNER, stored(lab)["BERTA|3|1"], "ANNA", answers)


def test_a_patient_who_was_merged_into_her_by_mistake_is_kept(lab):
    merge_berta_into_anna(lab)
    monday = back_up(lab, "monday.zip")
    history.undo(lab, OWNER, last_act(lab))
    erase(lab, "ANNA|1|1")
    tuesday = back_up(lab, "tuesday.zip")
    lab.close()
    assert "Move that cohort" in embryo("restore", monday, "--replace").stderr
    assert owners(lab) == {"d.jpg": ""} and verifying.verify(lab, OWNER) == []
    assert owners(Workspace(next(lab.path.glob("replaced/*")))) == {"d.jpg": "BERTA"}
    correcting.move_cohort(lab, OWNER, list(stored(lab).values()), Key("BERTA", "3"))
    assert owners(lab) == {"d.jpg": "BERTA"}
    restore(lab, tuesday)
    assert owners(lab) == {"d.jpg": "BERTA"}


def test_a_merging_that_a_restore_put_right_costs_the_other_patient_nothing(lab):
    before = back_up(lab, "before.zip")
    merge_berta_into_anna(lab)
    aside = restore(lab, before).aside
    erase(lab, "ANNA|1|1")
    assert owners(Workspace(aside)) == {"d.jpg": ""}
    restore(lab, before)
    assert owners(lab) == {"d.jpg": "BERTA"}


def test_embryos_that_were_moved_away_from_her_are_kept(lab):
    monday = back_up(lab, "monday.zip")
    misfiled = [stored(lab)[key] for key in ("ANNA|2|1", "ANNA|2|2")]
    correcting.move_cohort(lab, OWNER, misfiled, Key("BERTA", "2"))
    erase(lab, "ANNA|1|1")
    (kept,) = restore(lab, monday).erased_again.without_patient
    assert kept.size == 2 and owners(lab) == {"b.jpg": "", "c.jpg": "", "d.jpg": "BERTA"}
    assert not is_on_disk(lab, b"ANNA")


def test_an_embryo_that_was_moved_to_her_goes_with_her(lab):
    monday = back_up(lab, "monday.zip")
    correcting.move_embryo(lab, OWNER, stored(lab)["ANNA|2|2"], Key("BERTA", "3", "2"))
    erase(lab, "BERTA|3|1")
    restore(lab, monday)
    assert owners(lab) == {"a.jpg": "ANNA", "b.jpg": "ANNA"}
    assert len(list(lab.path.glob("originals/*/*"))) == 2


def test_a_picture_that_was_moved_to_her_goes_with_her(lab):
    store(lab, ["hers.jpg"], f"{HEADER}\nBERTA,3,1,hers.jpg")
    monday = back_up(lab, "monday.zip")
    wrong = stored(lab)["BERTA|3|1"]
    (hers,) = (each for each in wrong.pictures if each.file.name == "hers.jpg")
    answers = {Topic.MERGE: Choice.YES}
    correcting.move_picture(lab, OWNER, wrong, hers, Key("ANNA", "1", "1"), answers)
    erase(lab, "ANNA|1|1")
    assert restore(lab, monday).faults == [] and owners(lab) == {"d.jpg": "BERTA"}
    assert not is_on_disk(lab, b"hers.jpg") and not list(lab.path.rglob(hers.digest))


def test_the_name_that_a_mistaken_merging_gave_another_goes_with_her(lab):
    store(lab, [], "patient,cycle,embryo,patient_name,date_of_birth\nANNA,1,1,Zolt,1990-02-13")
    correcting.merge_patients(
        lab, OWNER, stored(lab)["ANNA|1|1"], "BERTA", {Topic.MERGE: Choice.YES}
    )
    monday = back_up(lab, "monday.zip")
    assert is_on_disk(lab, b"1990-02-13")
    history.undo(lab, OWNER, last_act(lab))
    erase(lab, "ANNA|1|1")
    restore(lab, monday)
    assert owners(lab) == {"d.jpg": "BERTA"}
    assert [
        word for word in (b"Zolt", b"zolt", b"1990-02-13", b"ANNA") if is_on_disk(lab, word)
    ] == []


def test_an_upload_of_hers_that_was_undone_goes_with_her(lab):
    store(lab, ["e.jpg"], f"{HEADER}\nBERTA,4,1,e.jpg")
    monday = back_up(lab, "monday.zip")
    history.undo(lab, OWNER, last_act(lab))
    erase(lab, "BERTA|3|1")
    restore(lab, monday)
    assert set(owners(lab).values()) == {"ANNA"} and not is_on_disk(lab, b"BERTA")


def test_she_is_found_in_what_was_set_aside_after_being_imported_anew(lab):
    monday = back_up(lab, "monday.zip")
    store(lab, ["e.jpg"], f"{HEADER}\nCLARA,1,1,e.jpg")
    tuesday = back_up(lab, "tuesday.zip")
    restore(lab, monday)
    store(lab, ["e.jpg"], f"{HEADER}\nCLARA,1,1,e.jpg")
    erase(lab, "CLARA|1|1")
    assert not is_on_disk(lab, b"CLARA")
    assert restore(lab, tuesday).erased_again.patients == 1 and not is_on_disk(lab, b"CLARA")
