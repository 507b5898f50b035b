import json
import socket

import pytest

from tests.server.harness import error_of

SEVEN = {"const": 7}


@pytest.mark.parametrize(
    "fields",
    [
        {"response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": SEVEN}}},
        # llama-server
        {"response_format": {"type": "json_schema", "schema": SEVEN}},
        {"response_format": {"type": "json_object", "schema": SEVEN}},
        {"response_format": {"type": "json_object"}, "json_schema": SEVEN},
        {"json_schema": SEVEN, "grammar": ""},
        {"grammar": '# start: a comment\nroot ::= "7"'},
        {"grammar": '%llguidance {}\nstart: "7"'},
        # vLLM
        {"structured_outputs": {"json": SEVEN, "regex": None, "disable_any_whitespace": False}},
        {"structured_outputs": {"json": json.dumps(SEVEN)}},
        {"structured_outputs": {"regex": "7"}},
        {"structured_outputs": {"choice": ["7"]}},
        {"structured_outputs": {"grammar": 'root ::= "7"'}},
        {"guided_json": SEVEN},
        {"guided_regex": "7", "response_format": {"type": "text"}},
        {"guided_choice": ["7"]},
        {"guided_grammar": '// not ::= GBNF\nstart: "7"'},
    ],
)
def test_each_spelling_constrains(served, fields):
    served.says("Sure! Here you are.")
    assert served.content(**fields) == "7"


@pytest.mark.parametrize(
    "fields", [{"response_format": {"type": "json_object"}}, {"structured_outputs": {"json_object": True}}]
)
def test_json_mode_gives_an_object_with_any_keys(served, fields):
    served.says('["a": [1]}')
    assert json.loads(served.content(**fields)) == {"a": [1]}


def test_schema_options_apply(served):
    schema = {"type": "object", "properties": {"a": SEVEN, "b": SEVEN}, "required": ["a", "b"]}
    served.says('{"b":7,"a":7,"c":1}')
    assert served.content(json_schema=schema, any_order=True, extra_keys=True) == '{"b":7,"a":7,"c":1}'
    assert list(json.loads(served.content(json_schema=schema))) == ["a", "b"]


@pytest.mark.parametrize("stream", [False, True])
def test_a_bad_schema_is_a_400_with_the_field_and_the_pointer(served, stream):
    schema = {"properties": {"age": {"type": "intger"}}}
    wrapped = {"type": "json_schema", "json_schema": {"name": "n", "schema": schema}}
    error = error_of(served.chat(response_format=wrapped, stream=stream))
    assert (error["type"], error["param"]) == ("invalid_request_error", "response_format")
    assert "/properties/age" in error["message"]


@pytest.mark.parametrize(
    "fields",
    [
        {"response_format": "json"},
        {"response_format": {}},
        {"response_format": {"type": "yaml"}},
        {"response_format": {"type": "text", "schema": SEVEN}},
        {"response_format": {"type": "json_schema"}},
        {"response_format": {"type": "json_schema", "json_schema": {"name": "n"}}},
        {"response_format": {"type": "json_schema", "json_schema": SEVEN}},
        {"response_format": {"type": "json_object", "json_schema": {"name": "n", "schema": SEVEN}}},
        {"json_schema": False},
        {"json_schema": {"type": "integer", "minimum": 2, "maximum": 1}},
        {"guided_json": "{"},
        {"guided_regex": "("},
        {"guided_choice": []},
        {"guided_choice": [1]},
        {"guided_choice": "yes"},
        {"grammar": "root ::= missing"},
        {"guided_grammar": "start: missing"},
        {"structured_outputs": {"regex": "a", "choice": ["a"]}},
        {"structured_outputs": {"regex": "a", "whitespace_pattern": " "}},
        {"structured_outputs": {"structural_tag": "{}"}},
        {"guided_regex": "a", "response_format": {"type": "json_object"}},
        {"guided_regex": "a", "any_order": True},
    ],
)
def test_a_bad_grammar_is_never_free_text(served, fields):
    assert error_of(served.chat(**fields))["param"] == list(fields)[-1]


def test_no_field_reads_a_file_or_fetches_a_url(served, tmp_path):
    file = tmp_path / "seven.json"
    file.write_text(json.dumps(SEVEN))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/seven.json"
        for place in (url, file.as_uri(), str(file)):
            image = {"type": "image_url", "image_url": {"url": place}}
            tool = {"type": "function", "function": {"name": "f", "parameters": {"$ref": place}}}
            for fields in (
                {"json_schema": {"$ref": place}},
                {"json_schema": {"$id": place.replace("seven", "other"), "$ref": "seven.json"}},
                {"guided_json": place},
                {"grammar": place},
                {"grammar": f"start: %json {json.dumps({'$ref': place})}"},
                {"tools": [tool]},
                {"messages": [{"role": "user", "content": [image]}]},
            ):
                assert error_of(served.chat(**fields))["param"] == next(iter(fields))
        with pytest.raises(BlockingIOError):
            listener.accept()
