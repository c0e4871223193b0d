import os
import sqlite3

import pytest

from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER, Role, User
from embryo_core.records.words import Fate
from embryo_core.services import (
    accounts,
    backups,
    cohorts,
    editing,
    erasure,
    jobs,
    policies,
    ranking,
    registry,
    verifying,
)
from embryo_core.services.exporting import export_dataset
from embryo_core.services.job_requests import TrainingJob
from embryo_core.training.settings import Settings
from tests.helpers import (
    decide,
    drawn,
    ranked,
    store,
    trail_of,
)

PASSWORD = "correct horse"
SHEET = """patient,cycle,embryo,image,Name,transfer_date,live_birth,beat,Patient name,DOB
SECRET1,SECRET2,SECRET3,SECRET4,SECRET5,2020-03-04,yes,y,SECRET6,1990-05-06"""


@pytest.fixture
def stored(workspace):
    store(workspace, {"SECRET4.jpg": drawn(1)}, SHEET)
    store(workspace, ["other.jpg"], dataset="e")
    return workspace


@pytest.mark.parametrize(
    ("role", "allowed"),
    [
        (Role.EMBRYOLOGIST, {"search", "rank", "import", "edit", "decide"}),
        (Role.CLINICIAN, {"search", "rank", "edit", "decide", "transfer"}),
        (Role.RESEARCHER, {"activate", "export", "threshold"}),
    ],
)
def test_roles_are_enforced_below_the_pages(stored, tmp_path, role, allowed):
    user, models = User("u", role), registry.active_models(stored)
    attempts = {
        "search": lambda: cohorts.search(stored, user),
        "rank": lambda: list(ranking.rank_dataset(stored, user, models, "d")),
        "import": lambda: store(stored, ["other.jpg"], user=user),
        "edit": lambda: editing.edit_facts(stored, user, ranked(stored)[0].embryo, {"age": "30"}),
        "decide": lambda: decide(
            stored, shown := ranked(stored, "other"), shown, Fate.FROZEN, user=user
        ),
        "transfer": lambda: decide(
            stored, shown := ranked(stored, "other"), shown, Fate.TRANSFERRED, user=user
        ),
        "activate": lambda: registry.activate(stored, user, "human-morphology"),
        "export": lambda: export_dataset(stored, user, "d"),
        "threshold": lambda: policies.set_threshold(stored, user, "human-morphology", 0.5),
        "erase": lambda: erasure.erase(stored, user, 1),
        "trail": lambda: trail_of(stored, user),
        "users": lambda: accounts.add(stored, user, "x", Role.ADMIN, PASSWORD),
        "backup": lambda: backups.back_up(stored, user, tmp_path / "b.zip"),
    }
    for name, attempt in attempts.items():
        if name in allowed:
            attempt()
        else:
            with pytest.raises(UserError, match="Your role"):
                attempt()


def test_only_a_researcher_starts_training(workspace):
    with pytest.raises(UserError, match="Your role"):
        jobs.start(
            workspace, User("u", Role.CLINICIAN), "", TrainingJob(dataset="d", settings=Settings())
        )


def test_a_researchers_export_has_outcomes_and_no_identifiers(stored):
    (row,) = export_dataset(stored, User("u", Role.RESEARCHER), "d").rows
    assert "SECRET" not in str(row) and "2020" not in str(row) and "1990" not in str(row)
    assert (row["live_birth"], row["beat"]) == ("yes", "y")


def test_erasure_leaves_no_byte_of_the_patient_and_an_intact_trail(stored, tmp_path):
    (result,) = ranked(stored, "secret1")
    digest, entries = result.main.picture.digest, trail_of(stored)
    erasure.erase(stored, OWNER, result.embryo.cohort)
    files = [path for path in stored.path.rglob("*") if path.is_file()]
    assert not [
        p
        for p in files
        if digest in p.name
        or digest.encode() in p.read_bytes()
        or b"secret" in p.read_bytes().lower()
    ]
    assert trail_of(stored)[1:] == entries
    assert verifying.verify(stored, OWNER) == [] and len(ranked(stored)) == 1


@pytest.mark.parametrize("change", ["DELETE FROM trail", "UPDATE trail SET user = 'x'"])
def test_the_trail_is_append_only(stored, change):
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        stored.db.execute(change)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes.")
def test_files_are_the_owners_only(clinic_copy):
    ranked(clinic_copy, "SIM-A")
    assert [
        path
        for path in (clinic_copy.path, *clinic_copy.path.rglob("*"))
        if path.stat().st_mode & 0o077
    ] == []
