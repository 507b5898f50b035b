"""Random patterns over a small alphabet, and all its short strings."""

from itertools import product

from hypothesis import strategies as st

TEXTS = ["".join(letters) for length in range(4) for letters in product('ab "\n', repeat=length)]
TEXTS += ["é", "aé", "a😀b", "\\", "abab", "aaaaa", "ab ab", "a\tb", "\x01", "A", "a\u2028"]

_ATOMS = ["a", "b", " ", '"', ".", r"\w", r"\W", r"\s", r"\n", "[ab]", "[^a]", "[^]", "[]", r"\\", "é"]
_ASSERTIONS = ["^", "$", r"\b", r"\B", "(?<=a)", "(?<![ab])"]
_COUNTS = ["*", "+", "?", "{2}", "{0,2}", "{2,}", "*?", "{1,12}"]


def _combinations(inner):
    return st.one_of(
        st.lists(inner, min_size=2, max_size=4).map("".join),
        st.builds("(?:{}|{})".format, inner, inner),
        st.builds("(?:{}){}".format, inner, st.sampled_from(_COUNTS)),
        st.builds("({}{})".format, st.sampled_from(["", "?=", "?!"]), inner),
    )


patterns = st.recursive(st.sampled_from(_ATOMS + _ASSERTIONS), _combinations, max_leaves=9)
