"""For a pattern that is left to a guard, a wider one that the mask can hold a model to."""

from dataclasses import replace

from guided.schema.patterns import charsets
from guided.schema.patterns.syntax import (
    Anchor,
    Backreference,
    Capture,
    Chars,
    Choice,
    Look,
    Node,
    Repeat,
    Sequence,
    descendants,
)

_NOTHING_ASSERTED = Sequence(())
_ANY_TEXT = Repeat(Chars(charsets.ALL), 0, None)

# Each backreference copies its group, so a large group would multiply the pattern.
_LARGEST_COPY = 50


def loosened(tree: Node) -> Node:
    """`tree` without lookaround, and with anything that its group can match for each backreference."""
    groups = (node for node in descendants(tree) if isinstance(node, Capture))
    copies = {
        group.number: Repeat(_loosened(group.body, None), 0, 1)  # a group that took no part matches ""
        for group in groups
        if len(descendants(group)) <= _LARGEST_COPY
    }
    return _loosened(tree, copies)


def _loosened(node: Node, copies: dict[int, Repeat] | None) -> Node:
    """`copies` is None inside a copy, which stands where the group's anchors do not hold."""
    if isinstance(node, Look) or (isinstance(node, Anchor) and copies is None):
        return _NOTHING_ASSERTED
    if isinstance(node, Backreference):
        return _ANY_TEXT if node.ignore_case or copies is None else copies.get(node.number, _ANY_TEXT)
    if isinstance(node, Sequence | Choice):
        return replace(node, parts=tuple(_loosened(part, copies) for part in node.parts))
    return replace(node, body=_loosened(node.body, copies)) if isinstance(node, Repeat | Capture) else node
