import shutil
import subprocess

import pytest

from embryo_core.records.roles import OWNER, Role, User
from embryo_core.reports.tables import ranking_row
from embryo_core.services import job_runner, jobs, ranking
from embryo_core.services.job_requests import ScoringJob, TrainingJob
from embryo_core.storage.jobs import State, log_path
from embryo_core.training.settings import Settings
from tests.helpers import store, wait_until

SLOW_TRAINING = TrainingJob(
    dataset="past", settings=Settings(name="slow", backbone="mobilenetv2", repeats=200, folds=20)
)


@pytest.fixture
def unspawned(monkeypatch):
    """Jobs get their row and no process, so that a test can run them in its own."""
    monkeypatch.setattr(jobs, "_spawn", lambda *_: None)


def start_training(workspace):
    number = jobs.start(workspace, OWNER, "Training", SLOW_TRAINING)
    wait_until(lambda: jobs.get(workspace, number).progress.curve)
    return number


def ended(workspace, number):
    wait_until(lambda: not jobs.get(workspace, number).is_live)
    return jobs.get(workspace, number)


def model_folders(workspace):
    return [path.name for path in (workspace.path / "models").iterdir()]


@pytest.mark.slow
def test_a_cancelled_job_keeps_nothing(clinic_copy):
    number = start_training(clinic_copy)
    jobs.cancel(clinic_copy, OWNER, jobs.get(clinic_copy, number))
    assert ended(clinic_copy, number).state is State.CANCELLED
    assert model_folders(clinic_copy) == ["five"]


@pytest.mark.slow
def test_a_killed_job_shows_as_failed_and_leaves_no_half_bundle(clinic_copy, monkeypatch):
    processes, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: processes.append(popen(*a, **k)))
    number = start_training(clinic_copy)
    shutil.copytree(clinic_copy.path / "models/five", clinic_copy.path / "models/.unfinished-x")
    processes[0].kill()
    assert ended(clinic_copy, number).state is State.FAILED
    assert model_folders(clinic_copy) == ["five"]


def test_the_same_work_is_not_started_twice(workspace, unspawned):
    requests = [ScoringJob(embryos=[1]), ScoringJob(embryos=[1]), ScoringJob(embryos=[2])]
    assert [jobs.start(workspace, OWNER, "", request) for request in requests] == [1, 1, 2]


def test_a_clinicians_scoring_job_runs_in_a_process_of_its_own(workspace):
    store(workspace, ["a.jpg"])
    number = jobs.start(workspace, User("u", Role.CLINICIAN), "", ScoringJob(embryos=[1]))
    assert ended(workspace, number).state is State.DONE
    assert workspace.column("SELECT kind FROM embeddings")


def test_a_job_has_only_the_rights_of_whoever_started_it(workspace, unspawned):
    number = jobs.start(workspace, OWNER, "", SLOW_TRAINING)
    job_runner.run(workspace, number, Role.CLINICIAN, ranking_row)
    assert "Your role, clinician, may not" in jobs.get(workspace, number).message


def test_a_failed_job_logs_its_stack_and_no_patient_data(workspace, unspawned, monkeypatch):
    patient = "SECRET"

    def look_up_patient(*_):
        try:
            return {}[patient]
        except KeyError as error:
            raise ValueError(patient) from error

    monkeypatch.setattr(ranking, "prepare", look_up_patient)
    number = jobs.start(workspace, OWNER, "", ScoringJob(embryos=[1]))
    job_runner.run(workspace, number, Role.ADMIN, ranking_row)
    job, log = jobs.get(workspace, number), log_path(workspace, number).read_text()
    assert (job.state, job.message) == (State.FAILED, "An unexpected ValueError stopped this.")
    assert all(part in log for part in ("ValueError", "KeyError", "in look_up_patient"))
    assert patient not in log
