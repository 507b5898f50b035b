import pytest

from guided.errors import GrammarError
from guided.schema.patterns import pattern_matches, pattern_time


def test_matches_in_a_block_share_its_time_and_later_ones_are_free_of_it():
    with pattern_time(0.05):
        assert pattern_matches("a", "a")
        with pytest.raises(GrammarError, match=r"limit of 0\.05 s"):
            pattern_matches(r"^(([a-z]+)+)+\1\d$", "abcde" * 10)
        with pytest.raises(GrammarError):
            pattern_matches("a", "a")
    assert pattern_matches("a", "a")
