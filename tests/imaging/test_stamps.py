import csv

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from embryo_core.intake.media.pictures import decode
from embryo_core.time_lapse.stamps import corner, read_stamp, steady


def test_all_six_stamps_are_read_exactly(data):
    stamps = list(csv.DictReader((data / "hour_stamp/stamps.csv").read_text().splitlines()))
    read = [
        read_stamp(corner(decode((data / "hour_stamp" / row["path"]).read_bytes())))
        for row in stamps
    ]
    assert read == [float(row["hours"]) for row in stamps]


def test_small_stamps_in_an_unknown_typeface_give_the_clock_past_100():
    hours, readings = np.arange(92, 112, 0.3).round(1), {}
    for frame, at in enumerate(hours):
        image = Image.new("L", (500, 500))
        pen = ImageDraw.Draw(image)
        pen.rectangle((444, 474, 496, 491), 255)
        pen.text((494, 487), f"{at:.1f} h", 0, ImageFont.load_default(13), anchor="rs")
        readings[frame] = read_stamp(corner(np.asarray(image)))
    known = steady(readings)
    assert len(known) > 0.9 * len(hours)
    assert all(hours[frame] == at for frame, at in known.items())


def test_a_misreading_is_dropped_and_chaos_is_no_clock():
    assert steady({1: 10.0, 2: 10.2, 3: 18.4, 4: 10.6, 5: 10.8}) == {
        1: 10.0,
        2: 10.2,
        4: 10.6,
        5: 10.8,
    }
    assert steady({1: 50.0, 2: 10.2, 3: 88.4, 4: 3.6, 5: 41.8}) == {}
    assert steady(dict.fromkeys(range(9), 12.0)) == {}
