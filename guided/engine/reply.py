"""From a generation's pieces to checked outputs and a result. It runs on the caller's thread."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from functools import cache
from typing import Any

from guided.constraint import replay
from guided.engine.outbox import Piece
from guided.engine.partial import PartialJson
from guided.engine.preparing import Prepared
from guided.engine.request import Request
from guided.engine.result import Output, Result
from guided.engine.sequence import FinishReason
from guided.engine.tools import ToolCall, read_call
from guided.errors import GuidedError
from guided.trace import Step, Trace

_RECORDED_APART = ("prompt", "grammar", "trace")


class Reply[T]:
    def __init__(self, prepared: Prepared[T], model_name: str) -> None:
        self._prepared = prepared
        self._generation = prepared.generation
        self._grammar = prepared.grammar
        self._model_name = model_name
        self._json = bytearray() if self._grammar and self._grammar.kind == "json_schema" else None
        self._calls: list[ToolCall] = []
        self._calls_shown = 0

    def output(self, piece: Piece, finish_reason: FinishReason | None) -> Output:
        """The output for the next piece."""
        if self._json is not None:
            self._json += piece.text.encode()
        calls = self._checked_calls(piece.calls, self._calls_shown)
        self._calls_shown += len(calls)
        return Output(
            text=piece.text,
            reasoning=piece.reasoning,
            tool_calls=calls,
            finish_reason=finish_reason,
            steps=piece.steps,
            answer_steps=_answer_steps(piece),
            _top_count=self._prepared.request.top_probabilities,
            _json=None if self._json is None else PartialJson(self._json, len(self._json)),
        )

    def result(self) -> Result[T]:
        """Once the generation has ended. A run that failed leaves its trace too."""
        whole = Piece.joined(self._generation.outbox.pieces)
        self._generation.usage.reasoning_tokens = whole.parts.count("reasoning")
        path = self._prepared.request.trace
        try:
            self._generation.ended.result()
            result = self._checked_result(whole)
        except GuidedError as error:
            if path is not None:
                self._trace(whole, "error", str(error)).write(path)
            raise
        if path is not None:
            result.trace.write(path)
        return result

    def _checked_result(self, whole: Piece) -> Result[T]:
        generation, reason = self._generation, self._finish_reason(whole)
        calls = self._checked_calls(whole.calls, 0)
        has_value = reason in ("stop", "closed") and not calls
        return Result(
            text=whole.text,
            finish_reason=reason,
            usage=generation.usage,
            reasoning=whole.reasoning,
            tool_calls=calls,
            shortened=generation.shortened if reason == "closed" else [],
            answer_steps=_answer_steps(whole),
            grammar=self._grammar,
            trace=self._trace(whole, reason),
            _value=self._grammar.parse(whole.text) if self._grammar and has_value else whole.text,
            _end_probability=generation.end_probability,
        )

    def _checked_calls(self, texts: Sequence[str], first: int) -> list[ToolCall]:
        """Each call is read once, so that it has the same id in its output and in the result."""
        prepared = self._prepared
        for text in texts[len(self._calls) - first :]:
            assert prepared.form is not None
            self._calls.append(read_call(text, prepared.tools, prepared.form))
        return self._calls[first : first + len(texts)]

    def _finish_reason(self, whole: Piece) -> FinishReason:
        reason = self._generation.finish_reason or "cancelled"
        if reason == "stop_string" and self._may_stop_at(whole.text):
            return "stop"
        return "tool_calls" if reason == "stop" and whole.calls else reason

    def _may_stop_at(self, text: str) -> bool:
        if self._grammar is None:
            return True
        # A value ends by itself, so one that a stop string ended is cut, even if 123 became a valid 12.
        if self._grammar.kind in ("json_schema", "choice"):
            return False
        return replay(self._generation.constraint.vocabulary, self._grammar, text).ok

    def _trace(self, whole: Piece, reason: str, error: str | None = None) -> Trace:
        prepared = self._prepared
        grammar, part = (
            (prepared.call_grammar, "call") if "call" in whole.parts else (self._grammar, "answer")
        )
        return Trace.of_run(
            self._generation.constraint.vocabulary,
            grammar,
            whole.steps,
            reason,
            prompt=prepared.request.prompt,
            options=_chosen_options(prepared.request),
            model=self._model_name,
            usage=asdict(self._generation.usage),
            error=error,
            grammar_steps=_first_run(whole.parts, part) if self._generation.outbox.turn else None,
        )


def _answer_steps(piece: Piece) -> list[Step]:
    return [step for step, part in zip(piece.steps, piece.parts, strict=True) if part == "answer"]


def _first_run(parts: Sequence[str], part: str) -> tuple[int, int]:
    start = parts.index(part) if part in parts else len(parts)
    return start, next((at for at in range(start, len(parts)) if parts[at] != part), len(parts))


def _chosen_options(request: Request[Any]) -> dict[str, Any]:
    """The options that differ from the defaults, as data that keeps no function or processor alive."""
    options = {
        name: getattr(request, name)
        for name, default in _defaults().items()
        if getattr(request, name) != default
    }
    if "tools" in options:
        options["tools"] = [tool.to_dict() for tool in options["tools"]]
    if "processors" in options:
        options["processors"] = list(map(repr, options["processors"]))
    return options


@cache
def _defaults() -> dict[str, Any]:
    plain = Request[Any]("")
    return {
        known.name: getattr(plain, known.name) for known in fields(plain) if known.name not in _RECORDED_APART
    }
