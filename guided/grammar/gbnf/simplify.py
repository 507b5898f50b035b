"""Rewrites that keep a grammar's language and make it easier to match."""

from guided.errors import GrammarError
from guided.grammar.gbnf.nodes import (
    Alternatives,
    Node,
    Reference,
    Repeat,
    Sequence,
    joined,
    reachable,
)
from guided.grammar.gbnf.shortest import shortest_lengths

_DEEPEST_TAIL = 8


def with_loops(name: str, body: Node) -> Node:
    """`a ::= x a | y` as `x* y`, which a terminal can hold; the parser is quadratic in such recursion."""
    again, out = _split_at_tail(name, body, _DEEPEST_TAIL)
    if not again:
        return body
    return Sequence([Repeat([joined(Alternatives, again)], least=0, most=None), joined(Alternatives, out)])


def _split_at_tail(name: str, node: Node, depth: int) -> tuple[list[Node], list[Node]]:
    """The alternatives of `node` that end in the rule `name` (less that end), and the others."""
    again: list[Node] = []
    out: list[Node] = []
    match node:
        case Reference() if node.name == name:
            again = [Sequence()]
        case Alternatives() | Repeat(least=0, most=1) if depth:
            for part in node.parts if isinstance(node, Alternatives) else [*node.parts, Sequence()]:
                part_again, part_out = _split_at_tail(name, part, depth - 1)
                again += part_again
                out += part_out
        case Sequence(parts=[*head, last]) if depth:
            for found, tails in zip((again, out), _split_at_tail(name, last, depth - 1), strict=True):
                if tails:
                    found.append(Sequence([*head, joined(Alternatives, tails)]))
    return (again, out) if again else ([], [node])


def drop_dead_ends(root: Node) -> None:
    """Remove the branches that no text can finish, so that a mask never leads into one."""
    nodes = reachable(root)
    shortest = shortest_lengths(nodes)
    if root not in shortest:
        raise GrammarError("the grammar matches no text: its root rule can never end")
    for node in nodes:
        if isinstance(node, Alternatives):
            node.parts = [part for part in node.parts if part in shortest]
        elif isinstance(node, Repeat) and (node.most == 0 or node.parts[0] not in shortest):
            node.parts, node.least, node.most = [Sequence()], 1, 1
