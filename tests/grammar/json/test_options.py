"""Undeclared keys, the order of keys, and whitespace."""

import json
import pickle
from itertools import permutations

import pytest

from guided import Grammar, GrammarError
from guided.grammar.json import JsonOptions
from tests.grammar.json.walking import on_bytes, spelled, takes

INTEGER = {"type": "integer"}
ABC = {"type": "object", "properties": dict.fromkeys("abc", INTEGER), "required": ["b"]}
NESTED = {"a": [1, {"b": [], "c": {}}, [[2]]], "d": "x"}
LAYOUTS = {
    "compact": json.dumps(NESTED, separators=(",", ":")),
    "spaced": json.dumps(NESTED),
    "indented": json.dumps(NESTED, indent=2),
}


@pytest.mark.parametrize(
    ("keywords", "is_taken"),
    [
        ({}, False),
        ({"additionalProperties": True}, True),
        ({"patternProperties": {"^z": {}}}, True),
        ({"patternProperties": {"^y": {}}}, False),
        ({"required": ["z"]}, True),
        ({"anyOf": [{"required": ["b"]}, {"properties": {"z": INTEGER}}]}, True),
        ({"minProperties": 4}, True),
    ],
)
def test_a_key_is_generated_only_if_the_schema_speaks_of_it_or_needs_it(keywords, is_taken):
    text = '{"a": 1, "b": 1, "c": 1, "z": 1}'
    assert takes(on_bytes(ABC | keywords), text) == is_taken
    assert takes(on_bytes(ABC | keywords, extra_keys=True), text)


def test_keys_come_in_the_order_of_the_text():
    base, own = (
        {"allOf": [{"properties": {"x": INTEGER}}]},
        {"properties": {"y": INTEGER}, "required": ["x", "y"]},
    )
    assert takes(on_bytes(base | own), '{"x":1,"y":1}')
    assert takes(on_bytes(own | base), '{"y":1,"x":1}')
    assert not takes(on_bytes(own | base), '{"x":1,"y":1}')


def test_by_default_a_key_waits_only_for_the_required_keys_before_it():
    schema = {"type": "object", "properties": dict.fromkeys("abcde", INTEGER), "required": ["b", "d"]}
    constraint = on_bytes(schema, extra_keys=True)
    awaited = {"a": "", "b": "", "c": "b", "d": "b", "e": "bd", "z": "bd"}
    for keys in [keys for size in range(5) for keys in permutations(awaited, size)]:
        is_in_order = all(set(awaited[key]) <= set(keys[:index]) for index, key in enumerate(keys))
        assert takes(constraint, spelled(dict.fromkeys(keys, 1))) == (is_in_order and "d" in keys), keys
    assert constraint.accepts_bytes(b'{"z') == 2
    assert on_bytes(schema).grammar.guards is None


@pytest.mark.parametrize("count", [64, 65])
def test_past_64_keys_the_default_order_is_strict(count):
    schema = {"type": "object", "properties": {f"k{index}": INTEGER for index in range(count)}}
    assert takes(on_bytes(schema), '{"k1":1,"k0":1}') == (count == 64)


def test_any_order_takes_each_key_once_and_needs_the_required_ones():
    constraint = on_bytes(ABC, any_order=True)
    for keys in [keys for size in range(4) for keys in permutations("abc", size)]:
        assert takes(constraint, spelled(dict.fromkeys(keys, 1))) == ("b" in keys)
    assert constraint.accepts_bytes(b'{"a":1,"a') == len(b'{"a":1,"')
    assert constraint.accepts_bytes(b'{"c":1,"b":1,"a":1,') == len(b'{"c":1,"b":1,"a":1')
    assert constraint.grammar.guards is None


@pytest.mark.parametrize("required", [0, 64, 70])
def test_any_order_with_more_keys_than_bits(required):
    keys = [f"k{index}" for index in range(70)]
    schema = {"type": "object", "properties": dict.fromkeys(keys, INTEGER), "required": keys[:required]}
    constraint = on_bytes(schema, any_order=True)
    whole = spelled(dict.fromkeys(reversed(keys), 1))
    assert takes(constraint, whole)
    assert takes(constraint, spelled(dict.fromkeys(keys[:-1], 1))) == (required < 70)
    assert constraint.accepts_bytes(whole[:-1].encode() + b",") == len(whole) - 1
    assert constraint.accepts_bytes(b'{"k69":1,"k69') == len(b'{"k69":1,"k6')


def test_the_model_chooses_the_whitespace_within_a_bound():
    constraint = on_bytes({})
    for text in [
        *LAYOUTS.values(),
        json.dumps(NESTED, indent="\t"),
        LAYOUTS["indented"].replace("\n", "\r\n"),
    ]:
        assert takes(constraint, text)
    for text in [" 1", "1 ", "[1 ,2]", '{"a" :1}', "[  1]", "[\n\n1]", "[\n" + " " * 81 + "1]"]:
        assert not takes(constraint, text)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_fixes_the_whitespace(layout):
    constraint = on_bytes({}, layout=layout)
    assert [name for name, text in LAYOUTS.items() if takes(constraint, text)] == [layout]


def test_keys_and_punctuation_are_forced():
    schema = {**ABC, "required": ["a", "b"]}
    assert on_bytes(schema, layout="spaced").forced_bytes() == b'{"a": '
    constraint = on_bytes(schema)
    for byte in b"{ ":
        constraint.commit(byte)
    assert constraint.forced_bytes() == b'"a":'


def test_a_final_newline():
    constraint = on_bytes({"type": "array", "uniqueItems": True}, final_newline=True)
    assert takes(constraint, "[1]\n")
    assert not takes(constraint, "[1]")


def test_options_are_checked():
    with pytest.raises(GrammarError, match="layout must be one of"):
        JsonOptions(layout="pretty")
    with pytest.raises(GrammarError, match="any_order must be true or false"):
        JsonOptions(any_order="yes")


def test_guards_can_be_pickled():
    guards = Grammar.json_schema({"items": {"$ref": "#"}, "uniqueItems": True}).guards
    assert pickle.loads(pickle.dumps(guards)).lark == guards.lark
