"""Which pieces of a grammar llguidance's lexer may match whole.

Terminals make masks fast, but the lexer is greedy and never backs up: as terminals, `[a-z]+` and "ing"
reject "sing". Single characters are always exact. So start from the largest pieces without recursion,
and split each that might run on where another could begin.
"""

from itertools import groupby

from guided.grammar.gbnf.nodes import (
    Characters,
    Literal,
    Node,
    Reference,
    Repeat,
    Token,
    joined,
    parents_of,
    reachable,
)
from guided.grammar.gbnf.overruns import Effort, TooMuchEffortError, find_overruns

# Rules that use one another twice over grow exponentially when they are written out.
_LARGEST_TERMINAL = 4_000_000
_STEPS = 500_000
_STEPS_PER_NODE = 50


def choose_terminals(root: Node) -> None:
    """Set `is_terminal` throughout the grammar."""
    nodes = reachable(root)
    _mark_regular(nodes)
    if root.is_terminal:
        return
    for node in nodes:
        if not node.is_terminal and not isinstance(node, Reference | Repeat):
            _join_neighbours(node)
    effort = Effort(_STEPS + _STEPS_PER_NODE * len(nodes))
    try:
        while overruns := find_overruns(root, effort):
            for node in overruns:
                _split(node)
    except TooMuchEffortError:
        for node in reachable(root):
            _split(node)


def _mark_regular(nodes: list[Node]) -> None:
    """Mark, from the leaves up, each node that reaches no recursion and no token."""
    parents = parents_of(nodes)
    waiting = {node: len(node.parts) for node in nodes}
    sizes: dict[Node, int] = {}
    ready = [node for node in nodes if not node.parts and not isinstance(node, Token)]
    for node in ready:
        own_size = len(node.text) if isinstance(node, Literal) else 1
        sizes[node] = own_size + sum(sizes[part] for part in node.parts)
        node.is_terminal = sizes[node] <= _LARGEST_TERMINAL or not node.parts
        for parent in parents[node] if node.is_terminal else ():
            waiting[parent] -= 1
            if waiting[parent] == 0:
                ready.append(parent)


def _join_neighbours(node: Node) -> None:
    parts: list[Node] = []
    for is_terminal, run in groupby(node.parts, lambda part: part.is_terminal):
        if is_terminal:
            parts.append(joined(type(node), list(run)))
            parts[-1].is_terminal = True
        else:
            parts += run
    node.parts = parts


def _split(node: Node) -> None:
    if isinstance(node, Literal) and len(node.text) > 1:
        node.parts = [Characters(ranges=[(ord(character), ord(character))]) for character in node.text]
        for part in node.parts:
            part.is_terminal = True
    if node.parts:
        node.is_terminal = False
