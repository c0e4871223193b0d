"""Write a newly trained model's card."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from embryo_core.common.errors import UserError
from embryo_core.common.text import counted
from embryo_core.evaluation import hqb
from embryo_core.imaging.preprocessing import DEFAULT_PREPROCESSING
from embryo_core.models.card import LIVE_BIRTH, Card, Head, RecordedSettings, is_morphology
from embryo_core.models.figures import ScoreFigures
from embryo_core.models.inputs import FACTORS, NAMED_INPUTS, ModelInput, input_record
from embryo_core.models.targets import Direction, target_label
from embryo_core.records.columns import COLUMNS
from embryo_core.records.embryo import Embryo
from embryo_core.records.factors import FACTOR_NAMES
from embryo_core.records.left_out import LeftOut
from embryo_core.records.timings import TIMING_INPUTS
from embryo_core.records.words import EARLY_MOMENTS, MOMENT_SLOTS, Comparator, Moment, Slot
from embryo_core.training.data.cases import Cases
from embryo_core.training.data.further import BY_COUNT, further_sizes
from embryo_core.training.data.labels import find_column, is_derived
from embryo_core.training.data.selection import Selection
from embryo_core.training.data.timings import Unused
from embryo_core.training.estimators.evidence import cited_effects
from embryo_core.training.estimators.fitting import Purpose
from embryo_core.training.estimators.timing_terms import timings_used
from embryo_core.training.recipes.table import Learns
from embryo_core.training.scope import scope_of
from embryo_core.training.settings import Settings
from embryo_core.training.starts import Start
from embryo_core.training.validation import Validated, is_learned_from, splits, training_fold

# With fewer cases than this, the card warns of it.
SMALL_DATA = 200
THRESHOLD_DECIMALS = 5
# As a share of the embryos that are judged.
MANY_COUNTED = 0.1
# For what follows a transfer.
MOST_LIKELY_AUC = 0.8


class _Wording(NamedTuple):
    """The card's fields that say what is predicted."""

    target: str
    score_name: str
    predicts: str
    population: str


class _HighQuality(NamedTuple):
    """The card's fields on high-quality blastocysts."""

    hqb_threshold: float | None
    hqb_source: str
    reordering_moments: list[Moment]


class _Learned(NamedTuple):
    data: str
    further: dict[str, int]
    not_judged: dict[str, int]


def write_card(
    selection: Selection,
    cases: Cases,
    settings: Settings,
    heads: list[Head],
    validated: Mapping[Purpose, Validated],
) -> Card:
    """The card of heads that were cross-validated on the selection's cases."""
    embryos = selection.embryos
    main = _main_head(heads)
    learned = _learned_from(cases, settings)
    comparisons = {
        purpose: head.out_of_fold.score_figures()
        for purpose, head in validated.items()
        if isinstance(purpose, Comparator)
    }
    timings = timings_used(validated[main.slot].ensemble)
    if main.uses_timings and not timings:
        raise UserError("Too little to train on: no fold had enough embryos with any one timing.")
    return Card(
        name=settings.name,
        created=date.today().isoformat(),
        recipe=settings.recipe,
        species=selection.species,
        moment=cases.moments[-1] if cases.moments else None,
        main=main.slot,
        data=learned.data if len(cases) == len(embryos) else _data(len(embryos), cases),
        left_out={**selection.excluded, **learned.not_judged},
        also_learned_from=learned.further,
        more_factors=cases.more_factors,
        licence="The lab's own. It holds no pictures and no ids.",
        settings=_recorded_settings(settings, cases, validated[main.slot]),
        seed=settings.seed,
        heads=heads,
        comparisons=comparisons,
        scope=scope_of(
            embryos, settings.moment_offsets[Moment.BLASTOCYST], timings, cases.more_factors
        ),
        timing_columns=list(TIMING_INPUTS) if timings else [],
        caveats=_caveats(main, comparisons.get(Comparator.BACKGROUND))
        + _timing_caveats(selection, timings)
        + _count_caveats(selection)
        + _too_good(main, settings)
        + _word_caveats(cases),
        sources=cited_effects() if settings.plan.recalibrates else {},
        **input_record(
            DEFAULT_PREPROCESSING.name, [*settings.encoders, *_encoders(heads)], timed=bool(timings)
        ),
        **_tested_on(_wording(embryos, settings), settings)._asdict(),
        **_high_quality(validated, cases)._asdict(),
    )


def with_its_start(card: Card, start: Start) -> Card:
    """The start's weights are in the new model, and so its licence and limits hold there too."""
    licence, caveats = card.licence, list(card.caveats)
    if bundle := start.bundle:
        licence += f" It holds {bundle.name}, whose licence is: {bundle.card.licence}"
        if not bundle.is_starter:
            caveats.append(
                f"Its figures hold only if {bundle.name}, which it started from, had not learned"
                " from these patients elsewhere."
            )
    if start.passed_over:
        caveats.append(f"It did not start from {start.passed_over}, which has seen these pictures.")
    inherited = bundle.card.started_from if bundle else []
    started_from = list(dict.fromkeys([*start.names, *inherited]))
    return card.model_copy(
        update={"started_from": started_from, "licence": licence, "caveats": caveats}
    )


def _learned_from(cases: Cases, settings: Settings) -> _Learned:
    """With one test fold, the model that is shipped has never seen that."""
    is_test = np.zeros(len(cases), bool)
    if settings.has_one_test_fold and not settings.plan.refit:
        is_test = next(splits(cases, settings, rounds=1)).is_test
    fold = training_fold(cases.without_features(), is_test, settings)
    counts = [] if fold.counts is None else list(filter(None, fold.counts))
    is_learned = is_learned_from(cases, is_test, settings)
    data = _data(int(is_learned.sum()), cases.without_features()[is_learned])
    not_judged: dict[str, int] = {}
    if is_test.any():
        data += f". {is_test.sum()} others were kept back to test it"
        not_judged[LeftOut.FOR_TRAINING] = int(is_learned.sum())
        if came_back := int((~is_learned & ~is_test).sum()):
            not_judged[LeftOut.CAME_BACK] = came_back
    return _Learned(data, further_sizes(counts, len(fold.graded or ())), not_judged)


def _data(embryos: int, cases: Cases) -> str:
    return f"{embryos} embryos of {len(set(cases.patients))} patients, from the lab's records"


def _encoders(heads: Sequence[Head]) -> list[str]:
    """Those of a start are among them."""
    names = [name for head in heads for name in head.inputs if name not in NAMED_INPUTS]
    return [ModelInput.named(name, DEFAULT_PREPROCESSING.name).encoder for name in names]


def _main_head(heads: Sequence[Head]) -> Head:
    """The latest moment's, or else the first."""
    of_moments = [head for head in heads if head.slot in MOMENT_SLOTS]
    return max(of_moments, key=lambda head: MOMENT_SLOTS.index(head.slot), default=heads[0])


def _recorded_settings(settings: Settings, cases: Cases, main: Validated) -> RecordedSettings:
    """What the user chose, and what that came to on this data."""
    recorded = settings.changed(moments=cases.moments).model_dump(mode="json")
    recorded |= {"heads": settings.heads, "rounds": settings.rounds}
    if FACTORS in main.ensemble.inputs:
        recorded["factors_used"] = _varying_factors(cases)
    folds = main.out_of_fold.folds
    for name in folds[0].choices:
        recorded[f"{name}_by_fold"] = [fold.choices.get(name) for fold in folds]
    return RecordedSettings(**recorded)


def _varying_factors(cases: Cases) -> list[str]:
    return [
        name
        for name, values in zip(FACTOR_NAMES, cases.as_scored(FACTORS).T, strict=True)
        if len(np.unique(values[np.isfinite(values)])) > 1
    ]


def _wording(embryos: Sequence[Embryo], settings: Settings) -> _Wording:
    learns = settings.plan.learns
    if learns is not Learns.OUTCOME:
        return _Wording(
            target=learns.value,
            score_name=learns.capitalize(),
            predicts=f"The embryo's {learns}",
            population="labelled pictures",
        )
    column = find_column(embryos, settings.target)
    if column == LIVE_BIRTH:
        return _Wording(
            target=column,
            score_name="Recalibrated estimate"
            if settings.plan.recalibrates
            else "Live-birth score",
            predicts="Live birth",
            population="transferred embryos with a known outcome",
        )
    sides = settings.outcome.sides
    if is_derived(embryos, column):
        return _Wording(
            target=column,
            score_name="Good-blastocyst score",
            predicts=target_label(column),
            population="embryos that were graded as blastocysts, or discarded before",
        )
    rates_looks = is_morphology(column) and sides.direction is Direction.BETTER
    return _Wording(
        target=column,
        score_name="Morphology score" if rates_looks else f"Score for {sides.in_words}",
        predicts=sides.in_words,
        population=f"embryos labelled for {column}",
    )


def _tested_on(wording: _Wording, settings: Settings) -> _Wording:
    if not settings.by_date:
        return wording
    return wording._replace(
        population=f"the latest {wording.population}, after those it learned from"
    )


def _caveats(main: Head, background: ScoreFigures | None) -> list[str]:
    caveats = []
    if main.figures and main.figures.n < SMALL_DATA:
        caveats.append(f"It was judged on only {main.figures.n} cases.")
    if background and not background.may_be_chance:
        caveats.append(
            f"The background alone gives AUC {background.roc_auc:.2f}: how the pictures were "
            "taken is tied to the label, so the model may do worse on new ones."
        )
    return caveats


def _too_good(main: Head, settings: Settings) -> list[str]:
    figures = main.figures
    if not (isinstance(figures, ScoreFigures) and settings.outcome.sides.follows_transfer):
        return []
    if figures.roc_auc_ci[0] <= MOST_LIKELY_AUC:
        return []
    return [
        f"An AUC of {figures.roc_auc:.2f} is far above the 0.6 to 0.7 that embryos allow. Check"
        " that nothing that it is given was known only after the transfer."
    ]


def _word_caveats(cases: Cases) -> list[str]:
    own = dict.fromkeys(name for name, word in cases.more_factors if word and name not in COLUMNS)
    return [
        f"The words of {name} are on its card as digests, by which a guess can be confirmed."
        for name in own
    ]


def _count_caveats(selection: Selection) -> list[str]:
    if selection.further.sizes().get(BY_COUNT, 0) < MANY_COUNTED * len(selection.labels):
        return []
    return [
        "It is judged without the multiple transfers in which only some embryos succeeded. That"
        " lowers the observed rate and can flatter the AUC and the Brier score. Its calibration is"
        " judged on single transfers, and Subgroups gives the AUC on those."
    ]


def _timing_caveats(selection: Selection, used: Sequence[str]) -> list[str]:
    caveats = []
    telling = [
        name
        for name, why in selection.unused_timings.items()
        if why is Unused.TELLS_THE_OUTCOME and name not in used
    ]
    if telling:
        caveats.append(f"It does not use {', '.join(telling)}: {Unused.TELLS_THE_OUTCOME}.")
    if untimed := selection.excluded[LeftOut.NO_TIMINGS]:
        caveats.append(
            f"It has not seen the {counted(untimed, 'embryo')} with an outcome and no timings,"
            " which may differ from those that were annotated."
        )
    return caveats


def _high_quality(validated: Mapping[Purpose, Validated], cases: Cases) -> _HighQuality:
    if Slot.BLASTOCYST not in validated:
        return _HighQuality(None, "", [])
    scores = validated[Slot.BLASTOCYST].out_of_fold.scores()
    known = np.isfinite(scores)
    early = {
        moment: validated[Slot.of(moment)].out_of_fold.scores()[known]
        for moment in EARLY_MOMENTS
        if Slot.of(moment) in validated
    }
    reordering = []
    if early and hqb.early_scores_help(
        cases.labels[known], scores[known], early, cases.patients[known]
    ):
        reordering = list(early)
    threshold = round(hqb.threshold(scores[known]), THRESHOLD_DECIMALS)
    return _HighQuality(threshold, hqb.SOURCE, reordering)
