"""Files that a page offers, each made and sent in one request.

Streamlit's own are made first and fetched later, and any progress bar, on any page, sweeps them
away in between.
"""

from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from embryo_core.common.failures import explain_and_log
from embryo_core.server import tabs

ROUTE = "/download/{ticket}"


@dataclass(eq=False)
class Offer:
    make: Callable[[], bytes]
    badge: str
    """Only that login may fetch it, and only in that role."""


_offers: WeakValueDictionary[str, Offer] = WeakValueDictionary()


def address_for(ticket: str, offer: Offer) -> str:
    """It stands for as long as the caller holds on to it. The ticket must be unguessable."""
    _offers[ticket] = offer
    return ROUTE.format(ticket=ticket)


def respond(request: Request) -> Response:
    offer = _offers.get(request.path_params["ticket"])
    if offer is None or offer.badge != tabs.badge_worn(request):
        return PlainTextResponse("This page is out of date. Reload it, and try again.", 404)
    try:
        return Response(offer.make(), media_type="application/octet-stream")
    except Exception as error:
        return PlainTextResponse(explain_and_log(error), 409)
