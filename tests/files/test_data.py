import json
import pickle
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guided.errors import GrammarError, InputError
from guided.files import JsonSyntaxError, parse_json, read_schema, unwrap_schema
from guided.files.yaml_text import parse_yaml
from guided.limits import MAX_DOCUMENT_DEPTH, MAX_SCHEMA_BYTES

SCHEMA = {"type": "object", "properties": {"schema": {"type": "string"}}}

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(values)
def test_json_reads_back(value):
    assert parse_json(json.dumps(value, indent=1), max_depth=12) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1:1: there is no JSON here"),
        ('{"a":\n', "2:1: the JSON ends too early"),
        ('{\n"a": 1,\n}', "2:7: .*trailing comma"),
        ("{\n// note\n}", "2:1: .*no comments"),
        ("{'a': 1}", "1:2: .*no single quotes"),
        ("{“a”: 1}", "1:2: .*no curly quotes"),
        ("```json\n{}\n```", "1:1: .*Markdown fence"),
        ("{}\n{}", "2:1: more text follows"),
        ('{"a": {"a": 1},\n "\\u0061": 2}', '2:2: the key "a" appears twice'),
        ('["NaN",\nNaN]', "2:1: NaN is not a JSON number"),
        ("[1e999]", "1:2: the number is too large"),
        ("9" * 5000, "1:1: the number is too large"),
    ],
)
def test_bad_json_is_refused_with_place_and_cause(text, message):
    with pytest.raises(JsonSyntaxError, match=message) as caught:
        parse_json(text, "file")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("parse", [parse_json, parse_yaml])
def test_the_limit_on_nesting(parse):
    def nested(depth):
        return "[" * depth + '"[["' + "]" * depth

    assert parse(nested(MAX_DOCUMENT_DEPTH), "file") == json.loads(nested(MAX_DOCUMENT_DEPTH))
    with pytest.raises(InputError, match=r"file:1:201: .*deeper than the limit"):
        parse(nested(MAX_DOCUMENT_DEPTH + 1), "file")


def test_the_limit_on_a_schema_file(tmp_path):
    file = tmp_path / "schema.json"
    file.write_text("true".ljust(MAX_SCHEMA_BYTES))
    assert read_schema(file) is True
    file.write_text("true".ljust(MAX_SCHEMA_BYTES + 1))
    with pytest.raises(InputError, match="larger than the limit"):
        read_schema(file)


def test_yaml_means_what_the_same_json_would():
    text = (
        "base: &b {200: ok, on: 1e3}\nenum: [no, 2030-01-01, 012, 1:30, '1', ~, true]\nmore: {<<: *b, on: 2}"
    )
    assert parse_yaml(text, "file") == {
        "base": {"200": "ok", "on": 1000.0},
        "enum": ["no", "2030-01-01", 12, "1:30", "1", None, True],
        "more": {"200": "ok", "on": 2},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\n\tb: 2", "file:2"),
        ("a: 1\na: 2", "file:2:1: .*twice"),
        ("a: &x [*x]", "recursion"),
        ("a: !!python/name:os.getcwd", "no meaning in JSON"),
        ("a:\xa01\nb: 2", "no-break spaces"),
        ("a: .inf", "not a JSON number"),
        ("a: 1\n---\nb: 2", "2 YAML documents"),
        ("a: 1\nb: \x00", "file:2"),
        (
            "k0: &k0 [x]\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(60)),
            "aliases expand",
        ),
    ],
)
def test_bad_yaml_is_refused_with_place_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_yaml(text, "file")


@settings(max_examples=200)
@given(st.text('[]{}",:\\ \n-&*!<|a1e.N%', max_size=14), st.sampled_from([parse_json, parse_yaml]))
def test_any_text_is_read_as_json_data_or_refused(text, parse):
    with suppress(InputError):
        json.dumps(parse(text, "file"), allow_nan=False)


@pytest.mark.parametrize(
    "wrapped",
    [
        SCHEMA,
        {"name": "a", "strict": True, "schema": SCHEMA},
        {"$schema": "https://json-schema.org/draft/2020-12/schema", "name": "a", "schema": SCHEMA},
        {"type": "json_schema", "json_schema": {"name": "a", "schema": SCHEMA}},
        {"model": "m", "response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA}}},
        {"type": "function", "function": {"name": "f", "description": "d", "parameters": SCHEMA}},
        {"name": "f", "input_schema": SCHEMA},
    ],
)
def test_a_schema_comes_out_of_its_wrapper(tmp_path, wrapped):
    file = tmp_path / "SCHEMA.YAML"
    file.write_text(json.dumps(wrapped))
    assert read_schema(file) == SCHEMA


def test_a_schema_with_a_stray_keyword_is_no_wrapper():
    schema = {"required": ["a"], "schema": {"type": "string"}}
    assert unwrap_schema(schema) == schema


def test_a_wrapper_with_no_schema_in_it_does_not_allow_everything():
    with pytest.raises(GrammarError, match='"schema" must hold a schema'):
        unwrap_schema({"name": "a", "schema": '{"type": "string"}'})
