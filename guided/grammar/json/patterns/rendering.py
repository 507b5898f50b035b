"""Writes a language as a terminal expression in llguidance's Lark."""

import json
import math
from collections.abc import Callable
from functools import lru_cache
from itertools import groupby

from guided.grammar.json.patterns.languages import NOTHING, Language
from guided.schema.patterns import charsets
from guided.schema.patterns.charsets import Ranges, class_source

Spelling = Callable[[Ranges], str]  # from a set of characters to one regex atom

_ESCAPED = charsets.union([(0, 0x1F), *charsets.of_text('"\\')])
_NO_CHARACTER = r"[^\s\S]"


def render_plain(language: Language) -> str:
    return _terminal(language, class_source)


def render_quoted(language: Language) -> str:
    """The strings as JSON, each spelt only as `json.dumps(ensure_ascii=False)` does.

    With a second spelling, `"\\u0061"` would slip through the complement of `"a"`.
    """
    if language.depth == 0:
        return f'/"{_regex(language, _json_source)}"/'
    # llguidance's fast masks recognise `A & ~B` only at the top, so the quotes go inside.
    if language.kind == "both":
        return f"({' & '.join(map(render_quoted, language.parts))})"
    if language.kind == "not":
        return f"~{render_quoted(language.parts[0])}"
    return f'(/"/ {_terminal(language, _json_source)} /"/)'


def _terminal(language: Language, spell: Spelling) -> str:
    if language.depth == 0:
        return f"/{_regex(language, spell) or '(?:)'}/"
    if language.kind == "sequence":
        runs = groupby(language.parts, lambda part: part.depth == 0)
        parts = [part for plain, run in runs for part in ([Language("sequence", (*run,))] if plain else run)]
        return f"({' '.join(_terminal(part, spell) for part in parts)})"
    terminals = [_terminal(part, spell) for part in language.parts]
    if language.kind == "not":
        return f"~{terminals[0]}"
    if language.kind == "repeat":
        return f"({terminals[0]}{_quantifier(language)})"
    return f"({(' & ' if language.kind == 'both' else ' | ').join(terminals)})"


def _regex(language: Language, spell: Spelling) -> str:
    if language.kind == "chars":
        return spell(language.ranges)
    if language is NOTHING:
        return _NO_CHARACTER
    sources = [_regex(part, spell) for part in language.parts]
    if language.kind == "sequence":
        return "".join(sources)
    if language.kind == "choice":
        return f"({'|'.join(sources)})"
    is_atom = language.parts[0].kind in ("chars", "choice")
    return (sources[0] if is_atom else f"({sources[0]})") + _quantifier(language)


def _quantifier(language: Language) -> str:
    least, most = language.counts
    return f"{{{least},{'' if most == math.inf else most}}}"


@lru_cache(maxsize=1024)
def _json_source(ranges: Ranges) -> str:
    raw = charsets.difference(ranges, _ESCAPED)
    if raw == ranges:
        return class_source(raw)
    last_letters: dict[str, str] = {}  # by what an escape starts with
    for low, high in charsets.intersection(ranges, _ESCAPED):
        for code in range(low, high + 1):
            escape = json.dumps(chr(code))[2:-1]
            last_letters[escape[:-1]] = last_letters.get(escape[:-1], "") + escape[-1]
    escapes = "|".join(start + class_source(charsets.of_text(last)) for start, last in last_letters.items())
    return rf"({class_source(raw)}|\\({escapes}))" if raw else rf"(\\({escapes}))"
