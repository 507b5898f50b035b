import json
import math

import openai
import pydantic
import pytest

from guided import Vocabulary
from tests.server.harness import HELLO, error_of, events_of, serving

CITY = {"type": "object", "properties": {"city": {"enum": ["Oslo", "Rome"]}}, "required": ["city"]}
WEATHER = {"type": "function", "function": {"name": "weather", "parameters": CITY}}
CLOCK = {"type": "function", "function": {"name": "clock", "parameters": CITY}}
ESSAY = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


def create(served, **fields):
    return served.openai.chat.completions.create(model="any", messages=HELLO, **fields)


def test_an_answer_has_the_text_the_model_and_the_usage(served):
    served.says("Hi, Åse")
    answer = create(served)
    assert (answer.model, answer.choices[0].finish_reason) == ("scripted", "stop")
    assert answer.choices[0].message.content == "Hi, Åse"
    usage = answer.usage
    assert (usage.prompt_tokens, usage.completion_tokens) == (len("user: Hello\nassistant: "), 8)
    assert usage.total_tokens == usage.prompt_tokens + 8
    assert create(served).usage.prompt_tokens_details.cached_tokens > 0


def test_a_stream_opens_with_the_role_and_ends_with_the_reason_then_the_usage(served):
    served.says("Hi\u2028, Åse")
    *chunks, ending, totals = create(served, stream=True, stream_options={"include_usage": True})
    deltas = [chunk.choices[0].delta for chunk in chunks]
    assert [delta.role for delta in deltas] == ["assistant"] + [None] * (len(deltas) - 1)
    assert "".join(delta.content or "" for delta in deltas) == "Hi\u2028, Åse"
    assert {chunk.choices[0].finish_reason for chunk in chunks} == {None}
    assert ending.choices[0].finish_reason == "stop"
    assert (totals.choices, totals.usage.completion_tokens) == ([], 11)
    assert len({chunk.id for chunk in [*chunks, ending, totals]}) == 1


def test_a_stream_has_no_usage_unless_asked(served):
    *chunks, done = events_of(served.chat(stream=True, max_tokens=3))
    assert done == "[DONE]"
    assert all(chunk["choices"] and "usage" not in chunk for chunk in chunks)


def test_parse_gives_an_instance_and_raises_on_a_cut_off(served):
    class Person(pydantic.BaseModel):
        name: str
        born: int | None

    served.says('{"name": "Ada", "born": 1815}')
    options = {"model": "any", "messages": HELLO, "response_format": Person}
    answer = served.openai.chat.completions.parse(**options)
    assert answer.choices[0].message.parsed == Person(name="Ada", born=1815)
    with served.openai.chat.completions.stream(**options) as stream:
        assert stream.get_final_completion().choices[0].message.parsed.born == 1815
    with pytest.raises(openai.LengthFinishReasonError):
        served.openai.chat.completions.parse(**options, max_completion_tokens=12)


@pytest.mark.parametrize("stream", [False, True])
def test_close_finishes_the_document_and_says_so(served, stream):
    served.says('{"text": "' + "words " * 50)
    response = served.chat(json_schema=ESSAY, close=True, max_tokens=30, stream=stream)
    choices = [c["choices"][0] for c in events_of(response)[:-1]] if stream else response.json()["choices"]
    text = "".join(choice.get("delta", choice.get("message")).get("content", "") for choice in choices)
    assert json.loads(text)["text"].startswith("words")
    last = choices[-1]
    assert (last["finish_reason"], last["stop_reason"], last["shortened"]) == ("stop", "closed", ["/text"])


def test_a_stop_string_inside_a_document_does_not_look_like_success(served):
    served.says('{"text": "one. two"}')
    assert served.content(stop=["."]) == '{"text": "one'
    choice = served.chat(stop=".", json_schema=ESSAY).json()["choices"][0]
    assert (choice["finish_reason"], choice["stop_reason"]) == ("length", "stop_string")


def test_choices_differ_and_a_seed_repeats_them_streamed_or_not(served):
    options = {"n": 11, "seed": 5, "temperature": 1, "extra_body": {"guided_regex": "[a-z]{9}"}}
    answer = create(served, **options)
    texts = [choice.message.content for choice in answer.choices]
    assert [choice.index for choice in answer.choices] == list(range(11))
    assert len(set(texts)) == 11
    assert (answer.usage.prompt_tokens, answer.usage.completion_tokens) == (23, 99)
    streamed = [""] * 11
    for chunk in create(served, stream=True, **options):
        streamed[chunk.choices[0].index] += chunk.choices[0].delta.content or ""
    assert streamed == texts


def test_logprobs_are_the_engines_and_a_forced_token_is_certain(served):
    options = {"logprobs": True, "top_logprobs": 2, "extra_body": {"guided_regex": "x[abc]"}}
    forced, chosen = create(served, **options).choices[0].logprobs.content
    assert (forced.token, forced.bytes, forced.logprob) == ("x", [120], 0)
    logits = sorted(served.script(list(b"user: Hello\nassistant: x"))[97:100].tolist(), reverse=True)
    expected = [logit - math.log(sum(map(math.exp, logits))) for logit in logits[:2]]
    assert [other.logprob for other in chosen.top_logprobs] == pytest.approx(expected, abs=1e-4)
    assert chosen.token == chosen.top_logprobs[0].token
    parts = [chunk.choices[0].logprobs for chunk in create(served, stream=True, **options)]
    assert [entry for part in parts if part for entry in part.content] == [forced, chosen]


def test_sampling_options_reach_the_sampler(served):
    assert served.content(logit_bias={"122": 100}, max_tokens=12) == "z" * 12
    letters = {"guided_regex": "[a-z]{12}", "logit_bias": {"122": 30}}
    assert served.content(**letters, dry_multiplier=50) != "z" * 12
    assert served.content(**letters, repetition_penalty=100) != "z" * 12
    assert len(served.content(**letters, n_predict=4)) == 4
    assert len(served.content(**letters, n_predict=-1)) == 12


@pytest.mark.parametrize(
    ("choice", "name"),
    [
        ({"type": "function", "function": {"name": "clock"}}, "clock"),
        ({"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": [WEATHER]}}, "weather"),
    ],
)
def test_a_tool_call_is_constrained_streamed_or_not(served, choice, name):
    options = {"tools": [WEATHER, CLOCK], "tool_choice": choice, "parallel_tool_calls": False}
    whole = create(served, **options).choices[0]
    with served.openai.chat.completions.stream(model="any", messages=HELLO, **options) as stream:
        streamed = stream.get_final_completion().choices[0]
    for answer in (whole, streamed):
        (call,) = answer.message.tool_calls
        assert (answer.finish_reason, call.function.name) == ("tool_calls", name)
        assert json.loads(call.function.arguments)["city"] in ("Oslo", "Rome")
        assert not answer.message.content


def test_tool_choice_none_gives_text(served):
    served.says("Sunny")
    answer = create(served, tools=[WEATHER], tool_choice="none").choices[0]
    assert (answer.message.content, answer.message.tool_calls) == ("Sunny", None)


def test_a_bad_tool_schema_names_tools_even_beside_a_good_response_format(served):
    tool = {"type": "function", "function": {"name": "f", "parameters": {"type": "objet"}}}
    assert error_of(served.chat(tools=[tool], json_schema=CITY))["param"] == "tools"
    assert error_of(served.chat(tools=[WEATHER], json_schema={"type": "objet"}))["param"] == "json_schema"


def test_reasoning_and_parallel_calls_on_qwen3(corpora):
    template = (corpora / "llama.cpp/templates/Qwen-Qwen3-0.6B.jinja").read_text()
    names = [b"<|im_end|>", b"<|im_start|>", b"<think>", b"</think>", b"<tool_call>", b"</tool_call>"]
    tokens = [bytes([byte]) for byte in range(256)] + names
    vocabulary = Vocabulary.from_tokens(tokens, eos=256, special=[257], markers=range(258, 262))
    call = '<tool_call>\n{"name": "weather", "arguments": {"city": "%s"}}\n</tool_call>'
    with serving(vocabulary=vocabulary, template=template) as served:
        served.says(f"<think>\nBoth.\n</think>\n\n{call % 'Oslo'}\n{call % 'Rome'}", after="assistant\n")
        whole = create(served, tools=[WEATHER]).choices[0].message
        with served.openai.chat.completions.stream(model="any", messages=HELLO, tools=[WEATHER]) as stream:
            streamed = stream.get_final_completion().choices[0].message
        for message in (whole, streamed):
            assert message.reasoning_content.strip() == "Both."
            assert [json.loads(c.function.arguments)["city"] for c in message.tool_calls] == ["Oslo", "Rome"]
        for switch in ({"reasoning_effort": "none"}, {"chat_template_kwargs": {"enable_thinking": False}}):
            answer = served.chat(guided_choice=["yes"], **switch).json()
            assert answer["choices"][0]["message"] == {"role": "assistant", "content": "yes", "refusal": None}
        served.says("<think>\nHm.\n</think>\n\nb", after="assistant\n")
        assert served.content(grammar='root ::= "a" | "b"') == "b"
