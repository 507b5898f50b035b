import typing
from dataclasses import fields

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types import completion_create_params as text_params
from openai.types.chat import completion_create_params as chat_params

from guided import Request
from guided.server.chat import MAX_MESSAGES
from tests.server.harness import HELLO, error_of

CHAT_FIELDS = sorted(typing.get_type_hints(chat_params.CompletionCreateParamsStreaming))
TEXT_FIELDS = sorted(typing.get_type_hints(text_params.CompletionCreateParamsStreaming))
EXTENSIONS = ["structured_outputs", "guided_choice", "grammar", "close", "chat_template_kwargs"]


@pytest.mark.parametrize(
    "given",
    [
        {"messages": None},
        {"messages": []},
        {"messages": [{"role": "narrator", "content": "x"}]},
        {"model": 4},
        {"temperature": -1},
        {"temperature": "hot"},
        {"max_completion_tokens": 0},
        {"max_tokens": 5, "max_completion_tokens": 6},
        {"repetition_penalty": 0},
        {"seed": 1.5},
        {"stop": [3]},
        {"n": 0},
        {"n": 129},
        {"n": True},
        {"stream": "yes"},
        {"stream_options": {"include_obfuscation": True}},
        {"top_logprobs": 2},
        {"logprobs": True, "top_logprobs": 21},
        {"logit_bias": {"257": 1}},
        {"tool_choice": "required"},
        {"tools": [{"type": "custom", "custom": {"name": "f"}}]},
        {"functions": [{"name": "f"}]},
        {"modalities": ["text", "audio"]},
        {"web_search_options": {}},
        {"store": True},
        {"reasoning_effort": "high"},
        {"ignore_eos": True},
        {"chat_template": "{{ 1 }}"},
        {"chat_template_kwargs": {"bos_token": "x"}},
        {"tempreature": 1},
        {"processors": []},
        {"layout": "compact"},
        {"raw": True},
    ],
)
def test_what_is_malformed_or_cannot_be_honoured_is_refused_by_its_own_name(served, given):
    error = error_of(served.chat(**given))
    assert error["param"] == list(given)[-1]
    assert error["param"] in error["message"]


def test_no_request_writes_a_trace(served, tmp_path):
    assert error_of(served.chat(trace=str(tmp_path / "run.jsonl")))["param"] == "trace"
    assert not list(tmp_path.iterdir())


def test_nulls_labels_and_defaults_that_clients_send_are_taken(served):
    served.says("Hi")
    assert served.content(**dict.fromkeys(set(CHAT_FIELDS) - {"messages"})) == "Hi"
    defaults = {"store": False, "n": 1, "tools": [], "tool_choice": "auto", "stop": [], "logit_bias": {}}
    assert served.content(user="ada", metadata={"a": "b"}, service_tier="auto", **defaults) == "Hi"


def test_the_limits_on_messages_and_choices(served):
    assert served.chat(messages=HELLO * MAX_MESSAGES, max_tokens=1).status_code == 200
    assert error_of(served.chat(messages=HELLO * (MAX_MESSAGES + 1)))["param"] == "messages"
    assert len(served.chat(n=128, max_tokens=1).json()["choices"]) == 128


_WORDS = st.sampled_from(["type", "function", "name", "schema", "json_schema", "role", "user", "content", ""])
_JSON = st.recursive(
    st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text() | _WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("path", "base", "names"),
    [("chat/completions", {"messages": HELLO}, CHAT_FIELDS), ("completions", {"prompt": "a"}, TEXT_FIELDS)],
)
@settings(max_examples=150)
@given(data=st.data())
def test_no_value_of_any_field_is_a_server_error(served, path, base, names, data):
    name = data.draw(st.sampled_from([*names, *EXTENSIONS, *(field.name for field in fields(Request))]))
    served.says("")
    response = served.http.post(f"/v1/{path}", json={**base, "max_tokens": 2, name: data.draw(_JSON)})
    assert response.status_code in (200, 400), response.text
