"""Order each cohort: by genetics, then by score, and among the best by the early scores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.text import natural
from embryo_core.models.bundle import ActiveModels
from embryo_core.records.columns import UNREAD_GENETICS, genetics
from embryo_core.records.words import SLOT_LABELS, STAGE, Fate, Moment
from embryo_core.scoring.results import COVERAGE, Result, Score

# Neighbours are too close to call if this share of members does not agree on their order,
AGREEMENT = 0.9
# or if their scores differ by less than saving a picture again can move them.
SMALLEST_GAP = 0.02
SET_APART = 0
TIERS = {"euploid": 1, "untested": 2, "no_result": 2, "mosaic": 3, "aneuploid": 0, "affected": 0}
PGT_WORDS = {"no_result": "no PGT result", "affected": "affected on PGT-M"}


@dataclass(frozen=True)
class Policy:
    """What a lab may decide about ranking."""

    tiers: Mapping[str, int] = field(default_factory=TIERS.copy)
    """For each PGT result, 1 ranks first, and 0 is set apart."""
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """The HQB threshold for each model whose own was overridden."""
    slot: str = ""
    """Rank by this, rather than by the pictures."""


def rank_cohorts(results: Sequence[Result], panel: ActiveModels, policy: Policy) -> list[Result]:
    """Rank within each cohort, and return the results cohort by cohort, in order."""
    cohorts = defaultdict(list)
    for result in results:
        cohorts[result.embryo.cohort, result.embryo.key.folded.cohort, result.species].append(
            result
        )
    return [result for cohort in cohorts.values() for result in rank(cohort, panel, policy)]


def rank(cohort: Sequence[Result], panel: ActiveModels, policy: Policy) -> list[Result]:
    """Rank embryos against each other."""
    for result in cohort:
        result.set_apart = _why_set_apart(result, policy)
        if result.embryo.facts.get("pronuclei") == 1:
            result.flags.append("One pronucleus was seen (1PN).")
    slot = policy.slot or _ranking_moment([r for r in cohort if not r.set_apart] or cohort)
    for result in cohort:
        result.ranked_by = slot
        result.refusal = "" if result.score else _why_no_score(result, slot, panel)
    ranked = sorted((r for r in cohort if r.score and not r.set_apart), key=_by_name)
    if ranked:
        ranked = _order(ranked, slot, policy)
    rest = [result for result in cohort if result.rank is None]
    return ranked + sorted(rest, key=lambda result: (bool(result.refusal), _by_name(result)))


def _by_name(result: Result) -> list[tuple[int, str]]:
    return natural(" ".join(result.embryo.key))


def _pgt(result: Result) -> str:
    return genetics(result.embryo.facts)


def _why_set_apart(result: Result, policy: Policy) -> str:
    facts = result.embryo.facts
    if facts.get("fate") in (Fate.TRANSFERRED, Fate.DISCARDED):
        return f"Already {facts['fate']}."
    if UNREAD_GENETICS in facts:
        return f'Set apart until its PGT result, "{facts[UNREAD_GENETICS]}", is given clearly.'
    if policy.tiers[_pgt(result)] == SET_APART:
        return f"Set apart: {PGT_WORDS.get(_pgt(result), _pgt(result))}."
    if int(facts.get("pronuclei", 2)) >= 3:
        return f"Set apart: {facts['pronuclei']} pronuclei."
    return ""


def _ranking_moment(cohort: Sequence[Result]) -> Moment:
    """The blastocyst once there is one; before that, the latest moment that most embryos share."""
    counts = {moment: sum(moment in r.scores for r in cohort) for moment in reversed(Moment)}
    return Moment.BLASTOCYST if counts[Moment.BLASTOCYST] else max(counts, key=lambda m: counts[m])


def _why_no_score(result: Result, slot: str, panel: ActiveModels) -> str:
    look = result.main
    if slot not in tuple(Moment) and not (look and look.refusal):
        return f'It lacks what "{SLOT_LABELS[slot]}" is scored from.'
    if look is None and (recording := result.embryo.time_lapse):
        if (result.species, STAGE) not in panel and not recording.events:
            return f"No {result.species} stage model is active to find moments in its time-lapse."
        if not recording.frames:
            return "The time-lapse could not be read."
        return "No moment to score was found in the time-lapse." + " It has no clock." * (
            not recording.clock
        )
    if look is None:
        wanted = result.embryo.wanted
        return f"The picture {wanted[0]} was not found." if wanted else "There is no picture of it."
    if look.refusal:
        return look.refusal
    moment = look.picture.moment
    if (result.species, moment) not in panel:
        return (
            f"It has no blastocyst picture, and no {result.species} model is active for"
            f' "{SLOT_LABELS[moment]}".'
            if moment != Moment.BLASTOCYST
            else f"No {result.species} blastocyst model is active."
        )
    return f'It has no picture of the moment "{SLOT_LABELS[slot]}", on which the others are ranked.'


def percentile(score: Score, values: Array | float) -> Array:
    """Where scores lie in the model's training population, from 0 to 1."""
    steps = score.model.head.percentiles or [0, 1]
    return np.asarray(np.interp(values, steps, np.linspace(0, 1, len(steps))))


def _order(results: list[Result], slot: str, policy: Policy) -> list[Result]:
    first = results[0].scores[slot]
    card = first.model.card
    # Column 0 is the ensemble, and the others are its members.
    row = f"({len(_columns(first))},)float32"
    scores = np.fromiter((_columns(result.scores[slot]) for result in results), row, len(results))
    tiers = np.array([policy.tiers[_pgt(result)] for result in results])
    threshold = (
        policy.thresholds.get(card.name, card.hqb_threshold) if slot == Moment.BLASTOCYST else None
    )
    high = scores >= np.float32(np.inf if threshold is None else threshold)
    best = [result for result, is_high in zip(results, high[:, 0], strict=True) if is_high]
    moments = [
        moment
        for moment in card.reordering_moments
        if len(best) > 1
        and all(moment in r.scores and card.goes_with(r.scores[moment].model.card) for r in best)
    ]
    merit = scores
    if moments:
        early = np.array([_early(result, moments, scores.shape[1]) for result in results])
        merit = np.where(high, 1 + early + 1e-4 * scores, scores)
    merit -= (4 * (tiers - tiers.min())[:, None]).astype(np.float32)
    # A member at a time, since argsort's own integers are eight bytes each.
    ranks = np.empty(merit.shape, np.min_scalar_type(len(results)))
    for member, own in enumerate(merit.T):
        ranks[:, member] = (-own).argsort(kind="stable").argsort() + 1
    lows, highs = np.quantile(ranks, COVERAGE, axis=1, method="nearest")
    order = [int(index) for index in ranks[:, 0].argsort()]
    for i in order:
        result, own = results[i], int(ranks[i, 0])
        result.rank, result.high_quality = own, bool(high[i, 0])
        result.rank_range = min(int(lows[i]), own), max(int(highs[i]), own)
        result.why = _why(result, slot, moments, len(results), len(set(tiers)) > 1)
    for a, b in pairwise(order):
        agreed = (merit[a, 1:] > merit[b, 1:]).mean() >= AGREEMENT
        clear = (
            agreed
            and merit[a, 0] - merit[b, 0] >= SMALLEST_GAP
            and not first.model.head.may_be_chance
        )
        if tiers[a] == tiers[b] and not clear:
            _too_close(results[a], results[b])
            _too_close(results[b], results[a])
    return [results[i] for i in order]


def _too_close(result: Result, other: Result) -> None:
    same_cycle = result.embryo.key.cohort == other.embryo.key.cohort
    cycle = "" if same_cycle else f" of {other.embryo.key.cycle_id or 'another upload'}"
    result.too_close_to.append(other.embryo.key.embryo_id + cycle)
    ranks = (*(result.rank_range or ()), other.rank or 0)
    result.rank_range = min(ranks), max(ranks)


def _columns(score: Score) -> Array:
    return np.append(np.float32(score.value), score.outputs)


def _early(result: Result, moments: list[Moment], width: int) -> Array:
    scores = [result.scores[moment] for moment in moments if moment in result.scores]
    return np.mean([percentile(s, _columns(s)) for s in scores] or [np.full(width, 0.5)], axis=0)


def _why(result: Result, slot: str, moments: list[Moment], count: int, by_genetics: bool) -> str:
    score = f"{SLOT_LABELS[slot].lower()} score of {result.scores[slot].value:.2f}"
    if count == 1:
        return f"The only embryo in the choice, with a {score}."
    if moments and result.high_quality:
        early = _early(result, moments, 1)[0]
        why = f"a high-quality blastocyst, placed by early scores above {early:.0%} of past embryos"
    elif moments:
        why = f"below the high-quality threshold, so placed by its {score}"
    else:
        why = f"placed by its {score}"
    if by_genetics:
        return f"Ranked in its genetic tier ({PGT_WORDS.get(_pgt(result), _pgt(result))}): {why}."
    return f"{why[0].upper()}{why[1:]}."
