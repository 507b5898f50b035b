"""Which values of a JSON text the budget cut or filled in."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from guided.schema.spans import Span, value_spans

_WHITESPACE = b" \t\r\n"


class Cut(NamedTuple):
    """At byte `offset` the model wanted one token and got another."""

    offset: int
    wanted: bytes
    written: bytes


def shortened_pointers(text: bytes, cuts: Iterable[Cut]) -> list[str]:
    spans = value_spans(text)
    changed = {span for cut in cuts for span in _changed_by(cut, text, spans)}
    return [span.pointer for span in spans if span in changed]


def _changed_by(cut: Cut, text: bytes, spans: list[Span]) -> Iterator[Span]:
    """Whitespace between values makes no difference, so the two tokens are compared without it."""
    wanted = cut.wanted.translate(None, _WHITESPACE)
    end = cut.offset + len(cut.written)
    offsets = [offset for offset in range(cut.offset, end) if text[offset] not in _WHITESPACE]
    pairs = zip(wanted, offsets, strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == text[pair[1]], pairs)))
    if shared == len(offsets) and cut.written:  # the model can still go on as it wanted
        return
    parting = offsets[shared] if offsets else cut.offset
    around = [span for span in spans if span.start <= parting < span.end]
    if wanted[shared:]:
        goes_on = wanted[shared : shared + 1] not in b",]}"
        numbers = [span for span in spans if span.end == parting and text[parting - 1] not in b'"]}']
        yield from numbers if numbers and goes_on else around[-1:]
    for span in spans:
        opener = text[span.start : span.start + 1]
        if opener not in b"[{" or not text[span.start + 1 : span.end - 1].strip():
            yield from [span] * (span.start < end and parting < span.end)
        elif opener == b"[":
            yield from [span] * (parting < span.end <= end)
