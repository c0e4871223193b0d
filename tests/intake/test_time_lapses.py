from itertools import product

import pytest
from PIL import Image

from embryo_core.common import limits
from embryo_core.intake.batches import read_batch
from embryo_core.intake.media.pictures import decode
from embryo_core.intake.media.recordings import read_frames
from tests.helpers import batch_of, drawn, saved, write_video
from tests.intake.reading import batch_named


def recordings_named(names):
    return [embryo.time_lapse for embryo in batch_named(names).embryos]


def write_recording(path, frames):
    if path.suffix == ".tif":
        first, *rest = map(Image.fromarray, frames)
        path.write_bytes(saved(first, "TIFF", save_all=True, append_images=rest))
    else:
        write_video(path, frames, "mpeg4" if path.suffix == ".avi" else "libx264")


def test_each_well_keeps_its_planes_in_the_order_of_its_runs():
    runs = [1, 2, 9, 10, 11, 20, 100, 101]
    frames = product(("F-15", "F0"), (1, 2), runs)
    names = [f"d/{plane}/S_WELL{well}_RUN{run}.jpg" for plane, well, run in frames]
    for well, recording in zip((1, 2), recordings_named(names), strict=True):
        for plane in (-15, 0):
            kept = [frame.shots[plane].original.file.name for frame in recording.frames]
            assert kept == [f"d/F{plane}/S_WELL{well}_RUN{run}.jpg" for run in runs]


def test_hours_come_from_file_names():
    hours = [100.5, 9, 20, 20.25, 30, 40, 50, 60]
    (recording,) = recordings_named([f"e1/e1_{hour}h.jpg" for hour in hours])
    assert [frame.hours for frame in recording.frames] == sorted(hours)


@pytest.mark.parametrize("name", ["e.mp4", "e.mov", "e.avi", "e.tif"])
def test_a_video_gives_its_frames_and_no_clock(tmp_path, name):
    dim = decode(drawn(1)) // 2
    brightening = [dim + 4 * step for step in range(24)]
    write_recording(tmp_path / name, brightening)
    recording = read_batch([tmp_path / name]).embryos[0].time_lapse
    assert (len(recording.frames), recording.clock) == (24, None)
    numbers = (1, 13, 24)
    means = [pixels(None).mean() for _, pixels in read_frames(recording, numbers)]
    assert means == pytest.approx([brightening[number - 1].mean() for number in numbers], abs=3)


def test_a_playlist_is_not_a_video(tmp_path):
    video = write_video(tmp_path / "other.mp4", [decode(drawn(1))] * 3)
    batch = batch_of({"e.mp4": f"ffconcat version 1.0\nfile {video}\n".encode()})
    assert not batch.embryos[0].time_lapse.frames
    assert "damaged" in batch.problems[0]


def test_too_many_frames_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "FRAMES", 9)
    batch = batch_named([f"S_WELL1_RUN{run}.jpg" for run in range(10)])
    assert "more than 9 frames" in batch.problems[0]
