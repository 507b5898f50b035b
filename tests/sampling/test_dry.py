import pytest

from guided.grammar import Grammar


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "x"),
        ({"dry_multiplier": 0}, "d"),
        ({"dry_base": 0.9}, "d"),
        ({"dry_penalty_last_n": 0}, "d"),
        ({"dry_penalty_last_n": 4}, "d"),
        ({"dry_allowed_length": 4}, "d"),
        ({"dry_sequence_breakers": ["bc"]}, "d"),
    ],
    ids=str,
)
def test_switches(sampler_of, mask_of, row_of, settings, expected):
    sampler = sampler_of(b"abcd a", **{"dry_multiplier": 5, **settings})
    for token in b"bc":
        sampler.accept(token, forced=True)
    assert chr(sampler.choose(row_of(d=2, x=1), mask_of()).token) == expected


@pytest.mark.filterwarnings("error")
def test_a_very_long_repeat_stays_possible(sampler_of, mask_of, row_of):
    sampler = sampler_of(b"a" * 100_000, dry_multiplier=1e6)
    assert sampler.choose(row_of(a=99, b=1), mask_of()).token == ord("b")
    assert sampler.choose(row_of(), mask_of(Grammar.regex("a"))).token == ord("a")


@pytest.mark.parametrize(
    ("breaker", "warnings"),
    [
        ("", ["empty"]),
        ("x" * 21, []),
        ("x" * 22, ["20 tokens"]),
        ("x" * 40, ["20 tokens"]),
        ("x" * 41, ["40 characters", "20 tokens"]),
    ],
)
def test_cut_and_skipped_breakers_are_logged(sampler_of, caplog, breaker, warnings):
    sampler_of(dry_multiplier=1, dry_sequence_breakers=[breaker])
    assert all(words in message for words, message in zip(warnings, caplog.messages, strict=True))
