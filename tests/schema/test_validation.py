import json
import threading
from contextlib import suppress
from datetime import date
from decimal import Decimal

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guided import assert_valid, validate
from guided.errors import GrammarError, InputError
from guided.limits import MAX_DOCUMENT_DEPTH, MAX_REF_CHAIN, MAX_SCHEMA_BYTES, MAX_SCHEMA_DEPTH
from guided.schema.drafts import ASSERTIONS, UNNAMED

DRAFT_4 = "http://json-schema.org/draft-04/schema#"
DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"
DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"

# Punycode and the rules of IDNA 2008 are not checked, and some syntax beyond ECMA-262 is taken.
_NOT_WHOLLY_CHECKED = ("idn-", "hostname", "ecmascript-regex")


def nested(depth, wrap, core):
    for _ in range(depth):
        core = wrap(core)
    return core


@pytest.mark.parametrize(
    ("schema", "valid", "invalid"),
    [
        ({"multipleOf": 0.01}, 19.99, 19.991),
        ({"maximum": 0.1}, Decimal("0.1"), Decimal("0.10000000000000000001")),
        ({"const": 2**53 + 1}, 2**53 + 1, float(2**53)),
        ({"enum": [1, [0.1]]}, [0.1], True),
        ({"uniqueItems": True}, [1, True, {"a": 1}], [{"a": 1, "b": 2}, {"b": 2, "a": 1.0}]),
        ({"type": "string", "nullable": True}, None, 1),
        ({"pattern": r"^\d$"}, "1", "1\n"),
        ({"patternProperties": {r"^\d$": True}, "additionalProperties": False}, {"1": 0}, {"١": 0}),
        ({"format": "date-time"}, "1998-12-31T15:59:60-08:00", "1998-12-31T15:59:60Z"),
        ({"format": "unheard-of", "type": "string"}, "x", 1),
        ({"minimum": 1, "exclusiveMinimum": True}, 2, 1),
        ({"items": [{"type": "string"}], "additionalItems": False}, ["a"], ["a", "b"]),
        ({"dependencies": {"a": ["b"], "b": {"maxProperties": 2}}}, {"a": 1, "b": 1}, {"a": 1}),
        ({"$schema": DRAFT_4, "type": "integer"}, 1, 1.0),
        ({"$schema": DRAFT_7, "$ref": "#/not", "not": {"type": "null"}}, None, 1),
        ({"$schema": DRAFT_7, "items": {"$ref": "#"}, "multipleOf": 0.01}, [19.99], [0.001]),
        ({"$schema": DRAFT_2019, "contains": {"const": 1}, "unevaluatedItems": {"const": 2}}, "a", [1]),
        ({"$ref": DRAFT_7}, {"type": "string"}, {"type": 1}),
        ({"name": "answer", "schema": {"type": "string"}}, "a", 1),
        ('{"type": "null"}', None, 0),
    ],
)
def test_keywords(schema, valid, invalid):
    assert validate(schema, valid) == []
    assert validate(schema, invalid)


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        ({"properties": {"a/b": {"type": "null"}}}, {"a/b": True}, "#/a~1b: true is not of type null"),
        ({"required": ["a"]}, {}, '#: the required key "a" is missing'),
        ({"additionalProperties": False}, {"x\n": 1}, r"#/x\n: this key is not allowed"),
        ({"propertyNames": {"enum": ["a"]}}, {"b": 1}, '#/b: this key is not allowed: "b" is not one of "a"'),
        ({"uniqueItems": True}, [1, 2, 1], "#/2: 1 repeats item 0, and the items must be unique"),
        ({"oneOf": [True, True]}, 1, "#: 1 fits more than one option of oneOf"),
        ({"anyOf": [{"minimum": 3}, {"maximum": 1}]}, 2, "#: 2 fits none of the options of anyOf"),
        (
            {"anyOf": [{"type": "null"}, {"items": {"maximum": 0.5}}]},
            [1],
            "#/0: 1 is greater than the maximum of 0.5",
        ),
        ({"const": 1}, "x" * 999, f'#: "{"x" * 56}... is not 1'),
        (False, 1, "#: the schema allows no value here"),
        (True, [date(2030, 1, 1)], "#/0: a Python date is not JSON"),
        (True, {"a": float("nan")}, "#/a: nan is not a JSON number"),
    ],
)
def test_messages(schema, value, expected):
    assert list(map(str, validate(schema, value))) == [expected]


def test_the_assertion_lists_each_problem():
    assert_valid({"items": {"type": "string"}}, ["a"])
    with pytest.raises(AssertionError, match=r"#/0: 1 is not of type string\n  #/1: 2 is"):
        assert_valid({"items": {"type": "string"}}, [1, 2])


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"properties": {"a": {"type": "text"}}}, "at #/properties/a/type"),
        ({"properties": {"a": {"pattern": "("}}}, "at #/properties/a/pattern"),
        ({"properties": {"a": {"$ref": "other.json"}}}, "nothing is fetched"),
        ({"$ref": "#"}, "circle"),
        ({"anyOf": [{"$ref": "#"}, True], "type": "null"}, "refers to itself"),
        ([], "must be an object"),
        ({"enum": {1, 2}}, "not JSON"),
    ],
)
def test_a_bad_schema_is_refused_whatever_the_value(schema, message):
    with pytest.raises(GrammarError, match=message):
        validate(schema, None)


def test_the_limit_on_a_values_depth_holds_through_long_chains_on_a_small_stack():
    links = {f"d{n}": {"$ref": f"#/$defs/d{n + 1}", "minItems": 0} for n in range(20)}
    schema = {"$ref": "#/$defs/d0", "$defs": {**links, "d20": {"items": {"$ref": "#"}, "type": "array"}}}
    value, found = nested(MAX_DOCUMENT_DEPTH, lambda inner: [inner], 1), []
    usual = threading.stack_size(512 * 1024)
    try:
        thread = threading.Thread(target=lambda: found.extend(validate(schema, value)))
        thread.start()
        thread.join()
    finally:
        threading.stack_size(usual)
    assert [problem.pointer for problem in found] == ["/0" * MAX_DOCUMENT_DEPTH]
    with pytest.raises(InputError, match="deeper than the limit"):
        validate(schema, [value])


def test_what_holds_itself_is_refused():
    cycle = {}
    cycle["items"] = cycle
    with pytest.raises(InputError, match="deeper than the limit"):
        validate(True, cycle)
    with pytest.raises(GrammarError):
        validate(cycle, 1)


def _chain(length):
    links = {f"d{n}": {"$ref": f"#/$defs/d{n + 1}"} for n in range(1, length)}
    return {"$ref": "#/$defs/d1", "$defs": {**links, f"d{length}": {"type": "null"}}}


@pytest.mark.parametrize(
    ("build", "limit"),
    [
        (lambda n: nested(n - 1, lambda inner: {"items": inner}, {"type": "null"}), MAX_SCHEMA_DEPTH),
        (lambda n: '{"type": "null"}'.ljust(n), MAX_SCHEMA_BYTES),
        (_chain, MAX_REF_CHAIN),
    ],
)
def test_the_limits_on_a_schema(build, limit):
    assert validate(build(limit), nested(MAX_SCHEMA_DEPTH - 1, lambda inner: [inner], 1))
    with pytest.raises(GrammarError, match=f"{limit:,}"):
        validate(build(limit + 1), None)


def test_a_recursive_union_is_not_exponential():
    options = [{"properties": {"left": {"$ref": "#"}, "op": {"const": op}}} for op in "+-*"]
    tree = nested(80, lambda inner: {"left": inner, "op": "*"}, {"op": "+"})
    assert validate({"anyOf": options}, tree) == []
    assert validate({"anyOf": options}, nested(80, lambda inner: {"left": inner, "op": "*"}, {"op": "/"}))


def test_references_that_double_are_not_exponential():
    links = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(45)}
    assert len(validate({"$ref": "#/$defs/d0", "$defs": {**links, "d45": {"type": "null"}}}, 1)) == 1


_names = st.sampled_from("abc")
_values = st.recursive(
    st.sampled_from([None, True, 0, 1, 2, 1.5, "", "a", "ab"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_names, inner),
    max_leaves=5,
)


def _applicators(inner):
    one = ["not", "if", "then", "else", "items", "contains", "additionalProperties", "propertyNames"]
    keywords = [
        st.tuples(st.sampled_from([*one, *["unevaluatedItems", "unevaluatedProperties"] * 2]), inner),
        st.tuples(
            st.sampled_from(["allOf", "anyOf", "oneOf", "prefixItems"]),
            st.lists(inner, min_size=1, max_size=2),
        ),
        st.tuples(
            st.sampled_from(["properties", "patternProperties", "dependentSchemas"]),
            st.dictionaries(_names, inner),
        ),
    ]
    return st.lists(st.one_of(keywords), min_size=1, max_size=3).map(dict)


_simple = [
    True,
    False,
    {"type": "integer"},
    {"minimum": 1},
    {"required": ["a"]},
    {"minLength": 1},
    {"const": 1},
]


@settings(max_examples=200)
@given(st.recursive(st.sampled_from(_simple), _applicators, max_leaves=8), st.lists(_values, min_size=5))
def test_an_independent_validator_agrees(schema, values):
    oracle = jsonschema_rs.Draft202012Validator(schema)
    assert [not validate(schema, value) for value in values] == list(map(oracle.is_valid, values))


_junk = st.recursive(
    _values | st.sampled_from(["#", "(", "string", -1]),
    lambda inner: st.dictionaries(st.sampled_from(sorted(ASSERTIONS[UNNAMED])), inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=400)
@given(_junk, _values)
def test_any_schema_is_used_or_refused(schema, value):
    with suppress(GrammarError):
        assert all(problem.message for problem in validate(schema, value))


@pytest.mark.parametrize(
    ("draft", "uri"), [("draft4", DRAFT_4), ("draft7", DRAFT_7), ("draft2020-12", DRAFT_2020)]
)
def test_the_official_suite(corpora, draft, uri):
    folder = corpora / "json-schema-test-suite" / draft
    files = [file for file in folder.glob("*.json") if file.stem != "format"]
    files += [
        file
        for file in folder.glob("optional/format/*.json")
        if not file.stem.startswith(_NOT_WHOLLY_CHECKED)
    ]
    groups = [group for file in files for group in json.loads(file.read_bytes())]
    local = [group for group in groups if "localhost:1234" not in json.dumps(group["schema"])]
    wrong = [
        (group["description"], case["description"])
        for group in local
        for schema in [
            {"$schema": uri, **group["schema"]} if isinstance(group["schema"], dict) else group["schema"]
        ]
        for case in group["tests"]
        if (not validate(schema, case["data"])) != case["valid"]
    ]
    assert len(local) > 100
    assert wrong == []
