import shutil
from dataclasses import replace

import pytest

from embryo_core.common.errors import UserError
from embryo_core.models import encoders
from embryo_core.records.embryo import Batch, Embryo, Key
from embryo_core.records.time_lapse import Event
from embryo_core.records.words import Fate
from embryo_core.scoring import explanations
from embryo_core.services import (
    cohorts,
    decisions,
    editing,
    imports,
    outcomes,
    registry,
    time_lapses,
)
from embryo_core.simulation import clinic, drawing
from tests.helpers import ranked, store


def test_a_second_look_embeds_nothing(workspace, monkeypatch):
    store(workspace, ["a.jpg", "b.jpg"])
    first = [result.score.value for result in ranked(workspace)]
    monkeypatch.delattr(encoders, "embed_crops")
    shutil.rmtree(workspace.path / "originals")
    assert [result.score.value for result in ranked(workspace)] == first


def test_a_decision_keeps_the_scores_that_were_shown(clinic_copy):
    results = ranked(clinic_copy, "SIM-A")
    decisions.decide(clinic_copy, results, results[:2], Fate.TRANSFERRED, "two")
    registry.activate(clinic_copy, "five")
    now = ranked(clinic_copy, "SIM-A")
    shown = decisions.history(clinic_copy, [result.embryo for result in now])[-1].shown
    assert [(row["model"], row["score"]) for row in shown] == [
        ("human-morphology", round(r.score.value, 5)) for r in results
    ]
    assert [result.rank for result in now] == [1, 2, 3, None, None]
    (transfer,) = outcomes.pending(clinic_copy)
    outcomes.record(clinic_copy, transfer, 1)
    assert (len(transfer), outcomes.pending(clinic_copy)) == (2, [])


def test_frozen_embryos_are_ranked_across_cycles(workspace):
    store(
        workspace,
        ["a.jpg", "b.jpg", "c.jpg"],
        "patient,cycle,embryo,image,fate\nP,1,1,a,frozen\nP,2,1,b,frozen\nP,2,2,c,discarded",
    )
    frozen = cohorts.embryos_of(workspace, cohorts.search(workspace)[0], across_cycles=True)
    assert [result.rank for result in cohorts.ranked(workspace, frozen)] == [1, 2]


def test_search_takes_text_as_text(workspace):
    store(workspace, [], "patient,embryo\nÖz,1\n100%,1\no'b,1")
    found = {
        text: [c.key.patient_id for c in cohorts.search(workspace, text)]
        for text in ("öZ", "%", "'", "_")
    }
    assert found == {"öZ": ["Öz"], "%": ["100%"], "'": ["o'b"], "_": []}


def test_the_heat_map_turns_with_the_picture(workspace, data):
    from tests.helpers import opened, saved

    image = opened(data / "stork_a/images/image 9.jpg")
    store(workspace, {"a.png": saved(image), "b.png": saved(image.rotate(90))})
    plain, turned = (
        explanations.heat_map(r.score, r.main)
        for r in sorted(ranked(workspace), key=lambda r: r.embryo.id)
    )
    assert turned == pytest.approx(plain.T[::-1], abs=0.05)
    assert abs(plain).max() > 0.1


@pytest.fixture
def recorded(workspace):
    own = clinic.recording("e", drawing.Traits(1, drawing.TIMINGS), list(range(16, 117)))
    own.events = {"t2": Event(11, 0.9), "t4": Event(23, 0.4), "last": Event(101)}
    imports.store(
        workspace, Batch([Embryo(Key("P", "1", "1"), time_lapse=replace(own, analysed=True))]), "d"
    )
    return workspace


def frames(workspace):
    return {str(moment): look.picture.frame for moment, look in ranked(workspace)[0].shown.items()}


def test_moments_follow_the_sheet_and_then_the_user(recorded):
    assert frames(recorded) == {"two_cell": 11, "four_cell": 37, "blastocyst": 101}
    store(recorded, [], "patient,cycle,embryo,t4,tPNf\nP,1,1,40,24")
    assert frames(recorded) == {"pn": 8, "two_cell": 11, "four_cell": 39, "blastocyst": 101}
    before = ranked(recorded)[0]
    time_lapses.confirm(recorded, before.embryo, {"t4": 20, "t2": None, "last": 95})
    assert frames(recorded) == {"pn": 8, "four_cell": 34, "blastocyst": 95}
    assert ranked(recorded)[0].score.value != before.score.value


def test_confirmed_events_stay_in_order(recorded):
    with pytest.raises(UserError, match="order"):
        time_lapses.confirm(recorded, ranked(recorded)[0].embryo, {"t2": 30, "t4": 20})


def test_a_moved_crop_is_kept_and_scored(recorded):
    before = ranked(recorded)[0]
    editing.set_outline(recorded, before.embryo, before.main.picture, (0.5, 0.5, 0.25))
    after = ranked(recorded)[0]
    assert (after.main.circle.radius, after.score.value != before.score.value) == (0.25, True)
