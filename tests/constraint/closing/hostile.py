"""Models that never want to finish, and vocabularies for them."""

import json
from functools import cache

from benchmarks.closing import FAVOURITES, generate, hostile_logits
from guided import Constraint, Vocabulary

_WORDS = ['{"', '":', '",', '"}', '":"', '","', '": "', "},{", "[[", "]]", "  ", "\n  ", "00", "123", "aa"]
_WORDS += ["null", "true", "false", "name", "ing", " very", "é", "a]", '"a']


@cache
def vocabularies():
    """Single bytes; bytes and words; and one that lacks control characters and all beyond ASCII."""
    words = [word.encode() for word in _WORDS]
    every, printable = ([bytes([byte]) for byte in codes] for codes in (range(256), [10, *range(32, 127)]))
    made = [Vocabulary.from_tokens([*pieces, *words, b"<eos>"], eos="<eos>") for pieces in (every, printable)]
    return [Vocabulary.of_bytes(), *made]


def closed_text(vocabulary, grammar, model, spare, seed=0):
    """What a hostile model writes with `spare` tokens more than the least; it must keep to its budget."""
    budget = Constraint(vocabulary, grammar, budget=3000).least_tokens + spare
    constraint = Constraint(vocabulary, grammar, budget=budget)
    tokens = generate(constraint, hostile_logits(vocabulary, FAVOURITES[model], seed))
    assert len(tokens) <= budget
    return vocabulary.decode_bytes(tokens).decode()


def closed_value(*arguments, **options):
    return json.loads(closed_text(*arguments, **options))
