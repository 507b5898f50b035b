"""Where the beginning of a valid JSON text stands, with the schema's hints for that place."""

import json
import re
from typing import Literal, NamedTuple

from guided.constraint.closing.hints import Hints

# Before a value; in a string; in a number or word; after a value; before a key; in it; after it.
Phase = Literal["value", "string", "bare", "after", "member", "key", "colon"]

_STRING_RUN = re.compile(rb'(?:[^"\\]+|\\.?)*', re.DOTALL)


class Container(NamedTuple):
    closer: bytes
    hints: Hints
    parent: Container | None
    depth: int
    commas: int = 0

    def with_parents(self) -> list[Container]:
        """The outermost first."""
        chain = [self]
        while chain[-1].parent:
            chain.append(chain[-1].parent)
        return chain[::-1]


class JsonPosition(NamedTuple):
    hints: Hints
    """For the value that is being written, or comes next."""
    phase: Phase = "value"
    typed: bytes = b""
    """The string, key or number so far, without its opening quote."""
    container: Container | None = None

    def after(self, data: bytes) -> JsonPosition:
        position, index = self, 0
        while index < len(data):
            if position.phase in ("string", "key"):
                typed = position.typed
                is_escaped = (len(typed) - len(typed.rstrip(b"\\"))) % 2
                run = _STRING_RUN.match(data, index + is_escaped)
                end = run.end() if run else index
                position, index = position._replace(typed=typed + data[index:end]), end
            if index < len(data):
                position = position._past(data[index : index + 1])
            index += 1
        return position

    def _past(self, byte: bytes) -> JsonPosition:
        hints, phase, typed, container = self
        if container and phase == "key":
            return JsonPosition(container.hints.member(json.loads(b'"%s"' % typed)), "colon", b"", container)
        if phase == "string" or (phase == "bare" and byte.isspace()):
            return JsonPosition(hints, "after", b"", container)
        if byte.isspace():
            return self
        if byte == b'"':
            return self._replace(phase="key" if phase == "member" else "string")
        if byte == b":":
            return self._replace(phase="value")
        if byte in b"[{":
            closer = b"]" if byte == b"[" else b"}"
            return _next_in(Container(closer, hints, container, container.depth + 1 if container else 1))
        if container and byte == b",":
            return _next_in(container._replace(commas=container.commas + 1))
        if container and byte == container.closer:
            return JsonPosition(container.hints, "after", b"", container.parent)
        return JsonPosition(hints, "bare", typed + byte, container)


def _next_in(container: Container) -> JsonPosition:
    if container.closer == b"]":
        return JsonPosition(container.hints.item(container.commas), "value", b"", container)
    return JsonPosition(container.hints, "member", b"", container)
