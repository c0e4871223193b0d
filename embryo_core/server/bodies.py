"""Read what a browser sends with a request."""

from starlette.requests import Request

LONGEST_BYTES = 10_000


async def short_body(request: Request) -> bytes | None:
    """None if it is too long, and then the rest is not read."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > LONGEST_BYTES:
            return None
    return body
