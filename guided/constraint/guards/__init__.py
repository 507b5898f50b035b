"""Guards enforce what no grammar can say, at the token that would break it.

`tracker` follows the JSON text and `frames` the schema; `scout` looks ahead for dead ends; `vetoes` finds
the few tokens of a mask that are worth trying.
"""

from guided.constraint.guards.guard import Guard
from guided.grammar.json import Guards

__all__ = ["Guard", "start_guard"]


def start_guard(guards: Guards) -> Guard:
    return Guard(guards)
