"""AA83-7 is the one whole recording with sound labels. The detector was developed on it, so these
guard against regressions and are no estimate of accuracy."""

import shutil

import pytest

import embryo_core
from embryo_core.intake.media.pictures import decode
from tests.helpers import frames_of, write_video

PUBLISHED = {"tPNf": 23.4, "t2": 25.7, "t4": 45.7}
pytestmark = pytest.mark.filterwarnings("ignore:.*no clock")


@pytest.fixture
def folder(data):
    return data / "nantes/embryo_dataset/AA83-7"


def found(path, data=None):
    times = data and data / "nantes/embryo_dataset_time_elapsed/AA83-7_timeElapsed.csv"
    return embryo_core.moments(path, times).dropna(subset="frame").set_index("event")


def greys(paths):
    return (decode(path.read_bytes()) for path in paths)


def test_a_day_3_recording_has_its_early_events_and_no_later_ones(folder, data):
    assert found(folder, data)["hours"].to_dict() == pytest.approx(PUBLISHED, abs=1)


def test_a_lossy_video_gives_the_same_events(tmp_path, folder, data):
    video = write_video(tmp_path / "e.mp4", greys(frames_of(folder)))
    assert found(video, data)["hours"].to_dict() == pytest.approx(PUBLISHED, abs=1)


def test_broken_frames_and_empty_wells_change_nothing_and_no_clock_gives_frames(
    tmp_path, folder, data
):
    paths = frames_of(shutil.copytree(folder, tmp_path / "e", copy_function=shutil.copyfile))
    paths[0].parent.chmod(0o700)
    for path in paths[3::40]:
        path.write_bytes(path.read_bytes()[:3000])
    for path in paths[-25:]:
        shutil.copyfile(next(data.glob("nantes/embryo_dataset/MJ402-10/*RUN472*")), path)
    events = found(tmp_path / "e")
    assert events["frame"].to_dict() == pytest.approx({"tPNf": 89, "t2": 98, "t4": 178}, abs=4)
    assert events["hours"].isna().all()


@pytest.mark.parametrize("start", [330, 400])
def test_a_late_recording_invents_no_cleavage_and_is_scored(tmp_path, data, start):
    video = write_video(
        tmp_path / "e.mp4", greys(frames_of(data / "nantes/embryo_dataset/AAL839-6")[start:])
    )
    events = found(video)
    assert set(events.index) <= {"tSB", "tB"}
    assert (events["needs_confirming"] == "yes").all()
    assert embryo_core.score(video)["rank"].tolist() == [1]
