"""Standardise features for a linear fit, and ship the fit as one layer on the plain features."""

from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.training.estimators.standardise import FLOOR


class Scaling(NamedTuple):
    """Each field is [features]. A scaled row is about 1 long."""

    mean: Array
    scale: Array

    @classmethod
    def of(cls, rows: Array) -> "Scaling":
        spread = rows.std(0)
        return cls(rows.mean(0), (spread + FLOOR * spread.mean()) * len(spread) ** 0.5)

    def applied(self, rows: Array) -> Array:
        return np.asarray((rows - self.mean) / self.scale)

    def folded_into(self, weights: Array, offsets: Array) -> Array:
        """[lines, features + 1], with the offset last, from lines that take scaled rows."""
        plain = weights / self.scale
        return np.column_stack([plain, offsets - plain @ self.mean]).astype(np.float32)
