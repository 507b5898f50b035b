"""The keywords of one subschema, checked as they are read."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from guided.errors import GrammarError
from guided.schema.algebra.terms import ANYTHING, Term
from guided.schema.drafts import assertions_of
from guided.schema.refs import Place

# Far past what a float holds. Exact arithmetic on 1e999999999 would not end.
_LARGEST_EXPONENT = 1000


class Keywords:
    """`read` gives the term of a subschema."""

    __slots__ = ("_read", "given", "place")

    def __init__(self, place: Place, read: Callable[[Place], Term]) -> None:
        self.place = place
        self.given = assertions_of(place.schema, place.resource.draft)
        self._read = read

    def pointer(self, keyword: str) -> str:
        return f"{self.place.pointer}/{keyword}"

    def malformed(self, keyword: str, expected: str) -> GrammarError:
        return GrammarError(f"{keyword} must be {expected}", self.pointer(keyword))

    def typed(self, keyword: str, kind: type, expected: str) -> Any:
        """The keyword's value, or None if it is absent."""
        if keyword in self.given and not isinstance(self.given[keyword], kind):
            raise self.malformed(keyword, expected)
        return self.given.get(keyword)

    def number(self, keyword: str) -> Fraction | None:
        if keyword not in self.given:
            return None
        value = self.given[keyword]
        if type(value) not in (int, Decimal):
            raise self.malformed(keyword, "a number")
        return Fraction(self.in_range(keyword, value))

    def in_range(self, keyword: str, number: int | Decimal) -> int | Decimal:
        if abs(Decimal(number).adjusted()) > _LARGEST_EXPONENT:
            raise self.malformed(keyword, f"between 1e-{_LARGEST_EXPONENT} and 1e{_LARGEST_EXPONENT} in size")
        return number

    def count(self, keyword: str) -> int | None:
        number = self.number(keyword)
        if number is not None and (number < 0 or number.denominator != 1):
            raise self.malformed(keyword, "a whole number, zero or more")
        return None if number is None else int(number)

    def names(self, keyword: str, value: Any) -> tuple[str, ...]:
        if not (isinstance(value, list) and all(isinstance(name, str) for name in value)):
            raise self.malformed(keyword, "a list of strings")
        return tuple(dict.fromkeys(value))

    def schema(self, keyword: str, *path: str | int) -> Term:
        return self._read(self.place.child(keyword, *path)) if keyword in self.given else ANYTHING

    def schema_list(self, keyword: str) -> tuple[Term, ...]:
        items = self.typed(keyword, list, "a list of schemas") or ()
        return tuple(self.schema(keyword, index) for index in range(len(items)))

    def schema_map(self, keyword: str) -> dict[str, Term]:
        names = self.typed(keyword, dict, "an object of schemas") or ()
        return {name: self.schema(keyword, name) for name in names}
