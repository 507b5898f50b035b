"""ECMA-262 patterns as terminals for llguidance, whose regexes have `&` and `~` but no assertions."""

from guided.grammar.json.patterns.assertions import covering_language, pattern_language
from guided.grammar.json.patterns.rendering import render_plain

__all__ = ["covering_language", "is_expressible", "pattern_language", "plain_terminal", "render_plain"]


def is_expressible(pattern: str) -> bool:
    """Whether a mask can enforce the pattern. If not, as with a backreference, it needs a guard."""
    return pattern_language(pattern) is not None


def plain_terminal(pattern: str) -> str | None:
    """A terminal for the plain texts that the pattern matches whole; None if a mask cannot express it."""
    language = pattern_language(pattern, whole=True)
    return None if language is None else render_plain(language)
