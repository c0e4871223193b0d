"""Whether an embedding is of an embryo at all, and whether of a blastocyst."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from embryo_core.common import paths
from embryo_core.common.arrays import Array

CHECKED_BACKBONES = ("dinov2", "mobilenetv2")


@dataclass(frozen=True)
class PictureCheck:
    """Linear functions of the unit embedding, each with its offset last."""

    embryo: Array
    early: Array
    typical: Array
    """One row for each kind of embryo picture. Resembling none of them is refused too,
    which catches things unlike any that `embryo` was shown."""

    def judge(self, embedding: Array) -> tuple[bool, bool]:
        """Return whether it is an embryo, and whether it looks earlier than a blastocyst."""
        unit = np.append(embedding / np.linalg.norm(embedding), 1)
        is_embryo = self.embryo @ unit > 0 and (self.typical @ unit).max() > 0
        return bool(is_embryo), bool(self.early @ unit > 0)


@cache
def picture_check(backbone: str) -> PictureCheck:
    with np.load(paths.shipped("models_store") / "picture_check" / f"{backbone}.npz") as weights:
        return PictureCheck(**weights)
