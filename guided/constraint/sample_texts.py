"""Random valid texts, made without a model."""

from collections.abc import Iterator
from functools import partial
from numbers import Integral
from random import Random
from typing import Any

from guided.constraint.closing.endings import text_of, token_names
from guided.constraint.closing.guides import guide_for
from guided.constraint.closing.search import Search
from guided.constraint.cursor import Cursor
from guided.constraint.vocabulary import Vocabulary
from guided.errors import ConstraintError, InputError, InvalidResultError
from guided.grammar import Grammar

_EFFORT = 50_000
_EFFORT_FOR_LONG_TEXTS = 300_000
_WANDERINGS = 3


def sample(grammar: Any, seed: int | None = None) -> str:
    """A random valid text of a Grammar, a schema or a Python type. The same seed gives the same text."""
    if not isinstance(seed, Integral | None):
        raise InputError(f"a seed is a whole number, not {seed!r}")
    grammar = Grammar.of(grammar)
    vocabulary = _vocabulary_with(token_names(grammar))
    start, guide = Cursor(vocabulary, grammar), guide_for(grammar)
    problem = "it may have none, or only ones that are very long or rare"
    for search in _searches(vocabulary, Random(None if seed is None else int(seed))):
        if (data := search.ending(start.copy(), guide)) is not None:
            text = text_of(vocabulary, data).decode(errors="replace")
            try:
                grammar.parse(text)
                return text
            except InvalidResultError as error:  # a Python type's own validators are beyond any grammar
                problem = str(error)
    raise ConstraintError(f"no valid text of the grammar was found: {problem}")


def _vocabulary_with(names: list[str]) -> Vocabulary:
    """The bytes, and a marker for each name, which stands in the text as itself."""
    if not names:
        return Vocabulary.of_bytes()
    pieces = [*Vocabulary.of_bytes().spellings, *(name.encode() for name in names)]
    return Vocabulary(pieces, eos=256, markers=range(257, len(pieces)))


def _searches(vocabulary: Vocabulary, random: Random) -> Iterator[Search]:
    """A walk that wanders may get where no ending is found, so others keep to what is required."""
    search = partial(Search, vocabulary, names_tokens=bool(vocabulary.markers))
    for _ in range(_WANDERINGS):
        yield search(_EFFORT, random=random, wanders=True)
    yield search(_EFFORT_FOR_LONG_TEXTS)
    for wanders in (False, False, True, False, True):
        yield search(_EFFORT, random=random, wanders=wanders)
