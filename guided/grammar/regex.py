"""A regular expression that the whole text must match."""

import re

from guided.errors import GrammarError
from guided.grammar.json.patterns import pattern_language, render_plain
from guided.grammar.json.patterns.emptiness import is_empty

_NO_LEAST = re.compile(r"(?<!\\)\{(,[0-9]{1,20})\}")


def compile_regex(pattern: str) -> str:
    """Read like a schema's pattern, so `\\d` and `\\w` are ASCII; llguidance's own take all of Unicode."""
    if unclear := _NO_LEAST.search(pattern):
        raise GrammarError(
            f"{unclear[0]} is a count in Python but text in a schema: write {{0{unclear[1]}}}, or escape it"
        )
    language = pattern_language(pattern, whole=True)
    if language is None:
        raise GrammarError(
            "no mask can express this regex: it has a backreference, a lookbehind of several characters, "
            "or lookahead that is too involved"
        )
    if is_empty(language):
        raise GrammarError("the regex matches no text")
    return f"start: REGEX\nREGEX: {render_plain(language)}"
