"""Stored time-lapses: events and frames are a cache, and only what people say is record."""

import shutil
from dataclasses import replace

import pytest

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake.media.clocks import Clock
from embryo_core.intake.media.pictures import decode
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.events import Event, Source
from embryo_core.records.outline import Outline
from embryo_core.records.roles import OWNER
from embryo_core.reports import reasons
from embryo_core.reports.tables import ranking_row
from embryo_core.services import (
    annotating,
    datasets,
    editing,
    erasure,
    history,
    ranking,
    registry,
)
from embryo_core.services.exporting import export_dataset
from embryo_core.simulation import clinic, drawing
from embryo_core.storage import originals
from embryo_core.time_lapse import detection, moments
from tests.helpers import (
    batch_of,
    confirm,
    drawn,
    last_act,
    ranked,
    record_of,
    store,
    store_batch,
    store_embryos,
    write_video,
)

TRAITS = drawing.Traits(1, drawing.TIMINGS)


@pytest.fixture
def recorded(workspace):
    """A recording of an hour a frame, which came with its events."""
    recording = clinic.recording("e", TRAITS, list(range(16, 117)))
    recording.events = {"t2": Event(11, 0.9), "t4": Event(23, 0.4), "last": Event(101)}
    recording.analysed = True
    store_embryos(workspace, [Embryo(Key("P", "1", "1"), time_lapse=recording)])
    return workspace


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    frames = (decode(drawing.draw(TRAITS, hours)) for hours in range(20, 117, 8))
    return write_video(tmp_path_factory.mktemp("video") / "e.mp4", frames).read_bytes()


@pytest.fixture
def uploaded(workspace, video):
    """A video as the Upload page saves it, before anybody has looked at it."""
    store_batch(workspace, batch_of({"P1/C1/e.mp4": video}), find_events=False)
    annotating.set_clock_of(workspace, OWNER, stored_embryos(workspace), Clock(None, 20, 8 * 60))
    return workspace


def stored_embryos(workspace):
    return datasets.members(workspace, OWNER, "d")


def frames(workspace):
    shown = ranked(workspace)[0].shown
    return {str(moment): analysis.picture.frame for moment, analysis in shown.items()}


def test_moments_follow_the_sheet_and_then_the_user(recorded):
    assert frames(recorded) == {"two_cell": 11, "four_cell": 37, "blastocyst": 101}
    store(recorded, [], "patient,cycle,embryo,t4,tPNf\nP,1,1,40,24")
    assert frames(recorded) == {"pn": 8, "two_cell": 11, "four_cell": 39, "blastocyst": 101}
    before = ranked(recorded)[0]
    confirm(recorded, before.embryo, {"t4": 20, "t2": None, "last": 95})
    assert frames(recorded) == {"pn": 8, "four_cell": 34, "blastocyst": 95}
    assert ranked(recorded)[0].score.value != before.score.value


def test_confirmed_events_stay_in_order(recorded):
    with pytest.raises(UserError, match="cannot come after t4"):
        confirm(recorded, ranked(recorded)[0].embryo, {"t2": 30, "t4": 20})


def test_a_moved_crop_is_kept_and_scored_until_it_is_put_back(recorded):
    before = ranked(recorded)[0]
    editing.set_outline(
        recorded, OWNER, before.embryo, before.main.picture, Outline(0.5, 0.5, 0.25)
    )
    moved = ranked(recorded)[0]
    assert moved.main.circle.radius == 0.25 and moved.score.value != before.score.value
    editing.set_outline(recorded, OWNER, moved.embryo, moved.main.picture, None)
    assert ranked(recorded)[0].score.value == before.score.value


def test_viewing_a_ranking_writes_no_record(uploaded):
    before = record_of(uploaded)
    (result,) = ranked(uploaded)
    assert result.rank == 1 and result.main.picture.from_time_lapse
    assert record_of(uploaded) == before


def test_confirming_one_event_makes_no_record_of_the_detected_ones(uploaded):
    (result,) = ranked(uploaded)
    confirm(uploaded, result.embryo, {"t2": 2})
    assert len(result.embryo.events) > 1
    assert list(stored_embryos(uploaded)[0].events) == ["t2"]


def test_a_second_look_reads_no_video(uploaded, monkeypatch):
    models = registry.active_models(uploaded)
    assert ranking.is_long_work(uploaded, models, stored_embryos(uploaded))
    first = ranking_row(ranked(uploaded)[0])
    monkeypatch.delattr(detection, "detect")
    monkeypatch.delattr(moments, "read_frames")
    assert not ranking.is_long_work(uploaded, models, stored_embryos(uploaded))
    assert ranking_row(ranked(uploaded)[0]) == first


def test_a_lost_cache_changes_neither_ranking_nor_export(uploaded):
    def seen():
        return ranking_row(ranked(uploaded)[0]), list(export_dataset(uploaded, OWNER, "d").rows)

    before = seen()
    shutil.rmtree(uploaded.path / "frames")
    assert seen() == before
    uploaded.db.execute("DELETE FROM embeddings")
    assert seen() == before


@pytest.mark.parametrize("removal", [erasure.erase, history.undo])
def test_cached_frames_and_events_go_with_their_embryo(workspace, video, removal):
    batch = batch_of({"P1/C1/e.mp4": video})
    batch.embryos[0].time_lapse.set_interval(20, 8 * 60)
    store_batch(workspace, batch)
    ranked(workspace)
    assert list(workspace.path.glob("frames/*/*.png"))
    removal(workspace, OWNER, 1)
    assert list(workspace.path.glob("frames/*")) == []
    assert workspace.column("SELECT kind FROM embeddings") == []


def test_nothing_is_cached_of_a_patient_who_was_erased_meanwhile(uploaded):
    (embryo,) = stored_embryos(uploaded)
    original = next(uploaded.path.glob("originals/*/*")).read_bytes()
    embryo.time_lapse.originals[0].file = File.in_memory("e.mp4", original)
    erasure.erase(uploaded, OWNER, 1)
    (result,) = ranking.rank(uploaded, OWNER, registry.active_models(uploaded), [embryo])
    assert result.rank == 1
    assert uploaded.column("SELECT kind FROM embeddings") == []
    assert list(uploaded.path.glob("frames/*")) == []


def test_one_recording_under_two_patients_is_flagged(recorded):
    (embryo,) = stored_embryos(recorded)
    store_embryos(recorded, [Embryo(Key("Q", "1", "1"), time_lapse=embryo.time_lapse)], "other")
    assert "stored for an embryo of another cohort" in reasons.reason(ranked(recorded, "Q")[0])


def test_a_phase_whose_frame_was_not_exported_gives_no_moment(workspace):
    recording = clinic.recording("e", TRAITS, [20, 24])
    recording.events = {"t2": Event(98, source=Source.SHEET)}
    store_embryos(workspace, [Embryo(Key("P", "1", "1"), time_lapse=recording)])
    (row,) = export_dataset(workspace, OWNER, "d").rows
    assert (row["image"], row["moment"]) == (None, None)


def test_a_lost_video_costs_only_its_own_embryo_a_score(uploaded):
    store(uploaded, ["P1/C1/still.jpg"])
    ranked(uploaded)
    shutil.rmtree(uploaded.path / "frames")
    originals.path_of(uploaded, stored_embryos(uploaded)[0].time_lapse.first_digest).unlink()
    assert [(result.embryo.key.embryo_id, result.rank) for result in ranked(uploaded)] == [
        ("still", 1),
        ("e", None),
    ]


def test_a_frame_in_common_is_flagged_though_the_recordings_begin_differently(recorded):
    recording = stored_embryos(recorded)[0].time_lapse
    shorter = replace(recording, frames=recording.frames[1:])
    store_embryos(recorded, [Embryo(Key("Q", "1", "1"), time_lapse=shorter)], "other")
    for patient in "PQ":
        assert "another cohort" in reasons.reason(ranked(recorded, patient)[0])


@pytest.mark.parametrize("ids", [Key("P", "", "1"), Key("", "C1", "1")])
def test_a_blastocyst_still_joins_a_recording_that_ended_earlier(workspace, ids):
    store_embryos(workspace, [Embryo(ids, time_lapse=clinic.recording("e", TRAITS, [20, 30, 40]))])
    still = Picture(File.in_memory("late.jpg", drawn(1)), day=2)
    assert store_embryos(workspace, [Embryo(ids, [still])]).added == 0


def test_a_still_of_a_moment_that_the_recording_shows_is_put_to_the_user(workspace):
    ids = Key("", "C1", "1")
    store_embryos(
        workspace, [Embryo(ids, time_lapse=clinic.recording("e", TRAITS, [104, 110, 116]))]
    )
    still = Picture(File.in_memory("other.jpg", drawn(2)), day=5)
    with pytest.raises(UserError, match="other pictures of the same stage"):
        store_embryos(workspace, [Embryo(ids, [still])])


def test_a_later_video_is_undone_only_after_the_outlines_of_its_frames(uploaded, tmp_path):
    frames = (decode(drawing.draw(TRAITS, hours)) for hours in range(20, 121, 5))
    batch = batch_of({"P1/C1/e.mp4": write_video(tmp_path / "e.mp4", frames).read_bytes()})
    batch.embryos[0].time_lapse.set_interval(20, 5 * 60)
    store_batch(uploaded, batch)
    (result,), later = ranked(uploaded), last_act(uploaded)
    editing.set_outline(uploaded, OWNER, result.embryo, result.main.picture, Outline(0.5, 0.5, 0.3))
    with pytest.raises(UserError, match="builds on this"):
        history.undo(uploaded, OWNER, later)
    history.undo(uploaded, OWNER, last_act(uploaded))
    history.undo(uploaded, OWNER, later)
    assert len(list(originals.stored_files(uploaded))) == 1
