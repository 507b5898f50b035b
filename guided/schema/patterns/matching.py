"""Matches strings on the `regex` engine, which can be stopped, unlike Python's own."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import thread_time
from typing import TYPE_CHECKING

from guided import limits
from guided.cache import bounded_cache
from guided.errors import GrammarError
from guided.schema.patterns.charsets import class_source
from guided.schema.patterns.parser import parse_pattern
from guided.schema.patterns.syntax import (
    Anchor,
    Backreference,
    Capture,
    Chars,
    Choice,
    Look,
    Node,
    Repeat,
    Sequence,
)

if TYPE_CHECKING:
    import regex

NO_STRING_IS_THIS_LONG = 2**30


class _Allowance:
    def __init__(self, seconds: float) -> None:
        self.seconds = self.left = seconds


_shared: ContextVar[_Allowance | None] = ContextVar("allowance", default=None)


@contextmanager
def pattern_time(seconds: float) -> Iterator[None]:
    """All the matches in the block together get this much processor time."""
    before = _shared.set(_Allowance(seconds))
    try:
        yield
    finally:
        _shared.reset(before)


def pattern_matches(pattern: str, text: str) -> bool:
    """Whether the pattern is found anywhere in the text; GrammarError if that takes too long to say."""
    compiled, allowance = _compiled(pattern), _shared.get() or _Allowance(limits.MAX_PATTERN_SECONDS)
    while allowance.left > 0:
        started = thread_time()
        try:
            return compiled.search(text, timeout=allowance.left) is not None
        except TimeoutError:
            pass  # its clock counts the other threads too, so time may be left
        except MemoryError:
            break
        finally:
            allowance.left -= thread_time() - started
    raise GrammarError(
        f"the pattern {json.dumps(pattern[:80])} backtracks past the limit of "
        f"{allowance.seconds:g} s on a string of {len(text):,} characters"
    )


@bounded_cache(max_entries=512, max_size=1_000_000)
def _compiled(pattern: str) -> regex.Pattern[str]:
    import regex  # slow to import, and most schemas have no pattern

    return regex.compile(_source(parse_pattern(pattern)), regex.V0, cache_pattern=False)


def _source(node: Node) -> str:
    match node:
        case Chars(ranges):
            return class_source(ranges) if ranges else "(?!)"
        case Sequence(parts):
            return "".join(map(_source, parts))
        case Choice(parts):
            return f"(?:{'|'.join(map(_source, parts))})"
        case Repeat(body, least, most, lazy):
            atom = _source(body) if isinstance(body, Chars | Choice | Capture) else f"(?:{_source(body)})"
            limit = "" if most is None or most > NO_STRING_IS_THIS_LONG else most
            return f"{atom}{{{least},{limit}}}{'?' * lazy}"
        case Capture(body):
            return f"({_source(body)})"
        case Backreference(number, ignore_case):
            # In ECMA-262 a group that took no part matches the empty string.
            return f"(?({number})(?{'i' * ignore_case}:\\g<{number}>))"
        case Anchor(at_start):
            return r"\A" if at_start else r"\Z"
        case Look(body, behind, negated):
            return f"(?{'<' * behind}{'!' if negated else '='}{_source(body)})"
