"""A recording that arrives in parts ends the same as one that arrives whole."""

import tempfile
from functools import cache
from itertools import pairwise
from pathlib import Path

import cv2
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake.media.clocks import Clock, set_clock
from embryo_core.intake.media.later_exports import joined
from embryo_core.intake.media.pictures import decode
from embryo_core.records.events import Event, Source
from embryo_core.records.marks import Mark
from embryo_core.records.outline import Outline
from embryo_core.records.roles import OWNER
from embryo_core.records.time_lapse import ClockSource
from embryo_core.records.timings import timings_of
from embryo_core.services import annotating, editing, history
from embryo_core.simulation import drawing
from embryo_core.storage import originals
from embryo_core.storage.workspace import Workspace
from tests.helpers import (
    batch_of,
    confirm,
    counted_in,
    frames_of,
    last_act,
    ranked,
    stamped,
    store_batch,
    stored,
    write_pdb,
    write_video,
)

COUNT = 24
FIRST_RUN = 41


def hours_of(index):
    return 24 + index / 2


@cache
def frame(index, seed=1):
    return drawing.draw(drawing.Traits(seed, drawing.TIMINGS), hours_of(index))


@cache
def encoded(pictures, suffix=".mp4"):
    with tempfile.TemporaryDirectory() as folder:
        codec = "mpeg4" if suffix == ".avi" else "libx264"
        return write_video(Path(folder, f"e{suffix}"), map(decode, pictures), codec).read_bytes()


def times_of(part):
    return "\n".join(f"{FIRST_RUN + index},{hours_of(index)}" for index in part).encode()


def by_hours(part, folder="P1/C1/"):
    return {f"{folder}e1_{hours_of(index)}h.jpg": frame(index) for index in part}


def by_hours_in_a_folder(part):
    return {f"P1/C1/A7/{hours_of(index)}h.jpg": frame(index) for index in part}


def by_number(part):
    return {f"P1/C1/e1_frame{index:03}.jpg": frame(index) for index in part}


def by_run(part):
    return {f"P1/C1/S1_WELL1_RUN{FIRST_RUN + index}.jpg": frame(index) for index in part}


def as_video(part, folder="P1/C1/", seed=1):
    return {f"{folder}e1.mp4": encoded(tuple(frame(index, seed) for index in part))}


def as_timed_video(part):
    return as_video(part) | {"P1/C1/e1_times.csv": times_of(part)}


def as_database(part):
    rows = [(1, FIRST_RUN + index, 0, hours_of(index), frame(index)) for index in part]
    with tempfile.TemporaryDirectory() as folder:
        path = write_pdb(Path(folder, "d.pdb"), rows)
        return {"D2027.01.01_S00001_I0001.pdb": path.read_bytes()}


def send(workspace, files, clock=None, **answers):
    batch = batch_of(files)
    set_clock(batch.embryos, clock)
    return store_batch(workspace, batch, find_events=False, answers=answers)


def only_embryo(workspace):
    (embryo,) = stored(workspace).values()
    return embryo


def every_hour(workspace):
    return [frame.hours for frame in only_embryo(workspace).time_lapse.frames]


def hours_marked(workspace, name="t2"):
    return timings_of(only_embryo(workspace))[name].hours


def outcome(workspace):
    embryo = only_embryo(workspace)
    recording = embryo.time_lapse
    content = None if recording.has_video else [each.middle.content for each in recording.frames]
    frames = [(frame.number, frame.hours) for frame in recording.frames]
    return embryo.key.folded, embryo.pictures, frames, content


@st.composite
def parts(draw, shortest):
    """The recording cut anywhere, with some stretches again, in any order."""
    cuts = sorted(draw(st.sets(st.integers(1, COUNT // shortest - 1), max_size=4)))
    ends = [0, *(cut * shortest for cut in cuts), COUNT]
    pieces = [range(*span) for span in pairwise(ends)]
    starts = st.integers(0, COUNT - shortest)
    for start in draw(st.lists(starts, max_size=2)):
        pieces.append(range(start, draw(st.integers(start + shortest, COUNT))))
    return draw(st.permutations(pieces))


@pytest.mark.parametrize(
    ("export", "shortest"),
    [
        (by_hours, 1),
        (by_hours_in_a_folder, 1),
        (by_number, 1),
        (by_run, 1),
        (as_database, 1),
        (as_timed_video, 2),
    ],
)
@settings(max_examples=10, phases=[Phase.generate])
@given(data=st.data())
def test_parts_in_any_order_end_as_the_whole_with_marks_unmoved(export, shortest, data):
    with tempfile.TemporaryDirectory() as folder:
        whole, in_parts = Workspace(Path(folder, "whole")), Workspace(Path(folder, "parts"))
        send(whole, export(range(COUNT)))
        marked = None
        for part in data.draw(parts(shortest)):
            send(in_parts, export(part))
            embryo = next((each for each in stored(in_parts).values() if each.time_lapse), None)
            if embryo and marked is None:
                marked = data.draw(st.sampled_from(embryo.time_lapse.frames))
                confirm(in_parts, embryo, {"t2": marked.number})
        assert outcome(in_parts) == outcome(whole)
        embryo = only_embryo(in_parts)
        (now,) = [f for f in embryo.time_lapse.frames if f.number == embryo.events["t2"].frame]
        assert now.hours == marked.hours
        assert embryo.time_lapse.has_video or now.middle.content == marked.middle.content


@pytest.fixture
def real(data):
    """A stretch of a real recording as a video, by its frames' positions."""
    paths = frames_of(data / "nantes/embryo_dataset/AA83-7")[80:]

    def video(part, suffix=".mp4", folder="P1/C1/"):
        return {f"{folder}e1{suffix}": encoded(tuple(paths[i].read_bytes() for i in part), suffix)}

    return video


def test_a_longer_video_keeps_the_typed_clock_and_an_older_one_takes_nothing(workspace, real):
    send(workspace, real(range(20)), Clock(start=20, minutes=15))
    confirm(workspace, only_embryo(workspace), {"t2": 18})
    send(workspace, real(range(40)))
    assert every_hour(workspace) == [20 + index / 4 for index in range(40)]
    assert send(workspace, real(range(12), ".avi")).changes == []
    assert (len(every_hour(workspace)), hours_marked(workspace)) == (40, 24.25)
    assert len(list(originals.stored_files(workspace))) == 2


def test_videos_that_overlap_are_joined_by_their_pictures(workspace, real):
    send(workspace, real(range(15, 40)), Clock(start=23.75, minutes=15))
    confirm(workspace, only_embryo(workspace), {"t2": 3})
    send(workspace, real(range(20), ".avi"))
    assert every_hour(workspace) == [20 + index / 4 for index in range(40)]
    assert hours_marked(workspace) == 24.25


def test_a_longer_video_with_another_start_corrects_the_clock(workspace, real):
    send(workspace, real(range(20)), Clock(start=22, minutes=15))
    confirm(workspace, only_embryo(workspace), {"t2": 18})
    send(workspace, real(range(40)), Clock(start=20, minutes=15))
    assert (len(every_hour(workspace)), hours_marked(workspace)) == (40, 24.25)


def test_a_video_that_cannot_be_placed_is_left_out_until_it_has_a_clock(workspace, real):
    send(workspace, real(range(20)), Clock(start=20, minutes=15))
    (question,) = send(workspace, real(range(20, 40))).kept_back
    assert "start and interval" in question.text and len(every_hour(workspace)) == 20
    send(workspace, real(range(20, 40)), Clock(start=25, minutes=15))
    assert every_hour(workspace) == [20 + index / 4 for index in range(40)]


def test_another_embryos_video_replaces_a_recording_only_when_told(workspace, real):
    clock = Clock(start=24, minutes=30)
    send(workspace, real(range(10)), clock)
    confirm(workspace, only_embryo(workspace), {"t2": 3})
    other = as_video(range(12), seed=2)
    (question,) = send(workspace, other, clock).kept_back
    assert "does not show" in question.text and len(every_hour(workspace)) == 10
    send(workspace, other, clock, recording="new")
    assert (len(every_hour(workspace)), only_embryo(workspace).events) == (12, {})


def test_new_frames_without_their_table_go_on_at_its_pace_until_it_comes(workspace):
    send(workspace, by_run(range(10)) | {"P1/C1/times.csv": times_of(range(10))})
    send(workspace, by_run(range(10, 20)))
    assert every_hour(workspace) == [hours_of(index) for index in range(20)]
    paused = times_of(range(10)) + b"\n51,31\n60,35.5"
    send(workspace, {"P1/C1/times.csv": paused})
    assert every_hour(workspace)[9:12] == [28.5, 31, 31.5]


@pytest.mark.parametrize("with_video", [True, False])
def test_a_table_in_run_numbers_corrects_a_mistyped_clock(workspace, with_video):
    send(workspace, as_video(range(12)), Clock(start=42, minutes=30))
    confirm(workspace, only_embryo(workspace), {"t2": 5})
    table = {"e1_timeElapsed.csv": times_of(range(12))}
    imported = send(workspace, table | as_video(range(12)) if with_video else table)
    assert [str(change) for change in imported.changes] == [
        "patient P1, cycle C1, embryo e1: time-lapse 42 to 47.5 h -> 24 to 29.5 h"
    ]
    assert hours_marked(workspace) == 26


def test_a_table_alone_is_not_given_to_one_of_two_namesakes(workspace):
    for patient in (1, 2):
        send(workspace, as_video(range(12), f"P{patient}/C1/", seed=patient))
    assert "several" in send(workspace, {"e1_times.csv": times_of(range(12))}).problems[0]
    send(workspace, {"P2/C1/e1_times.csv": times_of(range(12))})
    clocks = [embryo.time_lapse.clock for embryo in stored(workspace).values()]
    assert clocks == [None, ClockSource.TIMES_TABLE]


def test_a_table_that_fits_neither_the_frames_nor_their_count_is_refused():
    batch = batch_of(as_video(range(12)) | {"P1/C1/e1_times.csv": times_of(range(20))})
    assert "one row for each frame" in batch.problems[0]
    assert batch.embryos[0].time_lapse.clock is None


def test_a_corrected_clock_outlasts_later_exports(workspace):
    send(workspace, by_hours(range(10)))
    embryos = [only_embryo(workspace)]
    annotating.set_clock_of(workspace, OWNER, embryos, Clock(start=26, minutes=30))
    send(workspace, by_hours(range(10, 20)))
    assert "was corrected" in send(workspace, by_hours(range(COUNT))).kept_back[0].text
    assert every_hour(workspace) == [hours_of(index) + 2 for index in range(COUNT)]
    send(workspace, by_hours(range(COUNT)), recording="new")
    assert every_hour(workspace) == [hours_of(index) for index in range(COUNT)]


def test_parts_with_no_ids_are_joined_by_their_pictures_or_else_asked_about(workspace):
    send(workspace, by_hours(range(8, 16), folder=""))
    send(workspace, by_hours([16], folder=""))
    assert len(every_hour(workspace)) == 9
    others = {f"e1_{hours_of(index)}h.jpg": frame(index, seed=2) for index in range(17, 25)}
    with pytest.raises(UserError, match="may or may not be"):
        send(workspace, others)


def test_a_plane_that_comes_later_joins_its_frames(workspace):
    send(workspace, by_hours(range(10), "P1/C1/F0/"))
    send(
        workspace, {name: data + b"\0" for name, data in by_hours(range(10), "P1/C1/F15/").items()}
    )
    assert [list(each.shots) for each in only_embryo(workspace).time_lapse.frames] == [[0, 15]] * 10


def test_each_part_is_undone_by_itself_and_its_history_stays_small(workspace):
    for part in (range(8, 16), range(16, 24), range(8)):
        send(workspace, by_hours(part))
    appended = "SELECT length(old) FROM changes WHERE field = 'frames' AND act = 2"
    assert workspace.column(appended) == [1]
    for act, left in ((3, range(8, 24)), (2, range(8, 16))):
        history.undo(workspace, OWNER, act)
        assert every_hour(workspace) == [hours_of(index) for index in left]
        assert len(list(originals.stored_files(workspace))) == len(left)


def test_an_outline_stays_on_its_picture_when_earlier_frames_come(workspace):
    send(workspace, by_hours(range(8, 16)))
    confirm(workspace, only_embryo(workspace), {"t2": 2})
    (result,) = ranked(workspace)
    outline = Outline(0.5, 0.5, 0.3)
    editing.set_outline(workspace, OWNER, result.embryo, result.main.picture, outline)
    send(workspace, by_hours(range(8)))
    assert only_embryo(workspace).time_lapse.outlines == {10: outline}
    history.undo(workspace, OWNER, last_act(workspace))
    assert only_embryo(workspace).time_lapse.outlines == {2: outline}


def test_not_seen_holds_only_for_the_frames_that_a_person_had(workspace):
    send(workspace, by_hours(range(10)))
    annotating.annotate(workspace, OWNER, only_embryo(workspace), [Mark("t2"), Mark("t3")])
    send(workspace, by_hours(range(10, 20)))
    store_batch(workspace, batch_of([], "patient,cycle,embryo,t2,t3\nP1,C1,1,26,31"))
    events = only_embryo(workspace).events
    assert (events["t2"].frame, events["t3"]) == (None, Event(15, source=Source.SHEET))


def test_a_table_of_phases_outlasts_later_frames_and_says_nothing_of_them(workspace, data):
    paths = frames_of(data / "nantes/embryo_dataset/AA83-7")[80:220:2]
    frames = [(f"P1/C1/e1_RUN{path.stem.split('RUN')[1]}.jpg", path.read_bytes()) for path in paths]
    send(workspace, dict(frames[:20]) | {"e1_phases.csv": b"t2,99,119"})
    send(workspace, dict(frames[20:]))
    events = ranked(workspace)[0].embryo.events
    assert (events["t2"], "tPNf" in events) == (Event(99, source=Source.SHEET), False)
    assert events["t4"].source is Source.DETECTED


def test_a_dated_still_is_no_frame(workspace):
    send(workspace, by_run(range(10)))
    send(workspace, {"P1/C1/day5/S1_WELL1_RUN600.jpg": frame(180)})
    embryo = only_embryo(workspace)
    assert (len(embryo.pictures), len(embryo.time_lapse.frames)) == (1, 10)


def test_videos_in_parts_are_placed_by_the_hours_stamped_in_them(workspace, tmp_path):
    for part in (range(12, 24), range(10)):
        frames = (stamped(cv2.resize(decode(frame(i)), (500, 500)), hours_of(i)) for i in part)
        send(workspace, {"P1/C1/e1.mp4": write_video(tmp_path / "e.mp4", frames).read_bytes()})
    assert every_hour(workspace) == [hours_of(index) for index in (*range(10), *range(12, 24))]


def test_a_video_that_format_1_only_counted_keeps_its_marks_when_it_gets_a_clock():
    file = File.in_memory("e.avi", b"")
    old, again = counted_in(file, 3, digest="same"), counted_in(file, 4, digest="same")
    old.events = {"t2": Event(3, source=Source.CONFIRMED)}
    del again.frames[1]
    again.set_interval(20, 60)
    recording = joined(old, again).recording
    (marked,) = [each for each in recording.frames if each.number == recording.events["t2"].frame]
    assert (marked.hours, marked.middle.place, len(recording.frames)) == (23, 3, 3)


@pytest.fixture
def files(data):
    """Real frames, a quarter of an hour apart from 20 h on, each under the name made for it."""
    paths = frames_of(data / "nantes/embryo_dataset/AA83-7")[80:]

    def named(part, name):
        fields = ({"count": i - part[0] + 1, "index": i, "hours": 20 + i / 4} for i in part)
        return {name.format(**each): paths[each["index"]].read_bytes() for each in fields}

    return named


def marked_picture(workspace):
    embryo = only_embryo(workspace)
    (frame,) = [f for f in embryo.time_lapse.frames if f.number == embryo.events["t2"].frame]
    return frame.middle.content


def send_and_mark(workspace, first, clock=None):
    send(workspace, first, clock)
    confirm(workspace, only_embryo(workspace), {"t2": 9})
    return marked_picture(workspace)


@pytest.mark.parametrize(
    ("name", "second"),
    [
        ("P1/C1/e1_frame{count:03}_{hours}h.jpg", range(40, 50)),
        ("P1/C1/e1_{hours:.0f}h_{index}.jpg", range(10, 20)),
    ],
    ids=["numbers begin again", "whole hours"],
)
def test_names_that_two_parts_share_overwrite_nothing(workspace, files, name, second):
    picture = send_and_mark(workspace, files(range(10), name))
    send(workspace, files(second, name))
    assert (len(every_hour(workspace)), marked_picture(workspace)) == (20, picture)


def test_numbers_that_begin_again_need_a_clock(workspace, files):
    name = "P1/C1/e1_frame{count:03}.jpg"
    picture = send_and_mark(workspace, files(range(10), name), Clock(start=20, minutes=15))
    assert send(workspace, files(range(40, 50), name)).kept_back
    send(workspace, files(range(40, 50), name), Clock(start=30, minutes=15))
    assert (every_hour(workspace)[9:11], marked_picture(workspace)) == ([22.25, 30], picture)


@pytest.mark.parametrize("start", [20, 20.1])
def test_a_second_video_under_the_first_ones_start_is_left_out(workspace, real, start):
    picture = send_and_mark(workspace, real(range(30)), Clock(start=20, minutes=15))
    assert send(workspace, real(range(30, 70)), Clock(start=start, minutes=15)).kept_back
    assert (len(every_hour(workspace)), marked_picture(workspace)) == (30, picture)


def test_a_typed_start_is_not_shifted_by_an_earlier_typo(workspace, real):
    send(workspace, real(range(20)), Clock(start=30, minutes=15))
    annotating.set_clock_of(workspace, OWNER, [only_embryo(workspace)], Clock(None, 20, 15))
    send(workspace, real(range(20, 40)), Clock(start=25, minutes=15))
    assert every_hour(workspace) == [20 + index / 4 for index in range(40)]


def test_a_table_alone_corrects_the_names_of_later_frames_too(workspace):
    send(workspace, by_hours(range(10)))
    send(workspace, {"e1_times.csv": b"1,27\n10,31.5"})
    send(workspace, by_hours(range(10, 20)))
    assert every_hour(workspace) == [hours_of(index) + 3 for index in range(20)]


def test_a_video_and_frames_of_it_are_one_recording(workspace, real, files):
    send(workspace, real(range(20)))
    for part in (range(10, 30), range(30, 33)):
        send(workspace, files(part, "P1/C1/e1_{hours}h.jpg"))
    assert every_hour(workspace) == [20 + index / 4 for index in range(33)]


def test_a_well_is_one_embryo_under_any_folder_or_copy(workspace):
    ((name, database),) = as_database(range(10)).items()
    send(workspace, {name: database})
    send(workspace, {name.replace(".pdb", "_P (1).pdb"): database})
    for day, part in (("monday", range(10, 20)), ("tuesday", [20])):
        well = f"{day}/{name.removesuffix('.pdb')}_WELL1"
        send(workspace, {f"{well}_RUN{FIRST_RUN + i}.jpg": frame(i) for i in part})
    assert every_hour(workspace) == [hours_of(index) for index in range(21)]


def test_an_older_export_does_not_bring_its_clock_back(workspace):
    send(workspace, by_run(range(20)) | {"P1/C1/times.csv": times_of(range(20))})
    assert send(workspace, by_run(range(10)) | {"P1/C1/times.csv": b"41,20\n50,24.5"}).kept_back
    assert every_hour(workspace)[0] == 24


@pytest.mark.parametrize("later", [range(19, 23), range(19, 40), range(60, 70)])
def test_a_part_with_no_ids_never_doubles_an_embryo_unasked(workspace, files, later):
    name = "e1_{hours}h.jpg"
    first = batch_of(files(range(19), name), "patient,cycle,embryo\nP1,C1,e1")
    store_batch(workspace, first, find_events=False)
    send(workspace, files(later, name), cohort="same")
    assert len(every_hour(workspace)) == 19 + len(later)
