"""Order the embryos in the choice: by genetics, then by score, and the best by early scores.

Within a genetic tier, one that is overdue or left behind comes after the others.

Arrays here are [embryos, 1 + members]. Column 0 is the ensemble, which sets the order. Each
member orders the embryos too, and how far they disagree gives the doubt.
"""

import math
from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.models.card import Card
from embryo_core.records.events import TIMINGS
from embryo_core.records.timings import place_reached
from embryo_core.records.words import Moment, Slot
from embryo_core.scoring.policy import Policy, reach_threshold
from embryo_core.scoring.results import COVERAGE, Basis, Placement, Result, Score

ENSEMBLE = 0
MEMBERS = slice(1, None)
# Neighbours are too close to call if this share of members does not agree on their order,
AGREEMENT = 0.9
# or if their scores differ by less than saving a picture again can move them.
SMALLEST_GAP = 0.02
# An estimate shrinks with age, so its gap is taken in log odds.
SMALLEST_GAP_OF_ESTIMATES = 0.15
# Merit is a score from 0 to 1. This lifts a high-quality blastocyst above every other,
HIGH_QUALITY_LIFT = 1
# where its own score then only breaks ties,
TIE_BREAK = 1e-4
# and this drops a tier below the whole of the one before.
TIER_DROP = 4
UNKNOWN_PERCENTILE = 0.5


def place(results: list[Result], policy: Policy) -> list[Result]:
    """Give each result its placement, and return them in order.

    One with no score comes last among its like.
    """
    model = next((result.score.model for result in results if result.score), None)
    scores = _stacked(results)
    genetic_tiers = np.array([policy.tier_of(result.embryo) for result in results])
    tiers = 2 * genetic_tiers + [result.is_put_back for result in results]

    threshold, early = None, None
    if model and model.slot is Slot.BLASTOCYST:
        threshold = policy.threshold_of(model.card)
    is_high_quality = reach_threshold(scores, np.inf if threshold is None else threshold)
    if model:
        early = _early_percentiles(results, is_high_quality, model.card)
    merit = scores if early is None else reorder_high_quality(scores, is_high_quality, early)
    merit = by_tier(merit, tiers)
    ranks = ranks_of(merit)
    best, worst = rank_ranges(ranks)

    among_tiers = genetic_tiers.min() != genetic_tiers.max()
    among_ages = len({result.embryo.facts.get("age") for result in results}) > 1
    placements = []
    for index, result in enumerate(results):
        basis = Basis.NO_SCORE
        if result.score:
            basis = _basis(len(results), early is not None, is_high_quality[index, ENSEMBLE])
        rank = int(ranks[index, ENSEMBLE])
        result.placement = Placement(
            rank, int(best[index]), int(worst[index]), basis, bool(among_tiers), among_ages
        )
        if early is not None and basis is Basis.EARLY_SCORES:
            result.placement.early_percentile = float(early[index, ENSEMBLE])
        placements.append(result.placement)

    def is_close(upper: int, lower: int) -> bool:
        pair = results[upper].score, results[lower].score
        return tiers[upper] == tiers[lower] and not _is_clear(*pair, merit[upper] - merit[lower])

    order = ranks[:, ENSEMBLE].argsort().tolist()
    firsts = _first_rivals(order, is_close)
    for position, (index, first) in enumerate(zip(order, firsts, strict=True)):
        placement = placements[index]
        placement.best = min(placement.best, first + 1)
        placement.worst = max(placement.worst, bisect_right(firsts, position))
        if first < position:
            above = order[position - 1]
            placement.too_close_to.append(results[above].embryo.key)
            placements[above].too_close_to.append(results[index].embryo.key)
    return [results[index] for index in order]


def _first_rivals(order: list[int], is_close: Callable[[int, int], bool]) -> list[int]:
    """For each position, the first whose embryo it cannot be told from, or else itself.

    They never go back, which keeps a huge cohort quick.
    """
    firsts = [0]
    for position, (upper, lower) in enumerate(pairwise(order), 1):
        first = firsts[-1] if is_close(upper, lower) else position
        while first < position - 1 and not is_close(order[first], lower):
            first += 1
        firsts.append(first)
    return firsts


def reorder_high_quality(scores: Array, is_high_quality: Array, early: Array) -> Array:
    """Merit with the high-quality blastocysts first, in the order of their early scores."""
    return np.where(is_high_quality, HIGH_QUALITY_LIFT + early + TIE_BREAK * scores, scores)


def by_tier(merit: Array, tiers: Array) -> Array:
    """Lower each embryo's merit by its tier, [embryos]. In place, since a cohort may be huge."""
    merit -= (TIER_DROP * (tiers - tiers.min())).astype(np.float32)[:, None]
    return merit


def ranks_of(merit: Array) -> Array:
    """Each column's ranks, from 1. Of equal merits the earlier row wins."""
    ranks = np.empty(merit.shape, np.min_scalar_type(len(merit)))
    # A column at a time, since argsort's own integers are eight bytes each.
    for column, merits in enumerate(merit.T):
        ranks[:, column] = (-merits).argsort(kind="stable").argsort() + 1
    return ranks


def rank_ranges(ranks: Array) -> tuple[Array, Array]:
    """The best and the worst rank that most members give, each [embryos]. They hold the rank."""
    best, worst = np.quantile(ranks, COVERAGE, axis=1, method="nearest")
    return np.minimum(best, ranks[:, ENSEMBLE]), np.maximum(worst, ranks[:, ENSEMBLE])


def _with_ensemble(score: Score) -> Array:
    """[1 + members]."""
    return np.append(np.float32(score.value), score.outputs)


def _stacked(results: list[Result]) -> Array:
    """Those with no score get a number below any score, which is higher at a later stage."""
    members = next((len(result.score.outputs) for result in results if result.score), 1)
    stacked = np.empty((len(results), 1 + members), np.float32)
    for row, result in enumerate(results):
        if result.score:
            stacked[row] = _with_ensemble(result.score)
        elif result.is_left_behind:
            stacked[row] = place_reached(result.timings) / len(TIMINGS) - 1
        else:
            stacked[row] = result.development.moment.number / len(Moment) - 1
    return stacked


def _early_percentiles(results: list[Result], is_high_quality: Array, card: Card) -> Array | None:
    """Each embryo's mean percentile over the early scores that may reorder. None if none may."""
    group = [results[index] for index in np.flatnonzero(is_high_quality[:, ENSEMBLE])]
    slots = _reordering_slots(group, card)
    if not slots:
        return None
    early = np.full(is_high_quality.shape, UNKNOWN_PERCENTILE)
    for index, result in enumerate(results):
        if scores := [result.scores[slot] for slot in slots if slot in result.scores]:
            percentiles = [each.model.head.percentile_of(_with_ensemble(each)) for each in scores]
            early[index] = np.mean(percentiles, axis=0)
    return early


def _reordering_slots(group: list[Result], card: Card) -> list[Slot]:
    """The early scores that have been shown to help, and that the whole group has from a model
    that was made with the blastocyst's."""
    if len(group) < 2:
        return []

    def has(result: Result, slot: Slot) -> bool:
        return slot in result.scores and card.goes_with(result.scores[slot].model.card)

    slots = map(Slot.of, card.reordering_moments)
    return [slot for slot in slots if all(has(result, slot) for result in group)]


def _basis(count: int, early_scores_reorder: bool, is_high_quality: bool) -> Basis:
    if count == 1:
        return Basis.ONLY_ONE
    if not early_scores_reorder:
        return Basis.SCORE
    return Basis.EARLY_SCORES if is_high_quality else Basis.BELOW_THRESHOLD


def _is_clear(upper: Score | None, lower: Score | None, gaps: Array) -> bool:
    """Whether one embryo lies clearly above the other. `gaps` is of their merits, [1 + members]."""
    if upper is None or lower is None or (gaps[MEMBERS] > 0).mean() < AGREEMENT:
        return False
    head = upper.model.head
    if head.is_estimate:
        # Its order rests on the published evidence, and not on the cases that it was tested on.
        return _log_odds(upper.value) - _log_odds(lower.value) >= SMALLEST_GAP_OF_ESTIMATES
    return bool(gaps[ENSEMBLE] >= SMALLEST_GAP) and not head.may_be_chance


def _log_odds(score: float) -> float:
    return math.log(score / (1 - score))
