"""A server outlives the system's cleaning of its temporary folder."""

import tempfile
from contextlib import suppress
from pathlib import Path

from starlette.types import ASGIApp, Receive, Scope, Send

from embryo_core.common import private


class KeepTemporaryFolder:
    """ASGI middleware. Large uploads and patients' films pass through that folder.

    Python chooses it once, and fails from then on if it has been removed.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") in ("POST", "PUT"):
            # Most requests do not need it, and one that does reports its own failure.
            with suppress(OSError):
                private.make_folder(Path(tempfile.gettempdir()))
        await self.app(scope, receive, send)
