"""Guesses from what followed the same bytes before: in this output, in earlier ones, or in the prompt."""

from collections.abc import Iterator

from guided.engine.drafts.copying import ahead
from guided.engine.drafts.hint import Hint

LONGEST_MATCH = 48
_LENGTHS = (6, 12, 24, LONGEST_MATCH)


def echo_hints(name: str, text: bytes | bytearray, tail: bytes, phase: str) -> Iterator[Hint]:
    """What came after the latest of the longest matches of `tail`'s end in `text`."""
    end, matched = len(text) - 1, 0  # a match at the very end has nothing after it
    for length in _LENGTHS:
        at = text.rfind(tail[-length:], 0, end)
        if at < 0:
            break
        end, matched = at + min(length, len(tail)), length
        if length >= len(tail):
            break
    if matched and tail:
        following = ahead(text, end)
        following += ahead(text, end + len(following))
        yield Hint(following, (name, f"{name} {matched}", f"{name} {matched} {phase}"))
