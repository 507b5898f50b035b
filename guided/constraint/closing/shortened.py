"""Which values of a JSON text the budget cut or filled in."""

from collections.abc import Iterable, Iterator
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
    parting, unmet = _parting(cut, text)
    if unmet:
        numbers = [span for span in spans if span.end == parting and text[parting - 1] not in b'"]}']
        around = [span for span in spans if span.start <= parting < span.end]
        yield from numbers if numbers and unmet[0] not in b",]}" else around[-1:]
    end = cut.offset + len(cut.written)
    for span in spans if parting < end else ():  # the token went beyond what the model wanted
        if span.start < end and parting < span.end:
            opener = text[span.start]
            is_leaf = opener not in b"[{" or not text[span.start + 1 : span.end - 1].strip()
            if is_leaf or (opener == ord("[") and span.end <= end):
                yield span


def _parting(cut: Cut, text: bytes) -> tuple[int, bytes]:
    """Where the text leaves the wanted token, and the rest of that token. Whitespace does not count."""
    position, wanted = cut.offset, cut.wanted.translate(None, _WHITESPACE)
    while position < len(text) and (
        text[position] in _WHITESPACE or text[position : position + 1] == wanted[:1]
    ):
        wanted = wanted[text[position] not in _WHITESPACE :]
        position += 1
    return position, wanted
