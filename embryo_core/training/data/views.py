"""Each embryo's picture of a moment, as the views that a head learns from."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress
from embryo_core.models.encoders import ENCODERS
from embryo_core.models.inputs import Framing, Input
from embryo_core.records.embryo import Picture
from embryo_core.scoring.analysis import PictureAnalysis, PictureRequest, analyse
from embryo_core.scoring.examination import Examination, PictureCache
from embryo_core.training.data.cases import picture_input

MOST_OTHER_PLANES = 6


def picture_views(
    examinations: Sequence[Examination],
    wanted: Mapping[Framing, list[str]],
    all_planes_of: str | None,
    cache: PictureCache | None,
    progress: Progress,
) -> dict[Input, Array]:
    """[embryos, views, features] of each input. One encoder may take the other focal planes too."""
    features: dict[Input, Array] = {}
    for framing, encoders in wanted.items():
        for encoder in encoders:
            analyses = [_scored_picture(examination, framing) for examination in examinations]
            if encoder == all_planes_of:
                _add_other_planes(analyses, examinations, framing, encoder, cache, progress)
            features[picture_input(framing.moment, encoder)] = stack_views(analyses, encoder)
    return features


def scored_views(
    examinations: Sequence[Examination], framing: Framing, encoder: str, width: int
) -> Array:
    """[embryos, 1, width], as scoring would feed them, and NaN where there is no picture."""
    rows = np.full((len(examinations), 1, width), np.nan, np.float32)
    for row, examination in enumerate(examinations):
        if chosen := examination.chosen(framing):
            rows[row] = chosen.for_scoring(encoder)
    return rows


def _scored_picture(examination: Examination, framing: Framing) -> list[PictureAnalysis]:
    """The one that scoring would take, if there is one."""
    chosen = examination.chosen(framing)
    return [chosen] if chosen else []


def _add_other_planes(
    analyses: list[list[PictureAnalysis]],
    examinations: Sequence[Examination],
    framing: Framing,
    encoder: str,
    cache: PictureCache | None,
    progress: Progress,
) -> None:
    """Extend each embryo's analyses with further focal planes, as more views to learn from."""
    planes = [_other_planes(examination, framing) for examination in examinations]
    requests = [PictureRequest(picture, [encoder]) for picture in chain.from_iterable(planes)]
    embedded = {analysis.picture: analysis for analysis in analyse(requests, cache, progress)}
    for of_embryo, pictures in zip(analyses, planes, strict=True):
        of_embryo += [embedded[picture] for picture in pictures if embedded[picture].is_usable]


def _other_planes(examination: Examination, framing: Framing) -> list[Picture]:
    """The usable pictures that were taken at the same time as the scored one."""
    chosen = examination.chosen(framing)
    if chosen is None:
        return []
    taken = (chosen.picture.day, chosen.picture.frame)
    others = [
        analysis.picture
        for analysis in examination.analyses[framing]
        if analysis.is_usable and analysis is not chosen
    ]
    same_time = [picture for picture in others if (picture.day, picture.frame) == taken]
    return same_time[:MOST_OTHER_PLANES]


def stack_views(analyses: Sequence[Sequence[PictureAnalysis]], encoder: str) -> Array:
    """[cases, views, features], from each case's scored picture and then its other planes.

    A case's views are repeated up to the most that any has, so that cases weigh the same.
    """
    views = {row: _views(of_case, encoder) for row, of_case in enumerate(analyses) if of_case}
    if not views:
        raise UserError("None of the pictures of one of the moments is usable.")
    longest = max(views.values(), key=len)
    precision = np.promote_types(longest.dtype, np.float16)
    stacked = np.full((len(analyses), *longest.shape), np.nan, precision)
    for row, of_case in views.items():
        stacked[row] = np.resize(of_case, longest.shape)
    return stacked


def _views(analyses: Sequence[PictureAnalysis], encoder: str) -> Array:
    scored, *other_planes = (analysis.features[encoder] for analysis in analyses)
    # A cache may hold more views of a plane than were asked for.
    asked_for = ENCODERS[encoder].scoring_views
    return np.concatenate([scored, *(views[:asked_for] for views in other_planes)])
