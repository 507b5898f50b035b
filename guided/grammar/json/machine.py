"""The items or members of a container as a finite automaton, with counters for its state."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from math import prod
from typing import Generic, TypeVar

from guided.grammar.json.lark import Punctuation, Scope

S = TypeVar("S", bound=Hashable)
L = TypeVar("L")

Totals = tuple[int, ...]

# Past this many moves a container's counts are left to a guard.
MOST_MOVES = 6_000


class Tally:
    """Counters, each with a least and a most. One with no most stays at its least, so there are few states."""

    __slots__ = ("_bounds", "start")

    def __init__(self, bounds: Sequence[tuple[int, int | None]]) -> None:
        self._bounds = bounds
        self.start: Totals = (0,) * len(bounds)

    @property
    def size(self) -> int:
        return prod(1 + (least if most is None else most) for least, most in self._bounds)

    def step(self, totals: Totals, hits: Iterable[int]) -> Totals | None:
        """The totals after one more on each counter in `hits`, or None if that is too many."""
        after = list(totals)
        for counter in hits:
            least, most = self._bounds[counter]
            if after[counter] == most:
                return None
            after[counter] += most is not None or after[counter] < least
        return tuple(after)

    def is_met(self, totals: Totals) -> bool:
        return all(total >= least for total, (least, _) in zip(totals, self._bounds, strict=True))


class Machine(Generic[S, L]):
    """The states on some way from the start to an end, so that none is a dead end.

    A move's label stands for one item or member, or is None for a move without one.
    """

    __slots__ = ("ends", "incoming", "start")

    def __init__(
        self, start: S, moves: Callable[[S], Iterable[tuple[L | None, S]]], is_end: Callable[[S], bool]
    ) -> None:
        self.start = start
        reached: dict[S, list[tuple[S, L | None]]] = {start: []}
        states = [start]
        for state in states:
            for label, target in moves(state):
                if target not in reached:
                    reached[target] = []
                    states.append(target)
                reached[target].append((state, label))
        self.ends = list(filter(is_end, states))
        self.incoming: dict[S, list[tuple[S, L | None]]] = {}
        useful = list(self.ends)
        for state in useful:
            if state not in self.incoming:
                self.incoming[state] = reached[state]
                useful += [source for source, _ in reached[state]]

    def lark(
        self, scope: Scope, marks: Punctuation, is_bare: Callable[[S], bool], text: Callable[[L], str]
    ) -> str:
        """A rule for each state matches the texts that lead to it; a bare state has nothing in it yet.

        Left recursion keeps an Earley parser linear on long lists.
        """
        names = {state: scope.new_name() for state in self.incoming if not is_bare(state)}
        for state, name in names.items():
            ways = []
            for source, label in self.incoming[state]:
                if label is None:
                    ways.append(names[source])
                else:
                    before = f"{names[source]} {marks.comma}" if source in names else marks.open
                    ways.append(f"{before} {text(label)}")
            scope.define(name, ways)
        return " | ".join(f"{names[end]} {marks.close}" if end in names else marks.empty for end in self.ends)
