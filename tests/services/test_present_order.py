"""A model beside the score that ranks embryos today, before it is activated."""

from datetime import date, timedelta

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from embryo_core.common.errors import OutdatedError, UserError
from embryo_core.common.files import File
from embryo_core.records.roles import OWNER, Role, User
from embryo_core.reports.activation_wording import comparison
from embryo_core.services import evaluating, evaluations, model_exchange, registry
from embryo_core.services.present_order import CANDIDATE, PRESENT, NoContest, Uncompared, contest
from embryo_core.storage.predictions import Trial
from embryo_core.storage.workspace import Workspace
from tests.helpers import embryo, record_of, store, train

PATIENTS = 60
RESEARCHER = User("rob", Role.RESEARCHER)


def sheet(births_follow):
    """Each patient had two transfers. In every third cohort the poorer grade divided sooner."""
    rng = np.random.default_rng(0)
    lines = ["patient,cycle,embryo,age,day,gardner,t2,t5,pgt,transfer_date,live_birth"]
    for patient in range(PATIENTS):
        for number, grade in enumerate(["4AA", "3BC"]):
            is_good = {"t2": (number == 1) == (patient % 3 == 0), "pgt": rng.random() < 0.5}
            pgt = ("aneuploid", "euploid")[is_good["pgt"]] if births_follow == "pgt" else ""
            t2 = round((30, 25)[is_good["t2"]] + rng.random(), 1)
            day = date(2020, 1, 1) + timedelta(days=10 * patient + 100 * number)
            born = "yes" if is_good[births_follow] else "no"
            facts = [30 + patient % 6, 5, grade, t2, t2 + 24, pgt, day, born]
            lines.append(",".join(map(str, [f"P{patient}", 1, number, *facts])))
    return "\n".join(lines)


@pytest.fixture
def timed_lab(workspace):
    store(workspace, [], sheet("t2"))
    return workspace


@pytest.fixture
def tested_lab(workspace):
    store(workspace, [], sheet("pgt"))
    return workspace


def test_a_better_model_is_shown_with_the_first_choices_that_it_would_change(timed_lab):
    bundle = train(timed_lab, "d", recipe="timings")
    before = record_of(timed_lab)
    shown = comparison(contest(timed_lab, RESEARCHER, bundle))
    ours, present = shown.rows
    assert ours[2].startswith("1.00") and ours[3].startswith("1.00")
    assert present[1] == "clinical-estimate" and present[3].startswith("0.67")
    assert "m is better than" in shown.verdicts[0].text and not shown.has_warning
    assert "in 20 of 60 cohorts" in shown.first_choices
    assert record_of(timed_lab) == before and registry.activations(timed_lab) == []


def test_the_command_says_that_a_model_is_worse_and_still_activates_it(tested_lab):
    train(tested_lab, "d", recipe="timings")
    done = embryo("models", "activate", "m")
    assert "m is worse than the present order" in done.stderr and not done.stdout
    assert registry.activations(tested_lab) == ["m"]


def test_a_present_model_is_judged_out_of_fold_or_not_at_all_on_those_it_learned_from(timed_lab):
    train(timed_lab, "d", recipe="timings", name="earlier", by_date=True)
    registry.activate(timed_lab, OWNER, "earlier")
    found = contest(timed_lab, OWNER, train(timed_lab, "d", recipe="clinical"))
    out_of_fold = evaluations.prediction_table(timed_lab, OWNER, Trial("earlier"))["timings"]
    assert found.table[PRESENT].to_dict() == out_of_fold.to_dict()
    assert found.left_out == {Uncompared.LEARNED_FROM: 2 * PATIENTS - len(out_of_fold)}
    assert "would still be ranked by earlier" in " ".join(comparison(found).lines())


def test_the_present_model_is_not_given_the_target(tested_lab):
    sides = {"target": "pgt", "positive": "euploid", "negative": "aneuploid"}
    bundle = train(tested_lab, "d", recipe="timings", **sides)
    found = contest(tested_lab, OWNER, bundle)
    assert roc_auc_score(found.table["label"], found.table[PRESENT]) < 0.65
    assert "does not show which would choose better" in " ".join(comparison(found).lines())

    # This one was given the target when its out-of-fold scores were made.
    train(tested_lab, "d", recipe="recalibrated", name="ours")
    registry.activate(tested_lab, OWNER, "ours")
    found = contest(tested_lab, OWNER, bundle)
    assert found.table.empty and "cannot be compared" in comparison(found).verdicts[0].text


def test_an_imported_model_is_compared_once_it_has_been_evaluated(timed_lab, tmp_path):
    trained = train(timed_lab, "d", recipe="timings")
    file = File.in_memory("m.zip", model_exchange.export_model(timed_lab, OWNER, trained, False))
    elsewhere = Workspace(tmp_path / "elsewhere")
    store(elsewhere, [], sheet("pgt"))
    (bundle,) = model_exchange.import_model(elsewhere, OWNER, file).bundles
    assert contest(elsewhere, OWNER, bundle) is NoContest.NOT_JUDGED_HERE
    evaluated = evaluating.evaluate(elsewhere, OWNER, bundle, "d").figures
    table = contest(elsewhere, OWNER, bundle).table
    auc = roc_auc_score(table["label"], table[CANDIDATE])
    assert auc == pytest.approx(evaluated.roc_auc, abs=1e-4)


def test_a_damaged_present_model_does_not_stop_another_from_taking_over(timed_lab):
    damaged = train(timed_lab, "d", recipe="timings", name="damaged")
    train(timed_lab, "d", recipe="timings")
    registry.activate(timed_lab, OWNER, "damaged")
    (damaged.folder / "timings.onnx").write_bytes(b"")
    assert "Present order, clinical-estimate" in embryo("models", "activate", "m").stderr
    assert registry.activations(timed_lab) == ["damaged", "m"]


def test_a_backbone_that_cannot_be_fetched_stops_no_activation(timed_lab, tmp_path, monkeypatch):
    store(timed_lab, ["a.jpg"], "patient,cycle,embryo,file\nP0,1,0,a.jpg")
    train(timed_lab, "d", recipe="timings")
    for name in ("EMBRYO_CACHE", "HF_HUB_CACHE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "scoring failed" in embryo("models", "activate", "m").stderr
    assert registry.activations(timed_lab) == ["m"]


def test_it_takes_the_right_to_research_and_the_present_order_that_was_shown(workspace):
    estimate = registry.find(workspace, "clinical-estimate")
    with pytest.raises(UserError, match="may not"):
        contest(workspace, User("cleo", Role.CLINICIAN), estimate)
    registry.activate(workspace, OWNER, "human-morphology")
    with pytest.raises(OutdatedError):
        registry.activate(workspace, OWNER, estimate.name, seen=[])


def test_a_model_of_good_blastocysts_is_set_beside_the_score_of_its_own_moment(clinic_copy):
    bundle = train(clinic_copy, "past", target="good_blastocyst", moments=["morula"], folds=2)
    present = contest(clinic_copy, OWNER, bundle).present.model
    assert (present.card.name, present.slot) == ("human-morphology", "morula")
