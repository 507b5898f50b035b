"""One request for a completion, from its body to the last byte of its answer."""

import asyncio
import codecs
import json
import time
from contextlib import suppress
from typing import Any

import jiter
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from guided.engine import Model, Output, Result
from guided.server.calls import Call, Json
from guided.server.errors import ApiError, as_api_error
from guided.server.fields import Fields
from guided.server.metrics import Metrics
from guided.server.runner import Runner
from guided.server.settings import Settings

_LARGE_BODY_BYTES = 256_000
_CLIENT_LEFT = 499  # as nginx logs it
_LAST_WORDS_SECONDS = 1
_EVENT_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]


class Endpoint:
    """An ASGI app for one kind of `Call`."""

    def __init__(self, kind: type[Call], model: Model, settings: Settings, runner: Runner, metrics: Metrics):
        self._kind, self._model, self._settings = kind, model, settings
        self._runner, self._metrics = runner, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reply, status = _Reply(Request(scope, receive), send, self._metrics), 200
        try:
            await self._answer_in_time(reply)
        except ClientDisconnect:
            status = _CLIENT_LEFT
        except (Exception, asyncio.CancelledError) as error:
            failure = as_api_error(error, {})
            status = failure.status
            await reply.fail(failure)
        self._metrics.requests.labels(scope["path"], status).inc()

    async def _answer_in_time(self, reply: _Reply) -> None:
        seconds = self._settings.timeout
        try:
            async with asyncio.timeout(seconds):
                body = await _read_body(reply.request, self._settings.max_body_bytes)
                with self._runner.admitted():
                    await self._answer_while_wanted(body, reply)
        except TimeoutError:
            message = f"the request took longer than the {seconds:g} s that this server allows"
            raise ApiError(message, code="timeout", status=504) from None

    async def _answer_while_wanted(self, body: bytes, reply: _Reply) -> None:
        answering = asyncio.create_task(self._answer(body, reply))
        leaving = asyncio.ensure_future(reply.request.receive())  # after the body, only a disconnect comes
        try:
            await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            if answering.cancel():
                await asyncio.wait([answering])
        if answering.cancelled():
            raise ClientDisconnect
        answering.result()

    async def _answer(self, body: bytes, reply: _Reply) -> None:
        call = await asyncio.to_thread(lambda: self._kind(_parsed(body), self._model))
        is_large = len(body) > _LARGE_BODY_BYTES

        async def send_chunk(index: int, event: Output | Result[Any]) -> None:
            await reply.event(call.chunk(index, event))

        results = await self._runner.run(call, is_large, send_chunk if call.streams else None)
        if not call.streams:
            await reply.whole(await asyncio.to_thread(lambda: JSONResponse(call.whole(results))))
            return
        if call.streams_usage:
            await reply.event(call.usage_chunk(results))
        await reply.end_events()


class _Reply:
    """A stream's headers wait for its first event, so that an early failure still has a status of its own."""

    def __init__(self, request: Request, send: Send, metrics: Metrics) -> None:
        self.request = request
        self._send, self._metrics = send, metrics
        self._started = time.perf_counter()
        self._is_streaming = False

    async def whole(self, response: JSONResponse) -> None:
        await response(self.request.scope, self.request.receive, self._send)
        self._metrics.duration.observe(time.perf_counter() - self._started)

    async def event(self, data: Json, is_last: bool = False) -> None:
        if not self._is_streaming:
            self._is_streaming = True
            self._metrics.first_output.observe(time.perf_counter() - self._started)
            await self._send({"type": "http.response.start", "status": 200, "headers": _EVENT_HEADERS})
        # ASCII only, as some clients split lines at U+2028 and U+0085.
        await self._line(json.dumps(data, separators=(",", ":")), is_last)

    async def end_events(self) -> None:
        await self._line("[DONE]", is_last=True)
        self._metrics.duration.observe(time.perf_counter() - self._started)

    async def fail(self, error: ApiError) -> None:
        with suppress(TimeoutError):  # the client may have stopped reading
            async with asyncio.timeout(_LAST_WORDS_SECONDS):
                if self._is_streaming:
                    await self.event(error.body(), is_last=True)
                else:
                    await error.response()(self.request.scope, self.request.receive, self._send)

    async def _line(self, data: str, is_last: bool) -> None:
        body = f"data: {data}\n\n".encode()
        await self._send({"type": "http.response.body", "body": body, "more_body": not is_last})


async def _read_body(request: Request, limit: int) -> bytes:
    media_type = request.headers.get("content-type", "application/json").partition(";")[0]
    if media_type.strip().lower() != "application/json":  # a form on any web page can send the others
        raise ApiError("the body must be sent with Content-Type: application/json", status=415)
    too_large = ApiError(f"the body is larger than {limit} bytes", code="body_too_large", status=413)
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > limit:
            raise too_large
    return bytes(body)


def _parsed(body: bytes) -> Fields:
    try:
        # Unlike `json`, it refuses deep nesting and lone surrogates.
        text = body.removeprefix(codecs.BOM_UTF8)
        data = jiter.from_json(text, allow_inf_nan=False, catch_duplicate_keys=True, cache_mode="keys")
    except ValueError as error:
        raise ApiError(f"the body is not JSON: {error}", code="invalid_json") from None
    if not isinstance(data, dict):
        raise ApiError("the body must be a JSON object", code="invalid_json")
    return Fields(data)
