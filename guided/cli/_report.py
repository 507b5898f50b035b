"""How commands show a run: the answer on standard output, and all else on standard error."""

import json
import sys
from collections.abc import Iterable
from dataclasses import asdict
from time import perf_counter
from typing import Any

from guided.cli._terminal import report, write
from guided.engine import Result, Step, Stream
from guided.errors import IncompleteError


class Clock:
    """Times one request, from its start."""

    def __init__(self) -> None:
        self._started = perf_counter()

    def report(self, result: Result[Any]) -> None:
        seconds, usage = perf_counter() - self._started, result.usage
        report(f"prompt: {usage.prompt_tokens} tokens ({usage.cached_tokens} reused)")
        report(
            f"output: {usage.completion_tokens} tokens ({usage.forced_tokens} forced; "
            f"{usage.accepted_tokens} of {usage.drafted_tokens} drafted accepted), "
            f"{usage.forward_passes} forward passes, finish reason {result.finish_reason}"
        )
        report(f"time: {seconds:.2f} s, {usage.completion_tokens / seconds:.1f} tokens/s with the prompt")


def print_stream(stream: Stream[Any], said: list[str]) -> None:
    """Print the answer as it comes, and end its line whatever happens. `said` gets the pieces."""
    is_reasoning = False
    try:
        for output in stream:
            if output.reasoning:
                is_reasoning = True
                write(output.reasoning, sys.stderr)
            if is_reasoning and (output.text or output.stop):
                is_reasoning = False
                report("")
            if output.text:
                said.append(output.text)
                write(output.text)
    finally:
        if said and not said[-1].endswith("\n"):
            write("\n")


def value_of(result: Result[Any]) -> Any:
    """The value, or None for a reply that calls tools. It raises if the reply was cut off."""
    return None if result.is_call else result.value


def calls_of(result: Result[Any]) -> list[dict[str, Any]]:
    return [{"name": call.name, "arguments": call.arguments} for call in result.tool_calls]


def report_confidence(result: Result[Any]) -> None:
    for pointer, probability in result.confidence.items():
        report(f"{probability:.3f}  {pointer or '(all)'}")


def report_probabilities(steps: Iterable[Step], count: int) -> None:
    for step in steps:
        others = "  ".join(f"{_quoted(other.text)} {other.probability:.3f}" for other in step.top[:count])
        report(f"{_quoted(_text(step)):<16} {others or step.origin}")


def as_json(result: Result[Any], confidence: bool, count: int) -> dict[str, Any]:
    """`count` is how many of the likeliest tokens to list at each choice."""
    try:
        data = {"value": value_of(result)}
    except IncompleteError as error:
        data = {"error": str(error)}
    data |= {"text": result.text, "finish_reason": result.finish_reason, "usage": asdict(result.usage)}
    if result.finish_reason == "closed":
        data["shortened"] = result.shortened
    if result.tool_calls:
        data["tool_calls"] = calls_of(result)
    if result.reasoning:
        data["reasoning"] = result.reasoning
    if confidence:
        data["confidence"] = result.confidence
    if count:
        data["probabilities"] = [
            {
                "token": step.token,
                "text": _text(step),
                "origin": step.origin,
                "probability": step.probability,
                "top": [other._asdict() for other in step.top[:count]],
            }
            for step in result.steps
        ]
    return data


def _text(step: Step) -> str:
    return step.data.decode(errors="backslashreplace")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
