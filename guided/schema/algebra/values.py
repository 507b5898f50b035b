"""JSON values, whole or still being written. Numbers are `int` or `Decimal`."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

Kind = Literal["null", "boolean", "number", "string", "array", "object"]

# True or False, or None where the rest of an unfinished value decides.
Verdict = bool | None

_KINDS: dict[type, Kind] = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    Decimal: "number",
    str: "string",
    list: "array",
    dict: "object",
}


@dataclass(slots=True, eq=False)
class Unfinished:
    """A value that has begun, or, with no kind, one that is certain to come.

    `content` holds the items or members so far. `may_add` says whether an object can still get a key.
    `was_examined` is set by a verdict that the rest of a string or number could have changed.
    """

    kind: Kind | None = None
    content: Any = None
    may_add: Callable[[str], bool] = lambda name: True
    may_grow: bool = True
    was_examined: bool = False

    def examine(self) -> Verdict:
        self.was_examined = True
        return None


def kind_of(value: Any) -> Kind | None:
    return value.kind if type(value) is Unfinished else _KINDS[type(value)]


def identity(value: Any) -> Hashable:
    """Equal for values that JSON Schema calls equal, and for numbers that a parser rounds to one float."""
    if isinstance(value, list):
        return tuple(map(identity, value))
    if isinstance(value, dict):
        return frozenset((name, identity(member)) for name, member in value.items())
    if isinstance(value, Decimal):
        return value if value == value.to_integral_value() else float(value)
    return (bool, value) if isinstance(value, bool) else value


def every(verdicts: Iterable[Verdict]) -> Verdict:
    result: Verdict = True
    for verdict in verdicts:
        if verdict is False:
            return False
        if verdict is None:
            result = None
    return result


def some(verdicts: Iterable[Verdict]) -> Verdict:
    result: Verdict = False
    for verdict in verdicts:
        if verdict:
            return True
        if verdict is None:
            result = None
    return result


def count_within(verdicts: Iterable[Verdict], least: int, most: int | None, may_grow: bool) -> Verdict:
    """Whether the number of true verdicts lies between the bounds, given that more may follow."""
    found = list(verdicts)
    certain = found.count(True)
    return size_within(certain, None if may_grow else certain + found.count(None), least, most)


def size_within(low: int, high: int | None, least: int, most: int | None) -> Verdict:
    """Whether a size that will end between `low` and `high` lies between the bounds."""
    if (most is not None and low > most) or (high is not None and high < least):
        return False
    return True if low >= least and (most is None or (high is not None and high <= most)) else None


def lower_cap(first: int | None, second: int | None) -> int | None:
    """The tighter of two upper bounds, where None is no bound."""
    return second if first is None else first if second is None else min(first, second)
