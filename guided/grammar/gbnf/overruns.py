"""Finding the terminals that would make a greedy lexer miss a parse.

A terminal overruns if, after some text, it can take a byte with which another parse would begin its next
terminal. The search runs on an automaton that accepts more than the grammar (it counts no repeats, lets a
rule return to any of its callers, and knows a character by its first byte), so it errs only on the safe side.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import NamedTuple

from guided.grammar.gbnf.nodes import Alternatives, Characters, Literal, Node, Reference, Repeat, Token

_TOKEN_BYTE = 1 << 0xFF  # no text holds it


class TooMuchEffortError(Exception):
    pass


class Effort:
    """Bounds the search, which can take exponential time."""

    def __init__(self, steps: int) -> None:
        self._left = steps

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise TooMuchEffortError


class _Move(NamedTuple):
    first_bytes: int  # as a bit set
    target: int
    terminal: Node


def find_overruns(root: Node, effort: Effort) -> set[Node]:
    automaton = _Automaton(root, effort)
    overruns: set[Node] = set()
    seen: set[frozenset[int]] = set()
    pending = [automaton.beginnings(frozenset([automaton.start]))]
    while pending:
        for states in _successors(pending.pop(), effort):
            if states in seen:
                continue
            seen.add(states)
            going_on, ended = automaton.continuations(states)
            beginning = automaton.beginnings(ended)
            contested = reduce(or_, (move.first_bytes for move in beginning), 0)
            overruns.update(move.terminal for move in going_on if move.first_bytes & contested)
            pending.append(going_on + beginning)
    return overruns


def _successors(moves: list[_Move], effort: Effort) -> list[frozenset[int]]:
    """The set of states after each class of bytes that `moves` tell apart."""
    targets: dict[int, set[int]] = defaultdict(set)
    for move in moves:
        targets[move.first_bytes].add(move.target)
    classes = [reduce(or_, targets, 0)]
    for bits in targets:
        classes = [half for whole in classes for half in (whole & bits, whole & ~bits) if half]
    successors = [
        frozenset().union(*(states for bits, states in targets.items() if bits & kind)) for kind in classes
    ]
    effort.spend(len(moves) + len(classes) * len(targets) // 8 + sum(map(len, successors)) // 8)
    return successors


class _Automaton:
    start = 0

    def __init__(self, root: Node, effort: Effort) -> None:
        self._effort = effort
        self._skips: list[list[int]] = []
        self._moves: dict[int, list[_Move]] = defaultdict(list)
        self._terminal_ends: set[int] = set()
        self._rules: dict[Node, tuple[int, int]] = {}
        self._beginnings: dict[frozenset[int], list[_Move]] = {}
        # Each entry asks for paths that spell a node between two states, inside a terminal or not.
        self._unbuilt: list[tuple[Node, int, int, Node | None]] = [(root, *self._two_states(), None)]
        while self._unbuilt:
            self._build(*self._unbuilt.pop())

    def continuations(self, states: frozenset[int]) -> tuple[list[_Move], frozenset[int]]:
        """The moves that stay inside a terminal, and the ends of terminals that are reached."""
        reached = self._closure(states, self._terminal_ends)
        return self._moves_from(reached), frozenset(reached & self._terminal_ends)

    def beginnings(self, ends: frozenset[int]) -> list[_Move]:
        """The first moves of the terminals that can come next."""
        if ends not in self._beginnings:
            self._beginnings[ends] = self._moves_from(self._closure(ends, set()))
        return self._beginnings[ends]

    def _moves_from(self, states: Iterable[int]) -> list[_Move]:
        return [move for state in states for move in self._moves.get(state, ())]

    def _closure(self, states: frozenset[int], walls: set[int]) -> set[int]:
        reached, pending = set(states), list(states)
        for state in pending:
            for target in () if state in walls else self._skips[state]:
                if target not in reached:
                    reached.add(target)
                    pending.append(target)
        self._effort.spend(len(reached))
        return reached

    def _new_state(self) -> int:
        self._effort.spend(1)
        self._skips.append([])
        return len(self._skips) - 1

    def _two_states(self) -> tuple[int, int]:
        return self._new_state(), self._new_state()

    def _detour(self, start: int, end: int, way: tuple[int, int]) -> tuple[int, int]:
        self._skips[start].append(way[0])
        self._skips[way[1]].append(end)
        return way

    def _build(self, node: Node, start: int, end: int, terminal: Node | None) -> None:
        self._effort.spend(1)
        if terminal is None and (node.is_terminal or isinstance(node, Token)):
            terminal = node
            start, end = self._detour(start, end, self._two_states())
            self._terminal_ends.add(end)
        if terminal is not None and (steps := _steps_of(node)):
            for first_bytes, (source, target) in zip(steps, self._path(start, end, len(steps)), strict=True):
                self._moves[source].append(_Move(first_bytes, target, terminal))
        elif isinstance(node, Reference) and terminal is None:
            self._detour(start, end, self._rule(node.parts[0]))
        elif isinstance(node, Repeat):
            self._build_repeat(node, start, end, terminal)
        elif isinstance(node, Alternatives):
            self._unbuilt += [(part, start, end, terminal) for part in node.parts]
        elif node.parts:
            path = self._path(start, end, len(node.parts))
            self._unbuilt += [(part, *step, terminal) for part, step in zip(node.parts, path, strict=True)]
        else:
            self._skips[start].append(end)

    def _build_repeat(self, node: Repeat, start: int, end: int, terminal: Node | None) -> None:
        first, last = self._detour(start, end, self._two_states())
        self._unbuilt.append((node.parts[0], first, last, terminal))
        if node.least == 0:
            self._skips[start].append(end)
        if node.most != 1:
            self._skips[last].append(first)

    def _rule(self, body: Node) -> tuple[int, int]:
        if body not in self._rules:
            self._rules[body] = self._two_states()
            self._unbuilt.append((body, *self._rules[body], None))
        return self._rules[body]

    def _path(self, start: int, end: int, length: int) -> Iterable[tuple[int, int]]:
        between = [self._new_state() for _ in range(length - 1)]
        return zip([start, *between], [*between, end], strict=True)


def _steps_of(node: Node) -> list[int]:
    """For each character of a leaf, the bytes that it may begin with."""
    match node:
        case Literal():
            return [1 << character.encode()[0] for character in node.text]
        case Characters():
            spans = ((chr(low).encode()[0], chr(high).encode()[0]) for low, high in node.ranges)
            return [reduce(or_, ((2 << high) - (1 << low) for low, high in spans))]
        case Token():
            return [_TOKEN_BYTE]
    return []
