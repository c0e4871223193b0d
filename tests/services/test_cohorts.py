import shutil

import numpy as np

from embryo_core.models.backbones import Backbone
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Fate
from embryo_core.reports import reasons
from embryo_core.scoring import explanations
from embryo_core.services import cohorts, decisions, ranking, registry
from tests.helpers import decide, drawn, embryo, opened, ranked, rows, saved, store


def test_a_second_look_embeds_nothing(workspace, monkeypatch):
    store(workspace, ["a.jpg", "b.jpg"])
    first = [result.score.value for result in ranked(workspace)]
    monkeypatch.delattr(Backbone, "embed")
    shutil.rmtree(workspace.path / "originals")
    assert [result.score.value for result in ranked(workspace)] == first


def test_a_decision_keeps_the_scores_that_were_shown(clinic_copy):
    then = ranked(clinic_copy, "SIM-A")
    decide(clinic_copy, then, then[:2], Fate.TRANSFERRED, "two")
    registry.activate(clinic_copy, OWNER, "five")
    now = ranked(clinic_copy, "SIM-A")
    shown = decisions.history(clinic_copy, OWNER, [result.embryo for result in now])[-1].shown
    assert [(row["model"], row["score"]) for row in shown] == [
        ("clinical-estimate", round(result.score.value, 5)) for result in then
    ]
    assert [result.rank for result in now] == [1, 2, 3, None, None]


def test_frozen_embryos_are_ranked_across_cycles(workspace):
    sheet = "patient,cycle,embryo,image,fate\nP,1,1,a,frozen\nP,2,1,b,frozen\nP,2,2,c,discarded"
    store(workspace, ["a.jpg", "b.jpg", "c.jpg"], sheet)
    frozen = cohorts.frozen_embryos(workspace, OWNER, cohorts.search(workspace, OWNER)[0])
    models = registry.active_models(workspace)
    results = ranking.rank(workspace, OWNER, models, frozen, across_cycles=True)
    assert [result.rank for result in results] == [1, 2]


def test_search_takes_text_as_text(workspace):
    store(workspace, [], "patient,embryo\nÖz,1\n100%,1\no'b,1")
    found = {
        text: [cohort.key.patient_id for cohort in cohorts.search(workspace, OWNER, text)]
        for text in ("öZ", "%", "'", "_")
    }
    assert found == {"öZ": ["Öz"], "%": ["100%"], "'": ["o'b"], "_": []}


def test_the_page_and_the_command_both_flag_a_picture_that_is_stored_elsewhere(workspace):
    store(workspace, {"P1/C1/a.jpg": drawn(1)}, dataset="first")
    store(workspace, {"P2/C1/b.jpg": drawn(1)}, dataset="second")
    (on_page,) = ranked(workspace, "P2")
    (from_command,) = rows(embryo("score", "--dataset", "second").stdout)
    expected = "The same picture is stored for an embryo of another cohort."
    assert (reasons.reason(on_page), from_command["reason"]) == (expected, expected)


def test_the_heat_map_turns_with_the_picture(workspace, data):
    image = opened(data / "stork_a/images/image 9.jpg")
    store(workspace, {"a.png": saved(image), "b.png": saved(image.rotate(90))})
    in_order = sorted(ranked(workspace), key=lambda result: result.embryo.id)
    plain, turned = (
        explanations.heat_map(result.picture_score, result.main) for result in in_order
    )
    assert np.corrcoef(turned.ravel(), plain.T[::-1].ravel())[0, 1] > 0.8
    assert abs(plain).max() > 0.1
