"""Fuzz targets for the rewriting of schemas and for the guards' tracking of JSON.

    python -m tests.grammar.json.fuzz rewriting|tracking -max_total_time=300    # needs atheris

Each turns bytes into an input and checks it; test_fuzz.py runs them on seeded bytes.
"""

import json
import random
import sys
from decimal import Decimal

from tests.grammar.json.random_schemas import DRAFTS, KEYS, SCALARS, TYPES

_ODD = [
    10**30,
    -1,
    1e308,
    1e-320,
    1.5,
    "#",
    "#/$defs/a",
    "#/items",
    "#a",
    "a#",
    "(",
    "^a",
    "(a)\\1",
    "\ud800",
]
_WORDS = [*SCALARS, *TYPES, *KEYS, *_ODD, "date", *DRAFTS.values()]
_GUARDED = [
    {"type": "object"},
    {"items": {"$ref": "#"}, "additionalProperties": {"$ref": "#"}, "uniqueItems": True},
    {"not": {"uniqueItems": True}, "items": {"pattern": "(a)\\1"}},
    {"anyOf": [{"uniqueItems": True, "contains": {"uniqueItems": True}}, {"items": {"type": "string"}}]},
]


class _Bytes:
    def __init__(self, data):
        from guided.schema.drafts import ASSERTIONS, UNNAMED

        self._data = iter(data)
        self._names = [
            *sorted(ASSERTIONS[UNNAMED]),
            *KEYS,
            "$defs",
            "$id",
            "$schema",
            "$anchor",
            "$dynamicAnchor",
        ]

    def pick(self, options):
        return options[next(self._data, 0) % len(options)]

    def value(self, depth):
        kind = self.pick("swlooo") if depth else "w"
        if kind == "l":
            return [self.value(depth - 1) for _ in range(self.pick(range(4)))]
        if kind == "o":
            return self.object(depth - 1)
        return self.pick(_WORDS) if kind == "w" else {}

    def object(self, depth):
        return {self.pick(self._names): self.value(depth) for _ in range(self.pick(range(5)))}


def rewriting(data):
    """Any JSON is refused as a schema, or compiles to a grammar whose documents are valid."""
    from guided import Constraint, Grammar, GrammarError, Vocabulary, validate
    from tests.grammar.json.walking import random_walk

    source = _Bytes(data)
    options = {"extra_keys": source.pick([False, True]), "any_order": source.pick([False, True])}
    schema = source.object(5)
    try:
        grammar = Grammar.json_schema(schema, **options)
    except GrammarError:
        return False
    if text := random_walk(Constraint(Vocabulary.of_bytes(), grammar), random.Random(data), steps=30):
        assert validate(schema, json.loads(text)) == [], (schema, text)
    return True


def tracking(data):
    """Any bytes are tracked alike whole and one by one, and JSON passes just when it is valid."""
    from guided import Grammar, validate
    from guided.constraint.guards.frames import document_frame
    from guided.constraint.guards.tracker import Position, advance
    from guided.constraint.matcher import Matcher
    from guided.constraint.vocabulary import Vocabulary

    schema, text = _Bytes(data).pick(_GUARDED), data[1:]
    grammar = Grammar.json_schema(schema)
    position = start = Position(document_frame(grammar.guards.root))
    whole, length = advance(start, text)
    for offset in range(len(text) + 1):
        position, taken = advance(position, text[offset : offset + 1])
        if not taken:
            break
    assert offset == length, (schema, text)
    matcher = Matcher(Vocabulary.of_bytes(), grammar.compiled)
    if matcher.accepts_bytes(text) < len(text) or b"\xff" in text:
        return False
    matcher.feed(text)
    if not matcher.can_stop:
        return False
    sizes = []
    value = json.loads(text, object_pairs_hook=lambda pairs: _counted(pairs, sizes), parse_float=Decimal)
    is_valid = all(sizes) and not validate(schema, value)
    if length == len(text) and whole.can_stop:
        assert is_valid, (schema, text)
    else:
        assert not is_valid or b"." in text, (schema, text)  # decimals that round to one float count as equal
    return True


def _counted(pairs, are_distinct):
    are_distinct.append(len(dict(pairs)) == len(pairs))
    return dict(pairs)


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["guided"]):
        import guided.constraint.guards
        import guided.grammar  # noqa: F401

    target = {"rewriting": rewriting, "tracking": tracking}[sys.argv.pop(1)]
    atheris.Setup(sys.argv, target)
    atheris.Fuzz()
