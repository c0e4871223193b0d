import cv2
import numpy as np
import pytest

from embryo_core.imaging.locate import CLEAR_OUTLINE, locate
from embryo_core.intake.media.pictures import decode

# Model-labelled: centre and radius, in fractions of the width.
OUTLINES = {
    "stork_a/images/image 13.jpg": (0.25, 0.49, 0.21),
    "stork_a/images/image 9.jpg": (0.59, 0.68, 0.24),
    "kromp/Images/0004_01.png": (0.53, 0.38, 0.37),
    "cell_counts/timelapse/1cell.png": (0.52, 0.48, 0.33),
}


def likeliest(grey):
    circle = locate(grey)[0]
    return np.array([circle.x, circle.y, circle.radius])


@pytest.mark.parametrize("name", OUTLINES)
def test_the_embryo_is_found_and_not_the_well(data, name):
    grey = decode((data / name).read_bytes())
    assert likeliest(grey) == pytest.approx(OUTLINES[name], abs=0.04)


def test_a_small_embryo_is_found_in_the_corner_of_a_wide_field(data):
    grey = decode((data / "bovine/images/blq1.jpg").read_bytes())
    twice_as_wide = cv2.copyMakeBorder(grey, 0, 512, 0, 640, cv2.BORDER_REPLICATE)
    assert likeliest(twice_as_wide) == pytest.approx(likeliest(grey) / 2, abs=0.015)


def test_a_blank_picture_gives_a_circle_but_no_clear_one():
    assert locate(np.full((200, 300), 128, np.uint8))[0].clarity < CLEAR_OUTLINE
