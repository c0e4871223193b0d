"""What a training will learn from, and whether that is enough, in words."""

import math
from collections import defaultdict
from collections.abc import Mapping

from embryo_core.common.text import counted
from embryo_core.evaluation import sample_size
from embryo_core.models.card import Card
from embryo_core.reports.labels import input_label
from embryo_core.training.data.selection import Selection
from embryo_core.training.goals import HEARTBEATS, Goal
from embryo_core.training.recipes.table import Learns
from embryo_core.training.settings import Settings
from embryo_core.training.starts import Start

GOAL_LABELS = {
    Goal.BIRTHS: "Predict births",
    Goal.BLASTOCYSTS: "Predict blastocysts",
    Goal.GRADES: "Learn our grades",
    Goal.EVENTS: "Find events in our incubator",
}
GOAL_SUMMARIES = {
    Goal.BIRTHS: "A chance of live birth, from your own transfers.",
    Goal.BLASTOCYSTS: "From the early pictures, which embryos will reach 3BB or better.",
    Goal.GRADES: "A second opinion on grades, as your embryologists give them.",
    Goal.EVENTS: "Better event times, from the time-lapses whose events you have confirmed.",
}
# What honest models reach, for what follows a transfer and for how an embryo looks.
AUC_OF_A_TRANSFER = 0.65
AUC_OF_LOOKS = 0.75
HALF_WIDTH = 0.05
# Until there are so many of each outcome, a third are taken to be positive.
FEWEST_FOR_A_RATE = 5
USUAL_RATE = 1 / 3
ROUNDED_TO = 10


def picked(goal: Goal, settings: Settings) -> str:
    """Which recipe a goal has come to on this data."""
    line = f"For this dataset that is the recipe {settings.recipe}."
    if goal is Goal.BIRTHS and settings.target == HEARTBEATS:
        line += " Too few births are known yet, so it predicts a heartbeat."
    if settings.recipe == "clinical" and not settings.timings:
        line += " With no pictures it gives a chance, and the published estimate keeps the order."
    if goal is Goal.GRADES and settings.plan.learns is Learns.OUTCOME:
        line += " Your embryos are only called good or poor, so it gives a score, which can rank."
    return line


def selection_facts(selection: Selection, settings: Settings, start: Start) -> dict[str, str]:
    """What a recipe will learn from and what it will not, under headings."""
    used = (
        f"{counted(len(selection.labels), f'{selection.species} embryo')} of"
        f" {counted(selection.patient_count, 'patient')}"
    )
    is_yes_or_no = settings.plan.learns is Learns.OUTCOME
    if is_yes_or_no:
        counts = selection.counts()
        used += f": {counts.positives:,} positive and {counts.negatives:,} negative"
    moments = [
        f"{moment.label} {len(selection.labels_at(moment)):,}" for moment in selection.moments
    ]
    stages = [f"{stage.replace('_', ' ')} {count}" for stage, count in selection.stages.items()]
    timings = [f"{input_label(name)} ({count:,})" for name, count in selection.timings.items()]
    added = dict.fromkeys(input_label(column.name) for column in selection.more_factors)
    further = selection.further.sizes()
    return {
        "Will be used": used,
        "Is that enough?": outcomes_needed(selection, settings) if is_yes_or_no else "",
        "Starts from": " and ".join(start.names),
        "With pictures": ", ".join(moments or stages),
        "Further factors": ", ".join(added),
        "With timings": ", ".join(timings),
        "Timings not used": _unused_timings(selection),
        **left_out_facts(dict(selection.excluded.most_common()), further),
    }


def about_training(selection: Selection, settings: Settings, card: Card) -> list[str]:
    """What the command says once a model is trained."""
    lines = [
        f"Of those, it still learned from {n:,} {how}." for how, n in card.also_learned_from.items()
    ]
    start = f", starting from {' and '.join(card.started_from)}" if card.started_from else ""
    lines.append(f"Trained by the recipe {card.recipe}{start}. It predicts: {card.predicts}.")
    if settings.plan.learns is Learns.OUTCOME:
        lines.append(outcomes_needed(selection, settings))
    return [*lines, *card.caveats]


def left_out_facts(left_out: Mapping[str, int], further: Mapping[str, int]) -> dict[str, str]:
    """Under headings. Some of those that a model is not judged on may teach it all the same."""
    if not further:
        return {"Left out": _lines(left_out) or "None"}
    return {
        "Left out of its figures": _lines(left_out),
        "Of those, still learned from": _lines(further),
    }


def outcomes_needed(selection: Selection, settings: Settings) -> str:
    """How many more it would take to tell whether the model is any good."""
    counts, known = selection.counts(), len(selection.labels)
    rate = counts.positives / known if min(counts) >= FEWEST_FOR_A_RATE else USUAL_RATE
    auc = AUC_OF_A_TRANSFER if settings.outcome.sides.follows_transfer else AUC_OF_LOOKS
    # With one test fold, only one outcome in so many is judged.
    scale = settings.folds if settings.has_one_test_fold else 1
    to_show = _more(scale * sample_size.to_beat_chance(auc, rate), known)
    to_pin = _more(scale * sample_size.to_know_within(HALF_WIDTH, auc, rate), known)
    beats = f"show that a model with a usual AUC of {auc:.2f} beats chance"
    within = f"know its AUC within ±{HALF_WIDTH:g}"
    if to_show:
        return f"It takes about {to_show:,} more outcomes to {beats}, and {to_pin:,} to {within}."
    if to_pin:
        return f"Enough to {beats}. It takes about {to_pin:,} more outcomes to {within}."
    return f"Enough to {beats}, and to {within}."


def _more(needed: int, known: int) -> int:
    return max(math.ceil((needed - known) / ROUNDED_TO) * ROUNDED_TO, 0)


def _lines(counts: Mapping[str, int]) -> str:
    return "\n".join(f"{count:,}: {why}" for why, count in counts.items())


def _unused_timings(selection: Selection) -> str:
    """A line for each reason."""
    by_reason = defaultdict(list)
    for name, why in selection.unused_timings.items():
        by_reason[why].append(input_label(name))
    return "\n".join(f"{', '.join(names)}: {why}" for why, names in by_reason.items())
