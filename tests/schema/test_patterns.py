from contextlib import suppress

import pytest
import regress
from hypothesis import given, settings
from hypothesis import strategies as st

from guided import limits
from guided.errors import GrammarError
from guided.schema.patterns import parse_pattern, pattern_matches
from tests.schema.pattern_strategies import TEXTS, patterns


@settings(max_examples=150)
@given(patterns)
def test_matching_agrees_with_an_ecmascript_engine(pattern):
    oracle = regress.Regex(pattern, "u")
    for text in TEXTS:
        assert pattern_matches(pattern, text) == (oracle.find(text) is not None), text


@pytest.mark.parametrize(
    ("pattern", "found", "not_found"),
    [
        (r"^\d$", "7", "٧"),
        (r"^\w$", "_", "é"),
        ("^a$", "a", "a\n"),
        ("^.$", "😀", "\r"),
        (r"^\s$", "\ufeff", "\x85"),
        (r"^\uD83D\uDE00\u{1F600}$", "😀😀", "😀"),
        (r"^\p{Lu}\P{L}$", "É1", "é1"),
        (r"^\p{Script=Greek}+$", "αβ", "ab"),
        (r"^\cJ\0\x41$", "\n\0A", "cJ0A"),
        (r"^(a|b)\1$", "bb", "ab"),
        (r"^(?<q>['x])\k<q>$", "xx", "x'"),
        (r"^(?:(a)|b)\1$", "b", "a"),
        (r"(?<!ab)c", "bc", "abc"),
        (r"^[\w-.]\_{a}]$", "-_{a}]", ",_{a}]"),
        ("(?i)^[^k]é$", "aÉ", "Ké"),
        ("^(?i:a)a$", "Aa", "AA"),
        ("(?m)^b$", "a\nb\nc", "ab"),
        (r"\A(?P<n>[[:alpha:]])\Z", "x", "1"),
    ],
)
def test_dialect(pattern, found, not_found):
    assert pattern_matches(pattern, found)
    assert not pattern_matches(pattern, not_found)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(a", r"lacks a \)"),
        ("a)", "too many"),
        ("[a", "lacks a ]"),
        ("*a", "nothing to repeat"),
        ("a++", "nothing to repeat"),
        ("[z-a]", "out of order"),
        ("a{2,1}", "out of order"),
        ("a\\", "lone backslash"),
        (r"\h", "unknown escape"),
        (r"\p{Nonsense}", "unknown property"),
        (r"(a)\2", "no group"),
        pytest.param(r"\p{L}" * 100, "longer than the limit", id="many properties"),
        ("(?>a)", "kind of group"),
    ],
)
def test_a_malformed_pattern_is_refused_with_its_cause(pattern, cause):
    with pytest.raises(GrammarError, match=cause):
        parse_pattern(pattern)


@settings(max_examples=300)
@given(st.text("ab\\()[]{}|^$*+?.-,12:=!<>kpuxPi", max_size=12))
def test_any_text_is_matched_or_refused(pattern):
    with suppress(GrammarError):
        assert pattern_matches(pattern, "ab") in (True, False)


@pytest.mark.parametrize(
    ("build", "limit"),
    [
        (lambda n: "a" * n, limits.MAX_PATTERN_LENGTH),
        (lambda n: "(" * n + "a" + ")" * n, limits.MAX_PATTERN_NESTING),
        (lambda n: f"a{{{n}}}", limits.MAX_PATTERN_UNROLLED),
    ],
)
def test_limits(build, limit):
    assert not pattern_matches(build(limit), "b")
    with pytest.raises(GrammarError, match=f"limit of {limit:,}"):
        parse_pattern(build(limit + 1))


def test_a_catastrophic_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PATTERN_SECONDS", 0.1)
    assert not pattern_matches("^(a|a)+$", "aaaa!")
    with pytest.raises(GrammarError, match="backtracks past the limit"):
        pattern_matches("^(a|a)+$", "a" * 80 + "!")
