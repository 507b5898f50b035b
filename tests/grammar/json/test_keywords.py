"""Cases that random schemas do not reach."""

import pytest

from guided import Grammar, GrammarError
from tests.grammar.json.random_schemas import DRAFTS
from tests.grammar.json.walking import on_bytes, spelled, takes

INTEGER = {"type": "integer"}
STRICT_TREE = {
    "$id": "https://example.com/strict",
    "$ref": "tree",
    "unevaluatedProperties": False,
}


def tree(anchor, reference):
    children = {"type": "array", "items": reference}
    return {
        **STRICT_TREE,
        **anchor,
        "$defs": {"t": {"$id": "tree", **anchor, "properties": {"kids": children}}},
    }


CASES = {
    "draft 4 flags a bound as exclusive": ({"minimum": 1, "exclusiveMinimum": True}, [2], [1]),
    "draft 7 hides what stands beside $ref": (
        {"$schema": DRAFTS[7], "definitions": {"a": INTEGER}, "$ref": "#/definitions/a", "maximum": 1},
        [5],
        ["x"],
    ),
    "later drafts do not": ({"$defs": {"a": INTEGER}, "$ref": "#/$defs/a", "maximum": 1}, [1], [5]),
    "draft 6 has no if": ({"$schema": DRAFTS[6], "if": True, "then": False}, [1], []),
    "anchors": ({"$ref": "#a", "$defs": {"x": {"$anchor": "a", **INTEGER}}}, [1], ["x"]),
    "an id that was meant as a label": (
        {
            "$schema": DRAFTS[4],
            "definitions": {"a": INTEGER},
            "items": {"id": "x", "not": {"$ref": "#/definitions/a"}},
        },
        [["x"]],
        [[1]],
    ),
    "$recursiveRef": (
        {"$schema": DRAFTS[2019], **tree({"$recursiveAnchor": True}, {"$recursiveRef": "#"})},
        [{"kids": [{"kids": []}]}],
        [{"kids": [{"kid": []}]}],
    ),
    "$dynamicRef": (
        tree({"$dynamicAnchor": "node"}, {"$dynamicRef": "#node"}),
        [{"kids": [{"kids": []}]}],
        [{"kids": [{"kid": []}]}],
    ),
    "the metaschema of 2019-09": (
        {"$ref": DRAFTS[2019]},
        [{"$defs": {"a": INTEGER}}],
        [{"$defs": {"a": {"type": 1}}}],
    ),
    "the metaschema of draft 6": ({"$ref": DRAFTS[6]}, [{"minLength": 1}], [{"minLength": -1}]),
    "nullable widens only the type": ({"type": "string", "nullable": True, "enum": ["a"]}, ["a"], [None]),
    "true is not 1": ({"enum": [1, [False]]}, [1, [False]], [True, [0]]),
    "a backreference": ({"type": "string", "pattern": "^(a|b)\\1$"}, ["aa"], ["ab"]),
    "counts too large for the grammar": (
        {"type": "object", "minProperties": 2, "maxProperties": 50_000},
        [{"a": 1, "b": 2}],
        [{"a": 1}],
    ),
    "the largest maxItems": ({"type": "array", "maxItems": 2**63}, [[1, 2]], [{}]),
    "more overlapping patterns than are split": (
        {"patternProperties": {letter: {"minimum": index} for index, letter in enumerate("abcdefgh")}},
        [{"ah": 7, "a": 0}],
        [{"ah": 6}],
    ),
}


@pytest.mark.parametrize(("schema", "valid", "invalid"), CASES.values(), ids=CASES)
def test_keywords(schema, valid, invalid):
    constraint = on_bytes(schema, extra_keys=True, any_order=True)
    assert [value for value in valid + invalid if takes(constraint, spelled(value))] == valid


def tagged(index):
    return {"properties": {"kind": {"const": index}, f"k{index}": INTEGER}, "required": ["kind"]}


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object", "oneOf": [tagged(index) for index in range(500)]},
        {"oneOf": [{"const": f"c{index}", "title": "t"} for index in range(3000)]},
        {"type": "array", "items": INTEGER, "contains": {"minimum": 3}, "maxContains": 2, "maxItems": 5},
        {
            "type": "object",
            "properties": {"kind": {"enum": list(range(40))}},
            "required": ["kind"],
            "allOf": [{"if": tagged(index), "then": {"required": [f"k{index}"]}} for index in range(3)],
        },
    ],
    ids=["tagged union", "titled constants", "contains", "conditions"],
)
def test_the_mask_alone_enforces(schema):
    assert Grammar.json_schema(schema).guards is None


@pytest.mark.parametrize(
    ("schema", "cause", "pointer"),
    [
        ({"properties": {"a/b": {"minLength": -1}}}, "whole number", "/properties/a~1b/minLength"),
        ({"items": {"type": "text"}}, "type must be one of", "/items/type"),
        ({"properties": {"a": 3}}, "must be an object, true or false", "/properties/a"),
        ({"patternProperties": {"(": {}}}, "pattern", "/patternProperties/("),
        ({"not": {"$ref": "#/nowhere"}}, "cannot resolve", "/not/$ref"),
        ({"$ref": "other.json"}, "nothing is fetched", "/$ref"),
        ({"$ref": "#"}, "circle", "/$ref"),
        ({"anyOf": [{"$ref": "#"}, INTEGER]}, "refers to itself", ""),
        ({"type": "object", "required": ["a"], "properties": {"a": {"$ref": "#"}}}, "without end", ""),
        (
            {
                "type": "object",
                "required": ["a"],
                "properties": {"a": {**INTEGER, "minimum": 2, "maximum": 1}},
            },
            "cannot be satisfied",
            "/properties/a",
        ),
        ({"type": "string", "pattern": "^a{3}$", "maxLength": 2}, "cannot be satisfied", ""),
        ({"type": "array", "items": {"type": "boolean"}, "uniqueItems": True, "minItems": 3}, "too few", ""),
        ({"type": "object", "propertyNames": {"enum": ["a"]}, "minProperties": 2}, "cannot be satisfied", ""),
    ],
)
def test_a_refusal_names_the_cause_and_the_place(schema, cause, pointer):
    with pytest.raises(GrammarError, match=cause) as refusal:
        Grammar.json_schema(schema)
    assert refusal.value.pointer == pointer


def test_a_key_whose_value_cannot_exist_is_never_begun():
    schema = {"type": "object", "properties": {"a": {"type": "string", "pattern": "^x$", "minLength": 2}}}
    assert on_bytes(schema).accepts_bytes(b'{"') == 1
