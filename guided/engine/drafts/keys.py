"""Guesses at keys that the grammar does not force: models mostly write them in declared order."""

import json
from collections.abc import Iterator
from typing import Any

from guided.engine.drafts.hint import Hint
from guided.engine.drafts.place import Place

_MOST_TRIED = 48


class Keys:
    """The order of each `properties` in a schema. The grammar sorts out which of them applies."""

    def __init__(self, schema: Any) -> None:
        self._later: dict[bytes, list[bytes]] = {}  # the empty key stands for an object's start
        pending = [schema]
        while pending:
            node = pending.pop()
            if isinstance(node, list):
                pending += reversed(node)
            elif isinstance(node, dict):
                pending += reversed(node.values())
                if isinstance(properties := node.get("properties"), dict):
                    names = [b"", *map(escaped, properties)]
                    for index, name in enumerate(names):
                        self._later.setdefault(name, []).extend(names[index + 1 : index + 3])

    def hints(self, place: Place) -> Iterator[Hint]:
        """Likeliest first."""
        assert place.container is not None
        for name in self._later.get(place.container.key, [])[:_MOST_TRIED]:
            if name.startswith(place.typed):
                text = name[len(place.typed) :] + b'"' + place.colon
                yield Hint(text, ("next key", f"next key begun {bool(place.typed)}"), is_whole=True)


def escaped(text: str) -> bytes:
    """`text` as it stands inside a JSON string."""
    return json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="replace")
