"""Where each value of a JSON text lies."""

import json
import re
from typing import NamedTuple

from guided.schema.refs import escape

_LEXEME = re.compile(rb'"(?:[^"\\]|\\.)*+"?|[][{}]|[^][{}",:\s]+', re.DOTALL)


class Span(NamedTuple):
    """A value's JSON pointer and its range of bytes, quotes and brackets included."""

    pointer: str
    start: int
    end: int


def value_spans(text: bytes) -> list[Span]:
    """Every value of a JSON text or of its beginning, parents first. Open values run to the end."""
    spans: list[Span] = []
    open_spans: list[int] = []
    names: list[int | str | None] = []  # for each open container: the next index, or the key just read
    for match in _LEXEME.finditer(text):
        lexeme = match.group()
        if lexeme in b"]}" and names:
            index = open_spans.pop()
            names.pop()
            spans[index] = spans[index]._replace(end=match.end())
            continue
        pointer = ""
        if names:
            name = names[-1]
            if name is None:
                if match.end() < len(text):
                    names[-1] = escape(json.loads(lexeme))
                continue
            names[-1] = name + 1 if isinstance(name, int) else None
            pointer = f"{spans[open_spans[-1]].pointer}/{name}"
        opens = lexeme in b"[{"
        if opens:
            open_spans.append(len(spans))
            names.append(0 if lexeme == b"[" else None)
        spans.append(Span(pointer, match.start(), len(text) if opens else match.end()))
    return spans
