"""Reasoning, tools, grammars and close=True together, with a model that is drawn to every tag."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from guided import Grammar, Model, Request
from guided.backends.scripted import ScriptedBackend, noise
from guided.errors import RequestError
from tests.engine.scripts import CHATML, vocabulary_with
from tests.engine.tool_examples import ADD, ANSWER, HERMES, assert_valid_calls, tool

TAGS = ("<think>", "</think>", "<tool_call>", "</tool_call>")
PIECES = (
    "<th",
    "ink>",
    "ink>\n",
    "</th",
    "x</th",
    "ink>x",
    "<tool",
    "_call>",
    "_call>\n\n",
    "_call>{",
    "\n\n",
)
JSON_PIECES = ('{"', "name", '":', '"}}\n', '"}}', "}}", ' "', '",', "]}}")
VOCABULARIES = [
    vocabulary_with(*PIECES, *JSON_PIECES, **kind) for kind in ({}, {"markers": TAGS}, {"special": TAGS})
]
TOOLS = [ADD, tool("note", text={"type": "string"}, tags={"type": "array", "uniqueItems": True})]

requests = st.builds(
    Request,
    st.just("Hi"),
    st.sampled_from([None, ANSWER, {"type": "object"}, Grammar.regex("[<{]?[a-z]+")]),
    tools=st.just(TOOLS),
    tool_choice=st.sampled_from(["auto", "auto", "required", "none", "note"]),
    parallel_tool_calls=st.booleans(),
    reasoning_budget=st.sampled_from([None, 0, 1, 7]),
    close=st.booleans(),
    max_tokens=st.integers(1, 150),
    temperature=st.just(1.0),
    seed=st.integers(0, 2**16),
)


def drawn_to_tags(vocabulary):
    plain, pull = noise(vocabulary, spread=1.0), 4.0 * (np.arange(len(vocabulary)) >= 256)
    return lambda tokens: plain(tokens) + pull


@settings(max_examples=120)
@given(
    requests,
    st.sampled_from(VOCABULARIES),
    st.sampled_from([CHATML, HERMES]),
    st.sampled_from(["", "{# </think> #}", "<think>"]),
)
def test_every_reply_is_sorted_and_valid(request, vocabulary, template, thinking):
    backend = ScriptedBackend(vocabulary, drawn_to_tags(vocabulary))
    backend.has_idle_core = request.seed % 2 == 0  # masks are then computed on other threads
    with Model(backend, chat_template=template + thinking) as model:
        try:
            stream = model.stream(request)
        except RequestError as error:
            assert request.close and error.field == "max_tokens" and request.max_tokens < 100
            return
        outputs, result = list(stream), stream.result()
    assert "".join(output.text for output in outputs) == result.text
    assert "".join(output.reasoning for output in outputs) == result.reasoning
    assert len(result.steps) == result.usage.completion_tokens <= request.max_tokens
    assert "</think>" not in result.reasoning
    assert result.usage.reasoning_tokens <= (request.reasoning_budget or request.max_tokens // 2)
    assert_valid_calls(result, TOOLS)
    if result.finish_reason == "length":
        assert not request.close
    elif request.tool_choice not in ("auto", "none"):
        assert result.tool_calls and not result.text
    elif result.tool_calls:
        assert request.tool_choice == "auto"
    elif result.grammar:
        assert result.trace.replay().ok
    elif template is HERMES:
        assert "<tool_call>" not in result.value
