"""The figures of the product's use, for a page at once and for a job or command in full."""

from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from embryo_core.common.progress import Progress, unwatched
from embryo_core.records.roles import Right, User
from embryo_core.services.access import require, trail_length
from embryo_core.services.in_use import months, picture_drift
from embryo_core.services.in_use.months import Month
from embryo_core.services.in_use.picture_drift import Series
from embryo_core.storage import in_use
from embryo_core.storage.workspace import Workspace

# A page may read so many. More are a job's work.
QUICK_DECISIONS = 300
# Change it when the code gives other figures.
CACHE_NAME = "review-1"


@dataclass
class Review:
    """It holds counts and scores, and no id."""

    months: list[Month]
    pictures: list[Series]
    day: date
    trail_length: int


class SoFar(NamedTuple):
    """What can be had without waiting. A part is None until it has first been worked out."""

    months: list[Month] | None
    pictures: list[Series] | None
    is_current: bool


def work_out(workspace: Workspace, user: User, progress: Progress = unwatched) -> Review:
    """Slow, so it is left in the cache."""
    require(user, Right.RESEARCH)
    today, length = date.today(), trail_length(workspace)
    counted = months.count(workspace, today, progress)
    review = Review(counted, picture_drift.judge(workspace, progress), today, length)
    in_use.keep(workspace, CACHE_NAME, _as_json().dump_json(review))
    return review


def so_far(workspace: Workspace, user: User) -> SoFar:
    require(user, Right.RESEARCH)
    today, last = date.today(), _last(workspace)
    if last and (last.day, last.trail_length) == (today, trail_length(workspace)):
        return SoFar(last.months, last.pictures, is_current=True)
    counted, pictures = (last.months, last.pictures) if last else (None, None)
    if in_use.has_more_decisions_than(workspace, QUICK_DECISIONS):
        return SoFar(counted, pictures, is_current=False)
    counted = months.count(workspace, today)
    if in_use.has_pictures(workspace):
        return SoFar(counted, pictures, is_current=False)
    return SoFar(counted, [], is_current=True)


def _last(workspace: Workspace) -> Review | None:
    try:
        return _as_json().validate_json(in_use.cached(workspace, CACHE_NAME) or b"")
    except ValidationError:
        return None


@cache
def _as_json() -> TypeAdapter[Review]:
    return TypeAdapter(Review)
