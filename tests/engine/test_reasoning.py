"""Thinking models: free reasoning within a budget, then a constrained answer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guided import Grammar, Model
from guided.backends.scripted import ScriptedBackend, noise
from guided.errors import GuidedError
from tests.engine.scripts import CHATML, Speaker, corpus_vocabulary, vocabulary_with

MAY_THINK = CHATML + "{% if not enable_thinking %}<think>\n\n</think>\n\n{% endif %}"
OPENS_THINK = CHATML + "{{ '<think>\n' }}"
TAGS = ("<think>", "</think>")
PIECES = (">\n", ">\n\n", "\n\n", ".</", ">{", "think")
SPELLINGS = {
    "markers": vocabulary_with(*PIECES, markers=TAGS),
    "control": vocabulary_with(*PIECES, special=TAGS),
    "pieces": vocabulary_with(*PIECES),
}
SCHEMA = {
    "type": "object",
    "properties": {"n": {"type": "integer", "minimum": 0, "maximum": 9}},
    "required": ["n"],
}
THOUGHT = 'Is it {"n": 3}?\n\nNo: 2 < 4, né.'
OPENED = f'{THOUGHT}\n</think>\n\n{{"n": 4}}'


@pytest.fixture(params=SPELLINGS)
def vocabulary(request):
    return SPELLINGS[request.param]


@pytest.mark.parametrize(("template", "lines"), [(MAY_THINK, f"<think>\n{OPENED}"), (OPENS_THINK, OPENED)])
def test_reasoning_comes_back_apart_from_the_answer(vocabulary, template, lines):
    stream = Speaker(lines, vocabulary, template).stream("Hi", SCHEMA, stop=["\n\n"])
    outputs, result = list(stream), stream.result()
    assert (result.reasoning, result.text, result.value) == (THOUGHT, '{"n": 4}', {"n": 4})
    assert "".join(output.reasoning for output in outputs) == THOUGHT
    assert {output.partial for output in outputs if output.reasoning} == {None}
    assert b"".join(step.data for step in result.answer_steps) == b'{"n": 4}'
    assert result.confidence.keys() == {"", "/n"} and result.message["reasoning_content"] == THOUGHT
    assert 20 < result.usage.reasoning_tokens < result.usage.completion_tokens
    assert result.trace.replay().ok


@pytest.mark.parametrize(("lines", "grammar"), [('{"n": 4}', SCHEMA), ("<b>Four</b>", None), ("<thin", None)])
def test_a_model_may_answer_without_thinking(vocabulary, lines, grammar):
    result = Speaker(lines, vocabulary, MAY_THINK).generate("Hi", grammar)
    assert (result.reasoning, result.text, result.finish_reason) == ("", lines, "stop")


def test_a_free_answer_is_kept_apart_too(vocabulary):
    result = Speaker("Hm.</think>\n\nFour, not </think>.", vocabulary, OPENS_THINK).generate("Hi")
    assert result.reasoning == "Hm." and result.text.startswith("Four, not ")


def test_the_budget_ends_the_reasoning(vocabulary):
    model = Speaker("a" * 500, vocabulary, OPENS_THINK)
    result = model.generate("Hi", Grammar.choice(["yes", "no"]), reasoning_budget=25)
    assert (result.reasoning, result.usage.reasoning_tokens) == ("a" * 25, 25) and result.value in (
        "yes",
        "no",
    )
    assert model.generate("Hi", Grammar.choice(["yes", "no"]), max_tokens=100).reasoning == "a" * 50


def test_the_model_cannot_end_inside_its_reasoning(vocabulary):
    result = Speaker("Done", vocabulary, OPENS_THINK).generate(
        "Hi", Grammar.choice(["yes"]), reasoning_budget=9
    )
    assert result.value == "yes"


@pytest.mark.parametrize("template", [MAY_THINK, OPENS_THINK])
def test_a_budget_of_zero_closes_the_reasoning_in_the_prompt(vocabulary, template):
    model = Speaker("no", vocabulary, template)
    assert model.generate("Hi", reasoning_budget=0).text == "no"
    assert model.backend.prompt_text.endswith("<think>\n\n</think>\n\n")


def test_a_users_own_tags_open_nothing(vocabulary):
    result = Speaker("Fine</b>", vocabulary, MAY_THINK).generate("<think>")
    assert (result.reasoning, result.text) == ("", "Fine</b>")


def test_a_raw_prompt_reasons_only_when_given_a_budget(vocabulary):
    model = Speaker(OPENED, vocabulary)
    assert model.generate("Q <think>", SCHEMA, raw=True, reasoning_budget=99).reasoning == THOUGHT
    assert model.generate("Q <think>", raw=True).reasoning == ""


def test_a_grammar_that_spells_out_the_reasoning_is_left_alone():
    lines = "<think>ab</think>c"
    model = Speaker(lines, SPELLINGS["pieces"], MAY_THINK)
    assert model.generate("Hi", Grammar.regex("<think>[ab]+</think>c")).text == lines


@settings(max_examples=40)
@given(st.integers(0, 2**16), st.sampled_from(list(SPELLINGS.values())), st.integers(1, 60))
def test_with_close_a_random_thinker_ends_valid_or_is_refused_at_once(seed, vocabulary, budget):
    backend = ScriptedBackend(vocabulary, noise(vocabulary, seed))
    with Model(backend, chat_template=OPENS_THINK) as model:
        try:
            stream = model.stream("Hi", SCHEMA, close=True, max_tokens=budget, reasoning_budget=1000)
        except GuidedError:
            assert budget < 20 and backend.passes == 0
        else:
            assert 0 <= stream.result().value["n"] <= 9 and stream.result().usage.completion_tokens <= budget


@pytest.mark.parametrize(
    ("template", "vocabulary", "lines"),
    [
        ("Qwen-Qwen3-0.6B", "qwen2", f"<think>\n{OPENED}"),
        ("Qwen-QwQ-32B", "qwen2", OPENED),
        ("Qwen3.5-4B", "qwen2", OPENED),
        ("deepseek-ai-DeepSeek-R1-Distill-Qwen-32B", "qwen2", OPENED),
        ("deepseek-ai-DeepSeek-R1-Distill-Llama-8B", "llama-bpe", OPENED),
        ("google-gemma-4-31B-it", "gemma-4", f'<|channel>thought\n{THOUGHT}<channel|>{{"n": 4}}'),
    ],
)
def test_real_templates_and_vocabularies(corpora, template, vocabulary, lines):
    source = (corpora / "llama.cpp" / "templates" / f"{template}.jinja").read_text()
    model = Speaker(lines, corpus_vocabulary(corpora, vocabulary), source)
    result = model.generate("Hi", SCHEMA)
    assert (result.reasoning, result.value) == (THOUGHT, {"n": 4})
    model.backend.lines = '{"n": 5}'
    result = model.generate("Hi", SCHEMA, reasoning_budget=0)
    assert (result.reasoning, result.value) == ("", {"n": 5})
