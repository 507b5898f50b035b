import json

import jsonschema_rs
import pytest
import regress
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from guided.grammar.json.patterns import is_expressible, pattern_language, render_plain
from guided.grammar.json.strings import string_terminal
from guided.schema.formats import FORMATS, format_matches
from tests.grammar.json.terminal import Terminal, quoted
from tests.schema.pattern_strategies import TEXTS, patterns


def _found(pattern, text):
    return regress.Regex(pattern, "u").find(text) is not None


@settings(max_examples=100)
@given(patterns)
def test_a_pattern_and_its_complement_agree_with_an_ecmascript_engine(pattern):
    assume(is_expressible(pattern))
    matching = Terminal(string_terminal(patterns=(pattern,)))
    others = Terminal(string_terminal(not_patterns=(pattern,)))
    for text in TEXTS:
        expected = _found(pattern, text)
        assert (matching.accepts(quoted(text)), others.accepts(quoted(text))) == (expected, not expected), (
            text
        )


@settings(max_examples=100)
@given(patterns, patterns, st.integers(0, 3), st.integers(0, 4), st.lists(st.sampled_from(TEXTS), max_size=3))
def test_intersections_are_exact_and_have_no_dead_end(wanted, unwanted, least, most, excluded):
    assume(is_expressible(wanted) and is_expressible(unwanted))

    def is_valid(text):
        fits = least <= len(text) <= most and text not in excluded
        return fits and _found(wanted, text) and not _found(unwanted, text)

    terminal = Terminal(
        string_terminal(
            min_length=least,
            max_length=most,
            patterns=(wanted,),
            not_patterns=(unwanted,),
            excluded=tuple(excluded),
        )
    )
    assert [text for text in TEXTS if terminal.accepts(quoted(text)) != is_valid(text)] == []
    assert all(is_valid(json.loads(text)) for text in terminal.samples(3))


@pytest.mark.parametrize(
    ("pattern", "accepted", "rejected"),
    [
        (r"^(?=.*\d)(?=.*[A-Z]).{4,}$", "ab1C", "ab1c"),
        (r"\bcat\b", "a cat.", "cats"),
        (r"^((?!no).)*$", "on on", "a nod"),
        (r"^(\w+(,|$))+$", "a,b,c", "a,,c"),
        (r"^[a-z.]+(?<!\.)$", "a.b", "a."),
        ("(?i)^yes$", "YeS", "no"),
        (r"^\p{L}+$", "größer", "a1"),
    ],
)
def test_everyday_assertions_need_no_guard(pattern, accepted, rejected):
    terminal = Terminal(string_terminal(patterns=(pattern,)))
    assert terminal.accepts(quoted(accepted))
    assert not terminal.accepts(quoted(rejected))


@pytest.mark.parametrize("pattern", [r"(a)\1", "(?<=ab)c", r"^(\ba+ ?)*x", r"(a|\b.)" * 40])
def test_what_no_terminal_can_say_is_reported(pattern):
    assert not is_expressible(pattern)


@pytest.mark.parametrize(
    "build",
    [lambda n: "^" + "(a|$)" * n * 8, lambda n: "^" + "(?=a)." * n, lambda n: "(a|b" * n + ")?" * n],
)
def test_llguidance_takes_the_deepest_pattern_that_is_called_expressible(build):
    deepest = max(n for n in range(1, 50) if is_expressible(build(n)))
    assert deepest < 49
    assert Terminal(string_terminal(patterns=(build(deepest),))).accepts(quoted("a" * 500))


@pytest.mark.parametrize(
    "keywords",
    [
        {"min_length": 3, "max_length": 2},
        {"patterns": ("^a+$", "b")},
        {"patterns": ("^(ab)+$",), "min_length": 3, "max_length": 3},
        {"patterns": ("^[ab]$",), "excluded": ("a", "b")},
        {"formats": ("date", "uuid")},
        {"formats": ("ipv4",), "not_formats": ("ipv4",)},
    ],
)
def test_an_empty_intersection_has_no_terminal(keywords):
    assert string_terminal(**keywords) is None


@given(st.text(st.characters(codec="utf-8"), max_size=6))
def test_lengths_count_characters_not_escapes(text):
    assert Terminal(string_terminal(min_length=2, max_length=4)).accepts(quoted(text)) == (
        2 <= len(text) <= 4
    )


@pytest.mark.parametrize("spelling", [r'"\u0061"', r'"\/"', r'"\u000a"', r'"\ud800"', '"\n"'])
def test_a_string_has_one_spelling(spelling):
    assert not Terminal(string_terminal(excluded=("a",))).accepts(spelling)


def test_a_plain_terminal_matches_whole_texts_with_no_escapes():
    terminal = Terminal(render_plain(pattern_language(r'(?!x)\w"\n', whole=True)))
    assert [terminal.accepts(text) for text in ('a"\n', 'x"\n', 'aa"\n')] == [True, False, False]


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_generates_only_what_both_validators_accept(name):
    oracle = jsonschema_rs.Draft202012Validator({"format": name}, validate_formats=True)
    for text in map(json.loads, Terminal(string_terminal(formats=(name,))).samples(40)):
        assert format_matches(name, text), text
        assert oracle.is_valid(text), text


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("date", "2000-02-29", True),
        ("date", "2028-02-29", True),
        ("date", "1900-02-29", False),
        ("date", "2031-02-29", False),
        ("date", "2031-04-31", False),
        ("date", "0000-01-01", False),
        ("date-time", "2030-05-01T10:15:59.25+02:00", True),
        ("date-time", "2030-05-01T10:15:60Z", False),
        ("email", "ada.l+x@mail.example.org", True),
        ("uri", "https://example.org:8080/a%20b?c=d#e", True),
        ("regex", r"^(\d{3}-)?[a-z_]+$", True),
    ],
)
def test_formats(name, text, expected):
    assert Terminal(string_terminal(formats=(name,))).accepts(quoted(text)) == expected
    assert format_matches(name, text) == expected
