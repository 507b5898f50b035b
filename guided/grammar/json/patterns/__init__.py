"""ECMA-262 patterns as terminals for llguidance, whose regexes have `&` and `~` but no assertions."""

from guided.grammar.json.patterns.assertions import covering_language, pattern_language
from guided.grammar.json.patterns.languages import always_grows
from guided.grammar.json.patterns.rendering import render_plain

__all__ = ["always_grows", "covering_language", "is_expressible", "pattern_language", "render_plain"]


def is_expressible(pattern: str) -> bool:
    """Whether a mask can enforce the pattern. If not, as with a backreference, it needs a guard."""
    return pattern_language(pattern) is not None
