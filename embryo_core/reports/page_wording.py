"""What only the dashboard says about results, events and decisions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

from embryo_core.common.text import some_of
from embryo_core.models.card import Card
from embryo_core.models.predictors import PREDICTOR_LABELS
from embryo_core.records.columns import NO, YES
from embryo_core.records.events import Event, Source
from embryo_core.records.timings import CLEAVAGE_SIGNS
from embryo_core.records.words import Moment, Slot
from embryo_core.reports import chance_wording, wording
from embryo_core.reports.identity import day_in_words
from embryo_core.reports.labels import head_label, input_label
from embryo_core.scoring.chance import chances
from embryo_core.scoring.policy import Policy
from embryo_core.scoring.results import Result, Score


def headline(results: Sequence[Result]) -> str:
    """The verdict, after what has been transferred already."""
    names = wording.names_of(results)
    by_date = defaultdict(list)
    for result in results:
        if transfer := result.embryo.transfer:
            by_date[transfer.date or ""].append(names[result])
    if not by_date:
        return wording.verdict(results)
    latest = max(by_date)
    when = f" on {day_in_words(date.fromisoformat(latest))}" if latest else ""
    verb = "was" if len(by_date[latest]) == 1 else "were"
    transferred = f"{some_of(by_date[latest], separator=' and ')} {verb} transferred{when}."
    if not any(result.placement for result in results):
        return transferred
    return f"{transferred} Of those left: {wording.verdict(results)}"


def about_scores(scores: Iterable[Score]) -> str:
    """A line on what they are. If they differ, each line names those that it is about."""
    labels = defaultdict(list)
    for score in scores:
        labels[wording.about_score(score)].append(head_label(score.model.head))
    if len(labels) == 1:
        return next(iter(labels))
    return "\n".join(f"{', '.join(named)}: {line}" for line, named in labels.items())


def with_range(score: Score) -> str:
    """Such as "0.68 (0.61–0.74)"."""
    return f"{score.value:.2f} ({score.spread.low:.2f}–{score.spread.high:.2f})"


def about_threshold(card: Card, policy: Policy) -> str:
    """What the line for high-quality blastocysts means. The model must have a threshold."""
    if card.reordering_moments:
        early_scores = "Their early stages order the blastocysts beyond it."
    else:
        early_scores = (
            "Early stages do not reorder those beyond it: they have not been shown to help."
        )
    return f"The dotted line, at {policy.threshold_of(card):.2f}, marks top quality. {early_scores}"


def factor_score_facts(result: Result, score: Score) -> dict[str, str]:
    """Headings and text for a score that takes clinical factors, or why it is withheld."""
    card = score.model.card
    chance = next((chance for chance in chances(result) if chance.score is score), None)
    figure = with_range(score)
    why = chance_wording.why_withheld(result, chance) if chance else ""
    withheld = ""
    if why and score is result.score:
        withheld = f"Withheld: {why}. The score only orders the cohort"
    elif why:
        figure = f"Withheld: {why}"
    at_chance = ["It may be no better than chance."] if score.model.head.may_be_chance else []
    return {
        card.score_name: figure,
        "Chance of live birth": withheld,
        "Missing factors": ", ".join(chance_wording.missing_factors(chance)) if chance else "",
        "Limits": "\n".join([*at_chance, *card.caveats]),
    }


def effect_labels(result: Result, score: Score, names: Iterable[str]) -> dict[str, str]:
    """For each factor, timing or predictor of a score, its name with the embryo's value."""
    facts = {**result.embryo.facts, "day": result.day, "genetics": result.embryo.facts.get("pgt")}
    for name, value in result.timings.items():
        facts[name] = (YES if value else NO) if name in CLEAVAGE_SIGNS else f"{value:.1f} h"
    labels = {}
    for name in names:
        words = PREDICTOR_LABELS[name] if score.model.head.is_estimate else input_label(name)
        labels[name] = f"{words}: {facts[name]}" if facts.get(name) is not None else words
    return labels


def moment_score(result: Result, moment: Moment) -> str:
    """The caption of the picture that stands for a moment."""
    score = result.scores.get(Slot.of(moment))
    if score:
        return f"Score {score.value:.2f}"
    return "No model yet" if result.shown[moment].is_usable else "No score"


def event_state(event: Event) -> str:
    """Who says when it happened, and how surely.

    >>> event_state(Event(frame=104, confidence=0.6))
    '? doubtful, 60%'
    >>> event_state(Event(frame=None, confidence=0))
    '? doubtful'
    """
    if event.source is Source.CONFIRMED:
        return "✓ confirmed"
    if event.source is Source.SHEET:
        return "? sheet, doubtful" if event.is_doubtful else "sheet"
    if event.frame is None:
        return "? doubtful" if event.is_doubtful else "detected"
    state = "? doubtful" if event.is_doubtful else "detected"
    return f"{state}, {event.confidence:.0%}"
