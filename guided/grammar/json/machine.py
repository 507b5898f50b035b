"""The items or members of a container as a finite automaton, with counters for its state."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from math import prod

from guided.grammar.json.lark import Punctuation, Scope

Totals = tuple[int, ...]

# Past this many moves a container's counts are left to a guard.
MOST_MOVES = 6_000

_LONGEST_INLINE = 1_000


class Tally:
    """Counters, each with a least and a most. One with no most stops at its least, to save states."""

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


class Machine[S: Hashable, L]:
    """The states on some way from the start to an end, so that none is a dead end.

    A move's label stands for one item or member, or is None for a move without one.
    """

    __slots__ = ("ends", "incoming")

    def __init__(
        self, start: S, moves: Callable[[S], Iterable[tuple[L | None, S]]], is_end: Callable[[S], bool]
    ) -> None:
        reached: dict[S, list[tuple[S, L | None]]] = {start: []}
        states = [start]
        for state in states:
            for label, target in moves(state):
                if target not in reached:
                    reached[target] = []
                    states.append(target)
                reached[target].append((state, label))
        self.ends = list(filter(is_end, states))
        useful, pending = set(self.ends), list(self.ends)
        for state in pending:
            for source, _ in reached[state]:
                if source not in useful:
                    useful.add(source)
                    pending.append(source)
        self.incoming = {state: moves for state, moves in reached.items() if state in useful}

    def lark(
        self, scope: Scope, marks: Punctuation, is_bare: Callable[[S], bool], text: Callable[[L], str]
    ) -> str:
        """A rule for each state matches the texts that lead to it; a bare state has nothing in it yet.

        Left recursion keeps an Earley parser linear on long lists. A state on a single track needs no rule.
        """
        uses = Counter([source for moves in self.incoming.values() for source, _ in moves] + self.ends)
        filled = [state for state in self.incoming if not is_bare(state)]
        joins = {state for state in filled if len(self.incoming[state]) > 1}
        named = joins | {source for state in joins for source, _ in self.incoming[state]}
        rules = {state: scope.new_name() for state in filled if state in named or uses[state] > 1}
        texts = dict(rules)
        for state in filled:
            ways = []
            for source, label in self.incoming[state]:
                if label is None:
                    ways.append(texts[source])
                else:
                    before = marks.open if is_bare(source) else f"{texts[source]} {marks.comma}"
                    ways.append(f"{before} {text(label)}")
            if state in rules or len(ways[0]) > _LONGEST_INLINE:
                texts[state] = scope.define(rules.get(state) or scope.new_name(), ways)
            else:
                texts[state] = ways[0]
        return " | ".join(marks.empty if is_bare(end) else f"{texts[end]} {marks.close}" for end in self.ends)
