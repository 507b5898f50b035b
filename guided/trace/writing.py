"""Writing a trace as JSON Lines. docs/traces.md describes the format."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from guided.errors import InputError
from guided.trace.steps import Candidate, Step

if TYPE_CHECKING:
    from guided.trace.trace import Trace

FORMAT = "guided-trace"
VERSION = 1


def check_writable(path: str | os.PathLike[str]) -> None:
    """Find out before a run, not after it, that its trace has nowhere to go."""
    file = Path(path)
    if file.is_dir():
        raise InputError(f"cannot write the trace to {file}: it is a folder")
    if not file.parent.is_dir():
        raise InputError(f"cannot write the trace to {file}: there is no folder {file.parent}")
    if not os.access(file if file.exists() else file.parent, os.W_OK):
        raise InputError(f"cannot write the trace to {file}: permission denied")


def write_trace(trace: Trace, path: str | os.PathLike[str]) -> None:
    # ASCII only, so that `cat` shows no escape code and no editor sees a line break in a string.
    text = "".join(json.dumps(record) + "\n" for record in _records(trace))
    try:
        Path(path).write_text(text, encoding="ascii", newline="\n")
    except OSError as error:
        raise InputError(f"cannot write the trace to {path}: {error.strerror}") from None


def _records(trace: Trace) -> Iterator[dict[str, Any]]:
    yield {
        "format": FORMAT,
        "version": VERSION,
        "model": trace.model,
        "prompt": _plain(trace.prompt),
        "options": _plain(trace.options),
        "grammar": trace.grammar,
        "grammar_steps": trace.grammar_steps,
        "vocabulary": trace.vocabulary._asdict(),
    }
    yield from map(_step, trace.steps)
    yield {
        "finish_reason": trace.finish_reason,
        "tokens": len(trace.steps),
        "usage": _plain(trace.usage),
        "error": trace.error,
    }


def _step(step: Step) -> dict[str, Any]:
    try:
        spelling = {"text": step.data.decode()}
    except UnicodeDecodeError:
        spelling = {"bytes": step.data.hex()}
    return {
        "token": step.token,
        **spelling,
        "origin": step.origin,
        "probability": _rounded(step.probability),
        "allowed": step.allowed,
        "top": list(map(_candidate, step.top)),
        "preferred": step.preferred and _candidate(step.preferred),
    }


def _candidate(candidate: Candidate) -> dict[str, Any]:
    return {**candidate._asdict(), "probability": _rounded(candidate.probability)}


def _rounded(probability: float) -> float:
    return min(1.0, float(f"{probability:.6g}")) if probability > 0 else 0.0


def _plain(value: Any) -> Any:
    """Strict JSON. What has no JSON form, such as a processor or minus infinity, is kept as its repr."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else repr(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return value if value is None or isinstance(value, str | int) else repr(value)
