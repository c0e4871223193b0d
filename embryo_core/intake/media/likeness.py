"""Whether pictures, in order, show one embryo as it develops or as the focus moves."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from statistics import median

import numpy as np
from PIL import Image, ImageFilter

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import File
from embryo_core.common.parallel import in_parallel
from embryo_core.intake.media.pictures import decode

SIDE = 48
# A fifth of each side is cut off, with the well's rim and any stamp.
MARGIN_PARTS = 5
SHADING_RADIUS = 4
# Correlations of detail. Neighbouring frames and planes have 0.7 or more, and two embryos near 0.
UNRELATED = 0.3
ALIKE = 0.5
# Neighbours differ by less than this share of what the ends do. Copies of one picture do not.
DRIFT = 0.6
SAME = 0.98


def look_like_a_series(files: Sequence[File]) -> bool:
    """From a few of them. There must be three or more."""

    @cache
    def detail(position: int) -> Array:
        return _detail(files[position])

    def correlation(first: int, second: int) -> float:
        return float(detail(first) @ detail(second))

    count = len(files)
    positions = (count // 2, count // 4, 3 * count // 4 - 1)
    try:
        # Most cohorts are settled by two pictures. A division may part any two frames.
        if all(correlation(each, each + 1) < UNRELATED for each in positions[:2]):
            return False
        neighbours = median(correlation(each, each + 1) for each in positions)
        ends = correlation(0, count - 1)
    except UnusablePictureError:
        return False
    return neighbours > ALIKE and ends < SAME and 1 - neighbours < DRIFT * (1 - ends)


def breaks_in(files: Sequence[File]) -> list[int]:
    """The positions of those that are nothing like the one before. A broken file is no break."""
    details = list(in_parallel(_detail_if_readable, files))
    return [
        position
        for position, (before, after) in enumerate(pairwise(details), 1)
        if before is not None and after is not None and before @ after < UNRELATED
    ]


def _detail_if_readable(file: File) -> Array | None:
    try:
        return _detail(file)
    except UnusablePictureError:
        return None


def _detail(file: File) -> Array:
    return detail_of(decode(file.read(), SIDE))


def detail_of(grey: Array) -> Array:
    """[SIDE × SIDE], of length 1: the middle of a [height, width] picture, without its shading."""
    image = Image.fromarray(grey)
    left, top = image.width / MARGIN_PARTS, image.height / MARGIN_PARTS
    middle = (left, top, image.width - left, image.height - top)
    small = image.resize((SIDE, SIDE), Image.Resampling.BOX, middle)
    shading = small.filter(ImageFilter.BoxBlur(SHADING_RADIUS))
    detail = (np.asarray(small, np.float32) - np.asarray(shading, np.float32)).ravel()
    detail -= detail.mean()
    return np.asarray(detail / max(float(np.linalg.norm(detail)), 1e-6))
