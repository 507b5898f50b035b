import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided import Constraint, Grammar, GrammarError, Vocabulary

PIECES = [*'"[]()|*+?{},.^-\\<>!# \n\tab1é', "root", " ::= ", "\nx ::= ", "x", r"\x4", "<[1]>", "{2,3}"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a rule named root"),
        ('start ::= "a"', "needs a rule named root"),
        ('root ::= "a"\r\n\r\nx ::= "b" y', "line 3, column 11: the rule 'y' is not defined"),
        ('root ::= "a', 'line 1, column 10: this " is never closed'),
        ("root ::= [a-", r"this \[ is never closed"),
        ('root ::= ("a"', r"found the end, but expected an item or '\)'"),
        ('root ::= "a"\n  | "b"', "line 2, column 3: .* expected the name of a rule"),
        (r'root ::= "\d"', "column 11: .* expected an escape"),
        ('root = "a"', "expected '::='"),
        ("root ::= *", "expected an item"),
        ('root ::= "a"{3,2}', "maximum is below the minimum"),
        ('root ::= "a"{2001}', "at most 2000"),
        ("root ::= !<think>", r"must be followed by \* or \+"),
        ('root ::= "a" root', "matches no text"),
        (r'root ::= "\ud800"', "matches no text"),
        ('root ::= "a" | "b"{2000}{2000}{2000}', "requires a text of over"),
        ('root ::= "\ud800"', "lone surrogate"),
    ],
)
def test_the_message_names_the_cause(text, message):
    with pytest.raises(GrammarError, match=message):
        Grammar.gbnf(text)


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_what_the_parser_takes_llguidance_takes(pieces):
    grammar = None
    with contextlib.suppress(GrammarError):
        grammar = Grammar.gbnf("root ::= " + "".join(pieces))
    if grammar and "<" not in grammar.source:  # a token may be unknown to the vocabulary
        assert Constraint(Vocabulary.of_bytes(), grammar).compute_mask().count
