"""The shortest text of each piece of a grammar."""

import heapq
from itertools import count

from guided import limits
from guided.errors import GrammarError
from guided.grammar.gbnf.nodes import (
    Alternatives,
    Characters,
    Literal,
    Node,
    Repeat,
    Sequence,
    Token,
    parents_of,
    reachable,
)

_LONGEST_TEXT = 2000


def shortest_texts(root: Node) -> dict[Node, str]:
    """Tokens are left out of the texts, and so are pieces whose text is long."""
    texts: dict[Node, str] = {}
    for node, length in shortest_lengths(reachable(root)).items():
        if length <= _LONGEST_TEXT:
            parts = [texts[part] for part in node.parts if part in texts]
            match node:
                case Literal():
                    texts[node] = node.text
                case Characters():
                    texts[node] = _plain_character(node)
                case Alternatives():
                    texts[node] = min(parts, key=len)
                case _:
                    texts[node] = "".join(parts) * (node.least if isinstance(node, Repeat) else 1)
    return texts


def _plain_character(node: Characters) -> str:
    """A character is as long as any other, but one that looks like text is a better example."""
    plain = (character for character in "a0A " for low, high in node.ranges if low <= ord(character) <= high)
    return next(plain, chr(node.ranges[0][0]))


def shortest_lengths(nodes: list[Node]) -> dict[Node, int]:
    """The length of the shortest text of each node that has one, settled shortest first."""
    parents = parents_of(nodes)
    waiting = {node: _parts_needed(node) for node in nodes}
    order = count()
    queue = [(_own_length(node), next(order), node) for node in nodes if not waiting[node]]
    heapq.heapify(queue)
    shortest: dict[Node, int] = {}
    while queue:
        length, _, node = heapq.heappop(queue)
        if length > limits.MAX_REQUIRED_TEXT:
            raise GrammarError(f"the grammar requires a text of over {limits.MAX_REQUIRED_TEXT:,} characters")
        shortest[node] = length
        for parent in parents[node]:
            waiting[parent] -= 1
            if waiting[parent] == 0:
                total = sum(map(shortest.__getitem__, parent.parts)) if type(parent) is Sequence else length
                total *= parent.least if isinstance(parent, Repeat) else 1
                heapq.heappush(queue, (total, next(order), parent))
    return shortest


def _parts_needed(node: Node) -> int:
    match node:
        case Alternatives() | Characters(ranges=[]):
            return 1
        case Repeat(least=0):
            return 0
    return len(node.parts)


def _own_length(node: Node) -> int:
    return len(node.text) if isinstance(node, Literal) else int(isinstance(node, Characters | Token))
