import pytest

from guided import Grammar, Vocabulary
from guided.errors import VocabularyError
from guided.trace import Step, Trace

AGE = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}


def at_most(highest):
    return {**AGE, "properties": {"age": {"type": "integer", "maximum": highest}}}


@pytest.mark.parametrize("vocabulary", [None, Vocabulary.of_bytes()])
def test_a_stricter_schema_fails_at_the_token_that_breaks_it(trace_of, vocabulary):
    trace = trace_of(Grammar.of(AGE), '{"age": 208}')
    assert trace.replay(None, vocabulary)
    assert trace.replay(at_most(208), vocabulary)
    outcome = trace.replay(at_most(207), vocabulary)
    assert (outcome.kind, outcome.index, outcome.token) == ("outside_grammar", 10, ord("8"))


def test_an_edited_schema_inherits_the_options_of_the_run(trace_of):
    trace = trace_of(Grammar.json_schema(AGE, extra_keys=True), '{"age": 3, "pet": "cat"}')
    assert trace.replay(at_most(5))
    assert not trace.replay(Grammar.of(at_most(5)))


def test_another_vocabulary_of_the_same_size_is_refused(trace_of):
    backwards = Vocabulary.from_tokens([bytes([255 - byte]) for byte in range(256)] + [b"<eos>"], eos=256)
    with pytest.raises(VocabularyError, match="recorded with a different vocabulary"):
        trace_of(None, "a").replay(vocabulary=backwards)


def test_only_a_run_that_was_cut_off_may_be_incomplete(trace_of):
    grammar = Grammar.regex("a+(xy)?!?")
    assert trace_of(grammar, "ax", "length").replay()
    assert trace_of(grammar, "ax", options={"stop": ["x"]}).replay()
    assert trace_of(grammar, "ax").replay().kind == "incomplete"
    assert trace_of(grammar, "ab", "length").replay().kind == "outside_grammar"


def test_a_grammar_that_forces_other_tokens_for_the_same_text_passes():
    vocabulary = Vocabulary.from_tokens([b"a", b"b", b"ab", b"<end>"], eos=3)
    steps = [Step(0, b"a", "sampled"), Step(1, b"b", "sampled")]
    assert Trace.of_run(vocabulary, Grammar.regex("[ab]+"), steps, "stop").replay(
        Grammar.regex("ab"), vocabulary
    )
    assert (
        Trace.of_run(vocabulary, Grammar.regex("ab"), steps, "stop").replay(None, vocabulary).kind
        == "non_canonical"
    )


@pytest.mark.parametrize("rule", ["<think> | <tool>", "<[1-2]>"])
def test_special_tokens_need_no_tokenizer(rule):
    vocabulary = Vocabulary.from_tokens(
        [b"a", b"<think>", b"<tool>", b"<end>"], eos=3, special=[2], markers=[1]
    )
    steps = [Step(1, b"<think>", "sampled"), Step(0, b"a", "forced")]
    trace = Trace.of_run(vocabulary, Grammar.lark(f'start: ({rule}) "a"'), steps, "stop")
    assert trace.replay()
    assert trace.replay(Grammar.regex(".+")).index == 0


def test_reasoning_before_the_answer_is_not_held_to_the_grammar(trace_of):
    trace = trace_of(Grammar.of(AGE), 'Hm.{"age": 9}', grammar_steps=(3, 13))
    assert trace.replay()
    assert trace.replay(at_most(5)).index == 11
