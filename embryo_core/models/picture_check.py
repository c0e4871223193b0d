"""Whether an embedding is of an embryo at all."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cachetools.func import lru_cache

from embryo_core.common import paths
from embryo_core.common.arrays import Array
from embryo_core.imaging.preprocessing import Preprocessing

CHECKED_ENCODERS = ("dinov2", "dinov2_int8", "mobilenetv2")
"""Those that have weights, the surest first."""
CHEAPEST_CHECKED_ENCODER = "mobilenetv2"


@dataclass(frozen=True)
class PictureCheck:
    """Linear functions of the unit embedding, each with its offset last."""

    embryo: Array
    """[features + 1]."""
    typical: Array
    """[kinds of embryo picture, features + 1]. Resembling no kind is refused too, which catches
    things unlike any that `embryo` was shown."""

    def is_embryo(self, embedding: Array) -> bool:
        unit = np.append(embedding / np.linalg.norm(embedding), 1)
        return bool(self.embryo @ unit > 0 and (self.typical @ unit).max() > 0)


def weights_path(encoder: str, preprocessing: Preprocessing) -> Path:
    folder = paths.shipped("models_store") / "picture_check" / preprocessing.picture_check
    return folder / f"{encoder}.npz"


@lru_cache(maxsize=16)
def picture_check(encoder: str, preprocessing: Preprocessing) -> PictureCheck:
    with np.load(weights_path(encoder, preprocessing)) as weights:
        return PictureCheck(**weights)
