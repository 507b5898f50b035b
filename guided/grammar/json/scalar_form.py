"""Strings, numbers, Booleans and null, each as one terminal."""

import json
import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

from guided.grammar.json.forms import Form
from guided.grammar.json.lark import Scope, literal
from guided.grammar.json.numbers import is_expressible_multiple, number_terminal
from guided.grammar.json.patterns import always_grows, covering_language, is_expressible
from guided.grammar.json.strings import string_terminal
from guided.schema.algebra.cases import Case
from guided.schema.algebra.literals import Literals
from guided.schema.algebra.numbers import Numbers
from guided.schema.algebra.strings import Strings


class ScalarForm(Form):
    __slots__ = ("_is_endless", "terminal")

    def __init__(self, case: Case, terminal: str, relaxed: tuple[str, ...] = ()) -> None:
        super().__init__(case, relaxed)
        self.terminal = terminal
        self._is_endless: bool | None = None

    @property
    def is_endless(self) -> bool:
        if self._is_endless is None:
            shape = self.case.shape
            self._is_endless = isinstance(shape, Strings) and shape == Strings(
                shape.min_length, excluded=shape.excluded
            )
        return self._is_endless

    @property
    def always_grows(self) -> bool:
        shape = self.case.shape
        if self.is_guarded or not isinstance(shape, Strings):
            return False
        is_only_pattern = shape == Strings(
            shape.min_length, None, shape.patterns[:1], excluded=shape.excluded
        )
        return is_only_pattern and all(always_grows(covering_language(each)) for each in shape.patterns)

    @property
    def is_vast(self) -> bool:
        shape = self.case.shape
        is_unbounded = isinstance(shape, Numbers) and not (shape.low and shape.high)
        return not self.is_guarded and (is_unbounded or self.is_endless)

    def size(self) -> float:
        shape = self.case.shape
        if isinstance(shape, Literals):
            return len(shape.values)
        if isinstance(shape, Numbers) and shape.integer and shape.low and shape.high:
            first = math.floor(shape.low.value) + 1 if shape.low.is_exclusive else math.ceil(shape.low.value)
            end = math.ceil(shape.high.value) if shape.high.is_exclusive else math.floor(shape.high.value) + 1
            return min(end - first, 2**62)
        return 1 if isinstance(shape, Strings) and shape.max_length == 0 else math.inf

    def lark(self, scope: Scope) -> str:
        return scope.terminal(self.terminal)


def scalar_form(case: Case) -> ScalarForm | None:
    """None if no value is left."""
    shape = case.shape
    if isinstance(shape, Literals):
        return ScalarForm(
            case, " | ".join(literal(text) for value in shape.values for text in spellings(value))
        )
    assert isinstance(shape, Strings | Numbers)
    terminal, relaxed = _string(shape) if isinstance(shape, Strings) else _number(shape)
    return None if terminal is None else ScalarForm(case, terminal, relaxed)


def spellings(value: Any) -> Iterator[str]:
    """The JSON texts that the grammar has for a scalar."""
    if isinstance(value, str):
        yield spell_string(value)
    elif not isinstance(value, Decimal):
        yield json.dumps(value)
    else:
        is_whole, short = value == value.to_integral_value(), repr(float(value))
        if is_whole:
            yield str(int(value))
        if Decimal(short) == value:
            yield short
        elif not is_whole:
            yield format(value, "f")


def spell_string(text: str) -> str:
    """A lone surrogate has no UTF-8, and so is the one character beyond ASCII that is escaped."""
    return json.dumps(text, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _string(shape: Strings) -> tuple[str | None, tuple[str, ...]]:
    patterns = tuple(filter(is_expressible, shape.patterns))
    not_patterns = tuple(filter(is_expressible, shape.not_patterns))
    terminal = string_terminal(
        min_length=shape.min_length,
        max_length=shape.max_length,
        patterns=patterns,
        guarded_patterns=tuple(pattern for pattern in shape.patterns if pattern not in patterns),
        not_patterns=not_patterns,
        formats=shape.formats,
        not_formats=shape.not_formats,
        excluded=shape.excluded,
    )
    return terminal, () if (patterns, not_patterns) == (shape.patterns, shape.not_patterns) else ("pattern",)


def _number(shape: Numbers) -> tuple[str | None, tuple[str, ...]]:
    multiples = tuple(filter(is_expressible_multiple, shape.multiples))
    not_multiples = tuple(filter(is_expressible_multiple, shape.not_multiples))
    low, high = shape.low, shape.high
    terminal = number_terminal(
        minimum=low and low.value,
        maximum=high and high.value,
        exclusive_minimum=bool(low and low.is_exclusive),
        exclusive_maximum=bool(high and high.is_exclusive),
        integer=shape.integer,
        multiples=multiples,
        not_multiples=not_multiples,
        excluded=tuple(map(Fraction, shape.excluded)),
    )
    is_exact = (multiples, not_multiples) == (shape.multiples, shape.not_multiples)
    return terminal, () if is_exact else ("multipleOf",)
