import pytest

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake.media.clocks import Clock, read_times, set_clock
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.frames import Frame
from embryo_core.records.time_lapse import TimeLapse


def times_in(text):
    return read_times(File.in_memory("times.csv", text.encode()))


def hours_of_three_frames(clock, is_video=False):
    recording = TimeLapse("e", [Frame(1), Frame(2), Frame(3)], is_counted=is_video)
    set_clock([Embryo(Key(), time_lapse=recording)], clock)
    return [frame.hours for frame in recording.frames]


@pytest.mark.parametrize(
    "text", ["frame_index,time\n1,1.5\n3,2", "Dish 4\n\nHours;Frame\n1,5;1\n2;3\n", "1\t1.5\n3\t2"]
)
def test_a_times_table_is_read_with_or_without_a_header(text):
    assert times_in(text) == {1: 1.5, 3: 2}


def test_times_must_move_forward():
    with pytest.raises(UserError, match="forward"):
        times_in("frame,hours\n1,5\n2,4")


def test_a_start_and_an_interval_give_every_frame_its_hours():
    assert hours_of_three_frames(Clock(start=16, minutes=30)) == [16, 16.5, 17]


def test_a_start_needs_an_interval():
    with pytest.raises(UserError, match="both"):
        hours_of_three_frames(Clock(start=16))


def test_only_a_video_takes_a_tables_hours_in_order():
    clock = Clock(File.in_memory("times.csv", b"run,hours\n2,20\n3,21\n4,22"))
    assert hours_of_three_frames(clock, is_video=True) == [20, 21, 22]
    assert hours_of_three_frames(clock) == [19, 20, 21]
