"""Finding values in the prompt. It works on bytes, since `"Oslo` and ` Oslo` are different tokens."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from guided.engine.drafts.keys import escaped

_KEY_WORD = re.compile(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[\x80-\xff]+")
# Newlines, tabs and quotes are escaped in a passage.
_SEPARATORS = re.compile(rb'(?:\\[nrt"]|[\s:=|,;*>)(\[\]{}-](?!\d)|[\s:=|,;(\[]|\.(?!\w))*')
_LINK = re.compile(rb"(?:(?:is|are|was|were|of|and|the|a|an) )*")
_NUMBER = re.compile(rb"(?<![\w.-])-?\d|(?<=\\n)\d")
_LEAD_IN = re.compile(rb"(?:\\n|[^\w\s]\s*|\b\w+ )\Z")
_MOST_MISSES = 16
_LONGEST_ROLE = 20


class Span(NamedTuple):
    start: int
    end: int


class Passage:
    """A prompt's text, spelled as the output would spell it."""

    def __init__(self, messages: Sequence[bytes]) -> None:
        """`messages` are the texts between special tokens."""
        parts = [escaped(message.decode(errors="replace") + "\n") for message in messages]
        last = max((at for at, part in enumerate(parts) if len(part) > _LONGEST_ROLE), default=0)
        start = sum(map(len, parts[:last]))
        self.text = text = b"".join(parts)
        self.opening = Span(start, start)
        """Where to look first, before any value has been found: the last message."""
        self._folded = text.lower()
        self._wording = self._folded.replace(b"_", b" ")
        self._starts: dict[tuple[bytes, Span], dict[str, int]] = {}

    def starts(self, key: bytes, previous: Span) -> dict[str, int]:
        """Where the value of `key` may begin, by each rule that gives a place, given the previous value."""
        if (key, previous) not in self._starts:
            found = self._find_starts(key, previous)
            self._starts[key, previous] = {rule: at for rule, at in found.items() if 0 <= at < len(self.text)}
        return self._starts[key, previous]

    def locate(self, typed: bytes, key: bytes, previous: Span) -> tuple[str, Span] | None:
        """The source of a value that begins with `typed`, and by what rule; or else that of its end."""
        folded = typed.lower()
        for rule, at in self.starts(key, previous).items():
            if self._folded.startswith(folded, at):
                return rule, Span(at, at + len(folded))
        if (at := self._find_word(self._folded, folded, previous.end)) >= 0:
            return "search", Span(at, at + len(folded))
        for length in (24, 12, 6, 3):
            if (
                length < len(folded)
                and (at := _find_around(self._folded, folded[-length:], previous.end)) >= 0
            ):
                return f"last {length}", Span(at, at + length)
        return None

    def _find_starts(self, key: bytes, previous: Span) -> dict[str, int]:
        starts = {}
        words = [word.lower() for word in _KEY_WORD.findall(key)]
        labels = [("label", b" ".join(words)), ("label", key.lower())]
        if len(words) > 1:
            labels += [("word", word) for word in reversed(words) if len(word) > 2]
        for rule, label in labels:
            if label and (at := self._find_word(self._wording, label, previous.end)) >= 0:
                rule += " behind" if at < previous.end else ""
                starts[rule] = self._skip_to_content(at + len(label))
                starts[f"{rule} number"] = self._next_number(at + len(label))
                break
        lead_in = _LEAD_IN.search(self.text, max(0, previous.start - 12), previous.start)
        if previous.end > previous.start and lead_in:
            at = self.text.find(lead_in.group(), previous.end)
            starts["same lead-in"] = at + len(lead_in.group()) if at >= 0 else -1
        starts["next"] = self._skip_to_content(previous.end)
        starts["next number"] = self._next_number(previous.end)
        return starts

    def _skip_to_content(self, at: int) -> int:
        for pattern in (_SEPARATORS, _LINK):
            at = match.end() if (match := pattern.match(self.text, at)) else at
        return at

    def _next_number(self, at: int) -> int:
        return match.start() if (match := _NUMBER.search(self.text, at, at + 400)) else -1

    def _find_word(self, text: bytes, word: bytes, origin: int) -> int:
        """The first place from `origin` on, or else before it, where a word of the text begins so."""
        at = origin - 1
        for _ in range(_MOST_MISSES):
            at = _find_around(text, word, at + 1)
            if at <= 0 or not text[at - 1 : at].isalnum() or text[at - 2 : at - 1] == b"\\":
                return at
        return -1


def _find_around(text: bytes, part: bytes, origin: int) -> int:
    at = text.find(part, origin)
    return at if at >= 0 else text.find(part, 0, origin + len(part))
