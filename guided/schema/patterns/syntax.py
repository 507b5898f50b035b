"""The tree of a parsed pattern. Flags and shorthands are gone: `\\b` is lookaround, `.` a set."""

from dataclasses import dataclass

from guided.schema.patterns.charsets import Ranges


@dataclass(frozen=True, slots=True)
class Chars:
    ranges: Ranges


@dataclass(frozen=True, slots=True)
class Sequence:
    parts: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Choice:
    parts: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Repeat:
    body: Node
    least: int
    most: int | None
    lazy: bool = False


@dataclass(frozen=True, slots=True)
class Capture:
    body: Node
    number: int


@dataclass(frozen=True, slots=True)
class Backreference:
    number: int
    ignore_case: bool


@dataclass(frozen=True, slots=True)
class Anchor:
    at_start: bool


@dataclass(frozen=True, slots=True)
class Look:
    body: Node
    behind: bool
    negated: bool


Node = Chars | Sequence | Choice | Repeat | Capture | Backreference | Anchor | Look


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Sequence | Choice):
        return node.parts
    return (node.body,) if isinstance(node, Repeat | Capture | Look) else ()


def descendants(node: Node) -> list[Node]:
    """The node and all that it holds."""
    found = [node]
    for parent in found:
        found += children(parent)
    return found
