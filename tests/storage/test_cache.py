import numpy as np
import pytest

from embryo_core.common.files import File
from embryo_core.imaging.checks import Inspection
from embryo_core.imaging.preprocessing import CROP_1
from embryo_core.intake.media.pictures import decode
from embryo_core.records.embryo import Picture
from embryo_core.scoring.analysis import PictureAnalysis, PictureRequest, analyse, is_cached
from embryo_core.storage import cache
from embryo_core.storage.cache import StoredCache
from embryo_core.time_lapse.moments import CutFrame
from tests.helpers import drawn, store, stored, write_video

ENCODER = "mobilenetv2"


def analysis_of(picture):
    return PictureAnalysis(picture, CROP_1, Inspection(), {ENCODER: np.ones((1, 2))})


def cached(workspace, picture):
    analysis = PictureAnalysis(picture, CROP_1)
    StoredCache(workspace).load_analysis(analysis, [ENCODER])
    return analysis


@pytest.mark.parametrize(("name", "is_kept"), [("a.jpg", True), ("a.TIF", False)])
def test_what_an_earlier_version_cached_hides_nothing(workspace, monkeypatch, name, is_kept):
    store(workspace, {name: drawn(1)})
    (embryo,) = stored(workspace).values()
    workspace.db.execute("DELETE FROM embeddings")
    with monkeypatch.context() as earlier:
        earlier.setattr(cache, "INSPECTION", "inspection-2")
        earlier.setattr(cache, "READER_SUFFIXES", ())
        StoredCache(workspace).save_analyses([analysis_of(embryo.pictures[0])])
    analysis = cached(workspace, embryo.pictures[0])
    assert analysis.inspection is None
    assert bool(analysis.features) is is_kept


def test_a_frame_number_that_shows_another_frame_is_analysed_again(workspace, tmp_path):
    video = write_video(tmp_path / "e.mp4", [decode(drawn(1))] * 3)
    store(workspace, {"e.mp4": video.read_bytes()})
    (embryo,) = stored(workspace).values()
    recording = embryo.time_lapse
    picture = Picture(recording.originals[0].file, digest=recording.first_digest, video_frame=2)

    def is_kept_after_cutting(content):
        cut = CutFrame(recording.frames[1], 0, File.in_memory("e.mp4", content), None)
        StoredCache(workspace).save_frames(recording, {2: cut}, CROP_1)
        return bool(cached(workspace, picture).features)

    StoredCache(workspace).save_analyses([analysis_of(picture)])
    assert [is_kept_after_cutting(frame) for frame in (b"a", b"a", b"b")] == [True, True, False]


def test_sharpness_is_measured_when_it_is_first_asked_for_and_then_kept(workspace):
    store(workspace, {"a.jpg": drawn(1)})
    (embryo,) = stored(workspace).values()
    kept, plain = StoredCache(workspace), PictureRequest(embryo.pictures[0])
    as_plane = plain._replace(with_sharpness=True)
    assert analyse([plain], kept)[0].inspection.sharpness is None
    assert not is_cached(as_plane, kept)
    assert analyse([as_plane], kept)[0].inspection.sharpness > 0
    assert is_cached(as_plane, kept)
