"""The order in which to try single bytes where a guide knows nothing better."""

from collections.abc import Sequence
from itertools import groupby

PRINTABLE = [bytes([byte]) for byte in (*b"\t\n", *range(0x20, 0x7F))]
BEYOND_ASCII = [bytes([byte]) for byte in range(0x80, 0xF5)]
RARE = BEYOND_ASCII + [bytes([byte]) for byte in range(0x80) if bytes([byte]) not in PRINTABLE]

_CLOSERS = (b"}", b"]", b")", b";")
_ENDS_OF_FREE_TEXT = (b'"', b"\n", b"'")
_OPENERS = b"\\([{ \t\n"
_NEARLY_ALL = 80


def ranked(allowed: Sequence[bytes], phrases: Sequence[bytes]) -> list[bytes]:
    """Closers first and openers last. In between, narrow ranges come before wide ones, which tend to loop."""
    runs = groupby(enumerate(allowed), lambda entry: entry[1][0] - entry[0])
    ranges = sorted(([piece for _, piece in run] for _, run in runs), key=len)
    one_of_each = [b"a" if b"a" in pieces else pieces[0] for pieces in ranges]
    phrases = sorted(phrases, key=len)
    is_free_text = len(allowed) >= _NEARLY_ALL  # then what is allowed says nothing about the way out
    closers = _ENDS_OF_FREE_TEXT if is_free_text else _CLOSERS
    middle = [*phrases, *one_of_each] if is_free_text else [*one_of_each, *phrases]
    middle += sorted(allowed, key=lambda piece: not piece.isalnum())
    middle.sort(key=lambda piece: piece[0] in _OPENERS)
    return list(dict.fromkeys([*(closer for closer in closers if closer in allowed), *middle]))
