import cv2
import numpy as np

from embryo_core.imaging.checks import PictureWarning, inspect
from embryo_core.imaging.locate import locate
from embryo_core.imaging.preprocessing import CROP_1
from embryo_core.intake.media.pictures import decode


def test_a_good_picture_has_no_fault_and_no_warning(blastocyst):
    inspection = inspect(blastocyst, CROP_1)
    assert inspection.fault is None
    assert inspection.warnings == []


def test_blur_is_warned_of(blastocyst):
    blurred = cv2.GaussianBlur(blastocyst, (0, 0), 4)
    assert inspect(blurred, CROP_1).warnings == [PictureWarning.BLURRED]


def test_an_embryo_cut_by_the_edge_is_warned_of(blastocyst):
    centre = int(locate(blastocyst)[0].x * blastocyst.shape[1])
    assert inspect(blastocyst[:, : centre + 60], CROP_1).warnings == [PictureWarning.CUT_BY_EDGE]


def test_a_second_embryo_is_warned_of(data):
    pair = [
        decode((data / "bovine/images" / name).read_bytes()) for name in ("blq1.jpg", "blq2.jpg")
    ]
    assert PictureWarning.SECOND_EMBRYO in inspect(np.hstack(pair), CROP_1).warnings
