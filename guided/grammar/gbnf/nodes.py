"""A GBNF grammar as a graph. Grammars can be very deep, so nothing walks it by recursion."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

Ranges = list[tuple[int, int]]

# Text is valid UTF-8, and llama.cpp never generates NUL.
_SPELLABLE: Ranges = [(1, 0xD7FF), (0xE000, 0x10FFFF)]


@dataclass(eq=False, repr=False)
class Node:
    parts: list[Node] = field(default_factory=list)
    is_terminal: bool = field(default=False, init=False)
    """Whether llguidance's lexer matches it in one piece, rather than its parser part by part."""


class Sequence(Node):
    """Its parts in order; with none, the empty text."""


class Alternatives(Node):
    """Any one of its parts."""


@dataclass(eq=False, repr=False, kw_only=True)
class Repeat(Node):
    least: int
    most: int | None


@dataclass(eq=False, repr=False, kw_only=True)
class Reference(Node):
    """One use of a rule. Once linked, its only part is the rule's body."""

    name: str


@dataclass(eq=False, repr=False, kw_only=True)
class Literal(Node):
    """A text. It has parts, its characters, only once it is split."""

    text: str


@dataclass(eq=False, repr=False, kw_only=True)
class Characters(Node):
    """One character from sorted, disjoint, inclusive ranges of code points."""

    ranges: Ranges


@dataclass(eq=False, repr=False, kw_only=True)
class Token(Node):
    """One token, given in Lark's syntax."""

    lark: str


def characters(ranges: Iterable[tuple[int, int]], *, negated: bool = False) -> Characters:
    listed = [(low, high) for low, high in ranges if low <= high]
    left_out = listed if negated else _gaps(listed)
    return Characters(ranges=_gaps([*left_out, *_gaps(_SPELLABLE)]))


def literal(code_points: list[int]) -> Node:
    if not all(any(low <= point <= high for low, high in _SPELLABLE) for point in set(code_points)):
        return Characters(ranges=[])
    return Literal(text="".join(map(chr, code_points))) if code_points else Sequence()


def joined(kind: type[Node], parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else kind(parts)


def reachable(root: Node) -> list[Node]:
    nodes, seen = [root], {root}
    for node in nodes:
        for part in node.parts:
            if part not in seen:
                seen.add(part)
                nodes.append(part)
    return nodes


def parents_of(nodes: list[Node]) -> dict[Node, list[Node]]:
    """A parent is listed once for each time that it holds the node."""
    parents = defaultdict(list)
    for node in nodes:
        for part in node.parts:
            parents[part].append(node)
    return parents


def _gaps(ranges: Ranges) -> Ranges:
    """The code points that no range holds."""
    gaps, uncovered = [], 0
    for low, high in [*sorted(ranges), (0x110000, 0x110000)]:
        if uncovered < min(low, 0x110000):
            gaps.append((uncovered, min(low, 0x110000) - 1))
        uncovered = max(uncovered, high + 1)
    return gaps
