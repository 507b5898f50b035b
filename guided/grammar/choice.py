"""One of a list of texts."""

import json
from collections.abc import Iterable
from itertools import islice

from guided import limits
from guided.errors import GrammarError
from guided.grammar.lark import literal


def source_of(options: Iterable[str]) -> str:
    if isinstance(options, str | bytes) or not isinstance(options, Iterable):
        raise GrammarError(f"a choice takes a list of texts, not one {type(options).__name__}")
    listed = list(islice(options, limits.MAX_CHOICES + 1))
    return json.dumps(_checked(listed), ensure_ascii=False)


def options_of(source: str) -> list[str]:
    try:
        return _checked(json.loads(source))
    except (ValueError, RecursionError) as error:
        raise GrammarError(f"a choice is saved as a JSON list of texts: {error}") from None


def compile_choice(source: str) -> str:
    # One terminal, which llguidance turns into a trie. As rules, each option would be a parser item.
    return "start: CHOICE\nCHOICE: " + " | ".join(map(literal, options_of(source)))


def _checked(options: object) -> list[str]:
    """The options, each once."""
    if not isinstance(options, list) or not options:
        raise GrammarError("a choice needs a list of at least one option")
    if len(options) > limits.MAX_CHOICES:
        raise GrammarError(f"a choice takes at most {limits.MAX_CHOICES:,} options")
    for index, option in enumerate(options):
        if not isinstance(option, str):
            raise GrammarError(
                f"option {index} of the choice is {option!r}, not a text; other values go in a schema's enum"
            )
    return list(dict.fromkeys(options))
