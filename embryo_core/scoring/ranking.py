"""Decide which of a cohort's embryos are in the choice, and by which score they are ranked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from embryo_core.common.text import natural
from embryo_core.models.active import ActiveModels
from embryo_core.records import unread
from embryo_core.records.columns import number
from embryo_core.records.embryo import Embryo
from embryo_core.records.genetics import genetics
from embryo_core.records.grades import has_blastocyst_grade
from embryo_core.records.words import MOMENT_SLOTS, Fate, Genetics, Moment, Slot
from embryo_core.scoring.by_timings import note_passed_over, timed_slot
from embryo_core.scoring.chance import Withheld, outside_scope
from embryo_core.scoring.development import cohort_of
from embryo_core.scoring.flags import (
    AbnormalGenetics,
    AwaitsResult,
    Flag,
    InDoubt,
    Overdue,
    UnlikeThoseLearned,
    UnusedPicture,
    UnusualPronuclei,
    WasSetApart,
)
from embryo_core.scoring.order import place
from embryo_core.scoring.policy import SET_APART, Policy
from embryo_core.scoring.results import Exclusion, Refusal, Result
from embryo_core.scoring.timed_scope import withdraw_unfounded_scores

NORMAL_PRONUCLEI = 2
TOO_MANY_PRONUCLEI = 3
GONE: dict[Fate | None, Exclusion] = {
    Fate.TRANSFERRED: Exclusion.TRANSFERRED,
    Fate.DISCARDED: Exclusion.DISCARDED,
}


def rank_cohorts(
    results: Sequence[Result], models: ActiveModels, policy: Policy, across_cycles: bool = False
) -> list[Result]:
    """Rank within each cohort and species, and return the results cohort by cohort, in order.

    With `across_cycles` they are one patient's frozen embryos, and are ranked together.
    """
    cohorts = defaultdict(list)
    for result in results:
        cohort = None if across_cycles else cohort_of(result.embryo)
        cohorts[cohort, result.species].append(result)
    return [result for cohort in cohorts.values() for result in _rank(cohort, models, policy)]


def _rank(cohort: list[Result], models: ActiveModels, policy: Policy) -> list[Result]:
    """Those in the choice by rank, then those left out of it, then those with no score."""
    for result in cohort:
        result.barred = _why_barred(result.embryo, policy)
        result.exclusion = GONE.get(result.embryo.fate) or result.barred
        result.flags += _flags_of_record(result)

    not_excluded = [result for result in cohort if result.exclusion is None]
    deciding = not_excluded or cohort
    by_estimate = _leave_to_the_estimate(cohort, deciding, models)
    withdraw_unfounded_scores(cohort)
    slot = models.ranked_slot or timed_slot(
        deciding, otherwise=_slot_to_rank_by(deciding, by_estimate)
    )
    note_passed_over(deciding, slot)
    for result in cohort:
        result.ranked_by = slot
        result.refusal = None if result.score else _refusal(result, models, by_estimate)
        if _is_unlike_those_timed(result):
            result.flags.append(UnlikeThoseLearned())
        if result.score and result.main and not any(each.is_usable for each in result.analyses):
            # Its grade has placed it, so nothing else would say that its picture is unusable.
            result.flags.append(UnusedPicture(result.main))

    # Ties go by name, so that the order does not depend on that of the files.
    in_choice = _with_a_place(not_excluded, policy)
    ranked = place(sorted(in_choice, key=_by_name), policy) if in_choice else []
    others = [result for result in cohort if result.placement is None]
    return ranked + sorted(others, key=lambda result: (bool(result.refusal), _by_name(result)))


def _with_a_place(cohort: list[Result], policy: Policy) -> list[Result]:
    """Those with a score, and those whose PGT result or stage says where they stand among them.

    One that is left behind has a place only if another model would have given it one.
    """
    untested = policy.tiers[Genetics.UNTESTED]
    scored = [result for result in cohort if result.score]
    has_blastocysts = any(result.development.moment is Moment.BLASTOCYST for result in scored)
    has_overdue = any(result.is_overdue for result in (cohort if has_blastocysts else scored))
    return [
        result
        for result in cohort
        if result.score
        or policy.tier_of(result.embryo) < untested
        or (has_blastocysts and result.is_overdue)
        or (scored and result.is_left_behind and result.scores)
        or (has_overdue and has_blastocyst_grade(result.facts))
    ]


def _is_unlike_those_timed(result: Result) -> bool:
    """Its genetics are said elsewhere."""
    score = result.score
    if score is None or not score.model.head.uses_timings:
        return False
    return outside_scope(result, score) not in (None, Withheld.GENETICS)


def _by_name(result: Result) -> list[tuple[int, str]]:
    return natural(" ".join(result.embryo.key))


def _flags_of_record(result: Result) -> Iterator[Flag]:
    """What bars an embryo stays in view once it has gone, and whatever tier the lab gives it."""
    if result.barred and result.exclusion is not result.barred:
        yield WasSetApart()
    elif result.has_abnormal_genetics and not result.barred:
        yield AbnormalGenetics(genetics(result.embryo.facts))
    if genetics(result.embryo.facts) is Genetics.PENDING and not result.barred:
        yield AwaitsResult()
    pronuclei = number(result.embryo.facts, "pronuclei")
    if pronuclei is not None and pronuclei != NORMAL_PRONUCLEI and pronuclei < TOO_MANY_PRONUCLEI:
        yield UnusualPronuclei(pronuclei)
    if result.is_overdue and result.embryo.fate not in GONE:
        yield Overdue(result.development)
    yield from (InDoubt(doubt.text) for doubt in result.embryo.doubts)


def _why_barred(embryo: Embryo, policy: Policy) -> Exclusion | None:
    if policy.tier_of(embryo) == SET_APART:
        return Exclusion(genetics(embryo.facts))
    if float(embryo.facts.get("pronuclei", NORMAL_PRONUCLEI)) >= TOO_MANY_PRONUCLEI:
        return Exclusion.EXTRA_PRONUCLEI
    return Exclusion.HELD if unread.holds(embryo.facts) else None


def _leave_to_the_estimate(
    cohort: Sequence[Result], deciding: Sequence[Result], models: ActiveModels
) -> bool:
    """Whether the fusion slot holds the estimate.

    A lab's own gives way if it would cost an embryo its place. One that is overdue keeps its own.
    """
    if models.estimate(cohort[0].species) is None:
        return False
    fused = [each for each in deciding if each.scores.get(Slot.FUSION) not in (None, each.estimate)]
    losing = [each for each in deciding if each.estimate and Slot.FUSION not in each.scores]
    if fused and all(result.is_overdue for result in losing):
        return False
    for result in cohort:
        own = result.scores.pop(Slot.FUSION, None)
        if own and own is not result.estimate and not own.model.head.uses_timings:
            result.fusion_set_aside = own
        if result.estimate:
            result.scores[Slot.FUSION] = result.estimate
    return True


def _slot_to_rank_by(cohort: Sequence[Result], by_estimate: bool) -> Slot:
    """Fusion, unless the lab has a model of its own for the stage that the cohort is at.

    A lab's own fusion must not cost an embryo the place that its picture gives it.
    """
    slot = _picture_slot(cohort)
    pictured = [result for result in cohort if slot in result.scores]
    if not pictured:
        return Slot.FUSION if by_estimate else slot
    is_fused = not by_estimate and all(Slot.FUSION in result.scores for result in pictured)
    of_pictures = pictured[0].scores[slot].model
    if is_fused and pictured[0].scores[Slot.FUSION].model.card.predicts_birth:
        # A model of looks says less of a birth than one of births does.
        is_preferred = of_pictures.card.predicts_birth
    else:
        is_preferred = not of_pictures.bundle.is_starter
    if is_preferred and not _has_outgrown(cohort, Moment(slot)):
        return slot
    return Slot.FUSION if by_estimate or is_fused else slot


def _has_outgrown(cohort: Sequence[Result], moment: Moment) -> bool:
    """Whether a grade or a picture shows a blastocyst, or shows most of them further on."""
    later = [
        result.development.moment
        for result in cohort
        if result.development.moment.number > moment.number and Slot.FUSION in result.scores
    ]
    return Moment.BLASTOCYST in later or 2 * len(later) > len(cohort)


def _picture_slot(cohort: Sequence[Result]) -> Slot:
    """The blastocyst once there is one. Before that, the latest moment that most embryos share."""

    def scored(slot: Slot) -> int:
        return sum(slot in result.scores for result in cohort)

    if scored(Slot.BLASTOCYST):
        return Slot.BLASTOCYST
    return max(reversed(MOMENT_SLOTS), key=scored)


def _refusal(result: Result, models: ActiveModels, has_estimate: bool) -> Refusal:
    if result.ranked_by in result.unscored:
        return Refusal.OUTSIDE_THE_MODEL
    main = result.main
    if main and main.fault:
        return Refusal.UNUSABLE_PICTURE
    by_estimate = result.ranked_by is Slot.FUSION and has_estimate
    if result.ranked_by not in MOMENT_SLOTS and not by_estimate:
        return Refusal.LACKS_INPUTS
    if main is None:
        why = _why_no_picture(result, models)
        return Refusal.NO_PICTURE_OR_GRADE if by_estimate and why is Refusal.NO_PICTURE else why
    if models.get(result.species, Slot.of(main.picture.moment)) is None:
        return Refusal.NO_MODEL
    return Refusal.LACKS_INPUTS if by_estimate else Refusal.OTHER_MOMENT


def _why_no_picture(result: Result, models: ActiveModels) -> Refusal:
    recording = result.embryo.time_lapse
    if recording is None:
        return Refusal.PICTURE_NOT_FOUND if result.embryo.wanted else Refusal.NO_PICTURE
    if not recording.events and models.get(result.species, Slot.STAGE) is None:
        return Refusal.NO_STAGE_MODEL
    if not recording.frames:
        return Refusal.UNREADABLE_TIME_LAPSE
    return Refusal.NO_MOMENT_FOUND
