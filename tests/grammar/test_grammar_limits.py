"""Each limit on a grammar: it works just below, on a small stack too, and is refused just above."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from guided import Constraint, Grammar, GrammarError, Vocabulary, limits, replay

BYTES = Vocabulary.of_bytes()


def chain(count, arrow, first):
    names = [first, *(f"r{index}" for index in range(1, count))]
    rules = [f'{name} {arrow} "a" | "b" {following} "c"' for name, following in pairwise(names)]
    return "\n".join([*rules, f'{names[-1]} {arrow} "a"'])


def padded(text, size):
    return text + "\n#" + "x" * (size - len(text) - 2)


CASES = {
    "GBNF rules": (limits.MAX_GRAMMAR_RULES, lambda n: Grammar.gbnf(chain(n, "::=", "root")), "bac"),
    "Lark rules": (limits.MAX_GRAMMAR_RULES, lambda n: Grammar.lark(chain(n, ":", "start")), "bac"),
    "GBNF bytes": (limits.MAX_GRAMMAR_BYTES, lambda n: Grammar.gbnf(padded('root ::= "a"', n)), "a"),
    "Lark bytes": (limits.MAX_GRAMMAR_BYTES, lambda n: Grammar.lark(padded('start: "a"', n)), "a"),
    "GBNF nesting": (
        limits.MAX_GRAMMAR_NESTING,
        lambda n: Grammar.gbnf("root ::= " + '("a" | "b" ' * n + "root" + ' "c")' * n),
        "bac",
    ),
    "GBNF text": (limits.MAX_REQUIRED_TEXT, lambda n: Grammar.gbnf(f'root ::= "a" | "{"b" * n}"'), "a"),
    "Lark text": (limits.MAX_REQUIRED_TEXT, lambda n: Grammar.lark(f'start: "a" | /b{{{n}}}/'), "a"),
    "choices": (
        limits.MAX_CHOICES,
        lambda n: Grammar.choice(f"SKU-{index}" for index in range(n)),
        "SKU-99999",
    ),
}


@pytest.fixture
def on_a_small_stack():
    usual = threading.stack_size(512 * 1024)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        threading.stack_size(usual)
        yield lambda work: pool.submit(work).result()


@pytest.mark.parametrize("name", CASES)
def test_just_below_and_just_above(name, on_a_small_stack):
    limit, build, text = CASES[name]
    assert on_a_small_stack(lambda: replay(BYTES, build(limit), text).ok)
    with pytest.raises(GrammarError, match=f"{limit:,}"):
        build(limit + 1)


def test_the_size_of_a_choice():
    def options(size):  # as a JSON list
        return ["a", "b" * (size - len('["a", ""]'))]

    assert Grammar.choice(options(limits.MAX_CHOICE_BYTES)).choices[0] == "a"
    with pytest.raises(GrammarError, match=f"{limits.MAX_CHOICE_BYTES:,}"):
        Grammar.choice(options(limits.MAX_CHOICE_BYTES + 1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('start: "a" | x\nx[capture]: "long" x', "the rule 'x' can never end"),
        ("start: /((c{1000}){1000}){1000}/", "requires a text of over"),
        ('start: A~1000\nA: ("c" | "dd"){1000,}', "requires a text of over"),
        (
            "start: r0\n" + "".join(f"r{n}: r{n + 1} r{n + 1}\n" for n in range(40)) + 'r40: "a"',
            "requires a text",
        ),
    ],
)
def test_lark_that_would_force_endless_text(text, message):
    for build in (Grammar.lark, lambda lark: Grammar.llguidance({"grammars": [{"lark_grammar": lark}]})):
        with pytest.raises(GrammarError, match=message):
            build(text)


@pytest.mark.parametrize(
    "text",
    [
        'start: "a" [start] // start: start',
        'start: "a" start\n  | "a"',
        "start: /a{1,1000000}\\x{100000}{0,3}/",
        'start: "a" | %json {"const": "start{999999999}"} start?',
        'start: "a" | %lark {\nstart: "b"\n}',
        'start: p::0x0\np::_: "" %if bit_set(0) | "a" p::set_bit(0) %if bit_clear(0)',
        'start: "a"\nunused: unused',
    ],
)
def test_lark_that_only_looks_endless(text):
    assert replay(BYTES, Grammar.lark(text), "a").ok


def test_rules_that_double_are_not_written_out():
    rules = [f"r{level} ::= (r{level + 1} r{level + 1})?" for level in range(40)]
    grammar = Grammar.gbnf("\n".join(['root ::= r0 "."', *rules, 'r40 ::= "a"']))
    assert Constraint(BYTES, grammar).compute_mask().tokens().tolist() == list(b".a")
