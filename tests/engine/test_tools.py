"""Tool calls, in each model family's format."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guided import Grammar, Model, Vocabulary
from guided.backends.scripted import ScriptedBackend, noise
from guided.engine.tools import call_format
from guided.errors import IncompleteError, ResultError
from guided.models import ChatTemplate
from tests.engine.scripts import CHATML, Speaker, corpus_vocabulary, vocabulary_with
from tests.engine.tool_examples import (
    ADD,
    ANSWER,
    BOTH,
    HERMES,
    OSLO,
    SPELLINGS,
    SUM,
    TOOLS,
    assert_valid_calls,
    calls_of,
    tagged,
    tool,
)


@pytest.fixture(params=SPELLINGS)
def hermes(request):
    return lambda lines: Speaker(lines, SPELLINGS[request.param], HERMES)


def test_text_and_parallel_calls_come_back_apart(hermes):
    result = hermes("Let me see." + tagged(OSLO, SUM)).generate("Hi", tools=TOOLS)
    assert (result.text, result.finish_reason, calls_of(result)) == ("Let me see.", "tool_calls", BOTH)
    assert len({call.id for call in result.tool_calls}) == 2
    assert result.tool_calls[0].arguments_json == '{"city": "Oslo"}'
    with pytest.raises(ResultError, match="called tools"):
        _ = result.value


def test_a_stream_gives_the_same_text_and_each_call_once(hermes):
    stream = hermes("a <tool> b\n" + tagged(OSLO, SUM)).stream("Hi", tools=TOOLS)
    outputs = list(stream)
    assert "".join(output.text for output in outputs) == stream.result().text == "a <tool> b"
    assert [call for output in outputs for call in output.tool_calls] == stream.result().tool_calls
    assert [step for output in outputs for step in output.steps] == stream.result().steps
    assert outputs[-1].finish_reason == "tool_calls" and outputs[-1].tool_calls


def test_text_that_ends_in_half_a_tag_is_kept(hermes):
    assert hermes("less than <tool").generate("Hi", tools=TOOLS).value == "less than <tool"


def test_the_token_that_closes_a_call_and_its_line_is_not_masked(hermes):
    result = hermes(tagged(OSLO)).generate("Hi", tools=TOOLS)
    assert b'"}}\n' in [step.data for step in result.steps]


def test_tags_and_stop_strings_inside_arguments_are_data(hermes):
    call = OSLO.replace("Oslo", "</tool_call>STOP")
    result = hermes(tagged(call)).generate("Hi", tools=TOOLS, stop=["STOP", "\n"])
    assert calls_of(result) == [("get_weather", {"city": "</tool_call>STOP"})]


def test_auto_constrains_a_call_once_it_has_begun(hermes):
    result = hermes("<tool_call>{" + '"name": "format_disk"').generate("Hi", tools=[ADD], layout="compact")
    assert "<tool_call>" not in result.text and [call.name for call in result.tool_calls] == ["add"]


def test_tool_choice_none_hides_the_tools_and_forbids_a_call(hermes):
    model = hermes(tagged(OSLO))
    result = model.generate("Hi", tools=TOOLS, tool_choice="none")
    assert result.tool_calls == [] and "<tool_call>" not in result.text
    assert "get_weather" not in model.backend.prompt_text


@pytest.mark.parametrize("choice", ["add", {"type": "function", "function": {"name": "add"}}])
def test_a_named_tool_is_called_exactly_once(hermes, choice):
    assert calls_of(hermes(tagged(SUM, SUM)).generate("Hi", tools=TOOLS, tool_choice=choice)) == BOTH[1:]
    result = hermes(tagged(OSLO)).generate("Hi", tools=TOOLS, tool_choice=choice, layout="compact")
    assert [call.name for call in result.tool_calls] == ["add"]


def test_parallel_calls_can_be_turned_off(hermes):
    result = hermes(tagged(OSLO, SUM)).generate("Hi", tools=TOOLS, parallel_tool_calls=False)
    assert calls_of(result) == BOTH[:1]


def test_a_cut_off_keeps_only_whole_calls_and_says_so():
    lines = f"{OSLO}\n{SUM}"
    result = Speaker(lines).generate("Hi", tools=TOOLS, max_tokens=len(lines) - 5)
    assert (result.finish_reason, result.text, calls_of(result)) == ("length", "", BOTH[:1])
    with pytest.raises(IncompleteError):
        _ = result.value


@pytest.mark.parametrize("lines", ["No need.", '{"city": "Oslo"}', "{", '["name": 1]'])
def test_generic_text_that_is_no_call_is_the_answer(lines):
    assert Speaker(lines).generate("Hi", tools=TOOLS).value == lines


@pytest.mark.parametrize("template", [CHATML, HERMES])
def test_with_a_schema_the_model_calls_or_answers(template):
    call = tagged(SUM) if template is HERMES else SUM
    assert calls_of(Speaker(call, template=template).generate("Hi", ANSWER, tools=TOOLS)) == BOTH[1:]
    stream = Speaker('{"name": "add"}', template=template).stream("Hi", ANSWER, tools=TOOLS)
    assert [output.partial for output in stream][-1] == stream.result().value == {"name": "add"}
    assert stream.result().confidence["/name"] > 0.99


@settings(max_examples=40)
@given(
    st.integers(0, 2**16),
    st.sampled_from([(CHATML, "pieces"), *((HERMES, spelling) for spelling in SPELLINGS)]),
    st.sampled_from(["auto", "required"]),
    st.sampled_from([ANSWER, Grammar.choice(["yes", "{no}", "<b>"])]),
)
def test_a_random_model_gives_a_valid_call_or_a_valid_answer_with_or_without_drafts(
    seed, family, choice, grammar
):
    template, vocabulary = family[0], SPELLINGS[family[1]]
    with Model(ScriptedBackend(vocabulary, noise(vocabulary, seed)), chat_template=template) as model:
        result, plain = (
            model.generate("Hi", grammar, tools=TOOLS, tool_choice=choice, drafts=drafts)
            for drafts in (True, False)
        )
    assert [step.token for step in result.steps] == [step.token for step in plain.steps]
    assert_valid_calls(result, TOOLS)
    if result.tool_calls:
        assert (result.finish_reason, result.text) == ("tool_calls", "")
    else:
        assert choice == "auto" and result.value in ({"name": "Ada"}, {"name": "add"}, "yes", "{no}", "<b>")


@settings(max_examples=30)
@given(
    st.integers(0, 2**16),
    st.sampled_from([CHATML, HERMES]),
    st.sampled_from(["auto", "required"]),
    st.integers(90, 200),
)
def test_close_finishes_every_call_within_the_budget(seed, template, choice, budget):
    vocabulary, tools = SPELLINGS["markers"], [tool("note", text={"type": "string"}, more={"type": "array"})]
    with Model(ScriptedBackend(vocabulary, noise(vocabulary, seed)), chat_template=template) as model:
        result = model.generate("Hi", tools=tools, tool_choice=choice, close=True, max_tokens=budget)
    assert (
        result.finish_reason in ("closed", "tool_calls", "stop") and result.usage.completion_tokens <= budget
    )
    assert result.tool_calls or choice == "auto"
    assert_valid_calls(result, tools)


def test_close_names_the_argument_that_it_cut():
    lines = json.dumps({"name": "note", "arguments": {"text": "long " * 50}})
    result = Speaker(lines).generate(
        "Hi", tools=[tool("note", text={"type": "string"})], close=True, max_tokens=80
    )
    assert (result.finish_reason, result.shortened) == ("closed", ["/tool_calls/0/arguments/text"])


def template_text(corpora, name):
    return (corpora / "llama.cpp" / "templates" / f"{name}.jinja").read_text()


LLAMA_CALLS = f"{OSLO}; {SUM}".replace("arguments", "parameters")


@pytest.mark.parametrize(
    ("template", "vocabulary", "lines"),
    [
        ("Qwen-Qwen2.5-7B-Instruct", "qwen2", tagged(OSLO, SUM)),
        ("Qwen-Qwen3-0.6B", "qwen2", "<think>\nTwo tools.\n</think>\n\n" + tagged(OSLO, SUM)),
        ("NousResearch-Hermes-3-Llama-3.1-8B-tool_use", "llama-bpe", tagged(OSLO, SUM)),
        ("meta-llama-Llama-3.1-8B-Instruct", "llama-bpe", LLAMA_CALLS),
        ("meta-llama-Llama-3.2-3B-Instruct", "llama-bpe", '{"type": "function", ' + LLAMA_CALLS[1:]),
        ("microsoft-Phi-3.5-mini-instruct", "llama-spm", f"{OSLO}\n{SUM}"),
        ("google-gemma-2-2b-it", "llama-spm", f"{OSLO}\n{SUM}"),
    ],
)
def test_a_round_trip_on_real_templates_and_vocabularies(corpora, template, vocabulary, lines):
    model = Speaker(lines, corpus_vocabulary(corpora, vocabulary), template_text(corpora, template))
    messages = [{"role": "user", "content": "Weather and a sum?"}]
    result = model.generate(messages, tools=TOOLS)
    assert (result.text, calls_of(result)) == ("", BOTH)
    assert "Does get_weather." in model.backend.prompt_text

    messages += [result.message, *(call.reply({"outcome": call.name[::-1]}) for call in result.tool_calls)]
    model.backend.lines = "Rain, and 42."
    assert model.generate(messages, tools=TOOLS).value == "Rain, and 42."
    for expected in ('"Oslo"', '"a": 40', "rehtaew_teg", "dda"):
        assert expected in model.backend.prompt_text
    assert model.generate("No tools this time").value == "Rain, and 42."


def test_llama_may_lead_a_call_with_its_python_tag(corpora):
    vocabulary = vocabulary_with(special=["<|python_tag|>"])
    model = Speaker(
        "<|python_tag|>" + LLAMA_CALLS,
        vocabulary,
        template_text(corpora, "meta-llama-Llama-3.3-70B-Instruct"),
    )
    assert calls_of(model.generate("Hi", tools=TOOLS)) == BOTH


@pytest.mark.parametrize(
    ("template", "family"),
    [
        ("Qwen-QwQ-32B", "hermes"),
        ("ibm-granite-granite-4.0", "hermes"),
        ("NousResearch-Hermes-2-Pro-Llama-3-8B-tool_use", "hermes"),
        ("Qwen3-Coder", "generic"),
        ("GLM-4.6", "generic"),
        ("meetkai-functionary-medium-v3.1", "generic"),
        ("mistralai-Mistral-Nemo-Instruct-2407", "generic"),
    ],
)
def test_a_family_is_known_by_how_its_template_writes_a_call(corpora, template, family):
    assert call_format(ChatTemplate(Vocabulary.of_bytes(), template_text(corpora, template))).name == family


def test_the_real_model_makes_a_round_trip_in_the_generic_form(real_model):
    messages = [{"role": "user", "content": "What is the weather in Oslo?"}]
    result = real_model.generate(messages, tools=TOOLS, tool_choice="required", max_tokens=60)
    assert (result.finish_reason, calls_of(result)[0]) == ("tool_calls", BOTH[0])
    assert_valid_calls(result, TOOLS)
    messages += [result.message, *(call.reply("Snow") for call in result.tool_calls)]
    assert real_model.generate(messages, tools=TOOLS, tool_choice="none", max_tokens=8).text
