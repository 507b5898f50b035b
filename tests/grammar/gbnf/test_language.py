import re
from random import Random

import pytest

from guided import Constraint, Grammar, GrammarError, Vocabulary, replay
from guided.grammar.gbnf import terminals
from tests.grammar.gbnf.grammars import accepted, language, random_rules, written

BYTES = Vocabulary.of_bytes()


def check_random_grammar(seed):
    rules = random_rules(Random(seed))
    expected = language(rules, 4)
    try:
        grammar = Grammar.gbnf(written(rules))
    except GrammarError as error:
        assert "matches no text" in str(error) and not expected
    else:
        assert accepted(grammar, 4) == expected, written(rules)


def test_random_grammars_have_exactly_their_language():
    for seed in range(80):
        check_random_grammar(seed)


def test_single_characters_take_over_where_the_analysis_gives_up(monkeypatch):
    monkeypatch.setattr(terminals, "_STEPS", 0)
    monkeypatch.setattr(terminals, "_STEPS_PER_NODE", 0)
    assert '"ing"' not in Grammar.gbnf('root ::= "(" root ")" | "ing"').compiled
    for seed in range(100, 120):
        check_random_grammar(seed)


@pytest.mark.parametrize(
    ("text", "good", "bad"),
    [
        ('root ::= [a-z]+ tail\ntail ::= "ing" | "(" tail ")"', ["sing", "inging", "a(ing)"], ["ing"]),
        ('root ::= "in" root "." | "int" | "t"', ["int", "int.", "inint.."], ["int.."]),
        (r'root ::= "\x41\u00e9\U0001F600\t\"\\\[\]\-"', ['Aé😀\t"\\[]-'], [""]),
        ('root ::= "\x7f/" [/]', ["\x7f//"], ["/"]),
        ("root ::= [a-c-e] [a-] [-a] []", ["-a-", "e-a"], ["daa"]),
        ("root ::= [^a] .", ["\n\n", "é😀"], ["aa", "\0a", "b\0"]),
        ('root ::= "ab"{2} "c"{ 1 , }', ["ababcc"], ["abbc", "abab"]),
        ('root ::= "a"{0} "b"+?', ["", "bb"], ["a"]),
        ('root ::= "a"{1,2001}', ["a" * 2100], [""]),
        ('root ::= "a"{1,2000}', ["a" * 2000], ["a" * 2001]),
        ('root ::= "a"\nroot ::= "b"', ["b"], ["a"]),
        ('# top\r\nroot ::= # why\r\n "a" |\r\n ("b" # in\r\n "#")\r\n\r\n', ["a", "b#"], ["b"]),
        ('root ::= Start start 1\nStart ::= "A"\nstart ::= "a"\n1 ::= "1"', ["Aa1"], ["aA1"]),
        ('root ::= | "a"', ["", "a"], ["aa"]),
    ],
)
def test_texts(text, good, bad):
    grammar = Grammar.gbnf(text)
    assert [sample for sample in good + bad if replay(BYTES, grammar, sample).ok] == good


def test_no_mask_leads_into_a_branch_that_cannot_end():
    grammar = Grammar.gbnf('root ::= "a" | "b" endless | "c" [z-a]\nendless ::= "(" endless ")"')
    assert Constraint(BYTES, grammar).start() == [ord("a")]


@pytest.mark.parametrize(
    "rule", [r'text ::= "\"" [^"]* "\""', r'text ::= "\"" rest' + "\n" + r'rest ::= "\"" | [^"] rest']
)
def test_a_safe_loop_stays_inside_a_terminal(rule):
    compiled = Grammar.gbnf(f'root ::= text | "[" root ("," root)* "]"\n{rule}').compiled
    (line,) = (line for line in compiled.splitlines() if "10ffff" in line)
    assert re.match(r"T\d+: ", line)


def test_tokens_by_name_and_by_id():
    pieces = [bytes([byte]) for byte in range(256)] + [b"<eos>", b"<think>", b"</think>", b"ab"]
    vocabulary = Vocabulary.from_tokens(pieces, eos="<eos>", markers=["<think>", "</think>"])
    for text in ('root ::= <think> !</think>* </think> "!"', 'root ::= <[257]> !<[258]>* <[258]> "!"'):
        grammar = Grammar.gbnf(text)
        assert replay(vocabulary, grammar, [257, 259, 33, 258, 33]).ok
        assert not replay(vocabulary, grammar, [257, 258, 258, 33]).ok
        assert not replay(vocabulary, grammar, [257, *b"</think>!"]).ok
