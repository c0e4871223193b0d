"""Results as rows, the same for the command, the API, downloads and the record of a decision."""

from typing import Any

from embryo_core.records.embryo import Embryo
from embryo_core.records.grades import iets_grade, written_grade
from embryo_core.records.time_lapse import EVENTS, Event, TimeLapse
from embryo_core.records.words import CLINICAL, FUSION, GARDNER_PARTS, STACKED, Moment
from embryo_core.scoring.chance import chances
from embryo_core.scoring.results import Result

SCORE_SLOTS = (*Moment, STACKED, FUSION, CLINICAL)
DIGITS = 5


def suggested_grade(result: Result) -> str:
    """A grading model's likeliest grade, if one is active."""
    if "iets" in result.scores:
        return iets_grade(result.scores["iets"].likeliest[0])
    parts = [result.scores[part].likeliest[0] for part in GARDNER_PARTS if part in result.scores]
    # Below expansion 3 there is no inner cell mass or trophectoderm to grade.
    return "".join(parts[:1] if parts[:1] in (["1"], ["2"]) else parts)


def notes(result: Result) -> str:
    models = {
        score.model.card.name for score in result.scores.values() if score.model.head.may_be_chance
    }
    return " ".join(f"{name} may be no better than chance." for name in sorted(models))


def row_of(result: Result) -> dict[str, Any]:
    key, score, look = result.embryo.key, result.score, result.main
    low, high = score.spread if score else (None, None)
    best, worst = result.rank_range or (None, None)
    chance = next(iter(chances(result)), None) if score else None
    row = {
        "cycle_id": key.cycle_id,
        "embryo_id": key.embryo_id,
        "file": look.picture.file.name if look else getattr(result.embryo.time_lapse, "name", ""),
        "status": str(result.status),
        "rank": result.rank,
        "score": score and score.value,
        **{
            f"score_{s}": result.scores[s].value if s in result.scores else None
            for s in SCORE_SLOTS
        },
        "reason": result.reason,
        "patient_id": key.patient_id,
        "score_low": low,
        "score_high": high,
        "rank_best": best,
        "rank_worst": worst,
        "too_close_to": "; ".join(result.too_close_to),
        "why": result.why,
        "ranked_by": str(result.ranked_by) if score else "",
        "score_name": score.model.card.score_name if score else "",
        "model": score.model.card.name if score else "",
        "day": (look and look.picture.day) or result.embryo.facts.get("day"),
        "grade": written_grade(result.embryo.facts),
        "suggested_grade": suggested_grade(result),
        "chance_of_live_birth": chance.score.value if chance and not chance.withheld else None,
        "chance_model": chance.score.model.card.name if chance else "",
        "chance_withheld": chance.withheld if chance else "",
        "missing_factors": "; ".join(chance.missing) if chance else "",
        "notes": notes(result),
    }
    return {name: round(v, DIGITS) if isinstance(v, float) else v for name, v in row.items()}


def event_rows(embryo: Embryo) -> list[dict[str, Any]]:
    """One row for each of the six events, empty where it was not seen."""
    recording = embryo.time_lapse or TimeLapse("")
    events = recording.settled_events(embryo.facts)
    return [
        {
            "embryo_id": embryo.key.embryo_id,
            "event": name,
            "frame": event.frame,
            "hours": recording.hours_at(event.frame),
            "confidence": event.confidence if event.frame is not None else None,
            "source": str(event.source) if event.frame is not None else "",
            "needs_confirming": "yes" if event.is_doubtful else "",
            "cycle_id": embryo.key.cycle_id,
        }
        for name in EVENTS
        for event in [events.get(name, Event(None))]
    ]
