"""The plan of a grammar: a node for each term that a value can have to match, and a form for each case."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from guided.schema.algebra.cases import Case
from guided.schema.algebra.terms import Term
from guided.schema.algebra.values import Unfinished

if TYPE_CHECKING:
    from guided.grammar.json.lark import Scope


@dataclass(slots=True, eq=False)
class Node:
    """It is live if some value matches it, and watched if a guard must know the schema inside its values."""

    term: Term
    forms: list[Form] = field(default_factory=list)
    parents: list[Node] = field(default_factory=list)
    is_live: bool = False
    is_watched: bool = False

    def size(self) -> float:
        """At least the number of its values."""
        return sum(form.size() for form in self.forms)


class Form:
    """One way to write a value.

    The grammar leaves out the keywords in `relaxed` and the case's checks. If there are any, the form is
    guarded: the guard judges its values by the whole `case`.
    """

    __slots__ = ("case", "is_watched", "relaxed")

    def __init__(self, case: Case, relaxed: tuple[str, ...] = ()) -> None:
        self.case = case
        self.relaxed = relaxed
        self.is_watched = False  # it or something in it needs watching

    @property
    def is_guarded(self) -> bool:
        return bool(self.relaxed or self.case.checks)

    @property
    def needs_watching(self) -> bool:
        return self.is_guarded

    @property
    def hides_counts(self) -> bool:
        """Whether the grammar can count an item that only a guard would find not to match."""
        return False

    @property
    def needs_values(self) -> bool:
        """Whether the guard has to keep the items or members."""
        return self.is_guarded or self.hides_counts

    @property
    def is_endless(self) -> bool:
        """Whether it is a string that any text can begin."""
        return False

    @property
    def always_grows(self) -> bool:
        """Whether it is a string, and each value is the start of another."""
        return False

    @property
    def is_vast(self) -> bool:
        """Whether it is a scalar with more values than a document could use up."""
        return False

    def children(self) -> Iterator[Node]:
        return iter(())

    def nodes_at(self, position: str | int) -> Sequence[Node]:
        """The live nodes for the item with this index, or the member with this key."""
        return ()

    def unfinished(self, content: Any, last_key: str | None) -> Unfinished:
        """An open container with this content, and what the grammar still lets it get."""
        return Unfinished(self.case.shape.kind, content)

    def is_possible(self) -> bool:
        """Whether it has a value made of live nodes."""
        return True

    def size(self) -> float:
        return float("inf")

    def lark(self, scope: Scope) -> str:
        """Its Lark expression."""
        raise NotImplementedError
