import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided import Grammar, GuidedError, Vocabulary, assert_replays, replay

BYTES = Vocabulary.of_bytes()
PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer"}},
    "required": ["name", "age"],
}


def test_a_good_sample():
    outcome = replay(BYTES, Grammar.regex("[ab]+"), "ab")
    assert (outcome.ok, outcome.kind, str(outcome), outcome.tokens) == (True, "ok", "OK", [97, 98])
    assert outcome.line is outcome.column is outcome.index is None


def test_a_failure_has_its_line_and_its_column_in_characters(vocabulary):
    outcome = replay(vocabulary, PERSON, '{\n  "name": "Zoë 晴", "age": old\n}')
    assert (outcome.ok, outcome.kind, outcome.line, outcome.column) == (False, "outside_grammar", 2, 27)
    assert outcome.allowed and outcome.token not in outcome.allowed
    assert outcome.index == len(outcome.tokens)


def test_the_message_points_at_the_place():
    assert str(replay(BYTES, Grammar.regex("id-[1-3]"), "id-\x1b[2J")).splitlines() == [
        r"outside the grammar: token 3 ('\x1b', id 27) at line 1, column 4",
        r"  id-\x1b[2J",
        r"     ^",
        r"allowed: '1' '2' '3'",
    ]


@pytest.mark.parametrize("sample", ["a", [97], [97, 256], np.array([97])])
def test_the_grammar_must_be_able_to_end(sample):
    outcome = replay(BYTES, Grammar.regex("ab"), sample)
    assert (outcome.kind, outcome.index, outcome.token, outcome.allowed) == ("incomplete", 1, None, [98])


def test_nothing_may_follow_an_end_token():
    assert replay(BYTES, Grammar.regex("a+"), [97, 256, 97]).kind == "outside_grammar"


def test_a_non_canonical_split_is_told_from_a_wrong_text(small):
    grammar = Grammar.regex("abc[0-9]")
    assert replay(small, grammar, small.encode("abc1"))
    outcome = replay(small, grammar, list(b"abc1"))
    assert (outcome.ok, outcome.kind, outcome.index) == (False, "non_canonical", 0)
    assert small.show(outcome.allowed) == "'abc'"
    outcome = replay(small, grammar, list(b"abcx"))
    assert (outcome.kind, outcome.index, outcome.token) == ("outside_grammar", 3, ord("x"))


@given(st.text("abc1", max_size=6))
def test_a_text_replays_alike_on_any_vocabulary(small, text):
    grammar = Grammar.regex("(a|1ab)(bc|c1|b)*")
    on_bytes, on_words = replay(BYTES, grammar, text), replay(small, grammar, text)
    assert (on_bytes.kind, on_bytes.column) == (on_words.kind, on_words.column)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"age": 3, "name": "A"}', "key order; it replays with any_order=True (--any-order)"),
        ('{"name": "A", "age": 3, "pet": 1}', "undeclared keys; it replays with extra_keys=True"),
        ('{"pet": 1, "age": 3, "name": "A"}', "key order and undeclared keys"),
        ('{"n\\u0061me": "A", "age": 3}', "escapes"),
        ('{"name" : "A", "age": 3}', "whitespace"),
        ('{"name": "A", "age": 3e0}', "the form of a number"),
    ],
)
def test_valid_json_in_another_spelling(text, cause):
    outcome = replay(BYTES, PERSON, text)
    assert (outcome.ok, outcome.kind) == (False, "other_spelling")
    assert cause in outcome.message


def test_invalid_json_is_no_matter_of_spelling():
    assert replay(BYTES, PERSON, '{"age": "3", "name": "A"}').kind == "outside_grammar"
    assert replay(BYTES, PERSON, '{"name": "\ud800", "age": 3}').kind == "outside_grammar"


def test_a_special_token_is_text_only_where_the_grammar_names_it(small):
    think = small.special_tokens["<think>"]
    assert replay(small, Grammar.lark('start: <think> "a"'), "<think>a").tokens == [think, 97]
    assert replay(small, Grammar.regex(".+"), "<think>a")
    assert replay(small, Grammar.regex(".+"), [think, 97]).kind == "outside_grammar"


def test_a_dead_end_is_a_failing_sample():
    vocabulary = Vocabulary.from_tokens([b"a", b"x", b"<end>"], eos=2)
    assert "allowed: nothing" in replay(vocabulary, Grammar.regex("x|a[bc]"), "ax").message


def test_a_byte_without_a_token_matters_only_if_the_grammar_takes_it(vocabulary_named):
    vocabulary = vocabulary_named("tokenizer.json")
    assert replay(vocabulary, {"type": "string"}, '"a\x04"').column == 3
    with pytest.raises(GuidedError, match="no token for the byte 0x04"):
        replay(vocabulary, Grammar.regex(".+"), "a\x04")


@pytest.mark.parametrize("sample", [[257], [-1], [1.0], [True], ["a"], {"name": "A"}, 7, None])
def test_an_unusable_sample_is_an_error_and_not_a_failure(sample):
    with pytest.raises(GuidedError):
        replay(BYTES, PERSON, sample)


def test_the_assertion_helper():
    assert_replays(PERSON, '{"name": "A", "age": 3}')
    assert_replays(BYTES, PERSON, '{"name": "A", "age": 3}')
    with pytest.raises(AssertionError, match="line 1, column 10"):
        assert_replays(PERSON, '{"name": 1}')
