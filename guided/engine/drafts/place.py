"""Where a growing text stands in its JSON. It takes any bytes: a wrong place only makes for wrong guesses."""

import re
from typing import Literal, NamedTuple

# Outside any container; after a bracket; in a key; after it; in a string; in a number or word; after a value.
Phase = Literal["text", "opened", "key", "colon", "string", "bare", "after"]

_LONGEST_TYPED = 256
_RUNS = {
    "text": re.compile(rb"[^[{]*"),
    "opened": re.compile(rb"\s*"),
    "key": re.compile(rb'(?:[^"\\]|\\.?)*', re.DOTALL),
    "colon": re.compile(rb"[\s:]*"),
    "string": re.compile(rb'(?:[^"\\]|\\.?)*', re.DOTALL),
    "bare": re.compile(rb"[^\s,\]}]*"),
    "after": re.compile(rb"[\s,]*"),
}


class Container(NamedTuple):
    closer: bytes
    parent: Container | None
    key: bytes = b""
    """An object's latest key, or the key that an array is the value of."""
    lead: bytes = b""
    """The whitespace after the opening bracket."""


class Place(NamedTuple):
    phase: Phase = "text"
    typed: bytes = b""
    """The end of the text since the phase began."""
    container: Container | None = None
    colon: bytes = b": "
    """What stood between the latest key and its value."""
    value: bytes = b""
    """The latest string, number or word, without quotes."""
    value_count: int = 0

    def after(self, data: bytes) -> Place:
        place = self
        while True:
            is_escaped = (len(place.typed) - len(place.typed.rstrip(b"\\"))) % 2 == 1
            run = _RUNS[place.phase].match(data, is_escaped)
            end = run.end() if run else 0
            if end:
                place = Place(place.phase, (place.typed + data[:end])[-_LONGEST_TYPED:], *place[2:])
            if end == len(data):
                return place
            if place.phase == "bare":
                place, data = place._with_value(), data[end:]
            else:
                place, data = place._past(data[end : end + 1]), data[end + 1 :]

    def _with_value(self) -> Place:
        return Place("after", b"", self.container, self.colon, self.typed, self.value_count + 1)

    def _past(self, mark: bytes) -> Place:
        """The place after the byte that ends this phase."""
        phase, typed, container, colon = self[:4]
        if phase == "string":
            return self._with_value()
        if container and phase == "key":
            return Place("colon", b"", container._replace(key=typed), *self[3:])
        if container and mark in b"]}":
            return Place("after" if container.parent else "text", b"", container.parent, *self[3:])
        if container and phase == "opened":
            container = container._replace(lead=typed)
        elif phase == "colon":
            colon = typed
        if mark == b"{":
            return Place("opened", b"", Container(b"}", container), colon, *self[4:])
        if mark == b"[":
            array = Container(b"]", container, container.key if container else b"")
            return Place("opened", b"", array, colon, *self[4:])
        if mark != b'"':
            return Place("bare", mark, container, colon, *self[4:])
        is_key = container is not None and container.closer == b"}" and phase != "colon"
        return Place("key" if is_key else "string", b"", container, colon, *self[4:])
