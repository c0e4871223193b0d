import numpy as np
import pytest

from embryo_core.imaging import crop
from embryo_core.imaging.locate import locate
from embryo_core.imaging.preprocessing import CROP_1


def sum_of_views(square):
    return crop.views(crop.normalised(square, CROP_1.crop), 2).sum(axis=0)


@pytest.mark.parametrize("turn", [np.rot90, np.flipud, np.transpose])
def test_a_turned_crop_gives_the_same_two_views(blastocyst, turn):
    square = crop.cut(blastocyst, locate(blastocyst)[0], 64, CROP_1.crop.margin)
    assert sum_of_views(turn(square)) == pytest.approx(sum_of_views(square), abs=1e-3)
