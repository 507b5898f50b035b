"""The documents of a file, and the line on which each of their values starts."""

import os
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from guided.errors import InputError
from guided.files import FilePath, JsonSyntaxError, parse_json, read_data, read_lines
from guided.files.data import is_yaml
from guided.files.json_text import TooDeepError
from guided.schema.spans import value_spans
from guided.schema.validation.problems import Problem


class Document(NamedTuple):
    value: Any
    first_line: int | None = None
    text: str = ""

    def lines_of(self, pointers: set[str]) -> dict[str, int | None]:
        lines: dict[str, int | None] = dict.fromkeys(pointers, self.first_line)
        if self.first_line is None or "\n" not in self.text:
            return lines
        data = self.text.encode()
        line, counted = self.first_line, 0
        for span in value_spans(data):
            if span.pointer in lines:
                line += data.count(b"\n", counted, span.start)
                lines[span.pointer], counted = line, span.start
        return lines


def read_documents(path: FilePath) -> Iterator[Document | Problem]:
    """JSON Lines come one at a time, in constant memory."""
    if is_yaml(path):
        yield Document(read_data(path))
        return
    is_empty = True
    for line, text in _texts(path):
        is_empty = False
        try:
            yield Document(parse_json(text, path, line), line, text)
        except TooDeepError:
            raise
        except JsonSyntaxError as error:
            yield Problem("", f"{error.cause}, at column {error.column}", None, str(path), error.line)
    if is_empty:
        raise InputError(f"{path} is empty")


def _texts(path: FilePath) -> Iterator[tuple[int, str]]:
    """A file has JSON Lines if its name says so, or if its first line is a whole value and more follow.

    It is read once, since it may be a pipe.
    """
    lines = read_lines(path)
    start = list(islice(lines, 2))
    is_named_so = os.fspath(path).lower().endswith((".jsonl", ".ndjson"))
    if is_named_so and len(start) == 2 and start[0][1].strip() in ("[", "{"):
        raise InputError(f"{path}:{start[0][0]}: a value goes on past its line, which JSON Lines forbids")
    if is_named_so or len(start) < 2 or _is_json(start[0][1]):
        yield from chain(start, lines)
        return
    parts, last = [], 1
    for number, line in chain(start, lines):
        parts.append("\n" * (number - last) + line)
        last = number
    yield 1, "".join(parts)


def _is_json(text: str) -> bool:
    try:
        parse_json(text)
    except JsonSyntaxError:
        return False
    return True
