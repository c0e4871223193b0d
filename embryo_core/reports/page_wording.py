"""What only the dashboard says about results, events and decisions."""

from collections.abc import Iterable, Sequence

from embryo_core.models.card import Card
from embryo_core.models.predictors import PREDICTOR_LABELS
from embryo_core.records.columns import NO, YES
from embryo_core.records.events import Event, Source
from embryo_core.records.timings import CLEAVAGE_SIGNS
from embryo_core.records.words import Moment, Slot
from embryo_core.reports import chance_wording, reasons, wording
from embryo_core.reports.labels import input_label
from embryo_core.scoring.chance import chances
from embryo_core.scoring.policy import Policy
from embryo_core.scoring.results import Result, Score


def about_ranking(results: Sequence[Result]) -> str:
    """What the cards' numbers and bars are. Empty if no embryo has a score."""
    score = next((result.score for result in results if result.score), None)
    if score is None:
        return ""
    return f"{wording.about_score(score)} The bar is {wording.about_range(score)}."


def about_stages(results: Sequence[Result]) -> str:
    """Empty unless the stage of some still was told from its look."""
    mains = filter(None, (result.main for result in results))
    was_told = (main.shows and not main.picture.is_timed for main in mains)
    if not any(was_told) and not any(result.is_overdue for result in results):
        return ""
    return (
        "A picture that states no moment is scored as the stage that it looks like. An embryologist"
        " can change that under “Correct a mistake”."
    )


def about_scores(scores: Iterable[Score]) -> str:
    """A line on what each is."""
    return "\n".join(map(wording.about_score, scores))


def uncertainty(result: Result, score: Score) -> str:
    """Such as "0.61–0.74 · rank could be 1 to 2"."""
    parts = []
    if score.spread.high > score.spread.low:
        parts.append(f"{score.spread.low:.2f}–{score.spread.high:.2f}")
    if ranks := wording.rank_range(result):
        parts.append(f"rank {ranks}")
    return " · ".join(parts)


def model_suggestion(result: Result) -> str:
    grade = wording.suggested_grade(result)
    return f"Model suggests {grade}" if grade else ""


def cautions(result: Result) -> list[str]:
    """What its card must draw the eye to: close rivals, a refusal, an exclusion and flags."""
    lines = []
    if result.too_close_to:
        lines.append(f"≈ {wording.too_close(result)}")
    if result.refusal:
        lines.append(f"No score. {reasons.refusal(result)}")
    if result.exclusion:
        lines.append(f"⚑ {reasons.exclusion(result)}")
    return lines + [f"⚑ {flag}" for flag in reasons.flag_lines(result)]


def about_threshold(card: Card, policy: Policy) -> str:
    """What the line for high-quality blastocysts means. The model must have a threshold."""
    if card.reordering_moments:
        early_scores = "Early scores order those above it."
    else:
        early_scores = "Early scores do not reorder them: they have not been shown to help."
    return (
        f"The line for high-quality blastocysts (HQB) is at {policy.threshold_of(card):.2f},"
        f" {wording.threshold_source(card, policy)}. {early_scores}"
    )


def factor_score_facts(result: Result, score: Score) -> dict[str, str]:
    """Headings and text for a score that takes clinical factors, or why it is withheld."""
    card = score.model.card
    chance = next((chance for chance in chances(result) if chance.score is score), None)
    low, high = score.spread
    figure = f"{score.value:.2f} ({low:.2f}–{high:.2f}, {wording.about_range(score)})"
    why = chance_wording.why_withheld(result, chance) if chance else ""
    withheld = ""
    if why and score is result.score:
        withheld = f"Withheld: {why}. The score only orders the cohort"
    elif why:
        figure = f"Withheld: {why}"
    model = card.name
    if score.model.head.may_be_chance:
        model += ". It may be no better than chance"
    return {
        card.score_name: figure,
        "Chance of live birth": withheld,
        "Model": model,
        "Missing factors": ", ".join(chance_wording.missing_factors(chance)) if chance else "",
        "Limits": "\n".join(card.caveats),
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
