"""Failures in OpenAI's shape."""

import asyncio
import logging
from collections.abc import Mapping
from typing import Any

from starlette.responses import JSONResponse

from guided.errors import (
    ConstraintError,
    GrammarError,
    GuidedError,
    InputError,
    PromptTooLongError,
    RequestError,
    SamplingError,
    VocabularyError,
)

_log = logging.getLogger("guided.server")

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}
_LONGEST_MESSAGE = 2000


class ApiError(GuidedError):
    """A failure as the client sees it. `param` is the field of the body that is at fault."""

    def __init__(self, message: str, param: str | None = None, code: str | None = None, status: int = 400):
        # Messages quote what clients sent, which may be huge, or not even Unicode.
        super().__init__(message[:_LONGEST_MESSAGE].encode(errors="backslashreplace").decode())
        self.param, self.code, self.status = param, code, status

    def body(self) -> dict[str, Any]:
        kind = "server_error" if self.status >= 500 else _TYPES.get(self.status, "invalid_request_error")
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}

    def response(self) -> JSONResponse:
        return JSONResponse(self.body(), self.status, _HEADERS.get(self.status))


def as_api_error(error: BaseException, spellings: Mapping[str, str]) -> ApiError:
    """`spellings` has the client's name for each field of `Request` that it calls otherwise."""
    match error:
        case ApiError():
            return error
        case RequestError(field=field):
            code = "context_length_exceeded" if isinstance(error, PromptTooLongError) else None
            return _blaming(field and spellings.get(field, field), error, code)
        case GrammarError() | ConstraintError():
            return _blaming(spellings.get("grammar"), error, "invalid_grammar")
        case SamplingError() | VocabularyError() | InputError():
            return ApiError(str(error))
        case asyncio.CancelledError():
            return ApiError("the server is stopping", code="shutting_down", status=503)
        case GuidedError():
            _log.error("A request failed: %r", error)
            return ApiError(str(error), status=500)
    _log.error("A request failed", exc_info=error)
    return ApiError("the server failed on this request; its log has the cause", status=500)


def _blaming(param: str | None, error: GuidedError, code: str | None) -> ApiError:
    message = str(error)
    return ApiError(message if not param or message.startswith(param) else f"{param}: {message}", param, code)
