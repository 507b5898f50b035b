"""YAML as a spelling of JSON.

PyYAML reads YAML 1.1, where `no` is false, `2030-01-01` a date and `1e3` a string. JSON Schema and OpenAPI
mean YAML 1.2, so PyYAML only parses here, and the values are built from its events.
"""

import math
import re
from collections.abc import Iterator
from typing import Any

import yaml

from guided.errors import InputError
from guided.limits import MAX_DOCUMENT_DEPTH, MAX_SCHEMA_BYTES

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,4000}|(?P<based>0o[0-7]{1,4000}|0x[0-9a-fA-F]{1,3000})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_STANDARD_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|seq|map)")


def parse_yaml(text: str, name: object, max_depth: int = MAX_DOCUMENT_DEPTH) -> Any:
    events = yaml.parse(text, yaml.SafeLoader)
    builder = _Builder(events, max_depth)
    try:
        documents = [builder.value(next(events)) for e in events if isinstance(e, yaml.DocumentStartEvent)]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"{name}:{mark.line + 1}:{mark.column + 1}" if mark else name
        hint = " (the file has no-break spaces)" if "\xa0" in text else ""
        raise InputError(f"{place}: unusable YAML: {error.problem}{hint}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{name}:{line}: unusable YAML: {error.reason}") from None
    documents = [document for document in documents if document is not None]
    if len(documents) != 1:
        raise InputError(f"{name} holds {len(documents)} YAML documents, and one is needed")
    return documents[0]


class _Builder:
    def __init__(self, events: Iterator[Any], max_depth: int) -> None:
        self._events = events
        self._max_depth = max_depth
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0  # with aliases written out, which can double it on every line

    def value(self, event: Any, depth: int = 1) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag and not _STANDARD_TAG.fullmatch(event.tag):
            raise _fault(event, f"the tag {event.tag} has no meaning in JSON")
        size_before = self._size
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            value = _scalar(event)
        elif depth > self._max_depth:
            raise _fault(event, f"nested deeper than the limit of {self._max_depth} levels")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(item, depth + 1) for item in self._children()]
        else:
            value = self._mapping(depth)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._size - size_before)
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _fault(event, f"*{event.anchor} names no finished value; write recursion with $ref")
        value, size = self._anchors[event.anchor]
        self._size += size
        if self._size > MAX_SCHEMA_BYTES:
            raise _fault(event, f"its aliases expand past the limit of {MAX_SCHEMA_BYTES:,} bytes")
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        written: set[str] = set()
        for key in self._children():
            if not isinstance(key, yaml.ScalarEvent):
                raise _fault(key, "a key must be text")
            if key.value in written:
                raise _fault(key, f'the key "{key.value}" appears twice in one mapping')
            written.add(key.value)
            self._size += len(key.value)
            value = self.value(next(self._events), depth + 1)
            if key.value == "<<" and not key.style:
                _merge(members, value, key)
            else:
                members[key.value] = value
        return members


def _merge(members: dict[str, Any], sources: Any, event: Any) -> None:
    for source in sources if isinstance(sources, list) else [sources]:
        if not isinstance(source, dict):
            raise _fault(event, "<< takes mappings")
        for key, value in source.items():
            members.setdefault(key, value)


def _scalar(event: Any) -> Any:
    text = event.value
    if (event.tag or ("!" if event.style else "")).endswith(("!", "str")):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if integer := _INTEGER.fullmatch(text):
        return int(text, 0 if integer["based"] else 10)
    if _NOT_FINITE.fullmatch(text) or (_FLOAT.fullmatch(text) and math.isinf(float(text))):
        raise _fault(event, f"{text} is not a JSON number")
    return float(text) if _FLOAT.fullmatch(text) else text


def _fault(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
