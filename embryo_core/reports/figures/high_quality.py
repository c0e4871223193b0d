"""Whether early scores tell high-quality blastocysts (HQB) apart, as in Mapstone et al. 2024."""

from collections.abc import Sequence
from typing import Any

from embryo_core.evaluation import hqb
from embryo_core.records.words import EARLY_SLOTS, MOMENT_SLOTS, Slot
from embryo_core.reports.figures.performance import auc_points, outcome_names, outcome_points
from embryo_core.reports.figures.style import NAMES, Chart, Rows, chart, rule, with_count
from embryo_core.reports.tested import AucEstimate, Tested
from embryo_core.scoring.policy import reach_threshold

POINT_OPACITY = 0.55


def aucs(tested: Tested, threshold: float) -> Chart | None:
    """Each moment's AUC within the group. None if the group has only one outcome."""
    group = tested.where(reach_threshold(tested.values(Slot.BLASTOCYST), threshold))
    by_slot = {slot: group.having(slot) for slot in MOMENT_SLOTS if slot in group.table}
    estimates: dict[str, AucEstimate] = {
        slot: scored.auc(slot) for slot, scored in by_slot.items() if scored.has_both_outcomes
    }
    if not estimates:
        return None
    about = with_count(f"those scoring {threshold:.2f} or more", len(group))
    return auc_points("AUC among high-quality blastocysts", about, estimates)


def scatters(tested: Tested, threshold: float, target: str) -> list[Chart]:
    """The blastocyst score against each early score that the embryos have."""
    return [
        _scatter(tested.having(Slot.BLASTOCYST, slot), slot, threshold, target)
        for slot in EARLY_SLOTS
        if slot in tested.table and len(tested.having(Slot.BLASTOCYST, slot))
    ]


def embryo_rows(tested: Tested, threshold: float) -> Rows:
    """Those with a blastocyst score, each with whether it is in the group."""
    scored = tested.having(Slot.BLASTOCYST)
    is_high_quality = reach_threshold(scored.values(Slot.BLASTOCYST), threshold)
    return scored.with_score("high_quality", is_high_quality.astype(int)).embryo_rows()


def _scatter(tested: Tested, early: Slot, threshold: float, target: str) -> Chart:
    is_high_quality = reach_threshold(tested.values(Slot.BLASTOCYST), threshold)
    extremes = []
    if is_high_quality.any():
        extremes = hqb.extremes(tested.labels, is_high_quality, tested.values(early))
    return chart(
        f"Blastocyst against {NAMES[early].lower()}",
        tested.about,
        "Blastocyst score",
        f"{NAMES[early]} score",
        outcome_points(tested.table, Slot.BLASTOCYST, early, POINT_OPACITY, outcome_names(target)),
        [extreme._asdict() for extreme in extremes],
        shapes=[rule("x", threshold), *(rule("y", extreme.edge) for extreme in extremes)],
        annotations=[_note_above_plot(extremes)],
        margin_t=95,
    )


def _note_above_plot(extremes: Sequence[hqb.Extreme]) -> dict[str, Any]:
    rates = "; ".join(
        f"{extreme.early_score} {extreme.rate:.0%} of {extreme.n}, p = {extreme.p:.2g}"
        for extreme in extremes
    )
    return {
        "text": f"Among HQB: {rates}",
        "showarrow": False,
        "xanchor": "left",
        "yanchor": "bottom",
        "x": 0,
        "xref": "paper",
        "y": 1,
        "yref": "paper",
    }
