"""What the player is told of an embryo, and the route by which it saves a mark.

A mark does not wait for the page to be drawn again, which takes as long as scoring the embryo.
"""

from typing import Any

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from embryo_core.common.errors import OutdatedError
from embryo_core.common.failures import explain, is_unexpected
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import EVENT_KINDS, Event, Source
from embryo_core.records.marks import Mark
from embryo_core.records.timings import Timing, timings_of
from embryo_core.reports import page_wording
from embryo_core.server import films
from embryo_core.server.bodies import short_body
from embryo_core.services import annotating


class Said(BaseModel):
    """A request's body."""

    version: int
    """Of the embryo, as the person saw it."""
    name: str
    frames: list[int] = []
    number: str = ""
    is_withdrawn: bool = False


def annotations_of(embryo: Embryo) -> dict[str, Any]:
    """All that is known of each kind of event, with the version that a mark must carry."""
    events, timings = embryo.events, timings_of(embryo)
    return {
        "version": embryo.version,
        "events": {
            name: _event(events.get(name), timings.get(name), embryo.facts.get(kind.column))
            for name, kind in EVENT_KINDS.items()
        },
    }


def _event(event: Event | None, timing: Timing | None, fact: object) -> dict[str, Any]:
    """A sheet may give hours that no frame has, and a number or a sign with no frame at all."""
    in_sheet = timing.hours if timing and timing.source is Source.SHEET else None
    has_only_hours = in_sheet is not None and not (event and event.source is Source.SHEET)
    if has_only_hours or (event is None and fact is not None):
        event = Event(None, source=Source.SHEET)
    return {
        "frames": event.frames if event else [],
        "source": event.source if event else None,
        "state": page_wording.event_state(event) if event else "",
        "isDoubtful": bool(event and event.is_doubtful),
        "sheetHours": in_sheet,
        "value": f"{fact:g}" if isinstance(fact, int | float) else fact,
    }


async def save(request: Request) -> Response:
    """Answers with the embryo's annotations as they now are, or else with why it is refused."""
    body = await short_body(request)
    if body is None:
        return PlainTextResponse("That is too long for a mark.", 413)
    try:
        return await run_in_threadpool(_save, request, Said.model_validate_json(body))
    except ValidationError:
        return PlainTextResponse("That is no mark.", 400)
    except Exception as error:
        if is_unexpected(error):
            raise
        return PlainTextResponse(explain(error), 409 if isinstance(error, OutdatedError) else 403)


def _save(request: Request, said: Said) -> Response:
    visit = films.visit_of(request, active=True)
    with visit.workspace:
        embryo = annotating.with_known_events(*visit, request.path_params["embryo"])
        # A row number can pass to another embryo, and a frame number to another picture.
        edition = films.edition_of(embryo.time_lapse) if embryo and embryo.time_lapse else None
        if embryo is None or edition != request.query_params.get("edition", ""):
            return PlainTextResponse(films.OUTDATED, 409)
        if embryo.version != said.version:
            raise OutdatedError
        mark = Mark(said.name, said.frames, said.number, said.is_withdrawn)
        return JSONResponse(annotations_of(annotating.save_mark(*visit, embryo, mark)))
