import json
import random

import pytest

from guided import Constraint, Grammar, GrammarError
from guided.constraint.guards import Guard
from guided.constraint.matcher import Matcher
from guided.errors import TokenNotAllowedError
from tests.grammar.json.random_schemas import oracle, random_schema
from tests.grammar.json.walking import merged_vocabulary, on_bytes, random_walk, takes


def unique(items, **keywords):
    return {"type": "array", "items": items, "uniqueItems": True, **keywords}


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def keyed(*patterns):
    members = {pattern: {"type": "null"} for pattern in patterns}
    return {"type": "object", "patternProperties": members, "additionalProperties": False}


BOOLEAN, NULL = {"type": "boolean"}, {"type": "null"}
COLOURS = unique({"enum": ["red", "green", "grey"]})
DEPENDENT = {  # too many keys for any but the strict order, and too many dependencies for the mask
    "type": "object",
    "properties": {f"{letter}{index}": NULL for index in range(40) for letter in "ab"},
    "dependentRequired": {f"b{index}": [f"a{index}"] for index in range(12)},
}

# A text whose last byte is the first that must be refused.
STEERING = {
    "an exhausted enum closes the array": (COLOURS, '["red","green","grey",'),
    "a taken value is not begun": (COLOURS, '["red","r'),
    "nor is the last branch of one": (COLOURS, '["green","gree'),
    "a free string is only kept from closing": (unique({"type": "string"}), '["a","a"'),
    "a pattern runs out": (unique({"type": "string", "pattern": "^[ab]$"}), '["a","b",'),
    "integers run out": (unique({"type": "integer", "minimum": 9, "maximum": 11}), "[10,11,1"),
    "a number is not repeated in another spelling": (unique({"type": "number"}), "[1,1.0]"),
    "whitespace commits to the bracket": (unique({"type": "integer"}), "[1,1 "),
    "records run out": (unique(record(a=BOOLEAN, b=NULL)), '[{"a":true,"b":null},{"a":t'),
    "lists run out": (unique({"const": [1]}), "[[1],"),
    "a later item's only value is kept for it": (
        {"type": "array", "prefixItems": [BOOLEAN, {"const": True}], "minItems": 2, "uniqueItems": True},
        "[t",
    ),
    "a guarded pattern is still followed": ({"type": "string", "pattern": "^(a|b)\\1$"}, '"x'),
    "and so is its backreference": ({"type": "string", "pattern": "^(a|b)\\1$"}, '"ab'),
    "a map's key is not repeated": ({"type": "object"}, '{"a":{"a":1},"a"'),
    "a map's keys run out": ({"type": "object", "propertyNames": {"enum": ["s", "m"]}}, '{"m":1,"s":2,'),
    "so do those of a pattern": (keyed("^(a|b+)$"), '{"a":null,"b":null,"a'),
    "and those of one pattern among several": (keyed("^x", "^y$"), '{"y":null,"y'),
    "a key that can grow may begin like a taken one": (keyed("^a+$"), '{"a":null,"aa":null,"aa"'),
    "keys run out around a value that has no guard": (
        {
            "type": "object",
            "propertyNames": {"enum": ["a"]},
            "additionalProperties": record(b={"type": "string"}),
        },
        '{"a":{"b":"x"},',
    ),
    "a guard holds after a member that has none": (
        record(a={"type": "string"}, b=unique({"const": "a"})),
        '{"a":"x","b":["a",',
    ),
    "a key that needs a skipped one is not begun": (DEPENDENT, '{"a0":null,"b9'),
}


@pytest.mark.parametrize(("schema", "text"), STEERING.values(), ids=STEERING)
def test_the_first_byte_that_dooms_the_text_is_masked(schema, text):
    constraint = on_bytes(schema)
    *good, bad = text.encode()
    for byte in good:
        assert constraint.compute_mask().allows(byte)
        constraint.commit(byte)
    with pytest.raises(TokenNotAllowedError):
        constraint.commit(bad)
    assert not constraint.compute_mask().allows(bad)


def test_records_are_equal_in_any_order():
    constraint = on_bytes(unique(record(a=BOOLEAN, b=BOOLEAN)), any_order=True)
    start = b'[{"a":true,"b":false},{"b":false,"a":'
    assert constraint.accepts_bytes(start + b"t") == len(start)


def test_a_guard_holds_only_in_its_own_branch():
    free = {"type": "array"}
    branches = [record(kind={"const": "set"}, items=unique({})), record(kind={"const": "list"}, items=free)]
    constraint = on_bytes({"anyOf": branches})
    assert takes(constraint, '{"kind":"list","items":[1,1]}')
    assert not takes(constraint, '{"kind":"set","items":[1,1]}')


def test_a_copy_has_a_guard_of_its_own():
    first = on_bytes(COLOURS)
    second = first.copy()
    for byte in b'["red",':
        first.commit(byte)
    assert takes(second, '["red"]')
    assert not takes(first, '"red"]')


@pytest.mark.parametrize("patterns", [["^_"], ["^[a-z]+$"], ["^x-", "^y-"], ["^(a+|b.*)$"]])
def test_keys_that_cannot_run_out_are_only_compared(patterns):
    assert Grammar.json_schema(keyed(*patterns)).guards.root is None


@pytest.mark.parametrize("pattern", ["^a{1,3}$", "^a+b$", "^(a+|b)$", "^(ab+)?c?$", "^(?!aa)a+$"])
def test_keys_that_can_run_out_are_watched(pattern):
    assert Grammar.json_schema(keyed(pattern)).guards.root is not None


def test_a_schema_without_guards_has_none():
    assert Grammar.json_schema(record(a={"type": "array", "items": BOOLEAN})).guards is None


@pytest.mark.parametrize("name", ["llama-bpe", "gemma-4"])
def test_a_real_vocabulary_is_steered_too(vocabulary_named, name):
    vocabulary = vocabulary_named(name)
    for seed in range(5):
        constraint, rng, tokens = Constraint(vocabulary, {**COLOURS, "minItems": 3}), random.Random(seed), []
        while not (mask := constraint.compute_mask()).is_stop:
            tokens += constraint.commit(rng.choice(mask.tokens().tolist()))
        assert sorted(json.loads(vocabulary.decode(tokens))) == ["green", "grey", "red"]


def guarded_grammars():
    yield from (Grammar.json_schema(schema) for schema, _ in STEERING.values())
    for seed in range(500):
        rng = random.Random(seed)
        options = {"any_order": rng.random() < 0.5, "layout": rng.choice([None, "compact", "indented"])}
        try:
            grammar = Grammar.json_schema(random_schema(rng, depth=2), **options)
        except GrammarError:
            continue
        if grammar.guards and grammar.guards.root:
            yield grammar


def test_a_random_model_meets_no_dead_end_and_ends_valid():
    rng, finished = random.Random(0), 0
    for grammar in guarded_grammars():
        for _ in range(3):
            if text := random_walk(Constraint(merged_vocabulary(), grammar), rng, steps=60):
                assert oracle(grammar.schema)(json.loads(text)), (grammar.source, text)
                finished += 1
    assert finished > 150


@pytest.mark.parametrize("schema", [schema for schema, _ in STEERING.values()], ids=STEERING)
def test_the_vetoes_are_the_tokens_that_fail_when_tried(schema):
    vocabulary, grammar, rng = merged_vocabulary(), Grammar.json_schema(schema), random.Random(1)
    for _ in range(4):
        matcher, guard = Matcher(vocabulary, grammar.compiled), Guard(grammar.guards)
        for _ in range(25):
            mask = matcher.compute_mask()
            pieces = {token: vocabulary.token_bytes[token] for token in mask.tokens().tolist()}
            failing = {token for token, piece in pieces.items() if guard.accepts(piece) < len(piece)}
            assert set(guard.vetoes(vocabulary, mask)) == failing
            if mask.is_stop:
                break
            allowed = sorted(pieces.keys() - failing)
            token = rng.choice([token for token in allowed if token > 255 or token in b'ab1",['] or allowed)
            if token == vocabulary.eos:
                break
            matcher.commit([token])
            guard.feed(pieces[token])
