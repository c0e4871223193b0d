import cv2
import numpy as np
import pytest

from embryo_core.imaging import crop
from embryo_core.imaging.checks import inspect
from embryo_core.imaging.locate import locate
from embryo_core.intake.media.pictures import decode

# Model-labelled: centre and radius, in fractions of the width.
OUTLINES = {
    "stork_a/images/image 13.jpg": (0.25, 0.49, 0.21),
    "stork_a/images/image 9.jpg": (0.59, 0.68, 0.24),
    "kromp/Images/0004_01.png": (0.53, 0.38, 0.37),
    "cell_counts/timelapse/1cell.png": (0.52, 0.48, 0.33),
}


@pytest.fixture
def grey(data):
    return decode((data / "stork_a/images/image 7.jpg").read_bytes())


@pytest.mark.parametrize("name", OUTLINES)
def test_the_embryo_is_found_and_not_the_well(data, name):
    found = locate(decode((data / name).read_bytes()))[0]
    assert (found.x, found.y, found.radius) == pytest.approx(OUTLINES[name], abs=0.04)


def test_a_small_embryo_in_the_corner_of_a_wide_field(data):
    grey = decode((data / "bovine/images/blq1.jpg").read_bytes())
    alone = locate(grey)[0]
    wide = locate(cv2.copyMakeBorder(grey, 0, 512, 0, 640, cv2.BORDER_REPLICATE))[0]
    assert (wide.x, wide.y, wide.radius) == pytest.approx(
        (alone.x / 2, alone.y / 2, alone.radius / 2), abs=0.015
    )


def test_turned_crops_give_the_same_two_views(grey):
    square = crop.cut(grey, locate(grey)[0], 64)
    views = crop.views(crop.normalised(square), 2).sum(0)
    for turned in (np.rot90(square), square[::-1], square.T):
        assert crop.views(crop.normalised(turned), 2).sum(0) == pytest.approx(views, abs=1e-3)


def test_blur_and_a_cut_edge_are_flagged(grey):
    assert inspect(grey).flags == []
    assert "blurred" in inspect(cv2.GaussianBlur(grey, (0, 0), 4)).flags[0]
    assert "cut by the edge" in inspect(grey[:, : int(locate(grey)[0].x * 500) + 60]).flags[0]


def test_a_second_embryo_is_flagged(data):
    pair = np.hstack([decode((data / f"bovine/images/blq{n}.jpg").read_bytes()) for n in (1, 2)])
    assert any("second embryo" in flag for flag in inspect(pair).flags)
