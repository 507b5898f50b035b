import copy
import json
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import jsonschema_rs
import numpy as np
import pytest

from guided import Constraint, Grammar, GrammarError, Vocabulary
from guided.constraint.cursor import Cursor
from guided.constraint.matcher import Matcher
from guided.errors import ConstraintError, TokenNotAllowedError

BYTES = Vocabulary.of_bytes()
RECORD = {
    "type": "object",
    "properties": {
        "favourite_colour": {"type": "string", "maxLength": 6},
        "tags": {"type": "array", "items": {"enum": ["red", "größer", "晴れ"]}, "uniqueItems": True},
        "done": {"type": "boolean"},
    },
    "required": ["favourite_colour", "tags", "done"],
}


def allowed(constraint):
    return set(constraint.compute_mask().tokens().tolist())


def generate(constraint, seed):
    """The loop of docs/constraint.md around a model of noise."""
    generator = np.random.default_rng(seed)
    tokens = constraint.start()
    while True:
        pending = constraint.compute_mask_async()
        logits = generator.random(len(constraint.vocabulary) + 40, np.float32)
        mask = pending.result()
        if mask.is_stop:
            return tokens
        mask.apply(logits)
        tokens += constraint.commit(logits.argmax())


def test_noise_ends_in_a_valid_document(vocabulary):
    tokens = generate(Constraint(vocabulary, RECORD), seed=1)
    assert jsonschema_rs.is_valid(RECORD, json.loads(vocabulary.decode(tokens)))


def test_allows_agrees_with_the_mask(vocabulary):
    chooser = random.Random(2)
    constraint = Constraint(vocabulary, RECORD, fast_forward=False)
    while not constraint.is_stopped:
        unmasked = constraint.copy()
        mask = constraint.compute_mask()
        token = chooser.choice(mask.tokens())
        probes = [
            token,
            *chooser.sample(range(len(vocabulary)), 30),
            *vocabulary.encode('"],}r'),
            vocabulary.eos,
        ]
        assert [unmasked.allows(probe) for probe in probes] == [mask.allows(probe) for probe in probes]
        assert constraint.commit(token) == [token]


def test_start_and_commit_return_the_forced_tokens():
    constraint = Constraint(BYTES, Grammar.regex("id-[0-9]-(left|right)"))
    assert constraint.start() == list(b"id-")
    assert constraint.commit(ord("7")) == list(b"7-")
    assert not constraint.compute_mask().is_stop
    assert constraint.commit(ord("r")) == list(b"right")
    assert constraint.compute_mask().is_stop
    assert constraint.commit(BYTES.eos) == [BYTES.eos]


def test_forced_text_is_spelled_as_the_model_would(vocabulary):
    text = "The quick brown fox jumps over the lazy dog"
    tokens = Constraint(vocabulary, Grammar.regex(text + "[.!]")).start()
    assert len(tokens) >= 8
    assert tokens == vocabulary.encode(text + ".")[: len(tokens)]


def test_without_fast_forward_the_masks_give_the_same_tokens(vocabulary):
    tokens = generate(Constraint(vocabulary, RECORD), seed=3)
    constraint = Constraint(vocabulary, RECORD, fast_forward=False)
    assert constraint.start() == []
    for token in tokens:
        assert constraint.compute_mask().allows(token)
        assert constraint.commit(token) == [token]
    assert constraint.compute_mask().is_stop


@pytest.mark.parametrize("has_mask", [False, True])
@pytest.mark.parametrize("token", [ord("x"), 256, 257, -1, 2**40, "a", 1.0, None])
def test_a_disallowed_token_raises_and_changes_nothing(token, has_mask):
    constraint = Constraint(BYTES, Grammar.regex("[ab]c"))
    if has_mask:
        constraint.compute_mask()
    with pytest.raises(TokenNotAllowedError):
        constraint.commit(token)
    assert allowed(constraint) == set(b"ab")
    assert constraint.commit(ord("b")) == list(b"bc")


def test_nothing_follows_the_end():
    constraint = Constraint(BYTES, Grammar.regex("a*"))
    assert (constraint.can_stop, constraint.is_stopped) == (True, False)
    constraint.commit(BYTES.eos)
    assert constraint.compute_mask().is_stop
    with pytest.raises(TokenNotAllowedError, match="after the end"):
        constraint.commit(ord("a"))


@pytest.mark.parametrize("duplicate", [Constraint.copy, copy.copy, copy.deepcopy])
def test_copies_go_their_own_ways(duplicate):
    """With llguidance's rollback in place of a copy, the second mask would be the first."""
    grammar = Grammar.lark('start: "a" X "1" | "b" X "2"\nX: /[xy]{1,3}/')
    first = Constraint(BYTES, grammar)
    second = duplicate(first)
    for constraint, text, expected in ((first, b"ax", b"xy1"), (second, b"bx", b"xy2")):
        for token in text:
            constraint.commit(token)
        assert allowed(constraint) == set(expected)


def test_a_mask_is_computed_while_the_caller_works(monkeypatch):
    computed = threading.Event()
    compute = Cursor.compute_mask
    monkeypatch.setattr(Cursor, "compute_mask", lambda cursor: (compute(cursor), computed.set())[0])
    pending = Constraint(BYTES, Grammar.regex("[ab]")).compute_mask_async()
    assert computed.wait(30)
    assert pending.result().count == 2


def test_a_pending_mask_belongs_to_the_position_where_it_was_asked_for():
    for _ in range(50):
        constraint = Constraint(BYTES, Grammar.regex("[ab][cd]"))
        pending = constraint.compute_mask_async()
        constraint.commit(ord("a"))
        assert set(pending.result().tokens()) == set(b"ab")
        assert set(constraint.compute_mask_async().result().tokens()) == set(b"cd")


def test_threads_share_a_vocabulary_and_even_a_constraint(vocabulary_named):
    vocabulary = vocabulary_named("tokenizer.json")
    shared = Constraint(vocabulary, RECORD)

    def run(seed):
        shared.accepts_bytes(b'{"favourite_colour"')
        return generate(shared.copy() if seed % 2 else Constraint(vocabulary, RECORD), seed)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(8))) == [run(seed) for seed in range(8)]


def test_looking_ahead_by_bytes():
    constraint = Constraint(BYTES, Grammar.regex("ab[0-9]+"), fast_forward=False)
    assert constraint.forced_bytes() == b"ab"
    assert [constraint.accepts_bytes(text) for text in (b"ab12x", b"b", b"", b"ab\xff")] == [4, 0, 0, 2]
    assert allowed(constraint) == {ord("a")}


def test_no_forcing_gives_the_wide_mask(small):
    narrow, wide = (
        Constraint(small, Grammar.lark(options + 'start: "abc" /[0-9]/'), fast_forward=False)
        for options in ("", '%llguidance {"no_forcing": true}\n')
    )
    assert small.show(sorted(allowed(narrow))) == "'abc'"
    assert small.show(sorted(allowed(wide))) == "'a' 'ab' 'abc'"
    assert wide.forced_bytes() == b""


def test_a_marker_is_allowed_only_where_a_rule_names_it(small):
    think = small.special_tokens["<think>"]
    constraint = Constraint(small, Grammar.lark('start: ("a" | <think>) /(?s:.)+/'))
    assert allowed(constraint) == {ord("a"), think} | set(small.encode("ab") + small.encode("abc"))
    constraint.commit(think)
    assert not constraint.compute_mask().allows(think)


def test_free_text_allows_all_but_textless_tokens(small):
    assert set(range(len(small))) - allowed(Constraint(small, None)) == {small.special_tokens["<pad>"]}


def test_a_grammar_that_fails_to_compile_does_not_look_finished():
    with pytest.raises(GrammarError, match="no_such_token"):
        Constraint(BYTES, Grammar.lark("start: <no_such_token>"))


def test_a_dead_end_does_not_look_finished():
    constraint = Constraint(Vocabulary.from_tokens([b"a", b"<end>"], eos=1), Grammar.regex("a[bc]"))
    with pytest.raises(ConstraintError, match="dead end"):
        constraint.start()
        constraint.compute_mask_async().result()


def test_a_matcher_past_its_limits_does_not_look_finished(monkeypatch):
    from llguidance import LLParserLimits

    grammar = Grammar.lark('start: /[ab]/ ("w" | "x" | "y" | "z") ("w" | "x" | "y" | "z")')
    limits = LLParserLimits(max_items_in_row=3, verbose_errors=False)
    monkeypatch.setattr("guided.constraint.matcher.PARSER_LIMITS", limits)
    constraint = Constraint(BYTES, grammar)
    with pytest.raises(ConstraintError, match="cannot be followed"):
        constraint.commit(ord("a"))
        constraint.compute_mask()


def test_a_long_chain_of_rules_compiles_on_a_small_stack():
    rules = "".join(f'r{index}: "a" | "b" r{index + 1}\n' for index in range(5000))
    usual_size = threading.stack_size(512 * 1024)
    try:
        with ThreadPoolExecutor(1) as pool:
            matcher = pool.submit(Matcher, BYTES, f'start: r0\n{rules}r5000: "c"').result()
    finally:
        threading.stack_size(usual_size)
    assert set(matcher.compute_mask().tokens()) == set(b"ab")


def test_a_thread_that_outlives_the_main_one_still_gets_masks():
    program = """if True:
        import threading
        from guided import Constraint, Grammar, Vocabulary

        def late():
            threading.main_thread().join()
            constraint = Constraint(Vocabulary.of_bytes(), Grammar.regex("[ab]"))
            print(constraint.compute_mask_async().result().count)

        threading.Thread(target=late).start()
    """
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "2\n"


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        ({"items": {"type": "string"}, "uniqueItems": True}, '["ab", ",", ""]'),
        ({"additionalProperties": {"type": "string"}}, '{"": ".", ".": "", "a": ""}'),
        (
            {"patternProperties": {"^[a.]{1,2}$": {}}, "additionalProperties": False},
            '{".": {"": 1}, "a": [2]}',
        ),
    ],
)
def test_a_guarded_mask_agrees_with_trying_each_token_that_has_a_quote(vocabulary_named, schema, text):
    vocabulary = vocabulary_named("llama-bpe")
    probes = vocabulary.containing(b'"').tolist()
    constraint = Constraint(vocabulary, schema, fast_forward=False)
    for token in vocabulary.encode(text):
        tried = list(map(constraint.allows, probes))
        assert tried == list(map(constraint.compute_mask().allows, probes))
        constraint.commit(token)


def test_a_grammar_with_too_many_symbols_is_refused_in_one_line():
    rules = "".join(f'r{index}: "a" | "b" r{index + 1} "c"\n' for index in range(20_000))
    with pytest.raises(GrammarError, match=r"too large: llguidance takes 65,525 symbols$"):
        Matcher(BYTES, f'start: r0\n{rules}r20000: "c"')
