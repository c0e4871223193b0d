"""What an estimate from published evidence is fed. Bundles rely on the order and the scales."""

from math import nan
from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.records.words import Genetics

TESTED = (
    Genetics.EUPLOID,
    Genetics.SEGMENTAL_MOSAIC,
    Genetics.LOW_MOSAIC,
    Genetics.MOSAIC,
    Genetics.HIGH_MOSAIC,
    Genetics.ANEUPLOID,
)
PICTURE_MEMBERS = 50
PREDICTOR_LABELS = {
    "age": "Age",
    "genetics": "PGT result",
    "before_blastocyst": "Not yet a blastocyst",
    "stages_behind": "Behind for its day",
    "day": "Day",
    "expansion": "Expansion",
    "icm": "Inner cell mass",
    "te": "Trophectoderm",
    "cells": "Cells on day 3",
    "appearance": "Overall grade",
    "picture_share": "Picture",
}


class Predictors(NamedTuple):
    """Each is NaN where it is unknown, or does not bear on the embryo."""

    age: float = nan
    genetics: float = nan
    """The place of its PGT-A result in TESTED."""
    before_blastocyst: float = nan
    """1 if all that is known of it is of an earlier stage."""
    stages_behind: float = nan
    """By how many moments it lags what is usual for its day."""
    day: float = nan
    """From day 5 on."""
    expansion: float = nan
    icm: float = nan
    """A is 1."""
    te: float = nan
    cells: float = nan
    """On day 3."""
    appearance: float = nan
    """A grade of the whole embryo, from 0 to 1, on which fair is 0.5."""
    picture_share: float = nan
    """How much of the grade its picture stands in for, from 0 to 1."""

    def with_picture(self, scores: Array | None) -> Array:
        """[predictors + PICTURE_MEMBERS], from its picture's morphology scores, [members]."""
        members = np.full(PICTURE_MEMBERS, nan)
        if scores is not None:
            members = scores[np.arange(PICTURE_MEMBERS) * len(scores) // PICTURE_MEMBERS]
        return np.append(self, members).astype(np.float32)
