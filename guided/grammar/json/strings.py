"""The terminal for a JSON string, from all that a schema says about it."""

from guided.cache import bounded_cache
from guided.errors import GrammarError
from guided.grammar.json.patterns import covering_language, pattern_language
from guided.grammar.json.patterns.emptiness import is_empty
from guided.grammar.json.patterns.languages import ANY_CHARACTER, Language, both, literal, repeat
from guided.grammar.json.patterns.rendering import render_quoted
from guided.schema.formats import FORMATS
from guided.schema.patterns.matching import NO_STRING_IS_THIS_LONG


@bounded_cache(max_entries=512, max_size=4_000_000)
def string_terminal(
    *,
    min_length: int = 0,
    max_length: int | None = None,
    patterns: tuple[str, ...] = (),
    guarded_patterns: tuple[str, ...] = (),
    not_patterns: tuple[str, ...] = (),
    formats: tuple[str, ...] = (),
    not_formats: tuple[str, ...] = (),
    excluded: tuple[str, ...] = (),
) -> str | None:
    """A Lark terminal expression, quotes included, or None if no string is left.

    Every format must be known and every pattern expressible, but for the guarded ones, which it only covers.
    """
    if min_length > NO_STRING_IS_THIS_LONG:
        return None
    exact = map(_language, [*patterns, *(FORMATS[name].certain for name in formats)])
    wanted = both([*exact, *map(covering_language, guarded_patterns)])
    unwanted = map(_language, [*not_patterns, *(FORMATS[name].possible for name in not_formats)])
    # A bound that the patterns keep anyway would only slow the masks.
    least = min_length if min_length > wanted.shortest else 0
    most = max_length if max_length is not None and max_length < wanted.longest else None
    language = both([wanted, repeat(ANY_CHARACTER, least, most)], [*unwanted, *map(literal, excluded)])
    return None if is_empty(language) else render_quoted(language)


def _language(pattern: str) -> Language:
    language = pattern_language(pattern)
    if language is None:
        raise GrammarError(f"no mask can express the pattern {pattern[:80]!r}")
    return language
