"""Random valid texts, made without a model."""

from random import Random
from typing import Any

from guided.constraint.closing.endings import names_tokens
from guided.constraint.closing.guides import guide_for
from guided.constraint.closing.search import Search
from guided.constraint.cursor import Cursor
from guided.constraint.vocabulary import Vocabulary
from guided.errors import ConstraintError, InputError, InvalidResultError
from guided.grammar import Grammar

# A walk that wanders may get where no ending is found; the later ones keep to what is required.
_WALKS = [(True, 50_000)] * 3 + [(False, 50_000)] * 3 + [(True, 300_000), (False, 300_000)]


def sample(grammar: Any, seed: int | None = None) -> str:
    """A random valid text of a Grammar, a schema or a Python type. The same seed gives the same text."""
    if not isinstance(seed, int | None):
        raise InputError(f"a seed is a whole number, not {seed!r}")
    grammar = Grammar.of(grammar)
    random, vocabulary = Random(seed), Vocabulary.of_bytes()
    start, guide = Cursor(vocabulary, grammar), guide_for(grammar)
    problem = "it may have none, or only ones that are very long or rare"
    for attempt, (wanders, effort) in enumerate(_WALKS):
        chance = None if attempt == 3 else random
        search = Search(
            vocabulary, effort, names_tokens=names_tokens(grammar), random=chance, wanders=wanders
        )
        if (data := search.ending(start.copy(), guide)) is not None:
            try:
                text = data.decode()
                grammar.parse(text)
                return text
            except InvalidResultError as error:  # a Python type's own validators are beyond any grammar
                problem = str(error)
    raise ConstraintError(f"no valid text of the grammar was found: {problem}")
