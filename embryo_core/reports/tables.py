"""Results as rows, the same for the command, the API, downloads and the record of a decision."""

from collections.abc import Iterator
from typing import Any

from embryo_core.records.columns import NO, YES
from embryo_core.records.decision import ShownRow
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import DETECTED_EVENTS, Event
from embryo_core.records.grades import written_grade
from embryo_core.records.words import SCORE_SLOTS, Slot
from embryo_core.reports import chance_wording, reasons, wording
from embryo_core.scoring.results import Result
from embryo_core.scoring.shown_chances import best_chance

DIGITS = 5
FROM_THE_RECORD = (
    "pgt",
    "pgt_detail",
    "pgt_m",
    "transfer_date",
    "embryos_transferred",
    "pregnancy_test",
    "heartbeats",
    "pregnancy_loss",
    "lost_to_follow_up",
    "babies_born",
)


def ranking_row(result: Result) -> ShownRow:
    """An embryo's line of a ranking. docs/commands.md says what each column is."""
    key, score, placement = result.embryo.key, result.score, result.placement
    every_score = {slot: result.scores.get(slot) for slot in SCORE_SLOTS}
    # Later columns come last, so that the released ones keep their places.
    of_timings = every_score.pop(Slot.TIMINGS)
    row = {
        "cycle_id": key.cycle_id,
        "embryo_id": key.embryo_id,
        "file": _file_name(result),
        "status": str(result.status),
        "rank": result.rank,
        "score": score.value if score else None,
        **{f"score_{slot}": found.value if found else None for slot, found in every_score.items()},
        "reason": reasons.reason(result),
        "patient_id": key.patient_id,
        "score_low": score.spread.low if score else None,
        "score_high": score.spread.high if score else None,
        "rank_best": placement.best if placement else None,
        "rank_worst": placement.worst if placement else None,
        "too_close_to": "; ".join(wording.close_rivals(result)),
        "why": wording.why_placed(result),
        "ranked_by": str(result.ranked_by) if score else "",
        "score_name": score.model.card.score_name if score else "",
        "model": score.model.card.name if score else "",
        "day": result.day,
        "grade": written_grade(result.embryo.facts),
        "suggested_grade": wording.suggested_grade(result),
        **_chance_cells(result),
        "notes": wording.models_at_chance(result),
        "moment": str(result.main.picture.moment) if result.main and result.main.is_usable else "",
        "score_timings": of_timings.value if of_timings else None,
        **_record_cells(result),
    }
    return {
        column: round(cell, DIGITS) if isinstance(cell, float) else cell
        for column, cell in row.items()
    }


def event_rows(embryo: Embryo) -> Iterator[dict[str, Any]]:
    """One row for each event that is detected, empty where it was not seen."""
    recording, events = embryo.time_lapse, embryo.events
    for name in DETECTED_EVENTS:
        event = events.get(name, Event(None))
        was_seen = event.frame is not None
        yield {
            "embryo_id": embryo.key.embryo_id,
            "event": name,
            "frame": event.frame,
            "hours": recording.hours_at(event.frame) if recording else None,
            "confidence": event.confidence if was_seen else None,
            "source": str(event.source) if was_seen else "",
            "needs_confirming": "yes" if event.is_doubtful else "",
            "cycle_id": embryo.key.cycle_id,
        }


def clock_rows(embryo: Embryo) -> Iterator[dict[str, Any]]:
    """One row for each frame of its time-lapse, with the hours and where they come from."""
    recording = embryo.time_lapse
    if recording is None:
        return
    for frame in recording.frames:
        yield {
            "embryo_id": embryo.key.embryo_id,
            "frame": frame.number,
            "hours": frame.hours,
            "clock": recording.clock,
        }


def _file_name(result: Result) -> str:
    if result.main:
        return result.main.picture.file.name
    return result.embryo.time_lapse.name if result.embryo.time_lapse else ""


def _chance_cells(result: Result) -> dict[str, Any]:
    chance = best_chance(result)
    return {
        "chance_of_live_birth": chance.score.value if chance and not chance.withheld else None,
        "chance_model": chance.score.model.card.name if chance else "",
        "chance_withheld": chance_wording.why_withheld(result, chance) if chance else "",
        "missing_factors": "; ".join(chance_wording.missing_factors(chance)) if chance else "",
    }


def _record_cells(result: Result) -> dict[str, Any]:
    """Under the names and in the words of a sheet, so that they read back the same."""
    embryo = result.embryo
    facts = embryo.facts | (embryo.transfer.facts if embryo.transfer else {})
    is_birth = embryo.transfer.outcome.is_birth if embryo.transfer else None
    return {
        "fate": str(embryo.fate or ""),
        **{name: facts.get(name) for name in FROM_THE_RECORD},
        "live_birth": None if is_birth is None else YES if is_birth else NO,
    }
