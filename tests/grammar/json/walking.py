"""Plays texts and random models through a constraint."""

import json
import random
from functools import cache

from guided import Constraint, Grammar, Vocabulary

_PIECES = r"""", ": ":" "," "} "] "}, "], {" [" [] {} }, ], ]] }} }] ]} "" "a "a" "b" "ab" "a": a" b" ab
a", b", 1, 1] 1} 2, 2] 10 12 .0 00 true false null true, null] ,1 ,1] ,"a" ,"a"] ,"a": [1,1]
{"a":1,"a" \" \n \\"""


@cache
def merged_vocabulary():
    """All bytes, and tokens that cross JSON's punctuation as those of real models do."""
    pieces = [piece.encode() for piece in [*_PIECES.split(), ' "', '", "', "\n  ", "\n}", " ]", " 1", '": ']]
    tokens = [bytes([byte]) for byte in range(256)] + pieces
    return Vocabulary.from_tokens([*tokens, b"<eos>"], eos=len(tokens))


def takes(constraint, text):
    """Whether the text can be generated from the constraint's position on the byte vocabulary."""
    data = text.encode()
    if constraint.accepts_bytes(data) < len(data):
        return False
    after = constraint.copy()
    for byte in data:
        after.commit(byte)
    return after.can_stop


def on_bytes(schema, **options):
    return Constraint(Vocabulary.of_bytes(), Grammar.json_schema(schema, **options), fast_forward=False)


def spelled(value):
    return json.dumps(value, ensure_ascii=False)


def random_walk(constraint, rng: random.Random, steps=150, at_each_step=lambda constraint: None):
    """The text of a model that favours a few characters, or None if it is not done in time."""
    vocabulary, tokens = constraint.vocabulary, []
    for _ in range(steps):
        at_each_step(constraint)
        allowed = constraint.compute_mask().tokens().tolist()
        liked = [token for token in allowed if token > 255 or token in b'abc012"[]{},:tfn']
        token = rng.choice(liked if liked and rng.random() < 0.97 else allowed)
        if token == vocabulary.eos:
            return vocabulary.decode(tokens)
        tokens += constraint.commit(token)
    return None
