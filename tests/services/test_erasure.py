"""An erasure is pending until nothing of the patient is on the disk."""

import random
import subprocess
from pathlib import Path

import pytest

from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice
from embryo_core.records.roles import OWNER, Role, User
from embryo_core.services import (
    correcting,
    datasets,
    editing,
    erasure,
    history,
    jobs,
    profiles,
    upkeep,
    verifying,
)
from embryo_core.services.job_requests import EventsJob
from embryo_core.storage import jobs as stored_jobs
from embryo_core.storage.workspace import Workspace
from tests.helpers import last_act, store, stored

HEADER = "patient,patient_name,cycle,embryo,file"
RESEARCHER = User("rob", Role.RESEARCHER)


def on_disk(workspace, word):
    """Read by another process, since closing the database's file here would drop our locks."""
    return subprocess.run(["grep", "-rqia", word, workspace.path]).returncode == 0


def erase_her(workspace, dataset="d"):
    return erasure.erase(workspace, OWNER, stored(workspace, dataset)["P77|1|1"].cohort)


@pytest.fixture
def lab(workspace):
    store(
        workspace,
        ["a.jpg", "b.jpg"],
        f"{HEADER}\nP77,Zoë Quillfeather,1,1,a.jpg\nP2,June Day,1,1,b.jpg",
    )
    return workspace


def test_it_waits_for_a_reader_and_then_leaves_no_name(lab):
    reader = Workspace(lab.path)
    with reader.reading():
        datasets.sizes(reader)
        assert "is reading" in erase_her(lab) and on_disk(lab, "Quillfeather")
        assert "An erasure is not finished" in upkeep.worries(lab, OWNER)[0]
    upkeep.do_round(lab)
    assert (erasure.pending(lab), on_disk(lab, "Quillfeather")) == ("", False)


def test_it_waits_for_a_file_that_is_open_as_on_windows(lab, monkeypatch):
    picture = stored(lab)["P77|1|1"].pictures[0]
    unlink = Path.unlink

    def as_on_windows(path, missing_ok=False):
        if path.name == picture.digest and not held.closed:
            raise PermissionError(13, "The file is being used by another process")
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", as_on_windows)
    with picture.file.open() as held:
        assert "could not be deleted" in erase_her(lab) and not on_disk(lab, "Quillfeather")
        assert "An erasure is not finished" in verifying.verify(lab, OWNER)[0]
    assert verifying.verify(lab, OWNER) == [] and len(list(lab.path.glob("originals/*/*"))) == 1


def test_no_copy_of_a_row_that_sqlite_once_moved_is_left(workspace):
    rng = random.Random(0)
    names = [f"NAME{rng.random():.12f}" for _ in range(5000)]
    with workspace.writing():
        insert = "INSERT INTO patients (patient_id, patient_key) VALUES ('', ?)"
        workspace.db.executemany(insert, [(name,) for name in names])
        grown = [("x" * rng.randint(5, 90), name) for name in rng.sample(names, 4000)]
        workspace.db.executemany("UPDATE patients SET name = ? WHERE patient_key = ?", grown)
        gone = rng.sample(names, 2500)
        workspace.db.executemany("DELETE FROM patients WHERE patient_key = ?", zip(gone))

    def left():
        workspace.close()
        data = (workspace.path / "embryo.db").read_bytes()
        return [name for name in gone if name.encode() in data]

    erasure.mark_pending(workspace)
    assert erasure.finish(workspace) == "" and left() == []


@pytest.mark.parametrize(
    ("name", "word", "others"),
    [
        ("Quillfeather", "Quillfeather", True),
        ("zoe QUILLFEATHER 2027", "Quillfeather", True),
        ("for p77", "p77", True),
        ("Mrs Q from Tuesday", "Tuesday", False),
    ],
)
def test_a_dataset_named_after_her_is_hidden_and_its_name_erased(workspace, name, word, others):
    store(workspace, ["a.jpg"], f"{HEADER}\nP77,Zoë Quillfeather,1,1,a.jpg", dataset=name)
    profiles.set_upload_settings(workspace, OWNER, profiles.UploadSettings(dataset=name))
    stored_jobs.add(
        workspace, "events", f"Reading {name}", EventsJob(dataset=name).model_dump_json(), "x"
    )
    if others:
        store(workspace, ["b.jpg"], f"{HEADER}\nP2,June Day,1,1,b.jpg", dataset=name)
    assert datasets.shown_to(workspace, RESEARCHER) == {} and name in datasets.shown_to(
        workspace, OWNER
    )
    erase_her(workspace, name)
    assert not on_disk(workspace, word)
    ((_, request),) = jobs.recent(workspace, EventsJob)
    assert datasets.sizes(workspace) == ({request.dataset: 1} if others else {})


def test_a_name_that_a_dataset_once_had_is_erased_too(workspace):
    store(workspace, ["a.jpg"], f"{HEADER}\nP77,Zoë Quillfeather,1,1,a.jpg", dataset="Quillfeather")
    datasets.rename(workspace, OWNER, "Quillfeather", "d")
    store(workspace, ["b.jpg"], f"{HEADER}\nP2,June Day,1,1,b.jpg")
    erase_her(workspace)
    assert not on_disk(workspace, "Quillfeather") and datasets.sizes(workspace) == {"d": 1}


def test_a_dataset_that_shares_a_word_with_a_patient_keeps_its_name(lab):
    datasets.rename(lab, OWNER, "d", "June 2026")
    assert datasets.shown_to(lab, RESEARCHER) == {"June 2026": 2}
    erasure.erase(lab, OWNER, stored(lab, "June 2026")["P2|1|1"].cohort)
    assert datasets.sizes(lab) == {"June 2026": 1}


def test_the_surname_of_any_patient_in_a_dataset_is_hers_but_a_small_number_is_not(workspace):
    store(workspace, [], f"{HEADER}\n1,Kim Lee,1,1,\nP77,Zoë Quillfeather,1,1,", dataset="Batch 1")
    store(workspace, [], f"{HEADER}\n1,,1,1,\nP77,,1,1,", dataset="Mrs Quillfeather")
    assert datasets.shown_to(workspace, RESEARCHER) == {"Batch 1": 2}
    erase_her(workspace, "Batch 1")
    assert "Batch 1" in datasets.sizes(workspace) and not on_disk(workspace, "Quillfeather")


@pytest.mark.parametrize("mistake", ["merged", "typed"])
def test_her_name_goes_from_the_history_of_a_patient_who_had_it_by_mistake(workspace, mistake):
    store(
        workspace, [], "patient,patient_name,DOB,cycle,embryo\nP77,Zoë Quillfeather,1990-02-13,1,1"
    )
    store(workspace, [], "patient,cycle,embryo\nB2,2,1")
    if mistake == "merged":
        hers = stored(workspace)["P77|1|1"]
        correcting.merge_patients(workspace, OWNER, hers, "B2", {Topic.MERGE: Choice.YES})
    else:
        facts = {"patient_name": "Zoë Quillfeather", "date_of_birth": "1990-02-13"}
        editing.edit_facts(workspace, OWNER, stored(workspace)["B2|2|1"], facts)
    history.undo(workspace, OWNER, last_act(workspace))
    erase_her(workspace)
    assert not on_disk(workspace, "Quillfeather") and not on_disk(workspace, "1990-02-13")
