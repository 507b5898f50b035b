"""Guards enforce what no grammar can say, at the token that would break it.

`tracker` follows the JSON text and `frames` the schema; `scout` looks ahead for dead ends; `token_groups`
finds the few tokens of a mask that are worth trying.
"""

from guided.constraint.guards.guard import Guard

__all__ = ["Guard"]
