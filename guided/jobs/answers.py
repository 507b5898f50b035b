"""From rows to the lines of the output."""

import json
import re
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from guided.engine import Model, Request, Result
from guided.errors import GuidedError, InputError, ResultError
from guided.jobs.rows import Row
from guided.jobs.task import Task

_STRING_OR_GAP = re.compile(r'("(?:[^"\\]++|\\.)*+")|([,:])|\s+')
# JSON allows these in a string, but some readers end a line at them, and UTF-8 has no lone surrogates.
_UNSAFE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True)
class Answer:
    """One row of the output. Each field is JSON text, so that a number stays as it was validated."""

    fields: dict[str, str]

    @property
    def failed(self) -> bool:
        return "error" in self.fields

    def line(self) -> bytes:
        members = ", ".join(f'"{name}": {text}' for name, text in self.fields.items())
        return _UNSAFE.sub(lambda unsafe: f"\\u{ord(unsafe[0]):04x}", f"{{{members}}}\n").encode()


def answer_rows(model: Model, task: Task, rows: Iterable[Row]) -> Generator[Answer]:
    """An answer for each row, in order, reading rows only as slots come free."""
    asked: deque[tuple[Row, Request[Any] | GuidedError]] = deque()

    def requests() -> Iterator[Any]:
        for row in rows:
            asked.append((row, _request(row, task)))
            yield asked[-1][1]  # `map` refuses what is no request in its turn, so a bad row keeps its place

    for outcome in model.map(requests(), return_errors=True):
        row, request = asked.popleft()
        fields = _fields(request if isinstance(request, GuidedError) else outcome, task)
        yield Answer({"id": _dump(row.id)} | fields)


def _request(row: Row, task: Task) -> Request[Any] | GuidedError:
    try:
        return InputError(row.problem) if row.problem else task.request(row.columns, from_csv=row.from_csv)
    except GuidedError as error:
        return error


def _fields(outcome: Result[Any] | GuidedError, task: Task) -> dict[str, str]:
    try:
        if isinstance(outcome, GuidedError):
            raise outcome
        value = _value(outcome)
    except GuidedError as error:
        text = {"partial_text": _dump(error.text)} if isinstance(error, ResultError) else {}
        return {"error": _dump(str(error))} | text
    extras: dict[str, Any] = {}
    if outcome.finish_reason == "closed":
        extras |= {"finish_reason": "closed", "shortened": outcome.shortened}
    if outcome.tool_calls:
        extras["tool_calls"] = [call.to_dict() for call in outcome.tool_calls]
    if outcome.reasoning:
        extras["reasoning"] = outcome.reasoning
    if task.confidence:
        extras["confidence"] = outcome.confidence
    return {"value": value} | {name: _dump(extra) for name, extra in extras.items()}


def _value(result: Result[Any]) -> str:
    """JSON on one line, spaced alike whatever layout the model chose."""
    if result.is_call:
        return "null"
    _ = result.value  # it raises if the answer was cut off
    if result.grammar and result.grammar.kind == "json_schema":
        return _STRING_OR_GAP.sub(lambda part: part[1] or (f"{part[2]} " if part[2] else ""), result.text)
    return _dump(result.text)


def _dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
