"""Arrays in the grammar. It counts what `contains` asks for; a guard keeps items unique."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from guided.errors import GrammarError
from guided.grammar.json.forms import Form, Node
from guided.grammar.json.lark import Scope
from guided.grammar.json.machine import MOST_MOVES, Machine, Tally, Totals
from guided.schema.algebra.arrays import Arrays, Count
from guided.schema.algebra.cases import Case
from guided.schema.algebra.terms import ANYTHING, Term, all_of, negate

# llguidance counts repeats in 32 bits. No text that long can be generated.
_MOST_REPEATS = 2**31 - 2
_MOST_COUNTS = 4


class Item(NamedTuple):
    """What an item can be, and the counts that it then adds to."""

    node: Node
    hits: tuple[int, ...]


class ArrayForm(Form):
    """`slots` has the choices for each of the first items; its last is for all the others."""

    __slots__ = ("_counts", "_tally", "shape", "slots")

    def __init__(self, case: Case, shape: Arrays, node_of: Callable[[Term], Node]) -> None:
        super().__init__(case, ("uniqueItems",) if shape.unique is False else ())
        if shape.min_items > _MOST_REPEATS:
            raise GrammarError(f"minItems is larger than {_MOST_REPEATS:,}")
        self.shape = shape
        self._counts = counts = shape.counts
        length = max([len(shape.prefix), *(count.start for count in counts)])
        self._tally = Tally([(count.least, count.most) for count in counts])
        positions = 1 + max(length, shape.min_items, shape.max_items or 0)
        if counts and (
            len(counts) > _MOST_COUNTS or self._tally.size * positions << len(counts) > MOST_MOVES
        ):
            self.relaxed += ("contains", "minContains", "maxContains")
            self._counts = ()
        self.slots = [list(self._items(index, node_of)) for index in range(length + 1)]

    def _items(self, index: int, node_of: Callable[[Term], Node]) -> Iterator[Item]:
        for choice in product(*[_sides(number, count, index) for number, count in enumerate(self._counts)]):
            term = all_of(self.shape.item(index), *[term for term, _ in choice])
            yield Item(node_of(term), tuple(number for _, hits in choice for number in hits))

    def slot(self, index: int) -> list[Item]:
        return self.slots[min(index, len(self.slots) - 1)]

    @property
    def is_unique(self) -> bool:
        return bool(self.shape.unique) and self.shape.max_items not in (0, 1)

    @property
    def needs_watching(self) -> bool:
        return self.is_guarded or self.is_unique

    @property
    def hides_counts(self) -> bool:
        return bool(self._counts) and any(child.is_watched for child in self.children())

    @property
    def needs_values(self) -> bool:
        return super().needs_values or self.is_unique

    def nodes_at(self, position: str | int) -> Sequence[Node]:
        return [item.node for item in self.slot(int(position)) if item.node.is_live]

    def children(self) -> Iterator[Node]:
        return (item.node for slot in self.slots for item in slot)

    def is_possible(self) -> bool:
        needed = self.slots[: self.shape.min_items]
        if (
            self.is_unique
            and sum(item.node.size() for slot in needed for item in slot) < self.shape.min_items
        ):
            return False
        return bool(self._machine().ends) if self._counts else all(slot[0].node.is_live for slot in needed)

    def lark(self, scope: Scope) -> str:
        marks = scope.punctuation("[]")
        if self._counts:
            return self._machine().lark(scope, marks, lambda state: state[0] == 0, scope.value)
        least, most = self.shape.min_items, min(self.shape.max_items or _MOST_REPEATS, _MOST_REPEATS)
        nodes = [slot[0].node for slot in self.slots]
        dead = (index for index, node in enumerate(nodes) if not node.is_live)
        most = 0 if self.shape.max_items == 0 else min(most, next(dead, most))
        if most == 0:
            return marks.empty
        listed = max(1, min(len(nodes) - 1, most))
        tail = ""
        if most > listed:
            limit = "" if most == _MOST_REPEATS else most - listed
            tail = f" ({marks.comma} {scope.value(nodes[-1])}){{{max(0, least - listed)},{limit}}}"
        for index in reversed(range(1, listed)):
            tail = f" {marks.comma} {scope.value(nodes[index])}{tail}"
            if index >= least:
                tail = f" {scope.define(scope.new_name(), [tail])}?"
        filled = f"{marks.open} {scope.value(nodes[0])}{tail} {marks.close}"
        return filled if least else f"{filled} | {marks.empty}"

    def _machine(self) -> Machine[tuple[int, Totals], Node]:
        least, most = self.shape.min_items, self.shape.max_items
        last = max(1, least, len(self.slots) - 1) if most is None else most

        def moves(state: tuple[int, Totals]) -> Iterator[tuple[Node, tuple[int, Totals]]]:
            index, totals = state
            for node, hits in self.slot(index) if index != most else ():
                if node.is_live and (after := self._tally.step(totals, hits)) is not None:
                    yield node, (min(index + 1, last), after)

        return Machine(
            (0, self._tally.start), moves, lambda state: state[0] >= least and self._tally.is_met(state[1])
        )


def _sides(number: int, count: Count, index: int) -> list[tuple[Term, tuple[int, ...]]]:
    """An item is counted or not. Only a count with a most needs the others to fail its term."""
    if index < count.start:
        return [(ANYTHING, ())]
    return [(count.term, (number,)), (ANYTHING if count.most is None else negate(count.term), ())]
