"""The small pieces of a pattern: characters, escapes and classes."""

import json
import re

from guided.errors import GrammarError
from guided.limits import MAX_PATTERN_LENGTH
from guided.schema.patterns import charsets
from guided.schema.patterns.charsets import Ranges

_SHORTHANDS = {"d": charsets.DIGITS, "w": charsets.WORD, "s": charsets.SPACES}
_CONTROLS = {"t": 9, "n": 10, "v": 11, "f": 12, "r": 13, "b": 8}  # `\b` gets here only inside a class
_SURROGATE_PAIR = re.compile(r"u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})")
_HEXADECIMAL = re.compile(r"x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|[ux]\{([0-9a-fA-F]{1,8})\}")
_OCTAL = re.compile(r"[0-3][0-7]{0,2}")
_CONTROL_LETTER = re.compile(r"c([A-Za-z])")
_PROPERTY = re.compile(r"([pP])(?:\{([A-Za-z0-9_= -]{1,80})\}|([A-Z]))")
_POSIX_CLASS = re.compile(r"\[:([a-z]+):\]")
_RANGE_DASH = re.compile(r"-(?!\])")


class Scanner:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.position = 0
        self._length = 0
        self._count(len(pattern))

    def _count(self, length: int) -> None:
        self._length += length
        if self._length > MAX_PATTERN_LENGTH:
            raise self.error(f"is longer than the limit of {MAX_PATTERN_LENGTH:,} characters and ranges")

    def error(self, cause: str) -> GrammarError:
        shown = self.pattern if len(self.pattern) <= 80 else self.pattern[:77] + "..."
        return GrammarError(f"the pattern {json.dumps(shown)} {cause}, at character {self.position}")

    def peek(self) -> str:
        return self.pattern[self.position : self.position + 1]

    def skip(self, text: str) -> bool:
        found = self.pattern.startswith(text, self.position)
        self.position += found * len(text)
        return found

    def take(self, syntax: re.Pattern[str]) -> re.Match[str] | None:
        if match := syntax.match(self.pattern, self.position):
            self.position = match.end()
        return match

    def character(self) -> Ranges:
        """A literal character or an escape."""
        item = self._item()
        return ((item, item),) if isinstance(item, int) else item

    def class_members(self) -> Ranges:
        """What stands between `[` or `[^` and `]`."""
        members: list[tuple[int, int]] = []
        while not self.skip("]"):
            low = self._class_item()
            if not isinstance(low, int):
                members += low
            elif not self.take(_RANGE_DASH):
                members.append((low, low))
            elif not isinstance(high := self._class_item(), int):
                members += [(low, low), *charsets.of_text("-"), *high]  # as browsers read [a-\d]
            elif low > high:
                raise self.error("has a range out of order")
            else:
                members.append((low, high))
        return charsets.union(members)

    def _class_item(self) -> int | Ranges:
        if not self.peek():
            raise self.error("lacks a ]")
        if not (posix := self.take(_POSIX_CLASS)):
            return self._item()
        if posix[1] not in charsets.POSIX_CLASSES:
            raise self.error(f"has the unknown class {posix[0]}")
        return charsets.POSIX_CLASSES[posix[1]]

    def _item(self) -> int | Ranges:
        char = self.peek()
        self.position += 1
        return self._escape() if char == "\\" else ord(char)

    def _escape(self) -> int | Ranges:
        if (code := self._numbered_character()) is not None:
            return code
        if match := self.take(_PROPERTY):
            ranges = charsets.unicode_property(match[2] or match[3])
            if ranges is None:
                raise self.error(f"has the unknown property \\{match[0]}")
            self._count(len(ranges))
            return ranges if match[1] == "p" else charsets.complement(ranges)
        char = self.peek()
        if not char:
            raise self.error("ends in a lone backslash")
        self.position += 1
        if char in "dwsDWS":
            return _SHORTHANDS[char] if char.islower() else charsets.complement(_SHORTHANDS[char.lower()])
        if char.isascii() and char.isalnum() and char not in _CONTROLS:
            raise self.error(f"has the unknown escape \\{char}")
        return _CONTROLS.get(char, ord(char))

    def _numbered_character(self) -> int | None:
        if match := self.take(_SURROGATE_PAIR):
            return ord(bytes.fromhex(match[1] + match[2]).decode("utf-16-be"))
        if match := self.take(_HEXADECIMAL):
            code = int(match[1] or match[2] or match[3], 16)
            if code > charsets.LAST:
                raise self.error("names a character beyond Unicode")
            return code
        if match := self.take(_OCTAL):
            return int(match[0], 8)
        return ord(match[1]) % 32 if (match := self.take(_CONTROL_LETTER)) else None
