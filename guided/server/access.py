"""Who may call: the host name, the web page's origin and the API key."""

import hmac
import ipaddress
import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from guided.server.errors import ApiError
from guided.server.settings import Settings

_PORT = re.compile(r":\d*$")


class Access:
    """ASGI middleware. CORS alone would hide the answer from a foreign page, but still do the work."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal.response() if refusal else self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> ApiError | None:
        headers, settings = Headers(scope=scope), self._settings
        host = _PORT.sub("", headers.get("host", "localhost").lower())
        if not (_cannot_be_rebound(host) or {host, "*"} & set(settings.allow_hosts)):
            message = f"the server does not answer to the name {host!r} unless --allow-host names it"
            return ApiError(message, code="host_not_allowed", status=403)
        origin = headers.get("origin")
        if origin is not None and not {origin, "*"} & set(settings.allow_origins):
            message = f"pages from {origin!r} may not call the server unless --allow-origin names them"
            return ApiError(message, code="origin_not_allowed", status=403)
        if settings.api_key and scope["path"] != "/health" and not _has_key(headers, settings.api_key):
            message = "the API key is missing or wrong; send it as 'Authorization: Bearer KEY'"
            return ApiError(message, code="invalid_api_key", status=401)
        return None


def _cannot_be_rebound(host: str) -> bool:
    """A page can point its own DNS name at us, and then counts as our origin. It cannot do so with these."""
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return host == "localhost"
    return True


def _has_key(headers: Headers, key: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode("latin-1"), key.encode())
