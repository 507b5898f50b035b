"""Parses a pattern as ECMA-262 does in Unicode mode.

It also takes what real schemas carry over from other dialects and what has one sensible meaning: needless
escapes, a lone `{` or `]`, `(?i)`, `(?P<name>...)`, `\\A`, `\\Z` and `[[:alpha:]]`.
"""

import re

from guided import limits
from guided.cache import bounded_cache
from guided.schema.patterns import charsets
from guided.schema.patterns.charsets import Ranges
from guided.schema.patterns.scanner import Scanner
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
    children,
)

_QUANTIFIER = re.compile(r"(?:([*+?])|\{([0-9]{1,20})(,([0-9]{0,20}))?\})(\??)")
_COUNTS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_LOOK = re.compile(r"\?(<?)([=!])")
_FLAGS = re.compile(r"\?([imsu]*)(?:-([ims]+))?([:)])")
_NAME = re.compile(r"\?P?<([\w$]+)>")
_ASSERTION = re.compile(r"[$^]|\\[AZzbB]")
_BACKREFERENCE = re.compile(r"\\([1-9][0-9]{0,5})|\\k<([\w$]+)>|\(\?P=(\w+)\)")
_CAPTURE_OPENING = re.compile(r"\\.|\[(?:[^]\\]|\\.)*+|(\((?!\?)|\(\?P?<([\w$]+)>)", re.DOTALL)

_WORD = Chars(charsets.WORD)
_IN_LINE = Chars(charsets.complement(charsets.LINE_ENDS))


def _boundary(wanted: bool) -> Node:
    after_word = Sequence((Look(_WORD, True, False), Look(_WORD, False, wanted)))
    elsewhere = Sequence((Look(_WORD, True, True), Look(_WORD, False, not wanted)))
    return Choice((after_word, elsewhere))


_ASSERTIONS = {
    **dict.fromkeys(("^", r"\A"), Anchor(at_start=True)),
    **dict.fromkeys(("$", r"\Z", r"\z"), Anchor(at_start=False)),
    r"\b": _boundary(True),
    r"\B": _boundary(False),
}


@bounded_cache(max_size=100_000)
def parse_pattern(pattern: str) -> Node:
    """The tree of a pattern; GrammarError if it is malformed or past a limit."""
    return _Parser(pattern).parse()


class _Parser(Scanner):
    def __init__(self, pattern: str) -> None:
        super().__init__(pattern)
        self._flags: set[str] = set()
        self._depth = 0
        self._captures = 0
        # A backreference may come before its group.
        self._names = [found[2] for found in _CAPTURE_OPENING.finditer(pattern) if found[1]]

    def parse(self) -> Node:
        node = self._choice()
        if self.peek():
            raise self.error("has a ) too many")
        if _unrolled_length(node) > limits.MAX_PATTERN_UNROLLED:
            raise self.error(f"repeats past the limit of {limits.MAX_PATTERN_UNROLLED:,} characters")
        return node

    def _choice(self) -> Node:
        options = [self._sequence()]
        while self.skip("|"):
            options.append(self._sequence())
        return options[0] if len(options) == 1 else Choice(tuple(options))

    def _sequence(self) -> Node:
        parts = []
        while self.peek() not in ("", "|", ")"):
            parts.append(self._repeated(self._atom()))
        return parts[0] if len(parts) == 1 else Sequence(tuple(parts))

    def _repeated(self, atom: Node) -> Node:
        if not (match := self.take(_QUANTIFIER)):
            return atom
        sign, first, comma, second, lazy = match.groups()
        least, most = _COUNTS[sign] if sign else (int(first), int(second or first))
        if comma and not second:
            most = None
        if most is not None and least > most:
            raise self.error("has counts out of order")
        return Repeat(atom, least, most, bool(lazy))

    def _atom(self) -> Node:
        if match := self.take(_ASSERTION):
            if "m" in self._flags and match[0] in "^$":
                return Look(_IN_LINE, behind=match[0] == "^", negated=True)
            return _ASSERTIONS[match[0]]
        if match := self.take(_BACKREFERENCE):
            return self._backreference(match)
        if self.take(_QUANTIFIER):
            raise self.error("has nothing to repeat")
        if self.skip("("):
            return self._group()
        if self.skip("."):
            return Chars(charsets.ALL) if "s" in self._flags else _IN_LINE
        if self.skip("[^"):
            return Chars(charsets.complement(self._cased(self.class_members())))
        return Chars(self._cased(self.class_members() if self.skip("[") else self.character()))

    def _cased(self, ranges: Ranges) -> Ranges:
        return charsets.in_both_cases(ranges) if "i" in self._flags else ranges

    def _backreference(self, match: re.Match[str]) -> Node:
        name = match[2] or match[3]
        number = self._names.index(name) + 1 if name and name in self._names else int(match[1] or 0)
        if not 0 < number <= len(self._names):
            raise self.error(f"has no group for {match[0]}")
        return Backreference(number, "i" in self._flags)

    def _group(self) -> Node:
        if match := self.take(_LOOK):
            return Look(self._body(self._flags), behind=bool(match[1]), negated=match[2] == "!")
        if match := self.take(_FLAGS):
            flags = (self._flags | set(match[1])) - set(match[2] or "")
            if match[3] == ":":
                return self._body(flags)
            self._flags = flags
            return Sequence(())
        if not self.take(_NAME) and self.peek() == "?":
            raise self.error("has a kind of group that ECMA-262 lacks")
        self._captures += 1
        number = self._captures
        return Capture(self._body(self._flags), number)

    def _body(self, flags: set[str]) -> Node:
        self._depth += 1
        if self._depth > limits.MAX_PATTERN_NESTING:
            raise self.error(f"nests groups past the limit of {limits.MAX_PATTERN_NESTING}")
        outer, self._flags = self._flags, flags
        body = self._choice()
        if not self.skip(")"):
            raise self.error("lacks a )")
        self._depth -= 1
        self._flags = outer
        return body


def _unrolled_length(node: Node) -> int:
    """The matching engine writes out the least count of each repeat, so nested ones would exhaust memory."""
    length = max(1, sum(map(_unrolled_length, children(node))))
    return length * max(1, node.least) if isinstance(node, Repeat) else length
